// How pairs become rows: the key's columns, and then the value's.

import { RiffleError } from '../../../base/errors.js'
import { describe, plural, printable } from '../../../base/text.js'
import type { Key } from '../../../bytes/keys.js'
import { isPlainObject } from '../../../bytes/value-kinds.js'
import type { Struct } from '../../../formats/columns/declared-types.js'

/** Cells by name, or in the columns' order. */
export type Row = Record<string, unknown> | unknown[]

/** The elements of anything that is written as a list. */
export function elementsOf(value: unknown): ArrayLike<unknown> | undefined {
  if (Array.isArray(value)) return value
  if (value instanceof Set) return [...value]
  const isTyped = ArrayBuffer.isView(value) && !(value instanceof Uint8Array || value instanceof DataView)
  return isTyped ? (value as Float64Array) : undefined
}

function withFields(row: Record<string, unknown>, value: Record<string, unknown>, advice: string): Row {
  for (const name in row) {
    const field = Object.hasOwn(value, name) ? value[name] : undefined
    if (field !== undefined && !isSame(field, row[name]))
      throw new RiffleError(
        `The key and a field of ${describe(value)} both fill the column ${printable(name)}. ${advice}`,
      )
  }
  return { ...row, ...value, ...row }
}

const isSame = (a: unknown, b: unknown) => (a instanceof Date && b instanceof Date ? +a === +b : a === b)

/** With no schema, the columns are `key`, or `key1` and so on, and then `value` or an object's fields. */
export function namedRow(key: Key, value: unknown): Row {
  if (key === null && isPlainObject(value)) return value
  const row: Record<string, unknown> = {}
  if (Array.isArray(key)) for (const [at, part] of key.entries()) row[`key${at + 1}`] = part
  else if (key !== null || value === undefined) row.key = key
  if (isPlainObject(value)) return withFields(row, value, 'Rename the field, or emit null as the key.')
  if (value !== undefined) row.value = value
  return row
}

/**
 * With a schema, a key fills its first columns, unless it is null and the value an object. An object's fields go by
 * name, and other values in order. An array takes a column for each element, unless the next column is a list.
 */
export function rowsFor({ fields }: Struct): (key: Key, value: unknown) => Row {
  return (key, value) => {
    const hasFields = isPlainObject(value)
    if (key === null && hasFields) return value
    const cells: unknown[] = Array.isArray(key) ? [...key] : [key]
    const isSpread = Array.isArray(value) && fields.at(cells.length)?.[1].kind !== 'list'
    if (isSpread) for (const cell of value) cells.push(cell)
    else if (value !== undefined && !hasFields) cells.push(value)
    if (cells.length > fields.length)
      throw new RiffleError(
        `${describe([key, value])} needs more than the schema's ${plural(fields.length, 'column')}.`,
      )
    if (!hasFields) return cells
    const row = Object.fromEntries(cells.map((cell, at) => [fields[at][0], cell]))
    return withFields(row, value, 'Begin the schema with columns for the key.')
  }
}
