// A window on a stream of bytes, for the binary formats.

import type { ByteStream } from '../../codecs/codec.js'
import { countGarbage } from '../base/gc.js'
import { ByteWriter } from '../bytes/byte-writer.js'

/** Buffers only bytes that have arrived and not been skipped, so a corrupt length allocates nothing. */
export class ByteCursor {
  /** The buffered bytes that have not been skipped. Overwritten by the next `more` or `fill`. */
  bytes: Buffer = Buffer.alloc(0)
  private readonly buffer = new ByteWriter()
  private readonly chunks: AsyncIterator<Buffer>

  /** `offset` is that of the first unread byte. */
  constructor(
    stream: ByteStream,
    public offset = 0,
  ) {
    this.chunks = stream[Symbol.asyncIterator]()
  }

  /** Buffers another chunk. False at the end of the stream. */
  async more(): Promise<boolean> {
    const next = await this.chunks.next()
    if (next.done) return false
    this.buffer.discard(this.buffer.at - this.bytes.length)
    this.buffer.append(next.value)
    this.bytes = this.buffer.written()
    return true
  }

  /** Buffers at least `count` bytes. False if the stream ends first. */
  async fill(count: number): Promise<boolean> {
    while (this.bytes.length < count) if (!(await this.more())) return false
    return true
  }

  /** Skips buffered bytes. */
  skip(count: number): void {
    this.bytes = this.bytes.subarray(count)
    this.offset += count
  }

  /** Streams the next `count` bytes, or all that are left. A piece is valid only until the next. */
  async *pieces(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0 && (await this.fill(1)); ) {
      const piece = this.bytes.subarray(0, left)
      this.skip(piece.length)
      left -= piece.length
      countGarbage(piece.length)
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
