// Joins the pieces into which a runtime cuts a long line. Those of stdout and stderr may be interleaved.
//
// Order: a joined line stands where its last piece did. One that is never finished stands where that becomes
// known: before a foreign line, before the first line that is too far on to continue it, or at the file's end.
//
// Ownership: a split cannot tell whether its first line on each stream continues an earlier one. So it takes over
// only once that doubt is settled, and the split before it, which watches the same lines, reads on until then.

import type { ByteBatch } from '../../bytes/byte-batch.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { type LinePlace, RAISE_MAX_RECORD, rejectOversized, type SplitSource } from '../../input/format.js'
import { LineList, type NumberedLines } from './line-list.js'
import { BLANK, FOREIGN, kindOfLine, PARTIAL, pieceOf, STREAM_BIT } from './pieces.js'

/** The most that may lie between two pieces. With no limit, a silent stream would keep every split reading. */
export const MAX_GAP_BYTES = 1 << 20
const SETTLED = -1
const CUT_CHARACTER = /(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/

/** Which streams may still be within a line that began before some offset. */
class Doubt {
  /** By stream: the last offset at which such a line could go on. */
  private readonly limits: number[]

  constructor(offset: number) {
    this.limits = [offset + MAX_GAP_BYTES, offset + MAX_GAP_BYTES]
  }

  get isSettled(): boolean {
    return this.limits[0] === SETTLED && this.limits[1] === SETTLED
  }

  equals({ limits }: Doubt): boolean {
    return limits[0] === this.limits[0] && limits[1] === this.limits[1]
  }

  see(kind: number, offset: number, end: number): void {
    const { limits } = this
    for (let stream = 0; stream < limits.length; stream++) {
      if (kind === FOREIGN || offset > limits[stream]) limits[stream] = SETTLED
      else if (kind !== BLANK && (kind & STREAM_BIT) === stream)
        limits[stream] = kind & PARTIAL ? end + MAX_GAP_BYTES : SETTLED
    }
  }
}

/** The pieces so far, within the wrapper of the first. */
class OpenLine {
  /** The last offset at which it can go on. */
  limit = 0
  isTooLong = false
  private tail?: Buffer

  constructor(
    readonly stream: number,
    readonly place: LinePlace,
    readonly joined: ByteWriter,
    private readonly maxBytes: number,
  ) {
    joined.at = 0
  }

  add(line: Buffer): void {
    if (this.isTooLong) return
    const { head, body, tail } = pieceOf(line)
    if (!this.tail) this.joined.append(head)
    this.tail ??= Buffer.from(tail)
    this.joined.append(body)
    this.isTooLong = this.joined.at + this.tail.length > this.maxBytes
  }

  /** The rest of a character that was cut is in another file, or was never written. */
  endEarly(): void {
    const { joined } = this
    const cut = CUT_CHARACTER.exec(joined.bytes.toString('latin1', Math.max(0, joined.at - 3), joined.at))
    if (!cut) return
    joined.at -= cut[0].length
    joined.text('\ufffd')
  }

  whole(): Buffer {
    if (this.tail) this.joined.append(this.tail)
    return this.joined.written()
  }
}

/** Takes a split's lines and those after them, and gives the whole lines that the split owns. */
export class Joiner {
  /** Whether the next split has taken over. */
  done = false
  private owns: boolean
  private line: number
  private ownDoubt?: Doubt
  private nextDoubt?: Doubt
  /** In the order in which they began. */
  private open: OpenLine[] = []
  /** By stream. */
  private readonly buffers: ByteWriter[] = []
  private readonly out = new LineList()

  constructor(private readonly source: SplitSource) {
    this.owns = source.atStart
    this.line = source.atStart ? 1 : 2
  }

  add(lines: ByteBatch, isRuntimeFile: boolean): void {
    const firstLine = this.line
    const isWithinSplit = lines.offsetOf(lines.count) <= this.source.end
    for (let row = 0; row < lines.count && !this.done; row++) {
      const kind = kindOfLine(lines, row, isRuntimeFile)
      const isQuiet = isWithinSplit && this.owns && this.open.length === 0
      if (isQuiet && !(kind & PARTIAL)) this.out.keep(lines, row, firstLine)
      else this.addLine(kind, lines, row, firstLine)
      this.line++
    }
  }

  /** Takes a line that is too long to hold. */
  addLong(offset: number, head: Buffer): void {
    if (!this.done && this.enter(FOREIGN, offset)) {
      if (this.owns) rejectOversized(this.source, { offset, line: this.line }, head, RAISE_MAX_RECORD)
      this.leave(FOREIGN, offset, offset)
    }
    this.line++
  }

  /** At the end of the file. */
  end(): void {
    if (!this.done) this.abandon(Infinity)
  }

  /** The whole lines since the last call. */
  take(): NumberedLines | undefined {
    return this.out.take()
  }

  private addLine(kind: number, lines: ByteBatch, row: number, firstLine: number): void {
    const offset = lines.offsetOf(row)
    const end = lines.offsetOf(row + 1)
    if (!this.enter(kind, offset)) return
    let open = kind < BLANK ? this.openOn(kind & STREAM_BIT) : undefined
    if (!open && kind & PARTIAL) {
      const stream = kind & STREAM_BIT
      this.buffers[stream] ??= new ByteWriter()
      open = new OpenLine(
        stream,
        { offset, line: this.line },
        this.buffers[stream],
        this.source.maxRecordBytes,
      )
      this.open.push(open)
    }
    if (open) {
      open.add(lines.bytesOf(row))
      open.limit = end + MAX_GAP_BYTES
      if (!(kind & PARTIAL)) this.close(open)
    } else if (this.owns) {
      this.out.keep(lines, row, firstLine)
    }
    this.leave(kind, offset, end)
  }

  /** Before a line. Returns false if this split will own nothing. */
  private enter(kind: number, offset: number): boolean {
    if (!this.owns) this.ownDoubt ??= new Doubt(offset)
    if (offset > this.source.end && this.line > 1) this.nextDoubt ??= new Doubt(offset)
    // Two doubts that are alike will be settled by the same line.
    if (this.nextDoubt && this.ownDoubt?.equals(this.nextDoubt)) this.done = true
    else if (this.open.length > 0) this.abandon(kind === FOREIGN ? Infinity : offset)
    return !this.done
  }

  private leave(kind: number, offset: number, end: number): void {
    this.ownDoubt?.see(kind, offset, end)
    this.nextDoubt?.see(kind, offset, end)
    if (this.ownDoubt?.isSettled) this.owns = true
    if (this.nextDoubt?.isSettled) this.done = true
  }

  private openOn(stream: number): OpenLine | undefined {
    for (const open of this.open) if (open.stream === stream) return open
    return undefined
  }

  /** Closes the lines that cannot go on at this offset. */
  private abandon(offset: number): void {
    for (const open of this.open) {
      if (offset <= open.limit) continue
      open.endEarly()
      this.close(open)
    }
  }

  private close(open: OpenLine): void {
    this.open = this.open.filter((other) => other !== open)
    if (!this.owns) return
    if (open.isTooLong) rejectOversized(this.source, open.place, open.joined.written(), RAISE_MAX_RECORD)
    else this.out.add(open.whole(), open.place)
  }
}
