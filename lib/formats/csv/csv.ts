// Tables with a header. A split that starts in the middle cannot tell whether it is inside quotes or above the
// header, so a file is cut only where rows are known to end, or if each line after the first is one row of data.

import { countGarbage } from '../../base/gc.js'
import { BULK_BATCH_BYTES } from '../../input/byte-batches.js'
import {
  altered,
  type Batch,
  type InputFormat,
  type SplitCandidate,
  type SplitSource,
} from '../../input/format.js'
import { QuoteTracker } from '../../kernel/quotes.js'
import { type ColumnOffer, offerColumns, type QueryBatch } from '../columns/offers.js'
import { describeFormat } from '../descriptor.js'
import { readRows } from './batches.js'
import { spacesDescriptor, tableDescriptor } from './descriptor.js'
import { findLayout } from './layout.js'
import { type CsvOptions, type CsvRecord, type CsvSettings, csvSettings } from './options.js'
import { recordMaker } from './records.js'
import { findRowEnds, provenRowEnds } from './row-ends.js'
import { columnScanner, type OpenTable, partialScanner } from './scan.js'
import { TableHeader } from './table-header.js'

type NoOptions = Record<never, never>

/** Each row as an object with the header's names. Fields are strings unless `types` says otherwise. */
export function csv<const O extends CsvOptions = NoOptions>(options?: O): InputFormat<CsvRecord<O>> {
  return table('csv', csvSettings(options ?? {}, ',')) as InputFormat<CsvRecord<O>>
}

/** As `csv()`, but a tab is the separator wherever there is one. Backslashes are left alone. */
export function tsv<const O extends CsvOptions = NoOptions>(options?: O): InputFormat<CsvRecord<O>> {
  return table('tsv', csvSettings(options ?? {}, '\t')) as InputFormat<CsvRecord<O>>
}

describeFormat(csv, tableDescriptor('csv'), spacesDescriptor)
describeFormat(tsv, tableDescriptor('tsv'))

/** A table format. `makerFor` gives each file's function from a row to a record. */
export function table(name: string, settings: CsvSettings, makerFor = recordMaker): InputFormat {
  async function* readTable(
    source: SplitSource,
    batchesOf: (table: OpenTable) => AsyncIterable<Batch<unknown>>,
  ) {
    const { layout, bytes } = await findLayout(source.atStart ? source.bytes : source.head(), settings)
    try {
      if (!source.atStart) await bytes.return()
      const rest = source.atStart ? altered(source, { bytes }) : source
      yield* batchesOf({ source: rest, layout, settings, makeRecord: makerFor(layout, settings) })
    } finally {
      await bytes.return()
    }
  }
  const partial: ColumnOffer['partial'] = (paths) => (source) =>
    readTable(source, (table) => readRows(table, partialScanner(table, paths)))
  return {
    name,
    text: true,
    splittable: (file) => canBeCut(file, settings),
    findCuts: (bytes) => findRowEnds(bytes, settings),
    read: offerColumns((source) => readTable(source, readRows), {
      columns: (names) => (source) => readTable(source, (table) => readColumns(table, names)),
      partial: makerFor === recordMaker ? partial : undefined,
    }),
  }
}

async function* readColumns(table: OpenTable, names: readonly string[]): AsyncGenerator<QueryBatch> {
  const header = new TableHeader(table.layout, table.settings)
  for await (const batch of readRows(table, columnScanner(table, names), BULK_BATCH_BYTES))
    yield Object.assign(batch, { header })
}

async function canBeCut(file: SplitCandidate, settings: CsvSettings): Promise<boolean | number[]> {
  const needsScan = settings.quotes !== false && settings.multiline !== false
  // A scan would decompress the whole file on one core, which defeats splitting.
  if (needsScan && file.compressed) return false
  const { layout, bytes } = await findLayout(file.bytes(), settings)
  try {
    if (layout.dataLine > 1) return false
    if (!needsScan) return true
    const starts = await provenRowEnds(file, layout.dialect)
    if (starts) return starts
    const quotes = new QuoteTracker(layout.dialect)
    for await (const chunk of bytes) {
      quotes.wholeRowsEnd(chunk)
      countGarbage(chunk.length)
      if (quotes.sawQuotedBreak) return false
    }
    return !quotes.isOpen
  } finally {
    await bytes.return()
  }
}
