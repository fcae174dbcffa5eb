// Splits bzip2 as Hadoop does: a block belongs to the split that holds the first bit of its marker, and
// the file's first block to the first split.
//
// A split starts at the first marker whose block passes its CRC, so a marker that data holds by chance is
// skipped. So is a damaged block, but the split before it decodes one block past its own, and throws.
// A missing block shows only in its stream's CRC, which the split that meets the stream's end checks.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { ByteReader, decoding } from './byte-reader.js'
import {
  type BlockChunk,
  isStreamHeader,
  readRestOfStream,
  readStreams,
  STREAM_HEADER_BYTES,
} from './bzip2.js'
import {
  CRC_BITS,
  combineCrc,
  decodeBlock,
  END_MARKER,
  findBlockMarkers,
  MARKER_AND_CRC_BYTES,
  MARKER_BITS,
  MAX_BLOCK_BYTES,
  readBits,
} from './bzip2-blocks.js'
import type { SplitChunk, StoredFile } from './codec.js'

const SEARCH_STEP_BYTES = 256 << 10
const LOOK_BACK_BYTES = 2 << 20
const EMPTY_STREAM_BYTES = 14

async function readingFrom<T>(
  file: StoredFile,
  start: number,
  use: (reader: ByteReader) => Promise<T>,
): Promise<T> {
  const reader = new ByteReader('bzip2', file.read(start), start)
  try {
    return await use(reader)
  } finally {
    await reader.close()
  }
}

/** Whether the block at `bit` of the file has only empty streams before it. */
async function isFirstBlock(file: StoredFile, bit: number): Promise<boolean> {
  const streamAt = bit / 8 - STREAM_HEADER_BYTES
  if (streamAt % EMPTY_STREAM_BYTES !== 0) return false
  return readingFrom(file, 0, async (reader) => {
    while (reader.position < streamAt) {
      const stream = await reader.take(EMPTY_STREAM_BYTES)
      if (readBits(stream, STREAM_HEADER_BYTES * 8, MARKER_BITS) !== END_MARKER) return false
    }
    return true
  })
}

/** The CRC of the stream that ends at `endBit`, from its blocks' headers, searching back to its start. */
async function recomputeCrc(
  file: StoredFile,
  endBit: number,
  decodeEach: boolean,
): Promise<number | undefined> {
  const blockCrcs: number[] = []
  const overlapBytes = decodeEach ? MAX_BLOCK_BYTES : MARKER_AND_CRC_BYTES
  for (let end = Math.floor(endBit / 8); end > STREAM_HEADER_BYTES; end -= LOOK_BACK_BYTES) {
    const start = Math.max(0, end - LOOK_BACK_BYTES - STREAM_HEADER_BYTES)
    const bytes = await readingFrom(file, start, (reader) => reader.peek(end - start + overlapBytes))
    for (const bit of findBlockMarkers(bytes, end - start).reverse()) {
      const headerAt = bit / 8 - STREAM_HEADER_BYTES
      if (headerAt < 0) break
      if (decodeEach) {
        await nextTurn()
        if (typeof decodeBlock(bytes, bit) === 'string') continue
      }
      blockCrcs.push(readBits(bytes, bit + MARKER_BITS, CRC_BITS) ?? 0)
      if (bit % 8 === 0 && isStreamHeader(bytes, headerAt)) return blockCrcs.reduceRight(combineCrc, 0)
    }
  }
  return undefined
}

/** Reads from the first valid block that begins before `end`, if there is one, to the end of the file. */
async function* readFromFirstBlock(
  file: StoredFile,
  reader: ByteReader,
  end: number,
): AsyncGenerator<BlockChunk> {
  // A false marker makes the CRC from the headers wrong, so a mismatch is confirmed by decoding.
  const checkStream = async (endBit: number, storedCrc: number) =>
    (await recomputeCrc(file, endBit, false)) === storedCrc ||
    (await recomputeCrc(file, endBit, true)) === storedCrc

  while (reader.position < end && !(await reader.atEnd())) {
    const stepBytes = Math.min(SEARCH_STEP_BYTES, end - reader.position)
    const bytes = await reader.peek(stepBytes + MARKER_AND_CRC_BYTES)
    for (const bit of findBlockMarkers(bytes, stepBytes)) {
      if (await isFirstBlock(file, reader.position * 8 + bit)) continue
      const stored = await reader.peek(stepBytes + MAX_BLOCK_BYTES)
      await nextTurn()
      const block = decodeBlock(stored, bit)
      if (typeof block === 'string') continue
      yield* readRestOfStream(reader, bit, { block, checkStream })
      return yield* readStreams(reader)
    }
    reader.advance(Math.min(stepBytes, bytes.length))
  }
}

/** The `read` of bzip2's `splitting`. */
export async function* readSplit(file: StoredFile, start: number, end: number): AsyncGenerator<SplitChunk> {
  const read = start === 0 ? readStreams : (reader: ByteReader) => readFromFirstBlock(file, reader, end)
  let firstBlockAt: number | undefined
  for await (const { bytes, blockAt } of decoding('bzip2', file.read(start), read, start)) {
    firstBlockAt ??= blockAt
    yield { bytes, owned: blockAt < end || blockAt === firstBlockAt }
  }
}
