// A pipe that can be read again from its start, because every byte that is read from it is kept.

import type { Readable } from 'node:stream'
import type { ByteStream } from '../../codecs/codec.js'
import { detectCodec } from '../../codecs/registry.js'
import { LULL, PAUSE, wholeLines, withPauses } from '../input/pauses.js'
import type { InputFile } from '../input/split.js'
import type { Spool } from '../scratch/spool.js'

const LF = 0x0a
/** Any fewer may be only a banner, or a table's header. */
const TELLING_LINES = 5
const NOTHING = Buffer.alloc(0)

export class ReplayablePipe {
  /** Set once a followed pipe has fallen silent. Until `waitForMore`, it seems to end with its last whole line. */
  isCutShort = false
  private lines = 0
  /** Compressed or binary bytes have no lines, and would seem damaged if they were cut. */
  private isText?: boolean
  /** The start of a line that has yet to end. It is not among what is kept. */
  private halfLine: Buffer = NOTHING
  private readonly chunks: AsyncIterator<Buffer>
  /** What has been asked of the pipe, and not yet kept. */
  private coming?: Promise<IteratorResult<Buffer>>
  /** All that has been read, in order. A reading moves each chunk on to a spool of its own. */
  private kept: Spool[] = []
  private readings = 0

  constructor(
    readonly stream: Readable,
    private readonly file: Pick<InputFile, 'name' | 'following'>,
  ) {
    this.chunks = stream[Symbol.asyncIterator]()
  }

  /** Whether it was cut short too soon to show what it holds. */
  get mayMislead(): boolean {
    return this.isCutShort && this.lines < TELLING_LINES
  }

  /** Reads from the start, and ends any earlier reading. `spool` keeps the bytes for the next. */
  async *read(spool: Spool): ByteStream {
    const bytes = this.fromStart(spool)
    let endsLine = false
    for await (const chunk of this.file.following ? withPauses(bytes, 'records') : bytes) {
      if (chunk !== LULL && chunk !== PAUSE) endsLine = chunk.at(-1) === LF
      // Half a line is more often a download that lags than a log at rest, so it is given longer.
      else if (this.isText && endsLine && (chunk === PAUSE || this.halfLine.length === 0)) {
        this.isCutShort = true
        return
      }
      if (chunk !== PAUSE) yield chunk
    }
  }

  /** Reads from the start for the last time. */
  async *readAll(): ByteStream {
    for (const spool of this.takeKept()) {
      spool.end()
      yield* spool
    }
    const { halfLine } = this
    this.halfLine = NOTHING
    if (halfLine.length > 0) yield halfLine
    yield* this.unread()
  }

  async waitForMore(): Promise<void> {
    await this.coming?.catch(() => {}) // the next reading reports it
    this.isCutShort = false
  }

  private async *fromStart(spool: Spool): ByteStream {
    const earlier = this.takeKept()
    this.kept = [spool, ...earlier]
    for (const one of earlier) {
      for (let chunk = one.read(); chunk; chunk = one.read()) {
        spool.write(chunk)
        yield chunk
      }
      this.kept = this.kept.filter((other) => other !== one)
    }
    if (!this.isCutShort) yield* this.unread(spool)
  }

  private takeKept(): Spool[] {
    this.readings++
    return this.kept.splice(0)
  }

  /** A reading that has been left may still be waiting here. What comes then is for a later one. */
  private async *unread(spool?: Spool): ByteStream {
    for (const reading = this.readings; ; ) {
      this.coming ??= this.chunks.next()
      const { done, value } = await this.coming
      if (reading !== this.readings || (done && this.halfLine.length === 0)) return
      this.coming = undefined
      const chunk = spool ? this.toLastLineEnd(value ?? NOTHING) : value
      spool?.write(chunk)
      yield chunk
    }
  }

  /** Holds back what follows a chunk's last line, until the next chunk. */
  private toLastLineEnd(chunk: Buffer): Buffer {
    this.isText ??= !chunk.includes(0) && !detectCodec(this.file.name, chunk)
    if (!this.isText || !this.file.following) return chunk
    for (let at = chunk.indexOf(LF); at >= 0 && this.lines < TELLING_LINES; at = chunk.indexOf(LF, at + 1))
      this.lines++
    const bytes = Buffer.concat([this.halfLine, chunk])
    const end = wholeLines(bytes).length || bytes.length
    this.halfLine = bytes.subarray(end)
    return bytes.subarray(0, end)
  }
}
