// Where a table can be cut: at the last byte of a row below the header.
// A split that starts there skips that byte as the end of a line, and is then outside any quotes.

import type { ByteStream } from '../../../codecs/codec.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { type Cuts, FormatError, type SplitCandidate } from '../../input/format.js'
import { QuoteTracker } from '../../kernel/quotes.js'
import { peekTable, SAMPLE_BYTES, type TableLayout } from './layout.js'
import type { CsvSettings } from './options.js'
import type { Dialect } from './rows.js'

const LF = 0x0a
/** After a longer line than this, the rest of the file is left whole. */
const MAX_LINE_BYTES = 4 << 20
const PROOF_BYTES = 64 << 10
/** For smaller splits, reading the whole file is as quick. */
const MIN_PROVEN_SPLIT_BYTES = 16 * PROOF_BYTES

/** If the first bytes do not show the layout, the file is not cut, and its task reports any error. */
export async function findRowEnds(file: ByteStream, settings: CsvSettings): Promise<Cuts> {
  const start = await peekTable(file, SAMPLE_BYTES, settings)
  const { bytes } = start
  try {
    const layout = start.layout()
    if (layout) return { bytes, lastCutIn: rowEndFinder(layout) }
  } catch (error) {
    if (!(error instanceof FormatError)) {
      await bytes.return()
      throw error
    }
  }
  return { bytes, lastCutIn: () => -1 }
}

/**
 * A row end soon after each of a file's `starts`, found without reading what lies before. That works wherever the
 * quotes that follow close in the same way, whether or not one was open. Undefined if any place is in doubt.
 */
export async function provenRowEnds(
  { starts, readAt }: SplitCandidate,
  dialect: Dialect,
): Promise<number[] | undefined> {
  if (!starts || !readAt || starts[0] < MIN_PROVEN_SPLIT_BYTES) return undefined
  const cuts: number[] = []
  for (const start of starts) {
    const window = await readAt(start, PROOF_BYTES)
    const from = window.indexOf(LF) + 1
    const lines = window.subarray(from, window.lastIndexOf(LF) + 1)
    const [ifClosed, ifOpen] = [false, true].map((isOpen) =>
      new QuoteTracker(dialect, isOpen).wholeRowsEnd(lines),
    )
    if (ifClosed !== ifOpen || ifClosed === 0) return undefined
    cuts.push(start + from + ifClosed - 1)
  }
  return cuts
}

function rowEndFinder({ dialect, dataAt }: TableLayout): Cuts['lastCutIn'] {
  const quotes = new QuoteTracker(dialect)
  /** What follows the last LF. */
  const partialLine = new ByteWriter()
  let aboveBytes = dataAt
  return (chunk) => {
    if (partialLine.at > MAX_LINE_BYTES) return -1
    const start = Math.min(aboveBytes, chunk.length)
    aboveBytes -= start
    const linesEnd = Math.max(start, chunk.lastIndexOf(LF) + 1)
    let cut = -1
    if (linesEnd > start) {
      const earlierBytes = partialLine.at
      partialLine.append(chunk.subarray(start, linesEnd))
      const rowsEnd = quotes.wholeRowsEnd(partialLine.written())
      if (rowsEnd > earlierBytes) cut = start + rowsEnd - earlierBytes - 1
      partialLine.at = 0
    }
    partialLine.append(chunk.subarray(linesEnd))
    return cut
  }
}
