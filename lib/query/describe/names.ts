// How a query writes the name of a field.

import { columnNamed } from '../../formats/csv/header.js'
import { parseExpression } from '../plan/syntax.js'

const WORD = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u
/** Words that mean something else in every query. */
const TAKEN = ['r', 'line', 'undefined', 'NaN', 'Infinity']

function isPlainName(name: string): boolean {
  try {
    return WORD.test(name) && !TAKEN.includes(name) && parseExpression('', name).type === 'Identifier'
  } catch {
    return false // a word such as `if`
  }
}

export const memberCode = (key: string) => (WORD.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`)

/** For the keys that lead to a field. A query finds a dot between keys or within one. */
export function pathCode(keys: readonly string[]): string {
  const joined = keys.join('.')
  const [first, ...rest] = joined.split('.')
  const isPlain = isPlainName(first) && !rest.includes('length')
  return isPlain ? first + rest.map(memberCode).join('') : `r[${JSON.stringify(joined)}]`
}

/** `Unit Price` is `Unit_Price`, unless that could be another column. */
export function columnCode(name: string, columns: readonly string[]): string {
  const word = name.trim().replace(/[\s-]+/g, '_')
  return isPlainName(word) && columns[columnNamed(word, columns)] === name ? word : pathCode([name])
}
