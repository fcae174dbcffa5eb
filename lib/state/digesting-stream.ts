// Digests the bytes that a format pulls from a stream, however far it reads. Past the end of the extent they are
// handed over in small pieces, so that the recorded range ends soon after the last record does.

import type { ByteStream } from '../../codecs/codec.js'
import { LineCounter } from '../input/line-numbers.js'
import { Digest } from './digest.js'
import type { Extent, ReadRange } from './entry.js'

const LF = 0x0a
const FIRST_PIECE_BYTES = 256

/** One stream, which begins at `extent.start`. It must be closed. */
export class DigestingStream {
  /** The offset of the next byte. */
  at: number
  readonly lines?: LineCounter
  private sawEnd = false
  private lastByte = LF
  private readonly digest: Digest
  private readonly pieces: AsyncGenerator<Buffer>

  constructor(
    bytes: ByteStream,
    private readonly extent: Extent,
    secret: string,
    countsLines = false,
  ) {
    this.at = extent.start
    this.digest = new Digest(secret)
    this.pieces = this.digested(bytes)
    if (countsLines) this.lines = new LineCounter()
  }

  /** The stream. A reader that stops early leaves it open, for `readPastEnd`. */
  get bytes(): ByteStream {
    return { [Symbol.asyncIterator]: () => ({ next: () => this.pieces.next() }) }
  }

  /** Whether it has met the file's end in the middle of a line. */
  get endsInHalfLine(): boolean {
    return this.sawEnd && this.lastByte !== LF
  }

  /** Reads whatever the format left of the extent, and far enough to know whether the file goes on. */
  async readPastEnd(): Promise<void> {
    while (this.at <= this.extent.end && !(await this.pieces.next()).done);
  }

  async close(): Promise<ReadRange> {
    await this.pieces.return(undefined)
    return { start: this.extent.start, end: this.at, digest: this.digest.finish(), sawEnd: this.sawEnd }
  }

  private async *digested(bytes: ByteStream): AsyncGenerator<Buffer> {
    for await (const chunk of bytes) {
      for (let taken = 0; taken < chunk.length; ) {
        const left = this.extent.end - this.at
        const piece = chunk.subarray(taken, taken + (left > 0 ? left : FIRST_PIECE_BYTES - left))
        this.digest.add(piece)
        this.lines?.add(piece, this.extent.end - this.extent.start)
        this.at += piece.length
        taken += piece.length
        this.lastByte = piece[piece.length - 1]
        yield piece
      }
    }
    this.sawEnd = true
  }
}
