// The columns that a partitioned table keeps in its folders' names, given back to a job's records.

import { numberOfNumeral } from '../../base/numerals.js'
import { folderValuesOf } from '../../storage/hive-folders.js'
import type { Footer } from './footer.js'

/** With a column's name after it: the key, in the footer, of the type that it had before it was left to a folder. */
export const FOLDER_TYPE_KEY = 'riffle.folder.'

const integer = (text: string) => (/^-?\d+$/.test(text) ? numberOfNumeral(text) : text)
const number = (text: string) => (String(Number(text)) === text ? Number(text) : text)

const FROM_TEXT = new Map<string | undefined, (text: string) => unknown>([
  ['int32', integer],
  ['int64', integer],
  ['float', number],
  ['double', number],
  ['boolean', (text) => (text === 'true' || text === 'false' ? text === 'true' : text)],
  ['timestamp', (text) => (Number.isNaN(Date.parse(text)) || /\.\d{4}/.test(text) ? text : new Date(text))],
])

/** Each field that the file has no column for, and a maker of its value. It is text unless the footer knows better. */
export function folderFieldsOf(
  file: string,
  { schema, notes }: Footer,
): [name: string, value: () => unknown][] {
  return [...folderValuesOf(file)]
    .filter(([name]) => !schema.members.some((column) => column.name === name) && name !== '__proto__')
    .map(([name, text]) => {
      const value = text === undefined ? null : (FROM_TEXT.get(notes(FOLDER_TYPE_KEY + name)) ?? String)(text)
      return [name, value instanceof Date ? () => new Date(value) : () => value]
    })
}
