import { checkOptions, isRecordOf } from '../../../base/arguments.js'
import type { OutputFormat } from '../../format.js'
import { type ParquetSchema, structOf } from './schema.js'
import { parquetFormat } from './table.js'

/** Options of `toParquet()`. */
export interface ToParquetOptions {
  /** The columns and their types. Without it, they are found from all the pairs, which takes a second pass. */
  schema?: ParquetSchema | undefined
}

/** A row for each pair: the key's columns, then the value's. Every part has the same schema. */
export function toParquet(options: ToParquetOptions = {}): OutputFormat {
  checkOptions('toParquet', options, {
    schema: [(value) => isRecordOf(value), "an object of names and types, such as { id: 'int64' }"],
  })
  return parquetFormat({
    schema: options.schema && structOf(options.schema),
    reading: 'string',
    advice: () => "Convert them to one type, or give toParquet() a schema in which this column is 'json'.",
  })
}
