// The six ways in which Parquet stores a value, as they lie in a plain page, and their orders.

import type { Memory } from '../../../kernel/block.js'
import { compareBytes } from '../../../shuffle/record.js'

export const LENGTH_BYTES = 4

export interface Physical {
  /** Its number in Parquet's `Type`. */
  readonly id: number
  /** Of each value. With none, a value starts with its length. A boolean has a byte until its page is written. */
  readonly bytes?: number
  /** Of the values that start at two places. NaN if they have no order. */
  compare(values: Memory, one: number, other: number): number
}

export const BOOLEAN: Physical = { id: 0, bytes: 1, compare: ({ bytes }, a, b) => bytes[a] - bytes[b] }

export const INT32: Physical = {
  id: 1,
  bytes: 4,
  compare: ({ view }, a, b) => view.getInt32(a, true) - view.getInt32(b, true),
}

export const INT64: Physical = {
  id: 2,
  bytes: 8,
  compare: ({ view }, a, b) =>
    view.getInt32(a + 4, true) - view.getInt32(b + 4, true) ||
    view.getUint32(a, true) - view.getUint32(b, true),
}

const compareFloats = (a: number, b: number) => (a === b ? 0 : a - b)

export const FLOAT: Physical = {
  id: 4,
  bytes: 4,
  compare: ({ view }, a, b) => compareFloats(view.getFloat32(a, true), view.getFloat32(b, true)),
}

export const DOUBLE: Physical = {
  id: 5,
  bytes: 8,
  compare: ({ view }, a, b) => compareFloats(view.getFloat64(a, true), view.getFloat64(b, true)),
}

export const BYTES: Physical = {
  id: 6,
  compare: ({ view }, a, b) =>
    compareBytes(
      view,
      a + LENGTH_BYTES,
      endOf(BYTES, view, a),
      view,
      b + LENGTH_BYTES,
      endOf(BYTES, view, b),
    ),
}

/** A fixed-length array that holds a signed number, highest byte first. */
export const INT128: Physical = {
  id: 7,
  bytes: 16,
  compare: ({ view }, a, b) =>
    view.getInt8(a) - view.getInt8(b) || compareBytes(view, a, a + 16, view, b, b + 16),
}

/** Where the value that starts at `at` ends. */
export function endOf({ bytes }: Physical, view: DataView, at: number): number {
  return at + (bytes ?? LENGTH_BYTES + view.getUint32(at, true))
}
