// The first whole lines of a file of text, by which a fault in its format is judged.

import type { ByteStream } from '../../codecs/codec.js'
import { wholeLines } from './pauses.js'
import { headOf } from './peek.js'

const OPENING_BYTES = 64 << 10

export class Opening {
  private kept?: Buffer

  /** For a pipe, which cannot be read again: keeps its opening as it passes. */
  async *keepFrom(bytes: ByteStream): ByteStream {
    for await (const chunk of bytes) {
      const kept: Buffer = this.kept ?? Buffer.alloc(0)
      if (kept.length < OPENING_BYTES)
        this.kept = Buffer.concat([kept, chunk.subarray(0, OPENING_BYTES - kept.length)])
      yield chunk
    }
  }

  /** What was kept, or else what `readAgain` starts with. */
  async bytes(readAgain: () => ByteStream): Promise<Buffer> {
    if (this.kept) return wholeLines(this.kept)
    const head = await headOf(readAgain(), OPENING_BYTES)
    return head.length < OPENING_BYTES ? head : wholeLines(head)
  }
}
