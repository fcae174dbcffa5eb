// The record that a query's code is looking at. It is a row of columns where the kernel has scanned its line,
// and otherwise an object from the format's own parser.

import { ABSENT_MARKS } from '../../base/metrics.js'
import { type AddedFields, CellBatch } from '../../formats/columns/cell-batch.js'
import { rowsUpTo } from '../../formats/columns/column-batch.js'
import type { QueryBatch } from '../../formats/columns/offers.js'
import { columnNamed } from '../../formats/csv/header.js'
import type { TableHeader } from '../../formats/csv/table-header.js'
import { dateNamesFor } from '../../formats/time/date-beside.js'
import { openingTimeText } from '../../formats/time/opening.js'
import type { TimeHints } from '../../formats/time/reader.js'
import { countOf } from '../../input/bulk-batch.js'
import { Column } from '../../kernel/column.js'
import type { Task } from '../../task/definition.js'
import { Field, type FieldHost, type RowCursor } from './field.js'
import type { FileTest } from './file-filter.js'
import { hasColumn, PathField } from './path-field.js'
import { type PathValues, pathValuesOf } from './path-values.js'
import type { Spelling } from './spelling.js'
import { absent, CONTEXT, member, own, type ValueContext } from './values.js'

export type Fields = Readonly<Record<string, Field>>

export type RecordTask = Pick<Task, 'file' | 'count'>

/** The row that a lookup finds for the current record. */
export interface JoinedRow {
  readonly columns: readonly Field[]
  enterBatch(): void
}

/** What a query takes from the paths of its files. */
export interface PathUse {
  /** The fields that a path gives: `_file`, and those of folders named `name=value`. */
  readonly fromPath?: readonly string[]
  /** The folders' fields that the whole record gains. */
  readonly addedToRecord?: readonly string[]
  /** A file that fails one of these is not read. */
  readonly files?: readonly FileTest[]
}

export class ScannedRecord implements FieldHost, RowCursor, ValueContext {
  readonly [CONTEXT]: ValueContext = this
  row = 0
  readonly fields: Fields
  /** Without those of its path. */
  readonly ownFields: Fields
  /** Its text. */
  readonly line = this.field('line', () => this.textOfRow())
  readonly whole = this.field('r', () =>
    this.withAdded(this.scanned?.wholeRecord(this.row) ?? this.parsed[this.row]),
  )
  /** The current element of each `--unnest`. */
  readonly unnested: Field[] = []
  /** By the name of each `--lookup`. */
  readonly joined: Record<string, JoinedRow> = Object.create(null)
  private batch?: QueryBatch
  private scanned?: CellBatch
  private parsed: readonly unknown[] = []
  /** Each field's name as the batch's table spells it. */
  private spellings?: (string | undefined)[]
  readonly pathFields: readonly PathField[]
  private readonly addedNames: readonly string[]
  private added: AddedFields = []
  private path?: { readonly file: string; readonly values: PathValues }

  /** `isText` says that a record is free text. Its `time` is the one that opens it, unless a pattern finds another. */
  constructor(
    private readonly names: readonly string[],
    private readonly isText: boolean,
    readonly spelling: Spelling,
    readonly task: RecordTask,
    { fromPath = [], addedToRecord = [], files = [] }: PathUse = {},
  ) {
    this.ownFields = Object.fromEntries(
      names.map((name, at) => [name, this.field(name, () => this.parsedField(at))]),
    )
    this.pathFields = fromPath.map((name) => {
      const skipsFiles = files.some(({ of }) => of.includes(name))
      return new PathField(name, this, names.includes(name) ? this.ownFields[name] : undefined, skipsFiles)
    })
    this.addedNames = addedToRecord
    this.fields = {
      ...this.ownFields,
      ...Object.fromEntries(this.pathFields.map(({ name, field }) => [name, field])),
    }
  }

  /** Moves to a batch, and returns the row of each of its records. */
  enter(batch: QueryBatch): Int32Array {
    const { header } = batch
    const scanned = batch instanceof CellBatch ? batch : undefined
    if (header !== this.batch?.header)
      this.spellings = header && this.names.map((name) => header.spelling(name))
    this.batch = batch
    this.scanned = scanned
    this.parsed = scanned?.parsed ?? batch.records
    const columns = scanned?.columns()
    this.line.moveTo(columns?.[0] ?? Column.EMPTY)
    for (const [at, name] of this.names.entries()) {
      const column = scanned?.scan.columnOf[at]
      this.ownFields[name].moveTo(columns && column ? columns[column] : Column.EMPTY, header?.notation(name))
    }
    for (const name in this.joined) this.joined[name].enterBatch()
    const rows = scanned?.rows ?? rowsUpTo(batch.records.length)
    if (this.pathFields.length + this.addedNames.length > 0)
      this.enterPath(rows.subarray(0, countOf(batch)), columns?.[0], header)
    return rows
  }

  notation(): undefined {
    return undefined
  }

  countMark(name: string): void {
    this.task.count(ABSENT_MARKS + name)
  }

  timeHints(name: string): TimeHints | undefined {
    const { times, header } = this.batch ?? {}
    const hints = times?.hintsFor(name)
    return header ? { ...hints, dateOrder: header.notation(name).dateOrder } : hints
  }

  dateBeside(timeName: string) {
    const record = Object(this.whole.value())
    const keys = Object.keys(record)
    for (const wanted of dateNamesFor(timeName)) {
      const name = keys[columnNamed(wanted, keys)] ?? wanted
      const value = name === timeName ? undefined : member(record, name)
      if (!absent(value)) return { name, text: String(value).trim() }
    }
    return undefined
  }

  private field(name: string, unscanned: () => unknown): Field {
    return new Field(name, this, this, unscanned)
  }

  /** Asking the task for its file tells `--state` that the output depends on the name. */
  private enterPath(rows: Int32Array, scanned?: Column, header?: TableHeader): void {
    const { file = '' } = this.task
    if (this.path?.file !== file) this.path = { file, values: pathValuesOf(file) }
    const { values } = this.path
    for (const field of this.pathFields) field.enter(values, rows, scanned, header)
    this.added = this.addedNames
      .filter((name) => values.get(name) !== undefined && !(header && hasColumn(header, name)))
      .map((name) => [name, values.get(name)])
  }

  private withAdded(record: unknown): unknown {
    if (this.added.length === 0 || typeof record !== 'object' || !record || Array.isArray(record))
      return record
    return {
      ...record,
      ...Object.fromEntries(this.added.filter(([name]) => member(record, name) === undefined)),
    }
  }

  private textOfRow(): string | undefined {
    return this.scanned ? this.scanned.textOfRow(this.row, this.added) : this.batch?.text?.(this.row)
  }

  private parsedField(at: number): unknown {
    const { scanned } = this
    if (scanned?.valueOfRow && scanned.scan.columnOf[at] > 0) return scanned.valueOfRow(at, this.row)
    const record = this.parsed[this.row]
    if (record === undefined) return undefined
    if (this.isText && typeof record === 'string') return openingTimeText(record)
    if (this.isText && this.names[at] === 'time' && !Object.hasOwn(record as object, 'time'))
      return openingTimeText(this.textOfRow() ?? '')
    if (!this.spellings) return member(record, this.names[at])
    const spelling = this.spellings[at]
    return spelling === undefined ? undefined : own(record, spelling)
  }
}
