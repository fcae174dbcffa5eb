// Plain text, of which only the time that opens a line is a field. Its program is one word: that field's column.

import { TEXT_CELL } from '../../lib/kernel/constants'
import {
  CLOSE_BRACKET,
  digitAt,
  isLetterAt,
  LOWER_Z,
  lowerAt,
  MINUS,
  OPEN_BRACKET,
  opensWith,
  PLUS,
  SPACE,
} from './ascii'
import { cellOf, setCell } from './cell'
import { readIsoTime } from './time'

const DATE_AND_CLOCK_BYTES: u32 = 19
const UTC_WORD: u64 = 0x435455
const GMT_WORD: u64 = 0x544d47

export function scanOpeningTime(from: usize, to: usize, program: usize, row: usize): bool {
  const column = load<u32>(program)
  if (column === 0) return true
  const start = from + u32(load<u8>(from) === OPEN_BRACKET)
  const end = readIsoTime(start, to)
  if (end < start + DATE_AND_CLOCK_BYTES) return false
  setCell(cellOf(row, column), TEXT_CELL, start, end)
  if (load<u8>(end) === SPACE) return !mayBeZone(end + 1)
  return load<u8>(end) < SPACE || load<u8>(end) === CLOSE_BRACKET
}

/** `Z`, `UTC`, `GMT` or an offset. */
function mayBeZone(at: usize): bool {
  if (load<u8>(at) === PLUS || load<u8>(at) === MINUS) return digitAt(at + 1) <= 9
  if (lowerAt(at) === LOWER_Z) return !isLetterAt(at + 1)
  return opensWith(at, UTC_WORD, 3) || opensWith(at, GMT_WORD, 3)
}
