// One split of a table, from batches of lines to batches of records.

import { isUtf8 } from 'node:buffer'
import { InputError, partsOf } from '../../base/errors.js'
import { formatOption, message, option } from '../../base/message.js'
import type { ByteBatch } from '../../bytes/byte-batch.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { byteBatches, type LongRecords } from '../../input/byte-batches.js'
import {
  type Batch,
  badRecord,
  DamageError,
  FormatError,
  type LinePlace,
  NOT_UTF8,
  OVERSIZED_SAMPLE_BYTES,
  type Place,
  rejectOversized,
  type SplitSource,
  UnfinishedError,
} from '../../input/format.js'
import type { TextBatch } from '../../input/read-lines.js'
import { QuoteTracker } from '../../kernel/quotes.js'
import { scanLines } from '../../kernel/scan.js'
import type { TableLayout } from './layout.js'
import { LongRow } from './long-row.js'
import type { RecordMaker } from './records.js'
import { type Dialect, RowCursor } from './rows.js'
import type { LineScanner, OpenTable } from './scan.js'

const QUOTE_ADVICE = message`Close the quote, or pass ${formatOption('quotes', false)} if quotes are ordinary characters here.`
const LONG_QUOTE_ADVICE = message`A quote carries it over several lines. ${QUOTE_ADVICE} If the row is that long, raise ${option('maxRecord')}`

/** The records of the rows that a split owns. A later split must start outside quotes and below the header. */
export async function* readRows(
  { source, layout, makeRecord }: OpenTable,
  scan?: LineScanner,
  batchBytes?: number,
) {
  const reader = new RowReader(source, layout, makeRecord, scan)
  for await (const lines of byteBatches(source, undefined, reader, batchBytes))
    for (const batch of reader.add(lines)) yield batch
  reader.end()
}

/** Joins lines into rows, and skips the rows that are too long. */
class RowReader implements LongRecords {
  private readonly dialect: Dialect
  private readonly dataAt: number
  private readonly width: number
  private quotes: QuoteTracker
  /** The lines so far of a row whose quote is open. */
  private readonly unfinished = new ByteWriter()
  /** Where that row starts, or else the next one. */
  private offset = 0
  private line: number
  /** The last row that was too long. It continues until its quote closes. */
  private long?: LongRow

  constructor(
    private readonly source: SplitSource,
    layout: TableLayout,
    private readonly makeRecord: RecordMaker,
    private readonly scan?: LineScanner,
  ) {
    this.dialect = layout.dialect
    this.width = layout.names?.length ?? layout.maxWidth
    this.dataAt = source.start + (source.atStart ? layout.dataAt : 0)
    this.quotes = new QuoteTracker(layout.dialect)
    this.line = source.atStart ? layout.dataLine + 1 : 2
  }

  *add(all: ByteBatch): Generator<Batch<unknown>> {
    const { source, dialect, unfinished, quotes, scan } = this
    let skipped = 0
    for (; this.long?.isOpen && skipped < all.count; skipped++) {
      this.line++
      this.pass(all.bytesOf(skipped))
    }
    while (skipped < all.count && all.offsetOf(skipped) < this.dataAt) skipped++
    const lines = all.slice(skipped, all.count)
    const bytes = lines.content
    if (unfinished.at === 0) this.offset = lines.offsetOf(0)
    quotes.sawQuotedBreak = false
    const end = quotes.wholeRowsEnd(bytes)
    const hasRowPerLine = unfinished.at === 0 && !quotes.isOpen && !quotes.sawQuotedBreak
    if (scan && hasRowPerLine && (lines.nonAscii.length === 0 || isUtf8(bytes))) {
      yield* scan(lines, this.line)
      this.line += lines.count
    } else if (end > 0) {
      let rows = bytes.subarray(0, end)
      if (unfinished.at > 0) {
        unfinished.append(rows)
        rows = unfinished.written()
      }
      for (const part of splitAtInvalidRows(rows, dialect)) {
        const batch = new RowBatch(part, this.place, dialect)
        this.line += batch.parse(this.makeRecord, source)
        this.offset += part.length
        yield batch
      }
      unfinished.at = 0
    }
    unfinished.append(bytes.subarray(end))
    if (unfinished.at > source.maxRecordBytes) this.dropUnfinished()
  }

  begin(offset: number, head: Buffer): void {
    if (offset < this.dataAt) return
    if (this.unfinished.at > 0) {
      this.dropUnfinished(head)
    } else if (!this.long?.isOpen) {
      this.offset = offset
      rejectOversized(this.source, this.place, head)
      this.long = new LongRow(this.dialect, this.place)
    }
    this.line++
  }

  pass(piece: Buffer): void {
    const { long } = this
    long?.add(piece)
    if (long?.hasFault && this.line > long.place.line + 1) throw strayQuote(long.place)
  }

  end(): void {
    if (this.long?.isOpen || this.unfinished.at > 0) {
      const place = this.long?.isOpen ? this.long.place : this.place
      const Fault = this.long?.isOpen || this.hasTakenInRows() ? DamageError : UnfinishedError
      throw new Fault(message`a quote in this row is never closed. ${QUOTE_ADVICE}`, place)
    }
  }

  /** Whether a later line of the open row could be a row itself, so that the quote may be a stray one. */
  private hasTakenInRows(): boolean {
    const row = new RowCursor(this.unfinished.written().toString('latin1'), {
      ...this.dialect,
      quotes: false,
    })
    for (row.step(); row.step(); ) if (row.width >= this.width) return true
    return false
  }

  private get place(): LinePlace {
    return { offset: this.offset, line: this.line }
  }

  /** `next` is what follows the unfinished lines, if that has been read. */
  private dropUnfinished(next: Buffer = Buffer.alloc(0)): void {
    const lines = this.unfinished.written()
    const head = Buffer.concat([lines, next], Math.min(OVERSIZED_SAMPLE_BYTES, lines.length + next.length))
    rejectOversized(this.source, this.place, head, LONG_QUOTE_ADVICE)
    this.long = new LongRow(this.dialect, this.place)
    this.pass(lines)
    this.line += scanLines(lines).count
    this.unfinished.at = 0
    this.quotes = new QuoteTracker(this.dialect)
  }
}

/** Such a row cannot be skipped: it may contain any number of good rows, which would be counted as one. */
function strayQuote(place: Place): FormatError {
  const cause = 'a stray quote in this row takes in the lines after it, so its end cannot be found.'
  return new FormatError(message`${cause} ${QUOTE_ADVICE}`, place)
}

/** Whole rows, cut so that each one that is not UTF-8 stands alone. */
function* splitAtInvalidRows(rows: Buffer, dialect: Dialect): Generator<Buffer> {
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
    private readonly first: LinePlace,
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
      const spansLines = row.nextLine > row.line + 1
      if (mayBeOversized && spansLines && Buffer.byteLength(text()) > source.maxRecordBytes) {
        const place = this.placeOf(row.start, row.line)
        rejectOversized(source, place, text(), LONG_QUOTE_ADVICE)
        if (row.fault) throw strayQuote(place)
        continue
      }
      if (row.isBlank()) continue
      try {
        if (!this.isValid) throw new InputError(NOT_UTF8)
        this.records.push(makeRecord(row))
        this.spans.push(row.start, row.end, row.line)
      } catch (error) {
        source.reject(badRecord(this.placeOf(row.start, row.line), text(), partsOf(error)))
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
