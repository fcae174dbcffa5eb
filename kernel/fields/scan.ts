// Scans a batch of lines into rows of cells. This is a fast path only: a line that it is not sure of is declined,
// and the format's own parser decides what that holds. Every part of a line is checked, wanted or not.

import {
  APP_LOG_SYNTAX,
  CELL_BYTES,
  CONTAINER_SYNTAX,
  JSON_SYNTAX,
  JSON_WITHOUT_ARRAYS_SYNTAX,
  LOGFMT_SYNTAX,
  MAX_CELL_LENGTH,
  TABLE_SYNTAX,
  TEMPLATE_SYNTAX,
  TEXT_CELL,
} from '../../lib/kernel/constants'
import { scanAppLog } from './app-log'
import { setCell } from './cell'
import { scanContainer } from './container'
import { scanJson, scanJsonWithoutArrays } from './json'
import { scanLogfmt } from './logfmt'
import { forgetNames } from './names'
import { scanOpeningTime } from './opening-time'
import { markSpecials, useMarks } from './specials'
import { scanTableRow } from './table'
import { scanTemplate } from './template'
import { useSpare } from './unescape'

/**
 * Line `n` is `[input + bounds[2n], input + bounds[2n + 1])`, and a line break follows it. `spare` has twice the room that
 * they take, and `marks` an eighth. Returns how many lines are listed at `declined`. Their rows are empty.
 */
export function scanFields(
  syntax: i32,
  program: usize,
  input: usize,
  bounds: usize,
  count: u32,
  rows: usize,
  columns: u32,
  spare: usize,
  declined: usize,
  marks: usize,
): u32 {
  const rowBytes = columns * CELL_BYTES
  const scanLine = scannerOf(syntax)
  let declinedLines: u32 = 0
  useSpare(spare)
  useMarks(marks)
  const first = input + load<u32>(bounds)
  const last = input + load<u32>(bounds + 8 * count - 4)
  if (syntax === JSON_SYNTAX || syntax === JSON_WITHOUT_ARRAYS_SYNTAX) {
    // One line that is too long may not all be there.
    markSpecials(first, count > 1 ? last : min(last, first + MAX_CELL_LENGTH))
    forgetNames()
  }
  if (syntax === CONTAINER_SYNTAX) forgetNames()
  memory.fill(rows, 0, count * rowBytes)
  for (let line: u32 = 0, row = rows; line < count; line++, row += rowBytes) {
    const from = input + load<u32>(bounds + 8 * line)
    const to = input + load<u32>(bounds + 8 * line, 4)
    if (to - from <= (MAX_CELL_LENGTH as u32) && scanLine(from, to, program, row)) {
      setCell(row, TEXT_CELL, from, to)
    } else {
      memory.fill(row, 0, rowBytes)
      store<u32>(declined + 4 * declinedLines++, line)
    }
  }
  return declinedLines
}

type LineScanner = (from: usize, to: usize, program: usize, row: usize) => bool

/** Called by reference, so that they are not all inlined into one function. V8 gives a huge one poor registers. */
function scannerOf(syntax: i32): LineScanner {
  if (syntax === JSON_SYNTAX) return scanJson
  if (syntax === JSON_WITHOUT_ARRAYS_SYNTAX) return scanJsonWithoutArrays
  if (syntax === TEMPLATE_SYNTAX) return scanTemplate
  if (syntax === CONTAINER_SYNTAX) return scanContainer
  if (syntax === APP_LOG_SYNTAX) return scanAppLog
  if (syntax === TABLE_SYNTAX) return scanTableRow
  return syntax === LOGFMT_SYNTAX ? scanLogfmt : scanOpeningTime
}
