// Finds a sort key in a line. A position that the line does not reach is the line's end.

import type { ByteSpan } from '../bytes/byte-span.js'
import type { KeyPosition, SortKey } from './line-order.js'

const isBlank = (byte: number) => byte === 0x20 || byte === 0x09

/** Where the blanks from `from` on end. */
export function afterBlanks({ bytes, end }: ByteSpan, from: number): number {
  let at = from
  while (at < end && isBlank(bytes[at])) at++
  return at
}

function fieldEnd(line: ByteSpan, from: number, separator: number | undefined): number {
  const { bytes, end } = line
  let at = from
  if (separator === undefined) for (at = afterBlanks(line, at); at < end && !isBlank(bytes[at]); ) at++
  else while (at < end && bytes[at] !== separator) at++
  return at
}

function afterFields(line: ByteSpan, from: number, count: number, separator: number | undefined): number {
  const gap = separator === undefined ? 0 : 1
  let at = from
  for (let left = count; left > 0 && at < line.end; left--) at = fieldEnd(line, at, separator) + gap
  return Math.min(at, line.end)
}

function within(line: ByteSpan, fieldAt: number, { skipsBlanks, bytes }: KeyPosition): number {
  return Math.min(line.end, (skipsBlanks ? afterBlanks(line, fieldAt) : fieldAt) + bytes)
}

/** Points `found` at a key's bytes. A key that would end before it starts is empty. */
export function findKey(
  line: ByteSpan,
  { from, to }: SortKey,
  separator: number | undefined,
  found: ByteSpan,
) {
  const firstAt = afterFields(line, line.start, from.fields, separator)
  const start = within(line, firstAt, from)
  if (!to) return found.over(line, start, line.end)
  const lastAt =
    to.fields >= from.fields
      ? afterFields(line, firstAt, to.fields - from.fields, separator)
      : afterFields(line, line.start, to.fields, separator)
  const end = to.bytes === 0 ? fieldEnd(line, lastAt, separator) : within(line, lastAt, to)
  return found.over(line, start, Math.max(start, end))
}
