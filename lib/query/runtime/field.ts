// One field of the current record. Each way to read it takes the kernel's word where it can, and makes no string.

import { excessOver } from '../../base/numerals.js'
import { Spelled } from '../../bytes/spelled.js'
import { valueOfCell } from '../../formats/columns/column-batch.js'
import type { Notation } from '../../formats/csv/types.js'
import { Column } from '../../kernel/column.js'
import {
  CLF_FORM,
  ISO_FORM,
  LOCAL_ISO_FORM,
  NO_CELL,
  NUMBER_CELL,
  PADDED_FORM,
  PLAIN_FORM,
  SHORTEST_FORM,
  TEXT_CELL,
  TIME_CELL,
} from '../../kernel/constants.js'
import type { Ordered, Quantity, Spelling } from './spelling.js'
import { CONTEXT, counts, type Numeric, number, numberIfAny, textual, type ValueContext } from './values.js'

/** Which row of their columns some fields are at. */
export interface RowCursor {
  row: number
}

/** What the fields of a task share. */
export interface FieldHost extends Pick<ValueContext, 'timeHints' | 'dateBeside'> {
  readonly spelling: Spelling
  countMark(name: string): void
}

export class Field implements ValueContext {
  readonly [CONTEXT]: ValueContext = this
  readonly isField = true
  column = Column.EMPTY
  private columnNotation: Notation | undefined = undefined
  /** The row whose mark was last counted, since several expressions may meet the same one. */
  private markedRow = -1

  /** `unscanned` gives the value where the column has no cell. */
  constructor(
    readonly name: string,
    readonly cursor: RowCursor,
    private readonly host: FieldHost,
    private readonly unscanned: () => unknown,
  ) {}

  moveTo(column: Column, notation?: Notation): void {
    this.column = column
    this.columnNotation = notation
    this.markedRow = -1
  }

  readForms(onlyRows?: Int32Array): void {
    const { columnNotation } = this
    this.column.readForms(columnNotation?.decimalMark, columnNotation !== undefined, onlyRows)
  }

  /** What its bytes spell, as one of the kernel's forms. */
  form(): number {
    if (!this.column.hasForms) this.readForms()
    return this.column.form(this.cursor.row)
  }

  /** As the record has it. */
  value(): unknown {
    const { row } = this.cursor
    return this.column.kind(row) === NO_CELL ? this.unscanned() : valueOfCell(this.column, row)
  }

  text(): string | undefined {
    return textual(this.value()) as string | undefined
  }

  number(): Numeric | undefined {
    return this.form() >= SHORTEST_FORM
      ? this.column.number(this.cursor.row)
      : number(this.value(), this.name, this)
  }

  numberIfAny(): Numeric | undefined {
    const isNumber = this.form() >= SHORTEST_FORM
    return isNumber ? this.column.number(this.cursor.row) : numberIfAny(this.value(), this.name, this)
  }

  /** Its number, `mine`, made ready to be compared with a constant. Where their floats are the same, their digits decide. */
  beside(mine: Numeric | undefined, other: Numeric, numeral: string): Numeric | undefined {
    const value = Number(mine) === Number(other) ? this.value() : undefined
    if (typeof value !== 'string') return mine
    const excess = excessOver(value.trim(), numeral)
    return excess === 0n ? other : excess < 0n ? -Infinity : Infinity
  }

  /** In milliseconds since 1970. */
  time(): number | undefined {
    const { column } = this
    const { row } = this.cursor
    const { clock } = this.host.spelling
    if (column.kind(row) === TIME_CELL) return column.number(row)
    const form = this.form()
    if (form === ISO_FORM || form === CLF_FORM) return column.number(row)
    if (form === LOCAL_ISO_FORM) return clock.instantOf(column.number(row))
    if (form >= SHORTEST_FORM && column.kind(row) === NUMBER_CELL)
      return clock.reader.ofNumber(column.number(row))
    return clock.time(this.value(), this.name, this)
  }

  /** As a key to group or sort by. */
  ordered(): Ordered {
    if (this.form() === PLAIN_FORM) return this.column.text(this.cursor.row)
    return this.scannedQuantity() ?? this.host.spelling.ordered(this.value(), this.name, this)
  }

  quantity(): Quantity | undefined {
    return this.scannedQuantity() ?? this.host.spelling.quantity(this.value(), this.name, this)
  }

  /** What `count` adds for it, if its format gives it a type. */
  counts(): number {
    const { row } = this.cursor
    return this.column.kind(row) === TEXT_CELL ? Math.sign(this.column.length(row)) : counts(this.value())
  }

  /** Whether it is a number that would print as it was written. */
  isBareNumber(form: number): boolean {
    return form >= SHORTEST_FORM && (form < PADDED_FORM || this.column.kind(this.cursor.row) === NUMBER_CELL)
  }

  notation(): Notation | undefined {
    return this.columnNotation
  }

  timeHints(name: string) {
    return this.host.timeHints?.(name)
  }

  dateBeside(name: string) {
    return this.host.dateBeside?.(name)
  }

  countMark(name: string): void {
    if (this.markedRow !== this.cursor.row) this.host.countMark(name)
    this.markedRow = this.cursor.row
  }

  private scannedQuantity(): Quantity | undefined {
    const { column } = this
    const { row } = this.cursor
    const form = this.form()
    if (this.isBareNumber(form)) return column.number(row)
    if (form >= PADDED_FORM) return new Spelled(column.number(row), column.text(row))
    return form > PLAIN_FORM ? new Spelled(this.time() as number, column.text(row), true) : undefined
  }
}
