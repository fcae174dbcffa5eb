// What can be done with a column of text while it is still bytes. Its cells are `stride` bytes apart.

import {
  CELL_BYTES,
  ENDS_WITH_TEST,
  EQUALS_TEST,
  INCLUDES_TEST,
  NOT_TESTED,
  TEXT_CELL,
} from '../../lib/kernel/constants'
import { areSame, copy, positionsOf, VECTOR_BYTES } from '../bytes'
import { kindOf, lengthOf, setCell, startOf } from './cell'

/** Writes a byte for each cell: 1 if its text passes the test, 0 if not, and NOT_TESTED if it has no text. */
export function testTexts(
  first: usize,
  count: u32,
  stride: u32,
  test: i32,
  other: usize,
  length: u32,
  out: usize,
): void {
  for (let cell = first; cell < first + count * stride; cell += stride)
    store<u8>(out++, kindOf(cell) === TEXT_CELL ? i32(passes(cell, test, other, length)) : NOT_TESTED)
}

function passes(cell: usize, test: i32, other: usize, length: u32): bool {
  const from = startOf(cell)
  const to = from + lengthOf(cell)
  if (test === EQUALS_TEST ? from + length !== to : from + length > to) return false
  if (test === INCLUDES_TEST) return indexOf(from, to, other, length) < to
  return areSame(test === ENDS_WITH_TEST ? to - length : from, other, length)
}

/** Where some bytes, at least one, first lie within `[from, to)`, or else `to`. */
function indexOf(from: usize, to: usize, other: usize, length: u32): usize {
  const first = load<u8>(other)
  const last = load<u8>(other + length - 1)
  for (let at = from; at + length <= to; at += VECTOR_BYTES) {
    let found = positionsOf(v128.load(at), first) & positionsOf(v128.load(at + length - 1), last)
    for (; found !== 0; found &= found - 1) {
      const start = at + ctz(found)
      if (start + length > to) return to
      if (length <= 2 || areSame(start, other, length)) return start
    }
  }
  return to
}

/**
 * Cuts each cell's text at a separator, into cells from `out` on. Those of cell `n` are the numbers
 * `[firsts[n], firsts[n + 1])`: none if it has no text.
 */
export function splitTexts(
  first: usize,
  count: u32,
  stride: u32,
  separator: usize,
  length: u32,
  out: usize,
  firsts: usize,
): void {
  const opening = load<u8>(separator)
  let part = out
  for (let cell = first; cell < first + count * stride; cell += stride, firsts += 4) {
    store<u32>(firsts, (part - out) / CELL_BYTES)
    if (kindOf(cell) !== TEXT_CELL) continue
    let from = startOf(cell)
    const to = from + lengthOf(cell)
    for (let at = from; at < to; at += 2 * VECTOR_BYTES) {
      let found = positionsOf(v128.load(at), opening) | (positionsOf(v128.load(at, 16), opening) << 16)
      if (to - at < 32) found &= (1 << (to - at)) - 1
      for (; found !== 0; found &= found - 1) {
        const end = at + ctz(found)
        if (length > 1 && (end < from || end + length > to || !areSame(end, separator, length))) continue
        setCell(part, TEXT_CELL, from, end)
        part += CELL_BYTES
        from = end + length
      }
    }
    setCell(part, TEXT_CELL, from, to)
    part += CELL_BYTES
  }
  store<u32>(firsts, (part - out) / CELL_BYTES)
}

/**
 * Lays the texts that are ASCII side by side at `out`, so that they can become one string, and returns their length.
 * That of cell `n` is `[offsets[n], offsets[n + 1])`, which is empty for any other cell.
 */
export function packTexts(first: usize, count: u32, stride: u32, out: usize, offsets: usize): u32 {
  let packed: u32 = 0
  for (let cell = first; cell < first + count * stride; cell += stride, offsets += 4) {
    store<u32>(offsets, packed)
    if (kindOf(cell) !== TEXT_CELL || !isAscii(startOf(cell), lengthOf(cell))) continue
    copy(out + packed, startOf(cell), lengthOf(cell))
    packed += lengthOf(cell)
  }
  store<u32>(offsets, packed)
  return packed
}

function isAscii(at: usize, length: u32): bool {
  for (let done: u32 = 0; done < length; done += VECTOR_BYTES) {
    const high = i8x16.bitmask(v128.load(at + done))
    if (high !== 0) return done + ctz(high) >= length
  }
  return true
}
