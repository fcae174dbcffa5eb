// Reads the fields of a framing from a stream, however its bytes are cut into chunks.

import type { ByteStream } from './codec.js'
import { cutShort, garbage } from './damage.js'
import { readAhead } from './flow.js'
import { startsLike } from './signatures.js'

const STORED_AHEAD_BYTES = 64 << 10

/** A position in stored bytes. Whoever makes one closes it. */
export class ByteReader {
  private readonly chunks: AsyncGenerator<Buffer>
  private buffered: Buffer = Buffer.alloc(0)

  constructor(
    /** The format's name in messages. */
    readonly format: string,
    source: ByteStream,
    /** The offset in the file of the next byte. */
    public position = 0,
  ) {
    this.chunks = readAhead(source, STORED_AHEAD_BYTES)
  }

  /** All the buffered bytes, without consuming them: at least `count`, unless the file ends first. */
  async peek(count = 1): Promise<Buffer> {
    if (this.buffered.length >= count) return this.buffered
    const parts = this.buffered.length > 0 ? [this.buffered] : []
    let length = this.buffered.length
    while (length < count) {
      const next = await this.chunks.next()
      if (next.done) break
      parts.push(next.value)
      length += next.value.length
    }
    this.buffered = parts.length === 1 ? parts[0] : Buffer.concat(parts)
    return this.buffered
  }

  /** As `peek`, but a file that ends first is cut short. */
  async need(count = 1): Promise<Buffer> {
    const bytes = await this.peek(count)
    if (bytes.length < count) throw cutShort(this.format, this.position + bytes.length)
    return bytes
  }

  /** Consumes buffered bytes. */
  advance(count: number): void {
    this.buffered = this.buffered.subarray(count)
    this.position += count
  }

  async take(count: number): Promise<Buffer> {
    const bytes = await this.need(count)
    this.advance(count)
    return bytes.subarray(0, count)
  }

  /** Skips any number of bytes without buffering them. */
  async skip(count: number): Promise<void> {
    const target = this.position + count
    while (this.position < target) this.advance(Math.min((await this.need()).length, target - this.position))
  }

  async skipZeros(): Promise<void> {
    for (let bytes = await this.peek(); bytes[0] === 0; bytes = await this.peek()) {
      let zeros = 1
      while (zeros < bytes.length && bytes[zeros] === 0) zeros++
      this.advance(zeros)
    }
  }

  /** Checks, without consuming it, that `magic` comes next. */
  async expect(magic: Buffer): Promise<void> {
    if (!startsLike(await this.peek(magic.length), magic)) throw garbage(this.format, this.position)
    await this.need(magic.length)
  }

  async atEnd(): Promise<boolean> {
    return (await this.peek()).length === 0
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined)
  }
}

/** Runs `decode` over `stored`, and releases `stored` however that ends. */
export async function* decoding<Chunk>(
  format: string,
  stored: ByteStream,
  decode: (reader: ByteReader) => AsyncIterable<Chunk>,
  position = 0,
): AsyncGenerator<Chunk> {
  const reader = new ByteReader(format, stored, position)
  try {
    yield* decode(reader)
  } finally {
    await reader.close()
  }
}
