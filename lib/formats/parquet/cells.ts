// A run of a leaf that is in no list, as a query's cells. No object or string is made for a row.

import { scaleOf } from '../../base/decimal-scale.js'
import type { CellWriter } from '../../kernel/cell-writer.js'
import type { Column } from '../../kernel/column.js'
import { FALSE_CELL, FLOAT_FORM, NULL_CELL, SHORTEST_FORM, TRUE_CELL } from '../../kernel/constants.js'
import { mostRowsFor } from '../../kernel/field-scanner.js'
import type { Run } from './data-page.js'
import type { Leaf } from './schema.js'
import { INT64, MAX_PRINTED_BYTES, type ValueType } from './types.js'
import { Values } from './values.js'

/** `rows` has the row of each value. One that gets no cell is read as a value when the query meets it. */
type Fill = (cells: CellWriter, rows: Int32Array, values: Values, leaf: Leaf) => void

const booleans: Fill = (cells, rows, values, { type }) => {
  for (let at = 0; at < values.count; at++)
    cells.kind(rows[at], type.read(values, at) ? TRUE_CELL : FALSE_CELL)
}

const integers: Fill = (cells, rows, values, { physical, type }) => {
  const { view } = values
  const isUnsigned = type.annotation?.isUnsigned === true
  for (let at = 0; at < values.count; at++) {
    const start = values.start(at)
    const low = view.getInt32(start, true)
    const high = physical === INT64 ? view.getInt32(start + 4, true) : isUnsigned ? 0 : low >> 31
    const number = high * 2 ** 32 + (low >>> 0)
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && !(isUnsigned && high < 0))
      cells.number(rows[at], number, SHORTEST_FORM)
  }
}

const floats: Fill = (cells, rows, values, { type }) => {
  for (let at = 0; at < values.count; at++) {
    const number = type.read(values, at) as number
    if (!Number.isFinite(number)) continue
    const scale = scaleOf(number)
    cells.number(rows[at], number, scale === undefined ? FLOAT_FORM : SHORTEST_FORM | scale)
  }
}

const texts: Fill = (cells, rows, values) => {
  const { view, bytes } = values
  const size = bytes.length
  for (let at = 0; at < values.count; at++) cells.text(rows[at], view, size, values.start(at), values.end(at))
}

const printed: Fill = (cells, rows, values, { type: { print, moment } }) => {
  for (let at = 0; print && at < values.count; at++) {
    const time = moment?.(values, at)
    if (time?.isDate) cells.time(rows[at], time.ms)
    else cells.print(rows[at], print, values, at, MAX_PRINTED_BYTES)
  }
}

const FILLS: Partial<Record<ValueType['kind'], Fill>> = {
  boolean: booleans,
  integer: integers,
  float: floats,
  text: texts,
  decimal: printed,
  date: printed,
  timestamp: printed,
}

export const hasCells = ({ type }: Leaf) => type.kind in FILLS

/** About what a row's text takes beyond its stored bytes. */
export const printedBytesOf = ({ type }: Leaf) => (type.print ? 24 : 0)

/** By a dictionary's slot: 1 more than the first row that has it. It is all zeros between calls. */
let firstRows = new Int32Array()
const distinctSlots = new Int32Array(mostRowsFor(1))
const distinctRows = new Int32Array(mostRowsFor(1))

/** Each of a dictionary's values is written, and its form is read, only for the first row that has it. */
function fillFromDictionary(
  cells: CellWriter,
  column: Column,
  rows: Int32Array,
  values: Values,
  leaf: Leaf,
): void {
  const { bytes, count, width, bounds, view } = values
  const slots = values.slots as Int32Array
  const slotCount = bounds ? bounds.length / 2 : bytes.length / width
  if (firstRows.length < slotCount) firstRows = new Int32Array(slotCount)
  const firsts = firstRows
  let distinct = 0
  for (let at = 0; at < count; at++) {
    if (firsts[slots[at]] !== 0) continue
    firsts[slots[at]] = rows[at] + 1
    distinctSlots[distinct] = slots[at]
    distinctRows[distinct++] = rows[at]
  }
  try {
    const fill = FILLS[leaf.type.kind] as Fill
    fill(
      cells,
      distinctRows,
      new Values(bytes, distinct, width, bounds, distinctSlots, undefined, view),
      leaf,
    )
    column.readForms(undefined, undefined, distinctRows.subarray(0, distinct))
    column.hasForms = true
    for (let at = 0; at < count; at++) {
      const first = firsts[slots[at]] - 1
      if (first !== rows[at]) cells.repeat(rows[at], first)
    }
  } finally {
    for (let at = 0; at < distinct; at++) firsts[distinctSlots[at]] = 0
  }
}

/** `everyRow` counts from 0. */
export function writeCells(
  cells: CellWriter,
  leaf: Leaf,
  { levels, values }: Run,
  everyRow: Int32Array,
): Column {
  const fill = FILLS[leaf.type.kind] as Fill
  const hasText = fill === texts || fill === printed
  const column = cells.nextColumn(hasText)
  const rows = levels ? new Int32Array(values.count) : everyRow
  for (let row = 0, at = 0; levels && row < levels.length; row++) {
    if (levels[row] === leaf.level) rows[at++] = row
    else cells.kind(row, NULL_CELL)
  }
  if (values.slots && hasText) fillFromDictionary(cells, column, rows, values, leaf)
  else fill(cells, rows, values, leaf)
  return column
}
