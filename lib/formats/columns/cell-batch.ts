import { BulkBatch } from '../../input/bulk-batch.js'
import type { Column } from '../../kernel/column.js'

/** Names and values that a record gains from its file's path, unless it has its own. */
export type AddedFields = readonly (readonly [name: string, value: unknown])[]

/** Records whose wanted fields are cells in the kernel's memory. */
export abstract class CellBatch extends BulkBatch {
  /** The row of each record. */
  abstract readonly rows: Int32Array
  /** For each field that was asked for, its place in `columns`. That is 0, the record's text, if it has no cells. */
  abstract readonly scan: { readonly columnOf: readonly number[] }
  /** By row: the records that have the fields for which there is no cell. */
  abstract readonly parsed: readonly unknown[]

  /** They last until the thread scans another batch, and are then made again. */
  abstract columns(): readonly Column[]
  /** Only a format that has no text of its own writes `added` into it. */
  abstract textOfRow(row: number, added?: AddedFields): string
  abstract wholeRecord(row: number): unknown
  /** The value of a field that has a column, for a row in which it has no cell. By default it is in `parsed`. */
  valueOfRow?(field: number, row: number): unknown
}
