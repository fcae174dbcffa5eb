// Tables as a query reads them: all columns as text. A field is converted only if an expression gets as far as
// using it, so each record knows how its file writes numbers and dates.

import { table } from '../../formats/csv/csv.js'
import { columnNamed } from '../../formats/csv/header.js'
import type { TableLayout } from '../../formats/csv/layout.js'
import { type CsvOptions, type CsvSettings, csvSettings } from '../../formats/csv/options.js'
import { checkRow, REPEATED_HEADER, type RecordMaker } from '../../formats/csv/records.js'
import { TableHeader } from '../../formats/csv/table-header.js'
import type { InputFormat } from '../../input/format.js'
import { CONTEXT } from './values.js'

interface ColumnsOptions extends CsvOptions {
  /** The names by which the query knows its columns. */
  fields?: readonly string[]
  /** Whether records hold every column, and not just `fields`. */
  whole?: boolean
}

/** A CSV or TSV table. */
export function columns(
  format: string,
  { fields = [], whole = false, ...options }: ColumnsOptions = {},
): InputFormat {
  function recordMaker(layout: TableLayout, settings: CsvSettings): RecordMaker {
    const { names = [] } = layout
    const named = fields.filter((field) => columnNamed(field, names) >= 0)
    const kept = whole ? names : named
    const aliases = named.filter((field) => !kept.includes(field))
    const [keptAt, aliasAt] = [kept, aliases].map((list) => list.map((name) => columnNamed(name, names)))
    const blank = Object.fromEntries([
      ...kept.map((name) => [name, '']),
      [CONTEXT, new TableHeader(layout, settings)],
    ])
    return (row) => {
      checkRow(row, layout, settings)
      if (names.every((name, at) => name === row.fields[at])) throw new Error(REPEATED_HEADER)
      const record = { ...blank }
      for (let at = 0; at < kept.length; at++) record[kept[at]] = row.fields[keptAt[at]]
      for (let at = 0; at < aliases.length; at++)
        Object.defineProperty(record, aliases[at], { value: row.fields[aliasAt[at]] })
      return record
    }
  }
  return table(format, csvSettings(options, format === 'tsv' ? '\t' : ','), recordMaker)
}
