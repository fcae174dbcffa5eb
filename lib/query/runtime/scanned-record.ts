// The record that a query's code is looking at. It is a row of columns where the kernel has scanned its line,
// and otherwise an object from the format's own parser.

import { ABSENT_MARKS } from '../../base/metrics.js'
import { ColumnBatch, rowsUpTo } from '../../formats/columns/column-batch.js'
import type { QueryBatch } from '../../formats/columns/offers.js'
import { Column } from '../../kernel/column.js'
import type { Task } from '../../task/definition.js'
import { FIRST_TIMESTAMP } from './clock.js'
import { Field, type FieldHost, type RowCursor } from './field.js'
import type { Spelling } from './spelling.js'
import { CONTEXT, member, own, type ValueContext } from './values.js'

export type Fields = Readonly<Record<string, Field>>

export class ScannedRecord implements FieldHost, RowCursor, ValueContext {
  readonly [CONTEXT]: ValueContext = this
  row = 0
  readonly fields: Fields
  /** Its text. */
  readonly line = this.field('line', () => this.textOfRow())
  readonly whole = this.field('r', () => this.scanned?.wholeRecord(this.row) ?? this.parsed[this.row])
  /** The current element of each `--unnest`. */
  readonly unnested: Field[] = []
  private batch?: QueryBatch
  private scanned?: ColumnBatch
  private parsed: readonly unknown[] = []
  /** Each field's name as the batch's table spells it. */
  private spellings?: (string | undefined)[]

  /** `isText` says that a record is its text, whose one field is its time. */
  constructor(
    private readonly names: readonly string[],
    private readonly isText: boolean,
    readonly spelling: Spelling,
    readonly task: Task,
  ) {
    this.fields = Object.fromEntries(
      names.map((name, at) => [name, this.field(name, () => this.parsedField(at))]),
    )
  }

  /** Moves to a batch, and returns the row of each of its records. */
  enter(batch: QueryBatch): Int32Array {
    const { header } = batch
    const scanned = batch instanceof ColumnBatch ? batch : undefined
    if (header !== this.batch?.header)
      this.spellings = header && this.names.map((name) => header.spelling(name))
    this.batch = batch
    this.scanned = scanned
    this.parsed = scanned?.parsed ?? batch.records
    const columns = scanned?.columns()
    this.line.moveTo(columns?.[0] ?? Column.EMPTY)
    for (const [at, name] of this.names.entries()) {
      const column = scanned?.scan.columnOf[at]
      this.fields[name].moveTo(columns && column ? columns[column] : Column.EMPTY, header?.notation(name))
    }
    return scanned?.rows ?? rowsUpTo(batch.records.length)
  }

  notation(): undefined {
    return undefined
  }

  countMark(name: string): void {
    this.task.count(ABSENT_MARKS + name)
  }

  private field(name: string, unscanned: () => unknown): Field {
    return new Field(name, this, this, unscanned)
  }

  private textOfRow(): string | undefined {
    return this.scanned ? this.scanned.textOfRow(this.row) : this.batch?.text?.(this.row)
  }

  private parsedField(at: number): unknown {
    const record = this.parsed[this.row]
    if (record === undefined) return undefined
    if (this.isText) return FIRST_TIMESTAMP.exec(record as string)?.[1]
    if (!this.spellings) return member(record, this.names[at])
    const spelling = this.spellings[at]
    return spelling === undefined ? undefined : own(record, spelling)
  }
}
