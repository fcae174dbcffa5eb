// A window on a stream of bytes, for the binary formats.

import type { ByteStream } from '../../codecs/codec.js'
import { noteGarbage } from '../base/pacing.js'
import { ByteWriter } from '../bytes/byte-writer.js'

/** Holds only the bytes that have arrived and not been skipped, so a false length allocates nothing. */
export class ByteCursor {
  /** The unread bytes held. Overwritten by the next `more` or `fill`. */
  bytes: Buffer = Buffer.alloc(0)
  private readonly held = new ByteWriter()
  private readonly chunks: AsyncIterator<Buffer>

  /** `offset` is that of the first unread byte. */
  constructor(
    stream: ByteStream,
    public offset = 0,
  ) {
    this.chunks = stream[Symbol.asyncIterator]()
  }

  /** Takes in another chunk. False at the end of the stream. */
  async more(): Promise<boolean> {
    const next = await this.chunks.next()
    if (next.done) return false
    this.held.discard(this.held.at - this.bytes.length)
    this.held.append(next.value)
    this.bytes = this.held.written()
    return true
  }

  /** Holds at least `count` bytes. False if the stream ends first. */
  async fill(count: number): Promise<boolean> {
    while (this.bytes.length < count) if (!(await this.more())) return false
    return true
  }

  /** Passes over bytes that are held. */
  skip(count: number): void {
    this.bytes = this.bytes.subarray(count)
    this.offset += count
  }

  /** Passes over `count` bytes, or all that are left, without holding them. A piece lasts until the next. */
  async *pieces(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0 && (await this.fill(1)); ) {
      const piece = this.bytes.subarray(0, left)
      this.skip(piece.length)
      left -= piece.length
      noteGarbage(piece.length)
      yield piece
    }
  }

  /** Skips to the first mark that `find` locates. False if none starts before `limit()`. */
  async seek(find: (bytes: Buffer) => number, markBytes: number, limit: () => number): Promise<boolean> {
    do {
      const at = find(this.bytes)
      this.skip(at >= 0 ? at : Math.max(0, this.bytes.length - markBytes + 1))
      if (this.offset >= limit()) return false
      if (at >= 0) return true
    } while (await this.more())
    return false
  }

  /** Releases the stream. */
  async close(): Promise<void> {
    await this.chunks.return?.()
  }
}
