// Walks bzip2 streams from block to block. Each block must begin where the one before it ended.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { type ByteReader, decoding } from './byte-reader.js'
import {
  BLOCK_MARKER,
  CRC_BITS,
  combineCrc,
  type DecodedBlock,
  decodeBlock,
  END_MARKER,
  MARKER_AND_CRC_BYTES,
  MARKER_BITS,
  MAX_BLOCK_BYTES,
  readBits,
} from './bzip2-blocks.js'
import type { ByteStream } from './codec.js'
import { badChecksum, cutShort, damaged, garbage } from './damage.js'

/** "BZh" and the level. */
export const STREAM_HEADER_BYTES = 4

/** Whether a stream header is at `at`. */
export function isStreamHeader(bytes: Buffer, at = 0): boolean {
  return /^BZh[1-9]$/.test(bytes.toString('latin1', at, at + STREAM_HEADER_BYTES))
}

/** Plain bytes, and the offset of the stored byte in which their block's marker begins. */
export interface BlockChunk {
  readonly bytes: Buffer
  readonly blockAt: number
}

/** The state of a reader that starts in the middle of a stream. */
interface MidStream {
  /** The block that it starts on, which it decoded to be sure of it. */
  readonly block: DecodedBlock
  /** Stands in for the CRC of the blocks that it has not seen. */
  checkStream(endBit: number, storedCrc: number): Promise<boolean>
}

async function readField(reader: ByteReader, bit: number, count: number): Promise<number> {
  return readBits(await reader.need(Math.ceil((bit + count) / 8)), bit, count) ?? 0
}

/** seek-bzip tells only the byte in which a block ended, so the marker after it supplies the bit. */
async function findNextMarker(reader: ByteReader): Promise<number> {
  const bytes = await reader.need(MARKER_AND_CRC_BYTES)
  for (let bit = 1; bit <= 8; bit++) {
    const marker = readBits(bytes, bit, MARKER_BITS)
    if (marker === BLOCK_MARKER || marker === END_MARKER) return bit
  }
  throw damaged(reader.format, reader.position, 'a block marker is missing')
}

/** Reads from the marker at `bit` of the reader's next byte to the end of that stream. */
export async function* readRestOfStream(
  reader: ByteReader,
  bit: number,
  midStream?: MidStream,
): AsyncGenerator<BlockChunk> {
  let streamCrc = 0
  for (let known = midStream?.block; ; known = undefined) {
    const blockAt = reader.position + (bit >> 3)
    const marker = await readField(reader, bit, MARKER_BITS)
    const crc = await readField(reader, bit + MARKER_BITS, CRC_BITS)
    if (marker === END_MARKER) {
      const isValid = midStream
        ? await midStream.checkStream(reader.position * 8 + bit, crc)
        : crc === streamCrc
      if (!isValid) throw badChecksum(reader.format, blockAt)
      return reader.advance(Math.ceil((bit + MARKER_BITS + CRC_BITS) / 8))
    }
    if (marker !== BLOCK_MARKER) throw damaged(reader.format, blockAt, 'a block marker is missing')
    const stored = await reader.peek(MAX_BLOCK_BYTES)
    await nextTurn()
    const block = known ?? decodeBlock(stored, bit)
    if (block === 'cut short') throw cutShort(reader.format, reader.position + stored.length)
    if (typeof block === 'string') throw damaged(reader.format, blockAt, `${block} in a block`)
    streamCrc = combineCrc(streamCrc, crc)
    for (const bytes of block.chunks) yield { bytes, blockAt }
    reader.advance(block.lastByte)
    bit = await findNextMarker(reader)
  }
}

/** Reads whole streams to the end of the file, which may be padded with zeros. */
export async function* readStreams(reader: ByteReader): AsyncGenerator<BlockChunk> {
  for (;;) {
    const at = reader.position
    if (at > 0) await reader.skipZeros()
    if (await reader.atEnd()) return
    // Zeros before another stream may be all that is left of the streams between.
    if (reader.position > at) throw garbage(reader.format, at)
    await reader.expect(Buffer.from('BZh'))
    if (!isStreamHeader(await reader.take(STREAM_HEADER_BYTES))) throw garbage(reader.format, at)
    yield* readRestOfStream(reader, 0)
  }
}

/** Reads every stream. */
export async function* decompress(stored: ByteStream): ByteStream {
  for await (const { bytes } of decoding('bzip2', stored, readStreams)) yield bytes
}
