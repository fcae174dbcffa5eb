// Raw LZ4 blocks on the thread pool. lz4-napi wants the plain size in front of a block, and allocates it.

import { createRequire } from 'node:module'

const SIZE_PREFIX_BYTES = 4
const MAX_EXPANSION = 255
const USUAL_BLOCK_BYTES = 256 << 10

let library: typeof import('lz4-napi') | undefined

function load(): typeof import('lz4-napi') {
  const loaded = library ?? createRequire(import.meta.url)('lz4-napi')
  library = loaded
  return loaded
}

/** One raw block. */
export async function compressRaw(plain: Buffer): Promise<Buffer> {
  return (await load().compress(plain)).subarray(SIZE_PREFIX_BYTES)
}

/** Rejects if the block is damaged or holds more than `maxPlainBytes`. It may refer back to `history`. */
export async function decompressRaw(
  stored: Buffer,
  maxPlainBytes: number,
  history?: Buffer,
): Promise<Buffer> {
  const limit = Math.min(maxPlainBytes, stored.length * MAX_EXPANSION)
  const prefixed = Buffer.concat([Buffer.alloc(SIZE_PREFIX_BYTES), stored])
  // The limit may be far above the real size, so it is not allocated until less has failed.
  for (let room = Math.max(USUAL_BLOCK_BYTES, 16 * stored.length); ; room *= 16) {
    prefixed.writeUInt32LE(Math.min(room, limit))
    try {
      return await load().uncompress(prefixed, history)
    } catch (error) {
      if (room >= limit) throw error
    }
  }
}
