// Brotli, which has no magic number and no checksum.

import { constants, createBrotliCompress, createBrotliDecompress } from 'node:zlib'
import type { ByteStream } from './codec.js'
import { CHUNK_BYTES } from './flow.js'
import { decodeStreams, encodeStream } from './zlib-stream.js'

// The library's default of 11 is meant for small web assets, and would take hours over a job's output.
const params = { [constants.BROTLI_PARAM_QUALITY]: 5 }

/** Reads every stream. */
export function decompress(stored: ByteStream): ByteStream {
  return decodeStreams('Brotli', stored, createBrotliDecompress)
}

/** Writes one stream. */
export function compress(plain: ByteStream): ByteStream {
  return encodeStream(plain, () => createBrotliCompress({ chunkSize: CHUNK_BYTES, params }))
}
