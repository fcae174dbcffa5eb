// A run of a leaf that is in no list, as a query's cells. No object or string is made for a row.

import { scaleOf } from '../../base/decimal-scale.js'
import { type CellWriter, canKeep, type Printer } from '../../kernel/cell-writer.js'
import type { Column } from '../../kernel/column.js'
import { FALSE_CELL, FLOAT_FORM, NULL_CELL, SHORTEST_FORM, TRUE_CELL } from '../../kernel/constants.js'
import type { Run } from './data-page.js'
import type { Moment } from './printing.js'
import type { Leaf } from './schema.js'
import { MAX_PRINTED_BYTES, type ValueType } from './types.js'
import type { Values } from './values.js'

/** `rows` has the row of each value. One that gets no cell is read as a value when the query meets it. */
type Fill = (cells: CellWriter, rows: Int32Array, values: Values, leaf: Leaf) => void

const booleans: Fill = (cells, rows, values, { type }) => {
  for (let at = 0; at < values.count; at++)
    cells.kind(rows[at], type.read(values, at) ? TRUE_CELL : FALSE_CELL)
}

const integers: Fill = (cells, rows, values, { type }) =>
  cells.integers(rows, values, type.annotation?.isUnsigned === true)

const floats: Fill = (cells, rows, values, { type }) => {
  for (let at = 0; at < values.count; at++) {
    const number = type.read(values, at) as number
    if (!Number.isFinite(number)) continue
    const scale = scaleOf(number)
    cells.number(rows[at], number, scale === undefined ? FLOAT_FORM : SHORTEST_FORM | scale)
  }
}

const texts: Fill = (cells, rows, values) => cells.texts(rows, values)

const printed: Fill = (cells, rows, values, { type: { print } }) => {
  for (let at = 0; print && at < values.count; at++)
    cells.print(rows[at], print, values, at, MAX_PRINTED_BYTES)
}

const printMoment: Printer<Moment> = (moment, _, out, at) => moment.print(out, at)

const timestamps: Fill = (cells, rows, values, { type: { moment } }) => {
  for (let at = 0; moment && at < values.count; at++) {
    const time = moment(values, at)
    if (time.isDate) cells.time(rows[at], time.ms)
    else cells.print(rows[at], printMoment, time, 0, MAX_PRINTED_BYTES)
  }
}

const FILLS: Partial<Record<ValueType['kind'], Fill>> = {
  boolean: booleans,
  integer: integers,
  float: floats,
  text: texts,
  decimal: printed,
  date: printed,
  timestamp: timestamps,
}

export const hasCells = ({ type, width }: Leaf) => type.kind in FILLS && (type.kind !== 'text' || width === 0)

/** About what a row's text takes beyond its stored bytes. */
export const printedBytesOf = ({ type }: Leaf) => (type.print ? 24 : 0)

/** `everyRow` counts from 0. */
export function writeCells(cells: CellWriter, leaf: Leaf, run: Run, everyRow: Int32Array): Column {
  const { levels } = run
  const values = run.values.slots && !canKeep(run.values) ? run.values.copy() : run.values
  const fill = FILLS[leaf.type.kind] as Fill
  const column = cells.nextColumn(fill === texts ? values.slots !== undefined : !leaf.type.print)
  const rows = levels ? new Int32Array(values.count) : everyRow
  for (let row = 0, at = 0; levels && row < levels.length; row++) {
    if (levels[row] === leaf.level) rows[at++] = row
    else cells.kind(row, NULL_CELL)
  }
  if (values.count > 0) fill(cells, rows, values, leaf)
  return column
}
