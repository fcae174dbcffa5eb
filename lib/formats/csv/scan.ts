// A table as the kernel scans it, wherever each line is one row.

import type { ByteBatch } from '../../bytes/byte-batch.js'
import type { Batch, SplitSource } from '../../input/format.js'
import { type LineParser, parseBatch } from '../../input/read-lines.js'
import { ScanProgram } from '../../kernel/field-scanner.js'
import { type ColumnBatch, columnBatches, type FieldScan } from '../columns/column-batch.js'
import type { MemberPath } from '../columns/offers.js'
import { recordBuilder } from '../columns/partial-records.js'
import { columnNamed } from './header.js'
import type { TableLayout } from './layout.js'
import type { CsvSettings } from './options.js'
import { type RecordMaker, typedColumns } from './records.js'
import { RowCursor } from './rows.js'

/** The batches of some lines, of which each is a whole row. */
export type LineScanner = (lines: ByteBatch, firstLine: number) => Iterable<Batch<unknown>>

/** One split of a table. */
export interface OpenTable {
  readonly source: SplitSource
  readonly layout: TableLayout
  readonly settings: CsvSettings
  readonly makeRecord: RecordMaker
}

/** `fields` are places in a row, or -1. */
function scanFor({ names = [], dialect, maxWidth }: TableLayout, fields: readonly number[]): FieldScan {
  const wanted = [...new Set(fields)].filter((field) => field >= 0)
  const syntax = {
    ...dialect,
    kind: 'table' as const,
    columns: names.map((_, field) => wanted.indexOf(field) + 1),
    maxWidth: Math.max(maxWidth, names.length),
    firstName: names[0] ?? '',
  }
  return {
    program: new ScanProgram(syntax, wanted.length + 1),
    columnOf: fields.map((field) => wanted.indexOf(field) + 1),
  }
}

function rowParser({ layout, makeRecord }: OpenTable): LineParser<unknown> {
  return (line) => {
    const row = new RowCursor(line, layout.dialect)
    return row.step() && !row.isBlank() ? makeRecord(row) : undefined
  }
}

function scanner(
  table: OpenTable,
  scan: FieldScan,
  batchOf: (batch: ColumnBatch) => Batch<unknown>,
  parse = rowParser(table),
): LineScanner | undefined {
  const { source, layout, settings } = table
  if (!layout.names || settings.trim || !scan.program.fits) return undefined
  return function* (lines, firstLine) {
    for (const batch of columnBatches(source, lines, firstLine, scan, parse)) yield batchOf(batch)
  }
}

/** For a query, which may spell the names loosely. */
export function columnScanner(table: OpenTable, wanted: readonly string[]): LineScanner | undefined {
  if (table.settings.types) return undefined // a cell is text, and its type would go unchecked
  const fields = wanted.map((name) => columnNamed(name, table.layout.names ?? []))
  return scanner(table, scanFor(table.layout, fields), (batch) => batch)
}

/** For a job. Columns with types are built too, since a field that has another type makes a bad record. */
export function partialScanner(table: OpenTable, paths: readonly MemberPath[]): LineScanner | undefined {
  const { source, layout, settings } = table
  const { names, typed, convert } = typedColumns(layout, settings)
  const wanted = names.filter((name) => typed.includes(name) || paths.some(([first]) => first === name))
  const scan = scanFor(
    layout,
    wanted.map((name) => names.indexOf(name)),
  )
  const build = recordBuilder({
    ...scan,
    members: wanted.map((name, at) => ({ name, column: scan.columnOf[at] })),
  })
  if (typed.length === 0) return scanner(table, scan, build)

  // Declined lines wait as text, so that rows are rejected in their order. Only a whole row gives the right reason.
  const parse = rowParser(table)
  function typedBatch(batch: ColumnBatch): Batch<unknown> {
    return parseBatch(source, build(batch), (record, index) => {
      if (typeof record === 'string') return parse(record)
      try {
        return convert(record as Record<string, unknown>)
      } catch {
        return parse(batch.text(index))
      }
    })
  }
  return scanner(table, scan, typedBatch, (line) => line)
}
