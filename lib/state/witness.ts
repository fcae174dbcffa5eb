// Stands between a file and a format, and notes which bytes the format was given. Nothing is assumed about how
// far a format looks: whatever it pulls is evidence. Past the bytes that it is sure to need, they are handed
// over in small pieces, so that the evidence ends soon after the last record does.

import type { ByteStream } from '../../codecs/codec.js'
import { LineCounter } from '../input/line-numbers.js'
import { Digest } from './digest.js'
import type { Evidence, Span } from './entry.js'

const FIRST_PIECE_BYTES = 256

/** Watches one stream, which begins at `span.start`. It must be closed. */
export class Witness {
  /** The offset of the next byte. */
  at: number
  sawEnd = false
  readonly lines?: LineCounter
  private readonly digest: Digest
  private readonly pieces: AsyncGenerator<Buffer>

  constructor(
    bytes: ByteStream,
    private readonly span: Span,
    secret: string,
    countsLines = false,
  ) {
    this.at = span.start
    this.digest = new Digest(secret)
    this.pieces = this.watch(bytes)
    if (countsLines) this.lines = new LineCounter()
  }

  /** The stream. A reader that stops early leaves it open, for `passEnd`. */
  get bytes(): ByteStream {
    return { [Symbol.asyncIterator]: () => ({ next: () => this.pieces.next() }) }
  }

  /** Reads whatever the format left of the span, and far enough to know whether the file goes on. */
  async passEnd(): Promise<void> {
    while (this.at <= this.span.end && !(await this.pieces.next()).done);
  }

  async close(): Promise<Evidence> {
    await this.pieces.return(undefined)
    return { start: this.span.start, end: this.at, digest: this.digest.finish(), sawEnd: this.sawEnd }
  }

  private async *watch(bytes: ByteStream): AsyncGenerator<Buffer> {
    for await (const chunk of bytes) {
      for (let taken = 0; taken < chunk.length; ) {
        const owed = this.span.end - this.at
        const piece = chunk.subarray(taken, taken + (owed > 0 ? owed : FIRST_PIECE_BYTES - owed))
        this.digest.add(piece)
        this.lines?.add(piece, this.span.end - this.span.start)
        this.at += piece.length
        taken += piece.length
        yield piece
      }
    }
    this.sawEnd = true
  }
}
