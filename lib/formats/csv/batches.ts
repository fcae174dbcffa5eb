// One split of a table, from batches of lines to batches of records.

import { isUtf8 } from 'node:buffer'
import { messageOf } from '../../base/errors.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { byteBatches } from '../../input/byte-batches.js'
import {
  DamageError,
  FormatError,
  NOT_UTF8,
  oversizedRecord,
  type Place,
  type SplitSource,
} from '../../input/format.js'
import type { TextBatch } from '../../input/read-lines.js'
import type { Layout } from './layout.js'
import type { RecordMaker } from './records.js'
import { type Dialect, QuoteTracker, RowCursor } from './rows.js'

const QUOTE_ADVICE = 'Close the quote, or pass { quotes: false } if quotes are ordinary characters here.'

/** The records of the rows that a split owns. A later split must start outside quotes and below the header. */
export async function* readRows(source: SplitSource, layout: Layout, makeRecord: RecordMaker) {
  const { dialect } = layout
  const dataAt = source.start + (source.atStart ? layout.dataAt : 0)
  const quotes = new QuoteTracker(dialect)
  const unfinished = new ByteWriter()
  let unfinishedAt = 0
  let line = source.atStart ? layout.dataLine + 1 : 2

  for await (const lines of byteBatches(source, undefined, (offset) => ({ offset, line }))) {
    const above = Math.max(0, dataAt - lines.offsetOf(0))
    const bytes = lines.content.subarray(above)
    if (unfinished.at === 0) unfinishedAt = lines.offsetOf(0) + above
    const end = quotes.wholeRowsEnd(bytes)
    if (end > 0) {
      let rows = bytes.subarray(0, end)
      if (unfinished.at > 0) {
        unfinished.append(rows)
        rows = unfinished.written()
      }
      for (const stretch of validStretches(rows, dialect)) {
        const batch = new RowBatch(stretch, { offset: unfinishedAt, line }, dialect)
        line += batch.parse(makeRecord, source)
        unfinishedAt += stretch.length
        yield batch
      }
      unfinished.at = 0
    }
    unfinished.append(bytes.subarray(end))
    if (unfinished.at > source.maxRecordBytes) {
      const cause = `a quote in this row is still open after ${source.maxRecordBytes} bytes.`
      const place = { offset: unfinishedAt, line }
      throw new FormatError(`${cause} ${QUOTE_ADVICE} If the row is that long, raise --max-record.`, place)
    }
  }
  if (unfinished.at > 0)
    throw new DamageError(`a quote in this row is never closed. ${QUOTE_ADVICE}`, {
      offset: unfinishedAt,
      line,
    })
}

/** Whole rows, cut so that each one that is not UTF-8 stands alone. */
function* validStretches(rows: Buffer, dialect: Dialect): Generator<Buffer> {
  let start = 0
  if (!isUtf8(rows)) {
    for (const row = new RowCursor(rows.toString('latin1'), dialect); row.step(); ) {
      if (isUtf8(rows.subarray(row.start, row.end))) continue
      if (row.start > start) yield rows.subarray(start, row.start)
      yield rows.subarray(row.start, row.next)
      start = row.next
    }
  }
  if (start < rows.length) yield rows.subarray(start)
}

class RowBatch implements TextBatch<unknown> {
  readonly records: unknown[] = []
  /** For each record: where it starts and ends in `whole`, and how many lines stand before it. */
  private readonly spans: number[] = []
  private readonly whole: string
  private readonly isValid: boolean
  private readonly byteCount: number
  private measured = { chars: 0, bytes: 0 }

  constructor(
    bytes: Buffer,
    private readonly first: Required<Place>,
    private readonly dialect: Dialect,
  ) {
    this.whole = bytes.toString()
    this.isValid = isUtf8(bytes)
    this.byteCount = bytes.length
  }

  /** Fills the batch, and returns how many lines it covers. */
  parse(makeRecord: RecordMaker, source: SplitSource): number {
    const row = new RowCursor(this.whole, this.dialect)
    const text = () => this.whole.slice(row.start, row.end)
    const mayBeOversized = this.byteCount > source.maxRecordBytes
    while (row.step()) {
      if (mayBeOversized && Buffer.byteLength(text()) > source.maxRecordBytes)
        throw oversizedRecord(source, this.placeOf(row.start, row.line))
      if (row.isBlank()) continue
      try {
        if (!this.isValid) throw new Error(NOT_UTF8)
        this.records.push(makeRecord(row))
        this.spans.push(row.start, row.end, row.line)
      } catch (error) {
        source.reject({ place: this.placeOf(row.start, row.line), text: text(), reason: messageOf(error) })
      }
    }
    return row.nextLine
  }

  text(index: number): string {
    return this.whole.slice(this.spans[3 * index], this.spans[3 * index + 1])
  }

  place(index: number): Place {
    return this.placeOf(this.spans[3 * index], this.spans[3 * index + 2])
  }

  /** Measures on from the last place asked for, since a mapper may ask for every one in turn. */
  private placeOf(chars: number, lines: number): Place {
    const from = chars < this.measured.chars ? { chars: 0, bytes: 0 } : this.measured
    this.measured = { chars, bytes: from.bytes + Buffer.byteLength(this.whole.slice(from.chars, chars)) }
    return { offset: this.first.offset + this.measured.bytes, line: this.first.line + lines }
  }
}
