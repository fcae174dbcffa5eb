// Keys and values as text, for the formats that write columns.

import { isUtf8 } from 'node:buffer'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { ByteWriter } from '../bytes/byte-writer.js'
import { Spelled } from '../bytes/spelled.js'
import { isPlainObject } from '../bytes/value-kinds.js'

/** The error for a value that a format cannot write. */
export function cannotHold(
  format: string,
  value: unknown,
  advice = 'toRecords() holds any value.',
): RiffleError {
  return new RiffleError(`${format} cannot hold ${describe(value)}. ${advice}`)
}

/** Appends text, refusing what UTF-8 would silently change. */
export function writeText(out: ByteWriter, text: string): void {
  if (!out.text(text))
    throw cannotHold('UTF-8', text, 'It has half of a surrogate pair; fix it with toWellFormed().')
}

/** One column's text: null and undefined are empty, a Date is ISO, a bigint exact, an object JSON. */
export function cellText(value: unknown): string {
  if (typeof value === 'string') return value
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean')
    return String(value)
  if (value === null || value === undefined) return ''
  if (value instanceof Date) return isoDate(value)
  if (value instanceof Spelled) return value.text
  if (value instanceof Uint8Array && isUtf8(value)) return Buffer.from(value).toString()
  return jsonText(value)
}

function isoDate(date: Date): string {
  if (Number.isNaN(date.getTime())) throw cannotHold('Text', date)
  return date.toISOString()
}

const MAX_JSON_DEPTH = 1000

/** JSON with bigints exact and Sets as arrays. It refuses what `JSON.stringify` would silently lose. */
export function jsonText(value: unknown, depth = 0): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint' || typeof value === 'boolean' || Number.isFinite(value)) return String(value)
  if (value === null || value === undefined) return 'null'
  if (typeof value !== 'object' || depth > MAX_JSON_DEPTH) throw cannotHold('JSON', value)
  if (value instanceof Date) return `"${isoDate(value)}"`
  if (value instanceof Spelled) return JSON.stringify(value.text)
  if (value instanceof Uint8Array) {
    throw cannotHold('Text', value, "Encode the bytes, as with toString('base64'), or use toRecords().")
  }
  if (
    Array.isArray(value) ||
    value instanceof Set ||
    (ArrayBuffer.isView(value) && Symbol.iterator in value)
  ) {
    return `[${Array.from(value as Iterable<unknown>, (element) => jsonText(element, depth + 1)).join(',')}]`
  }
  let members = ''
  for (const [name, member] of membersOf(value)) {
    if (member !== undefined) members += `,${JSON.stringify(name)}:${jsonText(member, depth + 1)}`
  }
  return `{${members.slice(1)}}`
}

function membersOf(value: object): Iterable<[string, unknown]> {
  if (isPlainObject(value)) return Object.entries(value)
  if (value instanceof Map) {
    const members = new Map([...value].map(([name, member]) => [cellText(name), member]))
    if (members.size === value.size) return members
  }
  throw cannotHold('JSON', value)
}
