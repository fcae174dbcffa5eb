// Tables as a query reads them: only the columns that it names, and all of them as text. A field is converted
// only if an expression gets as far as using it, so each record carries the way its file spells numbers and dates.

import { table } from '../../formats/csv/csv.js'
import { looseName } from '../../formats/csv/header.js'
import type { Layout } from '../../formats/csv/layout.js'
import { type CsvOptions, type CsvSettings, csvSettings } from '../../formats/csv/options.js'
import { checkRow, type RecordMaker } from '../../formats/csv/records.js'
import { type Converter, converterFor } from '../../formats/csv/types.js'
import type { InputFormat } from '../../input/format.js'

const SPELLING = Symbol('spelling')

/** Reads the fields of one file by what their column's first values show. */
class Spelling {
  private readonly converters = { number: new Map<string, Converter>(), date: new Map<string, Converter>() }

  constructor(
    private readonly layout: Layout,
    private readonly settings: CsvSettings,
  ) {}

  read(type: 'number' | 'date', name: string, text: string): unknown {
    let convert = this.converters[type].get(name)
    if (!convert) {
      const { names = [], examples: rows, dialect } = this.layout
      const column = columnNamed(name, names)
      const examples = rows.map((cells) => cells[column] ?? '')
      convert = converterFor(type, { ...this.settings, separator: dialect.separator, examples })
      this.converters[type].set(name, convert)
    }
    return convert(text)
  }
}

/** How the file of a table's record spells its values. */
export function spellingOf(record?: object): Spelling | undefined {
  return (record as { [SPELLING]?: Spelling } | undefined)?.[SPELLING]
}

/** The column of this name, or else the only one that differs just in case, spaces, `_` and `-`; or -1. */
export function columnNamed(name: string, names: readonly string[]): number {
  if (names.includes(name)) return names.indexOf(name)
  const alike = names.filter((other) => looseName(other) === looseName(name))
  return alike.length === 1 ? names.indexOf(alike[0]) : -1
}

/** Options of `columns()`. */
export interface ColumnsOptions extends CsvOptions {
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
  function recordMaker(layout: Layout, settings: CsvSettings): RecordMaker {
    const { names = [] } = layout
    const named = fields.filter((field) => columnNamed(field, names) >= 0)
    const kept = whole ? names : named
    const aliases = named.filter((field) => !kept.includes(field))
    const [keptAt, aliasAt] = [kept, aliases].map((list) => list.map((name) => columnNamed(name, names)))
    const blank = Object.fromEntries([
      ...kept.map((name) => [name, '']),
      [SPELLING, new Spelling(layout, settings)],
    ])
    return (row) => {
      checkRow(row, layout, settings)
      if (names.every((name, at) => name === row.fields[at]))
        throw new Error('it repeats the header. If several files were joined, give them as separate inputs')
      const record = { ...blank }
      for (let at = 0; at < kept.length; at++) record[kept[at]] = row.fields[keptAt[at]]
      for (let at = 0; at < aliases.length; at++)
        Object.defineProperty(record, aliases[at], { value: row.fields[aliasAt[at]] })
      return record
    }
  }
  return table(format, csvSettings(options, format === 'csv' ? ',' : '\t'), recordMaker)
}
