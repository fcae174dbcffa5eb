// A table as an OutputFormat. The writer is loaded only by the tasks that use it.

import { UsageError } from '../../../base/errors.js'
import type { Key } from '../../../bytes/keys.js'
import type { Scalar, Struct, Type } from '../../../formats/columns/declared-types.js'
import type { OutputFormat } from '../../format.js'
import type { Row } from './rows.js'
import type { Reading } from './tally.js'

export interface TableColumn {
  readonly name: string
  readonly reading: Reading
  /** Its type if it has only nulls. */
  readonly ifUnseen?: Scalar
  /** Its type in the input, which it keeps if its values fit. */
  readonly declared?: Type
}

/** What a Parquet output's rows are. */
export interface Table {
  /** Without it, the schema is found from every row. */
  readonly schema?: Struct
  /** Those that are known, if there is no schema. A row that is an array has exactly these. */
  readonly columns?: readonly TableColumn[]
  /** For rows that are objects. */
  readonly reading: Reading
  /** Their fields that are read as `text` all the same. */
  readonly textFields?: readonly string[]
  /** Undefined for a pair that is no row. Without it, a row is the key's columns and then the value's. */
  rowOf?(key: Key, value: unknown): Row | undefined
  /** The row of a part that is given no pair. */
  readonly ifNone?: Row
  /** What to do about a column whose values have no one type. */
  advice(column: string): string
}

export function parquetFormat(table: Table): OutputFormat {
  return {
    name: 'parquet',
    extension: '.parquet',
    sealed: {
      needsEveryPair: table.schema === undefined,
      load: async () => (await import('./sealer.js')).sealerOf(table),
    },
    open() {
      throw new UsageError('Parquet cannot be written from inside another output format.')
    },
  }
}
