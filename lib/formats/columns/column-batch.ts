// Lines whose wanted fields the kernel has found. A line that it declined has been through the format's own parser.

import { partsOf } from '../../base/errors.js'
import { countGarbage } from '../../base/gc.js'
import { numberOfNumeral } from '../../base/numerals.js'
import type { ByteBatch } from '../../bytes/byte-batch.js'
import { badRecord, type Place, type SplitSource } from '../../input/format.js'
import type { LineParser } from '../../input/read-lines.js'
import { Column } from '../../kernel/column.js'
import {
  FALSE_CELL,
  NULL_CELL,
  NUMBER_CELL,
  SHORTEST_FORM,
  TEXT_CELL,
  TIME_CELL,
  TRUE_CELL,
} from '../../kernel/constants.js'
import { fieldScanner, type ScanProgram } from '../../kernel/field-scanner.js'
import { parseExactJson } from '../exact-json.js'
import { CellBatch } from './cell-batch.js'

/** How to scan for some fields. */
export interface FieldScan {
  readonly program: ScanProgram
  /** The column of each field that was asked for. 0 if the format has no such field. */
  readonly columnOf: readonly number[]
}

let everyRow = new Int32Array()

/** The numbers from 0, at least `count` of them. */
export function rowsUpTo(count: number): Int32Array {
  if (everyRow.length < count) everyRow = new Int32Array(2 * count).map((_, row) => row)
  return everyRow
}

/** A row is a line. An index counts only the lines that are records. */
export class ColumnBatch extends CellBatch {
  readonly count: number
  readonly rows: Int32Array
  /** By row: the records of the declined lines. */
  readonly parsed: unknown[] = []
  private scanned: readonly Column[] = []
  private generation = 0

  /** Rejects the bad lines. `firstLine` is the number of the first of `lines`. */
  constructor(
    source: SplitSource,
    private readonly lines: ByteBatch,
    private readonly firstLine: number,
    readonly scan: FieldScan,
    private readonly parse: LineParser<unknown>,
  ) {
    super()
    const declined = this.load()
    const gaps = declined.length > 0 ? this.parseDeclined(source, declined) : undefined
    const rows = rowsUpTo(lines.count)
    this.rows = gaps?.size ? rows.subarray(0, lines.count).filter((row) => !gaps.has(row)) : rows
    this.count = lines.count - (gaps?.size ?? 0)
  }

  /** By the program's numbers. */
  columns(): readonly Column[] {
    if (this.generation !== fieldScanner().generation) this.load()
    return this.scanned
  }

  place(index: number): Place {
    return this.placeOfRow(this.rows[index])
  }

  text(index: number): string {
    return this.textOfRow(this.rows[index])
  }

  textOfRow(row: number): string {
    return this.lines.bytesOf(row).toString()
  }

  wholeRecord(row: number): unknown {
    return this.parsed[row] ?? this.parse(this.textOfRow(row))
  }

  private placeOfRow(row: number): Place {
    return { offset: this.lines.offsetOf(row), line: this.firstLine + this.lines.linesBefore(row) }
  }

  private load(): Int32Array {
    const scanner = fieldScanner()
    const { ranges, declined } = scanner.scan(this.scan.program, this.lines)
    this.scanned = ranges.map((range) => new Column(scanner, range))
    this.generation = scanner.generation
    return declined
  }

  /** Returns the rows that are no records. */
  private parseDeclined(source: SplitSource, declined: Int32Array): Set<number> {
    const { lines, parsed } = this
    const gaps = new Set<number>()
    const texts = 4 * declined.length > lines.count ? lines.texts() : undefined
    parsed.length = lines.count
    for (const row of declined) {
      const text = texts?.[row] ?? this.textOfRow(row)
      try {
        parsed[row] = this.parse(text)
      } catch (error) {
        source.reject(badRecord(this.placeOfRow(row), text, partsOf(error)))
      }
      if (parsed[row] === undefined) gaps.add(row)
    }
    return gaps
  }
}

/** Some lines as one batch or, if the scanner cannot hold them all, as several. */
export function* columnBatches(
  source: SplitSource,
  lines: ByteBatch,
  firstLine: number,
  scan: FieldScan,
  parse: LineParser<unknown>,
): Generator<ColumnBatch> {
  countGarbage(2 * lines.bytes.length)
  for (let first = 0, end = 0; first < lines.count; first = end) {
    end = scan.program.sliceEnd(lines, first)
    yield new ColumnBatch(source, lines.slice(first, end), firstLine + lines.linesBefore(first), scan, parse)
  }
}

/** A cell as the format's own parser would give it. */
export function valueOfCell(column: Column, row: number): unknown {
  const kind = column.kind(row)
  if (kind === TEXT_CELL) return column.text(row)
  if (kind === NUMBER_CELL) {
    column.readForms()
    return column.form(row) >= SHORTEST_FORM ? column.number(row) : numberOfNumeral(column.text(row))
  }
  if (kind === TIME_CELL) return new Date(column.number(row))
  if (kind === TRUE_CELL || kind === FALSE_CELL) return kind === TRUE_CELL
  return kind === NULL_CELL ? null : kind > NULL_CELL ? parseExactJson(column.text(row)) : undefined
}
