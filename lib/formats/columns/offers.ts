// A format can offer two faster ways to read it, for a reader that wants only some fields.
// An offer belongs to a `read` function, so a format that wraps another and replaces its `read` has none.

import type { Batch, InputFormat, SplitSource } from '../../input/format.js'
import type { TableHeader } from '../csv/table-header.js'
import type { Zone } from '../time/calendar.js'
import type { FileTimes } from '../time/file-times.js'
import type { Type } from './declared-types.js'
import type { RowTest } from './row-tests.js'

export type Reader<R = unknown> = (source: SplitSource) => AsyncIterable<Batch<R>>

/** A table's batch says how its file names its columns, and writes their numbers and dates. The query adds `times`. */
export type QueryBatch = Batch<unknown> & { readonly header?: TableHeader; times?: FileTimes }

/** The names that lead to a member of a record, as in `['user', 'id']`. */
export type MemberPath = readonly string[]

/** What a query needs beside its fields. A format of text has the whole record anyway, and can skip nothing. */
export interface ColumnNeeds {
  readonly isWhole?: boolean
  readonly tests?: readonly RowTest[]
  /** Places a local time in the query's zone. */
  readonly instantOf?: Zone
}

/** Records that show a file's fields, perhaps with no values. `declared` has each field by a query's name for it. */
export type OutlineBatch = Batch<unknown> & {
  readonly declared?: ReadonlyMap<string, Type | undefined>
  /** About how long a record would be as text. */
  readonly recordBytes?: number
}

/** In text, both accept and reject exactly the records that `read` does. Any batch may still have whole records. */
export interface ColumnOffer {
  /** For a query: CellBatches with these fields, by the names that a query may use. */
  columns(names: readonly string[], needs?: ColumnNeeds): Reader
  /** For a job: records that have at least these members. */
  partial?(paths: readonly MemberPath[]): Reader
  /** For a format that is stored by column: OutlineBatches, which no column's type can refuse. Without values, they cost little. */
  outline?(hasValues: boolean): Reader
}

const offers = new WeakMap<object, ColumnOffer>()

/** Returns `read`. */
export function offerColumns<R>(read: Reader<R>, offer: ColumnOffer): Reader<R> {
  offers.set(read, offer)
  return read
}

export function offerOf(format: InputFormat): ColumnOffer | undefined {
  return offers.get(format.read)
}
