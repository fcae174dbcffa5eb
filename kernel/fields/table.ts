// Checks that a line is one whole row of a table, and notes its wanted fields. lib/formats/csv/rows.ts has the grammar.
//
//   program = separator:u32  hasQuotes:u32  isPadded:u32  width:u32  maxWidth:u32  firstName:u32  nameBytes:u32  column:u32[width]

import { TEXT_CELL } from '../../lib/kernel/constants'
import { areSame, highBitsOf } from '../bytes'
import { APOSTROPHE, firstOf, MINUS, QUOTE, SPACE, TAB } from './ascii'
import { cellOf, lengthOf, setCell, startOf } from './cell'
import { undoubleQuotes } from './unescape'

const COLUMNS = 28
const WINDOW_BYTES: u32 = 64

export function scanTableRow(from: usize, to: usize, program: usize, row: usize): bool {
  const separator = load<u32>(program) as u8
  const hasQuotes = load<u32>(program, 4) !== 0
  const isPadded = load<u32>(program, 8) !== 0
  const width = load<u32>(program, 12)
  if (isBlank(from, to, separator)) return false

  let at = from
  // Those that have not been passed, among the 64 bytes from `window` on.
  let window = from
  let separators = separatorsIn(window, to, separator)
  for (let field: u32 = 0; field < width; field++) {
    if (at > to) return false
    if (isPadded) {
      while (load<u8>(at) === SPACE) at++
      if (separator === SPACE && at >= to) return false
      window = at
      separators = separatorsIn(window, to, separator)
    }
    const isQuoted = hasQuotes && load<u8>(at) === QUOTE
    let start = at
    let end: usize
    let hasDoubled = false
    if (isQuoted) {
      end = firstOf(++start, to, QUOTE, QUOTE)
      for (; end < to && load<u8>(end, 1) === QUOTE; hasDoubled = true)
        end = firstOf(end + 2, to, QUOTE, QUOTE)
      if (end === to || (end + 1 < to && load<u8>(end, 1) !== separator)) return false
      at = end + 2
      window = at
      separators = separatorsIn(window, to, separator)
    } else {
      while (separators === 0) {
        window += WINDOW_BYTES
        separators = separatorsIn(window, to, separator)
      }
      end = window + (ctz(separators) as u32)
      separators &= separators - 1
      at = end + 1
    }
    if (field === 0 && mayBeHeader(start, end, hasDoubled, program)) return false

    const column = load<u32>(program + 4 * field, COLUMNS)
    if (column === 0) continue
    if (load<u8>(start) === APOSTROPHE) return false // it may guard a formula
    if (hasDoubled) undoubleQuotes(cellOf(row, column), start, end)
    else setCell(cellOf(row, column), TEXT_CELL, start, end)
  }
  if (isPadded && separator === SPACE) emptyDashes(program, row)
  // Only empty fields may follow.
  if (width + (to + 1 - at) > load<u32>(program, 16)) return false
  while (at < to && load<u8>(at) === separator) at++
  return at >= to
}

/** Between spaces, a dash with no quotes stands for an empty field. In the loop above, this would slow every table. */
function emptyDashes(program: usize, row: usize): void {
  for (let field: u32 = 0; field < load<u32>(program, 12); field++) {
    const cell = cellOf(row, load<u32>(program + 4 * field, COLUMNS))
    const at = startOf(cell)
    const isDash = lengthOf(cell) === 1 && load<u8>(at) === MINUS && load<u8>(at, 1) !== QUOTE
    if (isDash) setCell(cell, TEXT_CELL, at, at)
  }
}

/** A bit for each separator among 64 bytes, and one for the line's end. */
function separatorsIn(at: usize, to: usize, separator: u8): u64 {
  const wanted = i8x16.splat(separator)
  const all = highBitsOf(
    i8x16.eq(v128.load(at), wanted),
    i8x16.eq(v128.load(at, 16), wanted),
    i8x16.eq(v128.load(at, 32), wanted),
    i8x16.eq(v128.load(at, 48), wanted),
  )
  const end = (1 as u64) << (to - at)
  return to - at < WINDOW_BYTES ? (all & (end - 1)) | end : all
}

function isBlank(at: usize, to: usize, separator: u8): bool {
  while (at < to && (load<u8>(at) === separator || load<u8>(at) === SPACE || load<u8>(at) === TAB)) at++
  return at === to
}

/** Whether a row's first field may be the first column's name. Doubled quotes or a guard make it longer. */
function mayBeHeader(from: usize, to: usize, hasDoubled: bool, program: usize): bool {
  const nameBytes = load<u32>(program, 24)
  if (hasDoubled || load<u8>(from) === APOSTROPHE) return to - from >= nameBytes
  return to - from === nameBytes && areSame(from, load<u32>(program, 20), nameBytes)
}
