// Seeded tables for the random queries. Any cell but `id` may be absent.
import { listOf, padded, type Random } from '../data/lines.js'

/** Each column's type in DuckDB. */
export const COLUMN_TYPES = {
  id: 'int',
  city: 'text',
  kind: 'text',
  level: 'int',
  amount: 'int',
  serial: 'bigint',
  price: 'decimal(12,2)',
}

export type ColumnName = keyof typeof COLUMN_TYPES

export const CITIES = ['Oslo', 'oslo', 'Zürich', 'Paris, TX', 'the "Loop"', '東京', 'Lima', 'San José']
export const KINDS = ['add', 'buy', 'search', 'view']

/** Each cell as it is written. */
type Row = Record<ColumnName, string | undefined>

function rowOf({ below, pick, zipf }: Random, id: number): Row {
  const sometimes = (cell: string | number) => (below(12) ? String(cell) : undefined)
  return {
    id: String(id),
    city: sometimes(zipf(CITIES)),
    kind: sometimes(pick(KINDS)),
    level: sometimes(below(14) - 2),
    amount: sometimes(below(20_000) - 5000),
    // Their sums pass 2^53.
    serial: sometimes(`${1 + below(8_000_000)}${padded(below(1e9), 9)}`),
    price: sometimes(`${below(6) ? '' : '-'}${below(900)}.${padded(1 + below(99), 2)}`),
  }
}

function toCsv(rows: Row[], names: ColumnName[], { below }: Random): string[] {
  const cell = (text = '') =>
    /[",]/.test(text) || (text && !below(20)) ? `"${text.replaceAll('"', '""')}"` : text
  return [names.join(), ...rows.map((row) => names.map((name) => cell(row[name])).join())]
}

/** The keys are in another order on each line. An absent one is null, or is left out. */
function toNdjson(rows: Row[], names: ColumnName[], { below, shuffled }: Random): string[] {
  return rows.map((row) => {
    const members = shuffled(names).flatMap((name) => {
      const cell = row[name]
      if (cell === undefined) return below(2) ? [] : `"${name}":null`
      return `"${name}":${COLUMN_TYPES[name] === 'text' ? JSON.stringify(cell) : cell}`
    })
    return `{${members.join()}}`
  })
}

/** A file's text, and the call with which DuckDB reads it. `path` is an SQL literal. */
export function randomTable(random: Random, format: 'csv' | 'ndjson', path: string) {
  const names = random.shuffled(Object.keys(COLUMN_TYPES) as ColumnName[])
  const rows = listOf(random.pick([40, 600, 8000]), (id) => rowOf(random, id))
  const lines = (format === 'csv' ? toCsv : toNdjson)(rows, names, random)
  const columns = `columns = {${names.map((name) => `${name}: '${COLUMN_TYPES[name]}'`).join(', ')}}`
  const from =
    format === 'csv'
      ? `read_csv(${path}, header = true, auto_detect = false, quote = '"', escape = '"', ${columns})`
      : `read_json(${path}, format = 'newline_delimited', ${columns})`
  return { text: `${lines.join('\n')}\n`, from }
}
