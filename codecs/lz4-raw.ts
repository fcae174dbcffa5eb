// Raw LZ4 blocks for files. lz4-napi wants the plain size in front of a block, and allocates that much unchecked.
// Its asynchronous decoder is not used, because its results pile up until a full collection.

import { addOn } from './add-ons.js'

const SIZE_PREFIX_BYTES = 4
const MAX_EXPANSION = 255
const USUAL_BLOCK_BYTES = 256 << 10

const lz4 = addOn('lz4-napi')

/** One raw block. */
export async function compressRaw(plain: Buffer): Promise<Buffer> {
  return (await lz4.compress(plain)).subarray(SIZE_PREFIX_BYTES)
}

/** Rejects if the block is damaged or holds more than `maxPlainBytes`. It may refer back to `history`. */
export async function decompressRaw(
  stored: Buffer,
  maxPlainBytes: number,
  history?: Buffer,
): Promise<Buffer> {
  const limit = Math.min(maxPlainBytes, stored.length * MAX_EXPANSION)
  const prefixed = Buffer.concat([Buffer.alloc(SIZE_PREFIX_BYTES), stored])
  // The limit may be far above the real size, so smaller buffers are tried first.
  for (let room = Math.max(USUAL_BLOCK_BYTES, 16 * stored.length); ; room *= 16) {
    prefixed.writeUInt32LE(Math.min(room, limit))
    try {
      return lz4.uncompressSync(prefixed, history)
    } catch (error) {
      if (room >= limit) throw error
    }
  }
}
