import { CHOICE, checkOptions, FLAG, TEXTS } from '../../base/arguments.js'
import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { type Key, plainKey } from '../../bytes/keys.js'
import { isPlainObject } from '../../bytes/value-kinds.js'
import { guarded } from '../../formats/csv/formula-guard.js'
import { cannotHold, cellText, writeText } from '../cells.js'
import type { OutputBuffer, OutputFormat, PairWriter } from '../format.js'

/** Options of `toCsv()`. */
export interface ToCsvOptions {
  /** The header. A key fills the first columns; an object's fields go by name, and other values in order. */
  columns?: readonly string[]
  /** False leaves the header out. */
  header?: boolean
  /** A comma by default. */
  separator?: ',' | ';' | '\t' | '|'
  /** False writes text that a spreadsheet would run as it is, for a file that only programs will read. */
  escapeFormulas?: boolean
}

type Row = Record<string, unknown>

/** Every usual separator is quoted, because the program that opens the file may expect any of them. */
const NEEDS_QUOTES = /[",;\t|\r\n]|^ | $/
/** A file that is named for its tabs has no other separator, and is often read by programs that know no quotes. */
const NEEDS_QUOTES_IN_TSV = /[\t\r\n]|^"|^ +$/

/**
 * A header, and a row for each pair: the key's columns, then the value's. An array takes a column per
 * element and an object one per field. Text that a spreadsheet would run as a formula gets `'` before it.
 */
export function toCsv(options: ToCsvOptions = {}): OutputFormat {
  checkOptions('toCsv', options, { columns: TEXTS, header: FLAG, separator: CHOICE, escapeFormulas: FLAG })
  const { columns, separator = ',' } = options
  if (![',', ';', '\t', '|'].includes(separator))
    throw new UsageError(
      `The separator is ${describe(separator)}. It must be a comma, semicolon, tab or bar.`,
    )
  if (columns && (columns.length === 0 || new Set(columns).size < columns.length))
    throw new UsageError(
      `The option columns is ${describe(columns)}. It must be an array of different names.`,
    )
  return {
    name: 'csv',
    extension: separator === '\t' ? '.tsv' : '.csv',
    open: (out) => new CsvWriter(out, options),
  }
}

/** Writes a table that `tsv()` reads back, with as few quotes as that allows. */
export function tsvTableWriter(
  out: OutputBuffer,
  columns?: readonly string[],
): Required<Pick<PairWriter, 'write' | 'writeRow'>> {
  return new CsvWriter(out, { separator: '\t', columns }, NEEDS_QUOTES_IN_TSV)
}

class CsvWriter implements PairWriter {
  private names: readonly string[] = []
  /** Absent until the header is settled. */
  private positions?: Map<string, number>

  constructor(
    private readonly out: OutputBuffer,
    private readonly options: ToCsvOptions,
    private readonly needsQuotes = NEEDS_QUOTES,
  ) {
    if (options.columns) this.start(options.columns)
  }

  write(key: Key, value: unknown): void {
    const plain = plainKey(key)
    const cells: unknown[] = Array.isArray(plain) ? [...plain] : [plain]
    const isRow = isPlainObject(value)
    if (isRow && this.options.columns) this.place(value, cells)
    else if (value !== undefined)
      for (const cell of isRow ? Object.values(value) : asArray(value)) cells.push(cell)

    if (this.options.columns) {
      if (cells.length > this.names.length)
        throw cannotHold('CSV', [key, value], `It needs more columns than ${describe(this.names)}.`)
      cells.length = this.names.length
      this.writeLine(cells)
      return
    }
    // Any pair may be the first of some part, so all of them must lead to the same header.
    const names = namesOf('key', plain).concat(isRow ? Object.keys(value) : namesOf('value', value))
    if (this.positions && !sameNames(names, this.names)) {
      const cause = `Its columns are ${describe(names)}, but those before it had ${describe(this.names)}.`
      throw cannotHold('CSV', [key, value], `${cause} List them all with toCsv({ columns }).`)
    }
    this.writeLine(cells, names)
  }

  writeRow(row: Row): void {
    if (!this.positions) {
      this.writeLine(Object.values(row), Object.keys(row))
      return
    }
    const cells = new Array<unknown>(this.names.length)
    this.place(row, cells)
    this.writeLine(cells)
  }

  /** Puts each field in its column. One that the key has filled must agree with it. */
  private place(row: Row, cells: unknown[]): void {
    for (const name of Object.keys(row)) {
      if (row[name] === undefined) continue
      const at = this.positions?.get(name)
      if (at === undefined) {
        const cause = `The header has no column ${describe(name)}.`
        throw cannotHold('CSV', row, `${cause} List them all with toCsv({ columns }).`)
      }
      if (cells[at] !== undefined && cells[at] !== null && cellText(cells[at]) !== cellText(row[name])) {
        const cause = `The key already fills the column ${describe(name)}.`
        throw cannotHold('CSV', row, `${cause} Begin the option columns with names for the key.`)
      }
      cells[at] = row[name]
    }
  }

  /** `names` become the header if there is none yet, but only once the row is known to be good. */
  private writeLine(cells: readonly unknown[], names: readonly string[] = []): void {
    const line = this.lineOf(cells)
    if (!this.positions && line.isWellFormed()) this.start(names)
    writeText(this.out, line)
  }

  private start(names: readonly string[]): void {
    const positions = new Map(names.map((name, at) => [name, at]))
    if (positions.size < names.length || names.length === 0)
      throw cannotHold('A CSV header', names, 'Name the columns with toCsv({ columns }).')
    if (this.options.header !== false) {
      // A reader finds the separator from the header, which has none if there is only one column.
      writeText(this.out, this.lineOf(names, names.length > 1 ? this.needsQuotes : NEEDS_QUOTES))
      this.out.endHeader()
    }
    this.names = names
    this.positions = positions
  }

  private lineOf(cells: readonly unknown[], needsQuotes = this.needsQuotes): string {
    const { separator = ',' } = this.options
    let line = this.fieldOf(cells[0], needsQuotes)
    for (let at = 1; at < cells.length; at++) line += separator + this.fieldOf(cells[at], needsQuotes)
    // A row of nothing but separators would be read as a blank one.
    return line.length < Math.max(1, cells.length) ? `""${line}\n` : `${line}\n`
  }

  private fieldOf(cell: unknown, needsQuotes: RegExp): string {
    let text = cellText(cell)
    if (typeof cell === 'number') return text
    if (this.options.escapeFormulas !== false) text = guarded(text)
    return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text
  }
}

function asArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [value]
}

function namesOf(side: string, value: unknown): string[] {
  if (value === undefined) return []
  return Array.isArray(value) ? Array.from(value, (_, at) => `${side}${at + 1}`) : [side]
}

function sameNames(one: readonly string[], other: readonly string[]): boolean {
  return one.length === other.length && one.every((name, at) => name === other[at])
}
