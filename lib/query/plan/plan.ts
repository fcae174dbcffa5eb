// A query as a plan. Its parts run in this order, and any but the scan and the columns may be missing:
//
//   scan ─► period ─► unnest, lookup ─► filter ─► group, aggregate, having ─► columns ─► order, limit ─► order, limit

import type { TimeOptions } from '../../formats/time/reader.js'
import type { QueryFormat } from '../formats.js'
import type { RowFormat } from '../runtime/to-rows.js'
import type { Aggregate } from './aggregates.js'
import type { Expression } from './expression.js'
import type { FileCondition } from './file-tests.js'
import type { Lookup } from './lookups.js'

/** A record's time, or the fields of which it is the first that the record has. */
export type RecordTime = Expression | string[]

export interface Period {
  readonly fromMs: number
  readonly toMs: number
  readonly time: RecordTime
  /** Of such fields, the one that the first records have. */
  readonly usualField?: string
}

export interface Unnest {
  readonly name: string
  readonly list: Expression
}

export interface Grouping {
  readonly keys: readonly Expression[]
  readonly aggregates: readonly Aggregate[]
  /** What `first` and `last` go by. Without it, they go by input order. */
  readonly time?: RecordTime
  /** Of a group's key and totals. */
  readonly having?: Expression
}

/** Of a record or, if there is a grouping, of a group's key and totals. */
export interface OutputColumn {
  readonly name: string
  readonly value: Expression
  /** For a key: how many of the group's records had it as text. */
  readonly texts?: Expression
}

export interface WholeRecords {
  /** The fields that are left to the folders. */
  readonly inFolders: readonly string[]
  /** A table's columns, which keep their order, and are written even if no row is. */
  readonly header: readonly string[]
}

export interface SortKey {
  readonly value: Expression
  readonly isDescending: boolean
}

/** One sort of the rows, and how many are kept. Ties, and rows with no keys, keep their order. */
export interface Order {
  readonly keys: readonly SortKey[]
  readonly limit?: number
  /** How many of the keys are those of `--per`. The limit holds for each of their values. */
  readonly per?: number
}

export interface Plan {
  readonly times: TimeOptions
  readonly format: QueryFormat
  /** The names of the fields that are read, but for those of a record's time. */
  readonly fields: readonly string[]
  /** Those that a file's path gives, where a record has none of its own. */
  readonly pathFields: readonly string[]
  readonly isWholeRead: boolean
  /** The folders' fields that the whole record gains, if it is read. */
  readonly addedFields: readonly string[]
  /** The parts of `filters` by which files are skipped unread. */
  readonly fileConditions?: readonly FileCondition[]
  /** Lists of names, of which some record must have one. A slow pipe had none yet, so the job looks for them. */
  readonly unseen?: readonly (readonly string[])[]
  readonly period?: Period
  readonly unnests: readonly Unnest[]
  /** Each comes after any that its key uses. A row is found when one of its fields is first read. */
  readonly lookups: readonly Lookup[]
  /** The files of their tables, by name. */
  readonly sideFiles?: Readonly<Record<string, string>>
  readonly filters: readonly Expression[]
  readonly grouping?: Grouping
  readonly columns: readonly OutputColumn[]
  readonly orders: readonly Order[]
  /** How many of the last columns name folders, and are not written. */
  readonly partitions: number
  readonly to: RowFormat | 'parquet'
  /** Present if the first column is the whole record, whose fields are to be Parquet's columns. */
  readonly wholeRecords?: WholeRecords
  /** Whether it has no code or pattern of the user's own, so that its cost follows the size of its input. */
  readonly isBounded: boolean
  /** Whether it takes the whole record for a list, as in `r[0]`. */
  readonly takesRecordAsList: boolean
}

/** Whether the job is one task that stops once it has enough rows. */
export function stopsEarly({ grouping, orders: [first] }: Plan): boolean {
  return !grouping && first?.keys.length === 0
}
