// A query's output. Each pair's value is one row, as an array; its key only sets the order.

import { jsonText, writeText } from '../../output/cells.js'
import type { OutputBuffer, OutputFormat } from '../../output/format.js'
import { toCsv } from '../../output/formats/csv.js'
import { toTsv } from '../../output/formats/text.js'
import { finite } from './values.js'

/** How rows are written. `text` and `json` write the one cell of a row that is a whole record. */
export type RowFormat = 'tsv' | 'csv' | 'ndjson' | 'text' | 'json'

type Row = unknown[]

function rowWriter(format: RowFormat, columns: readonly string[], out: OutputBuffer): (row: Row) => void {
  if (format === 'text') return ([line]) => writeText(out, `${line}\n`)
  if (format === 'json') return ([record]) => writeText(out, `${jsonText(record)}\n`)
  if (format === 'ndjson') {
    const labels = columns.map((name) => `${JSON.stringify(name)}:`)
    return (row) => writeText(out, `{${row.map((cell, at) => labels[at] + jsonText(cell)).join(',')}}\n`)
  }
  const writer = (format === 'csv' ? toCsv({ columns }) : toTsv()).open(out)
  return (row) => writer.write(row as never, undefined)
}

/** Writes times with `iso`. `ifNone` is the row of a part that would be empty, such as a count of 0. */
export function toRows(
  iso: (time: Date) => string,
  format: RowFormat,
  columns: readonly string[],
  ifNone?: Row,
): OutputFormat {
  const cellOf = (value: unknown) => (value instanceof Date ? iso(value) : finite(value))
  return {
    name: `${format} rows`,
    open(out) {
      const writeRow = rowWriter(format, columns, out)
      let fallback = ifNone
      return {
        write(_key, row) {
          writeRow((row as Row).map(cellOf))
          fallback = undefined
        },
        end: () => fallback && writeRow(fallback.map(cellOf)),
      }
    },
  }
}
