// What a file's path says about its records: `_file`, and a field for each folder named `name=value`.

import { isUtf8 } from 'node:buffer'
import { posix } from 'node:path'

export const FILE_FIELD = '_file'

/** Hive's folder for the records that have no value. */
const NO_VALUE = '__HIVE_DEFAULT_PARTITION__'
const ESCAPES = /(?:%[\da-f]{2})+/gi

/** A name whose folder stands for no value is there, with undefined. */
export type PathValues = ReadonlyMap<string, string | undefined>

/** Hive escapes single characters, and Arrow and DuckDB the bytes of UTF-8. A stray `%` is itself. */
function unescaped(text: string): string {
  return text.replace(ESCAPES, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex')
    return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1')
  })
}

/** Outermost first. Of two folders with one name, the inner gives the value. */
export function folderValuesOf(file: string): Map<string, string | undefined> {
  const values = new Map<string, string | undefined>()
  if (!file.includes('=')) return values
  for (const folder of posix.normalize(file).split('/').slice(0, -1)) {
    const equals = folder.indexOf('=')
    const value = folder.slice(equals + 1)
    if (equals > 0)
      values.set(unescaped(folder.slice(0, equals)), value === NO_VALUE ? undefined : unescaped(value))
  }
  return values
}

export function pathValuesOf(file: string): PathValues {
  return folderValuesOf(file).set(FILE_FIELD, file)
}
