// Parquet. A split owns the row groups that start in it. The reader is loaded only when a file is read.

import { isParquet } from '../../../codecs/binary-data.js'
import { checkOptions, TEXT } from '../../base/arguments.js'
import type { Batch, InputFormat, SplitSource } from '../../input/format.js'
import { type MemberPath, offerColumns, type Reader } from '../columns/offers.js'
import { describeFormat } from '../descriptor.js'
import { zoneNamed } from '../time/calendar.js'

/** Options of `parquet`. */
export interface ParquetOptions {
  /** The zone of the timestamps that a file marks as local. UTC by default. */
  timeZone?: string | undefined
}

type Module = typeof import('./reader.js')

function loading<R>(read: (module: Module, source: SplitSource) => AsyncIterable<Batch<R>>): Reader<R> {
  return async function* (source) {
    yield* read(await import('./reader.js'), source)
  }
}

/** Each row as an object. Only the columns that `map` can see are read. `R` says what rows hold, and is not checked. */
// biome-ignore lint/suspicious/noExplicitAny: only the caller knows the file's columns.
export function parquet<R = any>(options: ParquetOptions = {}): InputFormat<R> {
  checkOptions('parquet', options, { timeZone: TEXT })
  const zone = options.timeZone === undefined ? undefined : zoneNamed(options.timeZone)
  const records = (paths?: readonly MemberPath[]) =>
    loading(({ readRecords }, source) => readRecords(source, zone, paths))
  const read = offerColumns(records(), {
    columns: (names, needs) => loading(({ readColumns }, source) => readColumns(source, zone, names, needs)),
    partial: records,
    outline: (hasValues) => loading(({ readOutline }, source) => readOutline(source, hasValues)),
  })
  return { name: 'parquet', text: false, splittable: ({ compressed }) => !compressed, read } as InputFormat<R>
}

describeFormat(parquet, {
  name: 'parquet',
  summary: 'Parquet, of which only the named columns are read',
  shape: 'object',
  args: ({ timeZone }) => (timeZone === undefined ? [] : [{ timeZone }]),
  extensions: ['.parquet'],
  magic: isParquet,
})
