// Parquet. A split owns the row groups that start in it. The reader is loaded only when a file is read.

import { checkOptions, TEXT } from '../../base/arguments.js'
import type { InputFormat } from '../../input/format.js'
import { offerColumns, type Reader } from '../columns/offers.js'
import { describeFormat } from '../descriptor.js'
import { zoneNamed } from '../time/calendar.js'

/** Options of `parquet`. */
export interface ParquetOptions {
  /** The zone of the timestamps that a file marks as local. UTC by default. */
  timeZone?: string | undefined
}

function loading(readerIn: (module: typeof import('./reader.js')) => Reader): Reader {
  return async function* (source) {
    yield* readerIn(await import('./reader.js'))(source)
  }
}

/** Each row as an object. Only the columns that `map` can see are read. `R` says what rows hold, and is not checked. */
// biome-ignore lint/suspicious/noExplicitAny: only the caller knows the file's columns.
export function parquet<R = any>(options: ParquetOptions = {}): InputFormat<R> {
  checkOptions('parquet', options, { timeZone: TEXT })
  const zone = options.timeZone === undefined ? undefined : zoneNamed(options.timeZone)
  const read = offerColumns(
    loading(
      ({ readRecords }) =>
        (source) =>
          readRecords(source, zone),
    ),
    {
      columns: () =>
        loading(
          ({ readRecords }) =>
            (source) =>
              readRecords(source, zone),
        ),
      partial: (paths) =>
        loading(
          ({ readRecords }) =>
            (source) =>
              readRecords(source, zone, paths),
        ),
    },
  )
  return { name: 'parquet', text: false, splittable: ({ compressed }) => !compressed, read } as InputFormat<R>
}

describeFormat(parquet, {
  name: 'parquet',
  summary: 'Parquet, of which only the named columns are read',
  shape: 'object',
  args: ({ timeZone }) => (timeZone === undefined ? [] : [{ timeZone }]),
  extensions: ['.parquet'],
  magic: 'PAR1',
})
