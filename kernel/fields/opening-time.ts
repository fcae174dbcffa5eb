// The time that opens a line, and plain text, of which that is the only field.
//
//   program = time's column:u32  zone names' address:u32  their length:u32

import { TEXT_CELL } from '../../lib/kernel/constants'
import { VECTOR_BYTES } from '../bytes'
import {
  CLOSE_BRACKET,
  digitAt,
  isLetterAt,
  LOWER_A,
  lowerAt,
  MINUS,
  OPEN_BRACKET,
  OPEN_PARENTHESIS,
  PLUS,
  SLASH,
  SPACE,
} from './ascii'
import { cellOf, DECLINED, setCell } from './cell'
import { readIsoTime } from './time'

const DATE_AND_CLOCK_BYTES: u32 = 19
const LOWER_M: u8 = 0x6d
const LOWER_P: u8 = 0x70

export function scanOpeningTime(from: usize, to: usize, program: usize, row: usize): bool {
  if (load<u32>(program) === 0) return true
  const end = readOpeningTime(from, to, program, row)
  return end !== DECLINED && (load<u8>(end) !== SPACE || !mayBePartOfTime(end + 1, program))
}

/** Sets the time's cell, and returns where it ends. If a space follows, the caller must look at the next word. */
export function readOpeningTime(from: usize, to: usize, program: usize, row: usize): usize {
  const start = from + u32(load<u8>(from) === OPEN_BRACKET)
  const end = readIsoTime(start, to)
  if (end < start + DATE_AND_CLOCK_BYTES) return DECLINED
  setCell(cellOf(row, load<u32>(program)), TEXT_CELL, start, end)
  return load<u8>(end) <= SPACE || load<u8>(end) === CLOSE_BRACKET ? end : DECLINED
}

/** Whether a word may be an offset, a zone, AM or PM. */
export function mayBePartOfTime(at: usize, program: usize): bool {
  if (load<u8>(at) === PLUS || load<u8>(at) === MINUS) return digitAt(at + 1) <= 9
  let end = at
  while (isLetterAt(end)) end++
  const length = end - at
  // After an offset, JavaScript writes a zone in brackets, and Go `m=+0.1`.
  if (length === 0) return load<u8>(at) === OPEN_PARENTHESIS
  if (load<u8>(end) === SLASH || length === 1) return true
  if (length === 2) return (lowerAt(at) === LOWER_A || lowerAt(at) === LOWER_P) && lowerAt(at + 1) === LOWER_M
  return length <= 4 && isListed(load<u32>(program, 4), load<u32>(program, 8), at, length)
}

/** Whether a word of up to four letters is in a list of them, each padded with zeros. */
function isListed(list: usize, listBytes: u32, at: usize, length: u32): bool {
  const word = i32x4.splat(load<u32>(at) & (u32.MAX_VALUE >> (32 - 8 * length)))
  for (let offset: u32 = 0; offset < listBytes; offset += VECTOR_BYTES) {
    if (v128.any_true(i32x4.eq(word, v128.load(list + offset)))) return true
  }
  return false
}
