// Records of several lines, such as a message and its stack trace. A record is a line that starts one, and the lines
// up to the next, without blank ones at its end. Lines before a file's first start are a record too.
//
// Ownership: a split owns a record if it owns the line before it, so a test for a start can always see that line.
// It skips the lines before its first record, and reads beyond its end up to the next split's first.

import { isUtf8 } from 'node:buffer'
import type { Message } from '../base/message.js'
import { ByteBatch } from '../bytes/byte-batch.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { byteBatches, without } from './byte-batches.js'
import { badRecord, type LinePlace, NOT_UTF8, rejectOversized, type SplitSource } from './format.js'
import { LineBatch, type TextBatch } from './read-lines.js'
import { readingOn } from './read-on.js'

const TAB = 0x09
const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
/** Of a line that is too long to hold, this much is tested for the start of a record. */
const LONG_LINE_HEAD_BYTES = 64 << 10

/** How a format's lines make records. */
export interface Joining {
  /** The test of whether a line of this batch starts a record. A split's lines are tested once each, in order. */
  startsIn(lines: ByteBatch): (index: number) => boolean
  /** What to do about a record that is too long. */
  readonly advice?: Message
  readonly batchBytes?: number
  /** Whether a slow pipe's last record is given when the pipe pauses, though more of it may come. */
  readonly givesAtPause?: boolean
}

/** Records whose lines are parted by LF, and the number of the first line. */
export type JoinedRecords = readonly [records: ByteBatch, firstLine: number]

/** A record that may go on in the next batch. */
interface OpenRecord extends LinePlace {
  readonly bytes: ByteWriter
  /** Its length without the blank lines at its end, which are kept in case more follows. */
  length: number
  lines: number
  /** If it was given at a pause: the length of its first line, which is kept to head whatever else comes. */
  readonly givenLength?: number
}

const isWhiteSpace = (byte: number) => byte === SPACE || (byte >= TAB && byte <= CR)

function isBlank({ bytes, bounds }: ByteBatch, index: number): boolean {
  let at = bounds[2 * index + 1]
  while (at > bounds[2 * index] && isWhiteSpace(bytes[at - 1])) at--
  return at === bounds[2 * index]
}

function oneRecord(bytes: ByteWriter, length: number, offset: number, lines: number): ByteBatch {
  const bounds = Int32Array.of(0, length, length)
  const firstLines = Int32Array.of(0, lines)
  return new ByteBatch(bytes, { count: 1, bounds, nonAscii: Int32Array.of(0), firstLines }, offset)
}

/** Leaves one LF after each of the lines `[first, next)`, in place, and returns where the last that is not blank ends. */
function closeUp(lines: ByteBatch, first: number, next: number): number {
  const { bytes, bounds } = lines
  let last = next - 1
  while (last > first && isBlank(lines, last)) last--
  let end = bounds[2 * first + 1]
  for (let line = first + 1; line <= last; line++) {
    bytes[end++] = LF
    if (end < bounds[2 * line]) bytes.copyWithin(end, bounds[2 * line], bounds[2 * line + 1])
    end += lines.lengthOf(line)
  }
  bytes[end] = LF
  return end
}

/** The records that begin at each of `starts` but the last, in the memory of their lines. */
function joined(lines: ByteBatch, starts: Int32Array): ByteBatch {
  const count = starts.length - 1
  if (starts[count] - starts[0] === count) return lines.slice(starts[0], starts[count])
  const bounds = new Int32Array(2 * count + 1)
  const nonAscii: number[] = []
  for (let record = 0, listed = 0; record < count; record++) {
    const first = starts[record]
    const next = starts[record + 1]
    bounds[2 * record] = lines.bounds[2 * first]
    bounds[2 * record + 1] = next === first + 1 ? lines.bounds[2 * first + 1] : closeUp(lines, first, next)
    for (; listed < lines.nonAscii.length && lines.nonAscii[listed] < next; listed++)
      if (lines.nonAscii[listed] >= first && nonAscii.at(-1) !== record) nonAscii.push(record)
  }
  bounds[2 * count] = lines.bounds[2 * starts[count]]
  const base = lines.offsetOf(0) - lines.bounds[0]
  return new ByteBatch(
    lines,
    { count, bounds, nonAscii: Int32Array.from(nonAscii), firstLines: starts },
    base,
  )
}

class Joiner {
  /** Whether the split's last record is whole. */
  done = false
  /** The number of the next line, and the offset of the one before it. */
  private line: number
  private lastOffset: number | undefined
  private open?: OpenRecord
  /** Whether the first record is only what stands before the file's first start. If that is blank, it is none. */
  private hasPreamble = false

  constructor(
    private readonly source: SplitSource,
    private readonly joining: Joining,
  ) {
    this.line = source.atStart ? 1 : 2
    this.lastOffset = source.atStart ? -Infinity : undefined
  }

  *add(lines: ByteBatch): Generator<JoinedRecords> {
    const starts = this.startsOf(lines)
    const last = starts.length - 1
    this.extend(lines, 0, starts[0] ?? lines.count)
    if (last >= 0) {
      yield* this.close()
      if (last > 0) yield* this.withoutBad(joined(lines, starts), this.line + starts[0])
      if (!this.done) {
        const [offset, line] = [lines.offsetOf(starts[last]), this.line + starts[last]]
        this.open = { offset, line, bytes: new ByteWriter(256), length: 0, lines: 0 }
        this.extend(lines, starts[last], lines.count)
      }
    }
    this.lastOffset = this.owningOffset(lines, lines.count - 1)
    this.line += lines.count
  }

