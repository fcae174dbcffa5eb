// A field that a record takes from its file's path, unless it has one of that name itself.

import { RiffleError } from '../../base/errors.js'
import { describe, printable } from '../../base/text.js'
import type { TableHeader } from '../../formats/csv/table-header.js'
import { Column } from '../../kernel/column.js'
import { Field, type FieldHost, type RowCursor } from './field.js'
import { FILE_FIELD, type PathValues } from './path-values.js'

/** A table's names match loosely, but a column called `file` is not `_file`. */
export function hasColumn(header: TableHeader, name: string): boolean {
  const spelling = header.spelling(name)
  return name === FILE_FIELD ? spelling === name : spelling !== undefined
}

export class PathField {
  readonly field: Field
  private text?: string
  /** The records' own field, if any in the batch has it. */
  private overriding?: Field

  /** `own` is absent if the format has no such field. `skipsFiles` says that files were left unread by this one. */
  constructor(
    readonly name: string,
    private readonly record: RowCursor & FieldHost,
    private readonly own: Field | undefined,
    private readonly skipsFiles: boolean,
  ) {
    this.field = new Field(name, record, record, () => {
      const value = this.overriding?.value()
      return value === undefined ? this.text : value
    })
  }

  /** Moves to a batch, to which `own` has moved already. `scanned` is any of its columns, if it has them. */
  enter(values: PathValues, rows: Int32Array, scanned?: Column, header?: TableHeader): void {
    const { name, field } = this
    this.text = values.get(name)
    const own = header && !hasColumn(header, name) ? undefined : this.own
    this.overriding = own && this.someValue(own, rows, () => true) ? own : undefined
    if (!this.overriding) {
      field.moveTo((this.text !== undefined && scanned?.filledWith(this.text)) || Column.EMPTY)
      return
    }
    field.moveTo(this.overriding.column, this.overriding.notation())
    if (this.skipsFiles && values.has(name)) this.assertAgrees(this.overriding, rows)
  }

  /** Leaves the record at the row that passed. */
  private someValue(own: Field, rows: Int32Array, test: (value: unknown) => boolean): boolean {
    for (let at = 0; at < rows.length; at++) {
      this.record.row = rows[at]
      const value = own.value()
      if (value !== undefined && test(value)) return true
    }
    return false
  }

  /** If one record contradicts its path, so may those in the files that were skipped. */
  private assertAgrees(own: Field, rows: Int32Array): void {
    const { equals } = this.record.spelling
    if (!this.someValue(own, rows, (value) => !equals(value ?? '', this.text ?? ''))) return
    throw new RiffleError(
      `Files were skipped by the ${printable(this.name)} in their paths, but a record here or soon after has its own, ` +
        `${describe(own.value())}, and theirs may too. To read every file, add --all-files.`,
    )
  }
}
