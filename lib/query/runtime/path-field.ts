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
  private hasFolder = false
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
    this.hasFolder = values.has(name)
    const own = header && !hasColumn(header, name) ? undefined : this.own
    this.overriding = own && this.indexOf(own, rows, () => true) >= 0 ? own : undefined
    if (this.overriding) field.moveTo(this.overriding.column, this.overriding.notation())
    else field.moveTo((this.text !== undefined && scanned?.filledWith(this.text)) || Column.EMPTY)
  }

  /** If one record contradicts its path, so may those in the files that were skipped. `blamed` is set to it. */
  assertAgrees(rows: Int32Array, blamed: { index: number }): void {
    const { overriding: own, text } = this
    if (!own || !this.skipsFiles || !this.hasFolder) return
    const index = this.indexOf(own, rows, (value) => !this.record.spelling.equals(value, text))
    if (index < 0) return
    blamed.index = index
    throw new RiffleError(
      `files were skipped by the ${printable(this.name)} in their paths, but this record has its own, ` +
        `${describe(own.value())}, and theirs may too. To read every file, add --all-files.`,
    )
  }

  /** The first record with a value that passes, or -1. It leaves the cursor there. */
  private indexOf(own: Field, rows: Int32Array, test: (value: unknown) => boolean): number {
    for (let at = 0; at < rows.length; at++) {
      this.record.row = rows[at]
      const value = own.value()
      if (value !== undefined && test(value)) return at
    }
    return -1
  }
}
