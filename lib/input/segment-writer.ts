// The one reader of a shared input: it decompresses the input, and cuts it into segments.

import type { ByteStream } from '../../codecs/codec.js'
import { partsOf } from '../base/errors.js'
import { countGarbage } from '../base/gc.js'
import { BlockWriter, forRunner } from '../scratch/blocks.js'
import { copyShared } from '../scratch/memory-files.js'
import { DamageError, FormatError, type InputFormat } from './format.js'
import { LineCounter } from './line-numbers.js'
import { type OpenOptions, openSplit } from './open-split.js'
import { withPauses } from './pauses.js'
import type { Piece, SegmentStart, Sharing, SharingResult, SharingSpec } from './segments.js'
import { newAccount, wholeFile } from './split.js'
import { assertOnlyGrown } from './stored-bytes.js'

const BLOCK_BYTES = 256 << 10
/** After this many segments their size grows by the first one's, so that a long input makes few tasks. */
const SEGMENTS_OF_ONE_SIZE = 256
const MAX_SEGMENT_BYTES = 128 << 20
/** A task may be following the segment that is being written, and someone may be watching its output. */
const REPORT_AFTER_MS = 50

/** Reads an input to its end, or to the fault that ends it. */
export async function writeSegments(
  spec: SharingSpec,
  format: InputFormat,
  options: OpenOptions & Sharing,
): Promise<SharingResult> {
  const split = wholeFile(spec.file)
  const account = newAccount(split)
  const { following } = spec.file
  const report = (piece: Piece) => options.askRunner({ ask: 'report', piece, storedBytes: account.bytes })
  let writer: SegmentWriter | undefined
  try {
    const opened = await openSplit(split, format, options, account)
    const cuts = await format.findCuts?.(following ? withPauses(opened.bytes, following) : opened.bytes)
    writer = new SegmentWriter(spec, opened.start, options, report, cuts?.lastCutIn)
    await writer.write(cuts?.bytes ?? opened.bytes)
    return { account }
  } catch (error) {
    if (!(error instanceof FormatError)) throw error
    return { account, fault: { message: partsOf(error), isDamage: error instanceof DamageError } }
  } finally {
    await writer?.close()
    if (!spec.file.isStream) {
      await assertOnlyGrown(spec.file)
      account.bytes = spec.file.size
    }
  }
}

class SegmentWriter {
  private readonly lines = new LineCounter()
  private segment: SegmentStart
  private open?: { readonly place: number | BlockWriter; readonly start: number }
  private timer?: NodeJS.Timeout

  constructor(
    private readonly spec: SharingSpec,
    /** The offset of the next byte. */
    private at: number,
    private readonly sharing: Sharing,
    private readonly report: (piece: Piece) => Promise<unknown>,
    /** Without it, a segment may start at any byte. */
    private readonly lastCutIn?: (chunk: Buffer) => number,
  ) {
    this.segment = spec.after?.segment ?? this.segmentFromHere(0, 0)
  }

  async write(bytes: ByteStream): Promise<void> {
    const { lastCutIn } = this
    const resumeAt = this.spec.after?.end ?? 0
    for await (let chunk of bytes) {
      countGarbage(chunk.length)
      const allowedAt = lastCutIn && this.at + lastCutIn(chunk)
      const writtenBefore = chunk.subarray(0, Math.max(0, resumeAt - this.at))
      this.advance(writtenBefore)
      chunk = chunk.subarray(writtenBefore.length)
      while (chunk.length > 0) {
        if (this.nextCut(allowedAt) === this.at) await this.startSegment(chunk[0])
        const part = chunk.subarray(0, Math.min(BLOCK_BYTES, this.nextCut(allowedAt) - this.at))
        chunk = chunk.subarray(await this.append(part))
      }
    }
  }

  /** Ends the open piece, and reports it. */
  async close(): Promise<void> {
    const reported = this.reportNow()
    if (this.open?.place instanceof BlockWriter) this.open.place.close()
    this.open = undefined
    await reported
  }

  /** Where the next segment starts, as far as that is known. With `allowedAt`, it can only start there. */
  private nextCut(allowedAt: number | undefined): number {
    const dueAt = Math.max(this.at, this.segment.start + this.bytesIn(this.segment.number))
    return allowedAt === undefined ? dueAt : allowedAt >= dueAt ? allowedAt : Infinity
  }

  private async startSegment(firstByte: number): Promise<void> {
    await this.close()
    this.segment = this.segmentFromHere(this.segment.number + 1, this.lines.linesBefore(firstByte))
  }

  private segmentFromHere(number: number, linesBefore: number): SegmentStart {
    const end = this.lastCutIn ? undefined : this.at + this.bytesIn(number)
    return { number, start: this.at, linesBefore, end }
  }

  private bytesIn(segment: number): number {
    const { segmentBytes } = this.spec
    const grownBytes = segmentBytes * (1 + Math.floor(segment / SEGMENTS_OF_ONE_SIZE))
    return Math.max(segmentBytes, Math.min(MAX_SEGMENT_BYTES, grownBytes))
  }

  /** Returns how many of the bytes there was room for. */
  private async append(bytes: Buffer): Promise<number> {
    const { slots, store, askRunner } = this.sharing
    const isFirst = !this.open
    this.open ??= {
      place: (await askRunner({ ask: 'slot' }))?.slot ?? new BlockWriter(forRunner(store)),
      start: this.at,
    }
    const { place, start } = this.open
    const room = typeof place === 'number' ? slots[place].subarray(this.at - start) : undefined
    const part = bytes.subarray(0, room?.length)
    if (room) copyShared(room, part)
    if (place instanceof BlockWriter) place.write(part)
    this.advance(part)
    if (part.length === room?.length) await this.close()
    else if (isFirst) await this.reportNow()
    else this.timer ??= setTimeout(() => void this.reportNow(), REPORT_AFTER_MS)
    return part.length
  }

  private advance(part: Buffer): void {
    this.lines.add(part, Infinity)
    this.at += part.length
  }

  private reportNow(): Promise<unknown> | undefined {
    clearTimeout(this.timer)
    this.timer = undefined
    if (!this.open) return undefined
    const { place, start } = this.open
    return this.report({
      segment: this.segment,
      start,
      end: this.at,
      place: typeof place === 'number' ? place : place.soFar,
    })
  }
}