  /** A line that is too long makes its record so. */
  *addLong(offset: number, head: Buffer): Generator<JoinedRecords> {
    const bytes = new ByteWriter(head.length)
    bytes.append(head)
    yield* this.add(oneRecord(bytes, head.length, offset, 1))
    if (this.open) this.rejectOpen(this.open)
  }

  *close(): Generator<JoinedRecords> {
    const { open } = this
    this.open = undefined
    if (open && open.length !== open.givenLength)
      yield* this.withoutBad(oneRecord(open.bytes, open.length, open.offset, open.lines), open.line)
  }

  *pause(): Generator<JoinedRecords> {
    const { open } = this
    if (!open) return
    const content = open.bytes.written()
    const length = content.includes(LF) ? content.indexOf(LF) : content.length
    const bytes = new ByteWriter(length)
    bytes.append(content.subarray(0, length))
    yield* this.close()
    this.open = { ...open, bytes, length, lines: 1, givenLength: length }
  }

  /** The lines that start this split's records and, once it is `done`, the one that starts the next split's. */
  private startsOf(lines: ByteBatch): Int32Array {
    const isStart = this.joining.startsIn(lines)
    const { end } = this.source
    const starts = new Int32Array(lines.count)
    let count = 0
    for (let index = 0; index < lines.count && !this.done; index++) {
      const before = index > 0 ? this.owningOffset(lines, index - 1) : this.lastOffset
      const isMarked = isStart(index)
      if (before === -Infinity) this.hasPreamble = !isMarked
      else if (!isMarked || before === undefined) continue
      starts[count++] = index
      this.done = before > end
    }
    return starts.subarray(0, count)
  }

  /** The file's first line is the first split's, even if a hole or a byte order mark puts it past that split's end. */
  private owningOffset(lines: ByteBatch, index: number): number {
    return this.line + index === 1 ? 0 : lines.offsetOf(index)
  }

  private extend(lines: ByteBatch, from: number, to: number): void {
    const { open } = this
    if (!open) return
    const { maxRecordBytes } = this.source
    for (let index = from; index < to; index++) {
      if (open.bytes.at <= maxRecordBytes) {
        if (open.lines > 0) open.bytes.byte(LF)
        open.bytes.append(lines.bytesOf(index))
      }
      if (open.lines++ > 0 && isBlank(lines, index)) continue
      open.length = open.bytes.at
    }
    if (open.length > maxRecordBytes) this.rejectOpen(open)
  }

  /** With no record open, the rest of its lines are skipped, as those before a split's first start are. */
  private rejectOpen({ offset, line, bytes }: OpenRecord): void {
    this.open = undefined
    rejectOversized(this.source, { offset, line }, bytes.written(), this.joining.advice)
  }

  private *withoutBad(records: ByteBatch, firstLine: number): Generator<JoinedRecords> {
    const { source } = this
    if (firstLine === 1 && this.hasPreamble && isBlank(records, 0)) {
      if (records.count > 1)
        yield* this.withoutBad(records.slice(1, records.count), 1 + records.linesBefore(1))
      return
    }
    const isLong = (index: number) => records.lengthOf(index) > source.maxRecordBytes
    const mayBeBad =
      records.content.length > source.maxRecordBytes ||
      (records.nonAscii.length > 0 && !isUtf8(records.content))
    const all = mayBeBad ? Array.from({ length: records.count }, (_, index) => index) : []
    const bad = all.filter((index) => isLong(index) || !isUtf8(records.bytesOf(index)))
    let next = 0
    const reject = (index: number) => {
      const place = { offset: records.offsetOf(index), line: firstLine + records.linesBefore(index) }
      if (isLong(index)) rejectOversized(source, place, records.bytesOf(index), this.joining.advice)
      else source.reject(badRecord(place, records.bytesOf(index).toString(), NOT_UTF8))
      next = index + 1
    }
    for (const good of without(records, bad, reject)) {
      source.countContinuedLines?.(good.linesBefore(good.count) - good.count)
      yield [good, firstLine + records.linesBefore(next)]
    }
  }

  /** Whether this split can own no more records, though it has not seen the next split's first. */
  get isSpent(): boolean {
    return this.done || (!this.open && (this.lastOffset ?? -Infinity) > this.source.end)
  }
}

/** The records that a split owns, as bytes. One that is too long, or not UTF-8, is rejected. */
export async function* joinedLines(source: SplitSource, joining: Joining): AsyncGenerator<JoinedRecords> {
  const joiner = new Joiner(source, joining)
  const toEndOfFile = { ...readingOn(source, () => joiner.isSpent), showsPauses: joining.givesAtPause }
  const beforeLong: JoinedRecords[] = []
  function begin(offset: number, head: Buffer): void {
    if (!joiner.isSpent) beforeLong.push(...joiner.addLong(offset, head.subarray(0, LONG_LINE_HEAD_BYTES)))
  }
  for await (const lines of byteBatches(toEndOfFile, undefined, { begin }, joining.batchBytes)) {
    yield* beforeLong.splice(0)
    if (!joiner.isSpent) yield* lines.count > 0 ? joiner.add(lines) : joiner.pause()
    if (joiner.isSpent) return
  }
  yield* beforeLong
  yield* joiner.close()
}

/** The same records as text, for a test of a line's text. */
export async function* joinedTexts(
  source: SplitSource,
  isStart: (line: string) => boolean,
  advice?: Message,
): AsyncGenerator<TextBatch<string>> {
  function startsIn(lines: ByteBatch) {
    const texts = lines.texts()
    return (index: number) => isStart(texts[index])
  }
  for await (const [records, firstLine] of joinedLines(source, { startsIn, advice }))
    yield new LineBatch(records, firstLine)
}
