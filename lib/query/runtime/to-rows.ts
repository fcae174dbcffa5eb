// A query's output. Each pair's value is one row, as an array; its key only sets the order.
// Null in place of a row says that `--having` dropped the only one. Any cells after the columns' name a partition.

import { Instant, Spelled } from '../../bytes/spelled.js'
import { cellText, jsonText, writeText } from '../../output/cells.js'
import type { OutputBuffer, OutputFormat } from '../../output/format.js'
import { toCsv, tsvTableWriter } from '../../output/formats/csv.js'
import { toTsv } from '../../output/formats/text.js'
import type { Clock } from './clock.js'
import { ungroupedTotal } from './thousands.js'
import { DECIMAL, finite } from './values.js'

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i

/** How rows are written. `text` and `json` write the one cell of a row that is a whole record. */
export type RowFormat = 'tsv' | 'tsv with header' | 'csv' | 'ndjson' | 'text' | 'json' | 'table'

const EXTENSIONS: Partial<Record<RowFormat, string>> = {
  'tsv with header': '.tsv',
  csv: '.csv',
  ndjson: '.ndjson',
  json: '.ndjson',
  text: '.txt',
}

/** For the table view, which is given a JSON array of these for each row. */
export type TypedCell = readonly [kind: 'number' | 'time' | 'text', text: string]

type Row = unknown[]

/** A key or a total as a row holds it. */
export function cell(value: unknown): unknown {
  return value instanceof Spelled ? value.text : value instanceof Instant ? new Date(value) : value
}

/** A value as a part of a text. */
export function asText(clock: Clock, value: unknown): string {
  return value instanceof Date ? clock.iso(value) : String(cell(value) ?? '')
}

/** A total for NDJSON, in which a number stays one however it was written. */
export function jsonCell(value: unknown): unknown {
  return value instanceof Spelled && !value.isTime && !JSON_NUMBER.test(value.text)
    ? value.order
    : cell(ungroupedTotal(value))
}

/** A key for NDJSON, given how many of its group's records had it as text. */
export function asWritten(key: unknown, texts: number): unknown {
  if (texts > 0) return typeof key === 'object' ? cell(key) : String(key)
  return key === 'true' || key === 'false' ? key === 'true' : cell(key)
}

export function typedCell(clock: Clock, value: unknown): TypedCell {
  if (value instanceof Date) return ['time', clock.iso(value)]
  const text = cellText(finite(value))
  return [DECIMAL.test(text) ? 'number' : 'text', text]
}

function rowWriter(
  clock: Clock,
  format: RowFormat,
  columns: readonly string[],
  numeric: readonly number[],
  out: OutputBuffer,
): (row: Row) => void {
  const shown = (value: unknown) => (value instanceof Date ? clock.iso(value) : finite(value))
  if (format === 'text') return ([line]) => writeText(out, `${line}\n`)
  if (format === 'json') return ([record]) => writeText(out, `${jsonText(shown(record))}\n`)
  if (format === 'table') {
    const typed = (value: unknown) => typedCell(clock, value)
    return (row) => writeText(out, `${JSON.stringify(row.map(typed))}\n`)
  }
  if (format === 'ndjson') {
    const labels = columns.map((name) => `${JSON.stringify(name)}:`)
    const isNumeral = (value: unknown, at: number) =>
      typeof value === 'string' && numeric.includes(at) && JSON_NUMBER.test(value)
    const member = (value: unknown, at: number) =>
      labels[at] + (isNumeral(value, at) ? value : jsonText(shown(value)))
    return (row) => writeText(out, `{${row.map(member).join(',')}}\n`)
  }
  if (format === 'csv' || format === 'tsv with header') {
    // The row goes as the value, since a key could not hold an object or a gap.
    const writer = format === 'csv' ? toCsv({ columns }).open(out) : tsvTableWriter(out, columns)
    return (row) => writer.write([], row.map(shown))
  }
  const writer = toTsv().open(out)
  return (row) => writer.write(row.map(shown) as never, undefined)
}

/**
 * `ifNone` is the row of a part that would be empty, such as a count of 0. `numeric` lists the columns in which
 * a numeral is a number with more digits than a float holds.
 */
export function toRows(
  clock: Clock,
  format: RowFormat,
  columns: readonly string[],
  ifNone?: Row,
  numeric: readonly number[] = [],
): OutputFormat {
  return {
    name: `${format} rows`,
    extension: EXTENSIONS[format],
    open(out) {
      const writeRow = rowWriter(clock, format, columns, numeric, out)
      let fallback = ifNone
      return {
        write(_key, row) {
          const cells = row as Row | null
          if (cells) writeRow(cells.length > columns.length ? cells.slice(0, columns.length) : cells)
          fallback = undefined
        },
        end: () => fallback && writeRow(fallback),
      }
    },
  }
}
