// Tables with a header. A file is cut into splits only if each line after the first is one row of data,
// because a split that starts in the middle cannot tell whether it is inside quotes or above the header.

import { byteBatches } from '../../input/byte-batches.js'
import type { InputFormat, SplitCandidate, SplitSource } from '../../input/format.js'
import { describeFormat } from '../descriptor.js'
import { readRows } from './batches.js'
import { tableDescriptor } from './descriptor.js'
import { findLayout } from './layout.js'
import { type CsvOptions, type CsvRecord, type CsvSettings, csvSettings } from './options.js'
import { recordMaker } from './records.js'
import { findRowEnds } from './row-ends.js'
import { QuoteTracker } from './rows.js'

/** A file with a longer line than this is read whole, so that the planner need not buffer the line. */
const MAX_SCANNED_LINE_BYTES = 4 << 20

type NoOptions = Record<never, never>

/** Each row as an object with the header's names. Fields are strings unless `types` says otherwise. */
export function csv<const O extends CsvOptions = NoOptions>(options?: O): InputFormat<CsvRecord<O>> {
  return table('csv', csvSettings(options ?? {}, ',')) as InputFormat<CsvRecord<O>>
}

/** As `csv()`, but a tab is the separator wherever there is one. Backslashes are left alone. */
export function tsv<const O extends CsvOptions = NoOptions>(options?: O): InputFormat<CsvRecord<O>> {
  return table('tsv', csvSettings(options ?? {}, '\t')) as InputFormat<CsvRecord<O>>
}

describeFormat(csv, tableDescriptor('csv'))
describeFormat(tsv, tableDescriptor('tsv'))

/** A table format. `makerFor` gives each file's function from a row to a record. */
export function table(name: string, settings: CsvSettings, makerFor = recordMaker): InputFormat {
  return {
    name,
    text: true,
    splittable: (file) => hasRowPerLine(file, settings),
    findCuts: (bytes) => findRowEnds(bytes, settings),
    read: (source) => readTable(source, settings, makerFor),
  }
}

async function* readTable(source: SplitSource, settings: CsvSettings, makerFor: typeof recordMaker) {
  const { layout, bytes } = await findLayout(source.atStart ? source.bytes : source.head(), settings)
  try {
    if (!source.atStart) await bytes.return()
    // Not a copy: `end` may become known only as the bytes are read.
    const rest: SplitSource = source.atStart ? Object.create(source, { bytes: { value: bytes } }) : source
    yield* readRows(rest, layout, makerFor(layout, settings))
  } finally {
    await bytes.return()
  }
}

async function hasRowPerLine(file: SplitCandidate, settings: CsvSettings): Promise<boolean> {
  const needsScan = settings.quotes !== false && settings.multiline !== false
  // A scan would decompress the whole file on one core, which defeats splitting.
  if (needsScan && file.compressed) return false
  const { layout, bytes } = await findLayout(file.bytes(), settings)
  try {
    if (layout.dataLine > 1) return false
    if (!needsScan) return true
    const quotes = new QuoteTracker(layout.dialect)
    const whole = { bytes, atStart: true, start: 0, end: Infinity, maxRecordBytes: MAX_SCANNED_LINE_BYTES }
    for await (const { content } of byteBatches(whole)) {
      if (quotes.wholeRowsEnd(content) < content.length || quotes.sawQuotedBreak) return false
    }
    return true
  } finally {
    await bytes.return()
  }
}
