// A template's program, and the pieces of values that several kinds of item have.
// A function named for the end of a value returns where that is, or DECLINED.
//
//   program = escaping:u32  count:u32  item*
//   item    = before:u32  beforeBytes:u32  closer:u32  closerBytes:u32  kind:u32  stop:u32  ending:u32
//             isList:u32  isOptional:u32  column:u32[MAX_ITEM_PARTS]

import { MAX_DIGITS, MAX_ITEM_PARTS, NUMBER_CELL, TEXT_CELL, TIME_CELL } from '../../lib/kernel/constants'
import {
  afterDigits,
  BACKSLASH,
  DOT,
  digitAt,
  firstOf,
  opensWith,
  QUESTION_MARK,
  SPACE,
  UPPER_A,
} from './ascii'
import { cellOf, DECLINED, setCell, setCellNumber } from './cell'

export const BEFORE_BYTES = 4
export const CLOSER = 8
export const CLOSER_BYTES = 12
export const KIND = 16
export const STOP = 20
export const ENDING = 24
export const IS_LIST = 28
export const IS_OPTIONAL = 32
export const COLUMNS = 36
export const ITEM_BYTES: u32 = COLUMNS + 4 * MAX_ITEM_PARTS

/** "HTTP/" */
const BEFORE_VERSION: u64 = 0x2f50545448

export function note(row: usize, item: usize, part: u32, kind: i32, from: usize, to: usize): void {
  const column = load<u32>(item + 4 * part, COLUMNS)
  if (column !== 0) setCell(cellOf(row, column), kind, from, to)
}

/** Digits up to `point`, and perhaps a fraction up to `end`. */
export function noteNumber(from: usize, point: usize, end: usize, item: usize, row: usize, part: u32): usize {
  if (point === from || point - from > (MAX_DIGITS as u32) || end - point > 10) return DECLINED
  note(row, item, part, NUMBER_CELL, from, end)
  return end
}

export function noteTime(row: usize, item: usize, ms: f64, end: usize): usize {
  const column = load<u32>(item, COLUMNS)
  if (column !== 0) {
    setCell(cellOf(row, column), TIME_CELL, 0, 0)
    setCellNumber(cellOf(row, column), ms)
  }
  return Number.isNaN(ms) ? DECLINED : end
}

export function afterFraction(at: usize): usize {
  return load<u8>(at) === DOT && digitAt(at + 1) <= 9 ? afterDigits(at + 1) : at
}

/** A request's first part, which a space follows. */
export function methodEnd(from: usize, item: usize, row: usize): usize {
  let at = from
  while ((load<u8>(at) as u32) - UPPER_A < 26) at++
  note(row, item, 0, TEXT_CELL, from, at)
  return at > from && load<u8>(at) === SPACE ? at : DECLINED
}

/** `/path?query HTTP/1.1`, which are a request's next three parts. */
export function restOfRequest(from: usize, to: usize, item: usize, row: usize): usize {
  const at = targetEnd(from, to, SPACE, item, row, 1)
  return at === DECLINED || at === to ? DECLINED : protocolEnd(at + 1, item, row, 3)
}

export function protocolEnd(from: usize, item: usize, row: usize, part: u32): usize {
  if (!opensWith(from, BEFORE_VERSION, 5) || digitAt(from + 5) > 9) return DECLINED
  const end = from + (load<u8>(from, 6) === DOT && digitAt(from + 7) <= 9 ? 8 : 6)
  note(row, item, part, TEXT_CELL, from, end)
  return end
}

/** A path and its query, which are the item's parts from `part` on. */
export function targetEnd(from: usize, to: usize, stop: u8, item: usize, row: usize, part: u32): usize {
  const end = firstOf(from, to, stop, BACKSLASH)
  if (load<u8>(end) === BACKSLASH) return DECLINED
  if (load<u64>(item + 4 * part, COLUMNS) === 0) return end
  const mark = firstOf(from, end, QUESTION_MARK, QUESTION_MARK)
  note(row, item, part, TEXT_CELL, from, mark)
  note(row, item, part + 1, TEXT_CELL, min(end, mark + 1), end)
  return end
}
