// Makes cells of values that were stored by column, and so need no scan. Value `n` goes to the row `rows[n]`. It is
// number `n` of those given or, with `slots`, number `slots[n]`. A value that gets no cell leaves it as it was.

import {
  CELL_BYTES,
  MAX_CELL_LENGTH,
  NUMBER_CELL,
  SHORTEST_FORM,
  TEXT_CELL,
} from '../../lib/kernel/constants'
import { copyShort } from '../bytes'
import { DOT } from './ascii'
import { setCell, setCellNumber } from './cell'
import { readForm } from './forms'

const LF: u8 = 0x0a
const MAX_SAFE_INTEGER: u64 = 9007199254740991

function slotOf(slots: usize, at: u32): u32 {
  return slots === 0 ? at : load<u32>(slots + 4 * at)
}

/** Each has 4 or 8 bytes. One that a float would round gets no cell. */
export function integerCells(
  values: usize,
  width: u32,
  isUnsigned: bool,
  slots: usize,
  rows: usize,
  count: u32,
  cells: usize,
): void {
  for (let at: u32 = 0; at < count; at++) {
    const from = values + width * slotOf(slots, at)
    const value =
      width === 8 ? load<i64>(from) : isUnsigned ? (load<u32>(from) as i64) : (load<i32>(from) as i64)
    if (((isUnsigned ? value : abs(value)) as u64) > MAX_SAFE_INTEGER) continue
    const cell = cells + CELL_BYTES * load<u32>(rows + 4 * at)
    store<u32>(cell, (NUMBER_CELL << 16) | (SHORTEST_FORM << 24), 4)
    setCellNumber(cell, value as f64)
  }
}

/**
 * Copies texts to `text`, each with a line feed after it, while they fit before `textEnd`, and returns where they end.
 * `bounds` has each one's start and end within `bytes`. With `slots`, forms are read too, once for each slot:
 * `firstCells` has a zero for each. A repeated text takes room all the same, since a column's texts must fit when packed.
 */
export function textCells(
  bytes: usize,
  bounds: usize,
  slots: usize,
  firstCells: usize,
  rows: usize,
  count: u32,
  cells: usize,
  text: usize,
  textEnd: usize,
): usize {
  for (let at: u32 = 0; at < count; at++) {
    const slot = slotOf(slots, at)
    const start = load<u32>(bounds + 8 * slot)
    const length = load<u32>(bounds + 8 * slot, 4) - start
    if (length > (MAX_CELL_LENGTH as u32) || text + length >= textEnd) continue
    const cell = cells + CELL_BYTES * load<u32>(rows + 4 * at)
    const first: usize = slots === 0 ? 0 : load<u32>(firstCells + 4 * slot)
    if (first !== 0) {
      v128.store(cell, v128.load(first))
    } else {
      copyShort(text, bytes + start, length)
      store<u8>(text + length, LF)
      setCell(cell, TEXT_CELL, text, text + length)
      if (slots !== 0) {
        readForm(cell, DOT, false)
        store<u32>(firstCells + 4 * slot, cell)
      }
    }
    text += length + 1
  }
  return text
}
