// A block of a record file that is too long to buffer. Only its last pair can be oversized, so the block is
// checksummed as it streams past, and the pairs before that one are kept.

import { crc32 } from 'node:zlib'
import {
  CRC_BYTES,
  FIRST,
  LAST,
  LENGTH_BYTES,
  MAGIC,
  MARKER_BYTES,
  PAIRS_AT,
  PREVIOUS_AT,
  type parseBlock,
  RECORD_BLOCK_BYTES,
  SIZE_AT,
  STUFFING,
} from '../bytes/record-file.js'
import { ByteCursor } from '../input/byte-cursor.js'

/** As `parseBlock`, but moves the cursor past the block. `pairs` ends after the length of the last pair. */
export async function skipLongBlock(
  file: ByteCursor,
  maxPairBytes: number,
): Promise<ReturnType<typeof parseBlock>> {
  const content = new ByteCursor(contentAt(file))
  const keptBytes = PAIRS_AT + RECORD_BLOCK_BYTES + LENGTH_BYTES
  if (!(await content.fill(PAIRS_AT))) return 'is cut short'
  await content.fill(keptBytes)
  const pairsBytes = content.bytes.readUInt32LE(SIZE_AT)
  const kept = Buffer.from(content.bytes.subarray(0, Math.min(keptBytes, PAIRS_AT + pairsBytes)))
  let crc = 0
  for await (const piece of content.pieces(PAIRS_AT + pairsBytes)) crc = crc32(piece, crc)
  if (!(await content.fill(CRC_BYTES))) return 'is cut short'
  if (content.bytes.readUInt32LE() !== crc) return 'fails its checksum'
  const pairs = upToLongPair(kept.subarray(PAIRS_AT), pairsBytes, maxPairBytes)
  if (!pairs) return 'is cut short'
  return {
    isFirst: (kept[0] & FIRST) !== 0,
    isLast: (kept[0] & LAST) !== 0,
    previous: kept.readUInt32LE(PREVIOUS_AT),
    crc,
    pairs,
    pairsAt: MARKER_BYTES + PAIRS_AT,
    hasTail: await content.fill(CRC_BYTES + 1),
  }
}

/** Undefined if a pair that should be read lies beyond what was kept. */
function upToLongPair(kept: Buffer, pairsBytes: number, maxPairBytes: number): Buffer | undefined {
  for (let at = 0; at + LENGTH_BYTES <= kept.length; ) {
    const start = at + LENGTH_BYTES
    at = start + kept.readUInt32LE(at)
    if (at === pairsBytes && at - start > maxPairBytes) return kept.subarray(0, start)
  }
  return kept.length === pairsBytes ? kept : undefined
}

/** The bytes between the marker at the cursor and the next, without their stuffing. */
async function* contentAt(file: ByteCursor): AsyncGenerator<Buffer> {
  file.skip(MARKER_BYTES)
  for (;;) {
    const at = file.bytes.subarray(0, -1).indexOf(MAGIC)
    if (at < 0) {
      yield* file.pieces(file.bytes.length - MAGIC.length)
      if (!(await file.more())) return yield* file.pieces(file.bytes.length)
    } else if (file.bytes[at + MAGIC.length] === STUFFING) {
      yield* file.pieces(at + MAGIC.length)
      file.skip(1)
    } else {
      return yield* file.pieces(at)
    }
  }
}
