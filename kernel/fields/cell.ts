// A scanned line is a row of cells, one for each wanted field. Column 0 is the line itself, so in a program
// that column stands for a field that nobody wants.
//
//   cell = start:u32  length:u16  kind:u8  form:u8  number:f64

import { CELL_BYTES } from '../../lib/kernel/constants'

/** In place of an end address: the kernel is not sure of this line, and leaves it to the format's own parser. */
export const DECLINED: usize = 0

export function cellOf(row: usize, column: u32): usize {
  return row + column * CELL_BYTES
}

export function setCell(cell: usize, kind: i32, from: usize, to: usize): void {
  store<u32>(cell, from)
  store<u32>(cell, (to - from) | (kind << 16), 4)
}

export function setForm(cell: usize, form: i32): void {
  store<u8>(cell, form, 7)
}

export function setCellNumber(cell: usize, number: f64): void {
  store<f64>(cell, number, 8)
}

export function startOf(cell: usize): usize {
  return load<u32>(cell)
}

export function lengthOf(cell: usize): u32 {
  return load<u16>(cell, 4)
}

export function kindOf(cell: usize): i32 {
  return load<u8>(cell, 6)
}

export function formOf(cell: usize): i32 {
  return load<u8>(cell, 7)
}

export function numberOf(cell: usize): f64 {
  return load<f64>(cell, 8)
}
