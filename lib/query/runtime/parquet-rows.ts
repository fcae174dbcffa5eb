// `--to parquet`. Each pair's value is one row, as in to-rows.ts.

import { RiffleError } from '../../base/errors.js'
import { describe, printable } from '../../base/text.js'
import { isPlainObject } from '../../bytes/value-kinds.js'
import type { OutputFormat } from '../../output/format.js'
import { parquetFormat, type TableColumn } from '../../output/formats/parquet/table.js'
import type { Reading } from '../../output/formats/parquet/tally.js'
import { finite } from './values.js'

const advice = (column: string) =>
  printable(
    `Give it one type in --select or --by, as with number(${column}), String(${column}) or JSON.stringify(${column}).`,
  )

/** `ifNone` is the row of a part that would be empty, such as a count of 0. */
export function toParquetRows(columns: readonly TableColumn[], ifNone?: unknown[]): OutputFormat {
  const cellsOf = (row: unknown[]) =>
    columns.map(({ reading }, at) => (reading === 'total' ? finite(row[at]) : row[at]))
  return parquetFormat({
    columns,
    reading: 'field',
    rowOf: (_key, row) => (row === null ? undefined : cellsOf(row as unknown[])),
    ifNone: ifNone && cellsOf(ifNone),
    advice,
  })
}

/** For rows whose first cell is a whole record. Its fields are the columns, but for those that name its folders. */
export function toParquetRecords(
  reading: Reading,
  inFolders: readonly string[] = [],
  known: readonly TableColumn[] = [],
  fromFolders: readonly string[] = [],
): OutputFormat {
  function rowOf(_key: unknown, row: unknown): Record<string, unknown> {
    const [record] = row as unknown[]
    if (!isPlainObject(record))
      throw new RiffleError(
        `${describe(record)} has no fields to be Parquet's columns. Name some with --select.`,
      )
    if (inFolders.length === 0) return record
    return Object.fromEntries(Object.entries(record).filter(([name]) => !inFolders.includes(name)))
  }
  return parquetFormat({ columns: known, reading, textFields: fromFolders, rowOf, advice })
}
