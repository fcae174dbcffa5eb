// A pipe that can be read again from its start, because every byte that is read from it is kept.

import type { Readable } from 'node:stream'
import type { ByteStream } from '../../codecs/codec.js'
import { LULL, withPauses } from '../input/pauses.js'
import type { Spool } from '../scratch/spool.js'

const LF = 0x0a
/** Any fewer may be only a banner, or a table's header. */
const TELLING_LINES = 5

export class ReplayablePipe {
  /** Set once a followed pipe has fallen silent after a line. Until `waitForMore`, it seems to end there. */
  isCutShort = false
  private lines = 0
  private readonly chunks: AsyncIterator<Buffer>
  /** What has been asked of the pipe, and not yet kept. */
  private coming?: Promise<IteratorResult<Buffer>>
  /** All that has been read, in order. A reading moves each chunk on to a spool of its own. */
  private kept: Spool[] = []
  private readings = 0

  constructor(
    readonly stream: Readable,
    private readonly isFollowed: boolean,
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
    for await (const chunk of this.isFollowed ? withPauses(bytes, 'totals') : bytes) {
      this.isCutShort ||= chunk === LULL && endsLine
      if (chunk === LULL && this.isCutShort) return
      endsLine = chunk.at(-1) === LF
      yield chunk
    }
  }

  /** Reads from the start for the last time. */
  async *readAll(): ByteStream {
    for (const spool of this.takeKept()) {
      spool.end()
      yield* spool
    }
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
      if (done || reading !== this.readings) return
      this.coming = undefined
      spool?.write(value)
      for (let at = value.indexOf(LF); at >= 0 && this.lines < TELLING_LINES; at = value.indexOf(LF, at + 1))
        this.lines++
      yield value
    }
  }
}
