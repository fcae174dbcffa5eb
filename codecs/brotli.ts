import { constants, createBrotliCompress, createBrotliDecompress } from 'node:zlib'
import type { Codec } from './codec.js'
import { CHUNK_BYTES } from './flow.js'
import { decodeStreams, encodeStream } from './zlib-stream.js'

// The library's default of 11 is meant for small web assets, and would take hours over a job's output.
const params = { [constants.BROTLI_PARAM_QUALITY]: 5 }

/** Brotli. It has no magic number and no checksum. */
export const brotli: Codec = {
  name: 'brotli',
  extensions: ['.br'],
  decompress: (stored) => decodeStreams('Brotli', stored, createBrotliDecompress),
  compress: (plain) => encodeStream(plain, () => createBrotliCompress({ chunkSize: CHUNK_BYTES, params })),
}
