// A page's plain bytes. A small page is there whole. Of a large one, only the part that is being read is.

import type { ByteStream } from '../../../codecs/codec.js'
import { countGarbage } from '../../base/gc.js'
import { ByteInput } from './byte-input.js'
import { Overrun } from './faults.js'

export class PageBytes extends ByteInput {
  private rest?: AsyncIterator<Buffer>

  /** How many bytes came before those at hand. */
  private dropped = 0
  private readonly forks: PageBytes[] = []

  /** A function gives the bytes from their start each time that it is called. */
  constructor(private readonly content: Buffer | (() => ByteStream)) {
    super(Buffer.isBuffer(content) ? content : Buffer.alloc(0))
    this.rest = Buffer.isBuffer(content) ? undefined : content()[Symbol.asyncIterator]()
  }

  get position(): number {
    return this.dropped + this.at
  }

  /** Another reader of the same bytes, which starts at `position`. */
  async fork(position: number): Promise<PageBytes> {
    const fork = new PageBytes(this.content)
    this.forks.push(fork)
    while (fork.rest && fork.position + fork.left < position) await fork.dropAll()
    fork.skip(position - fork.position)
    return fork
  }

  /** Has `count` bytes at hand, or all that are left. Bytes that were taken earlier stay as they are. */
  async fill(count: number): Promise<void> {
    if (this.left >= count || !this.rest) return
    const pieces = this.left > 0 ? [this.bytes.subarray(this.at)] : []
    for (let have = this.left; have < count && this.rest; ) {
      const next: IteratorResult<Buffer> = await this.rest.next()
      if (next.done) this.rest = undefined
      else have += pieces[pieces.push(next.value) - 1].length
    }
    this.bytes = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)
    this.dropped += this.at
    this.at = 0
    countGarbage(2 * this.bytes.length)
  }

  async next(count: number): Promise<Buffer> {
    await this.fill(count)
    return this.take(count)
  }

  async remainder(): Promise<Buffer> {
    await this.fill(Infinity)
    return this.take(this.left)
  }

  /** The bytes that `pass` passes over, where only reading them can tell how many they are. */
  async measured(pass: (input: ByteInput) => void): Promise<Buffer> {
    for (;;) {
      const trial = new ByteInput(this.bytes, this.at)
      try {
        pass(trial)
        return this.take(trial.at - this.at)
      } catch (error) {
        if (!(error instanceof Overrun && this.rest)) throw error
      }
      await this.fill(2 * this.left + 1)
    }
  }

  /** Reads to the end, where a codec has its own checks. */
  async drain(): Promise<void> {
    while (this.rest) await this.dropAll()
    await this.close()
  }

  async close(): Promise<void> {
    for (const one of [this, ...this.forks]) await one.rest?.return?.()
  }

  private dropAll(): Promise<void> {
    this.at = this.bytes.length
    return this.fill(1)
  }
}
