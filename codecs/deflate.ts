// Hadoop's default codec. Despite the extension, a file holds zlib streams and not raw deflate.

import { constants, createDeflate, createInflate, deflateRawSync, inflateRawSync } from 'node:zlib'
import type { ByteReader } from './byte-reader.js'
import type { BlockCodec, ByteStream } from './codec.js'
import { garbage } from './damage.js'
import { CHUNK_BYTES } from './flow.js'
import { decodeStreams, encodeStream } from './zlib-stream.js'

const DEFLATE_METHOD = 8

/** Raw deflate at its fastest level, for spills. */
export const blocks: BlockCodec = {
  compress: (plain) => deflateRawSync(plain, { level: constants.Z_BEST_SPEED }),
  // One byte to spare, or the engine would allocate a second buffer to learn that it is done.
  decompress: (stored, plainBytes) =>
    inflateRawSync(stored, { chunkSize: Math.max(plainBytes + 1, constants.Z_MIN_CHUNK) }),
}

async function checkHeader(reader: ByteReader): Promise<void> {
  const header = await reader.peek(2)
  const isValid =
    (header[0] & 0x0f) === DEFLATE_METHOD && (header.length < 2 || header.readUInt16BE() % 31 === 0)
  if (!isValid) throw garbage(reader.format, reader.position)
}

/** Reads every stream. */
export function decompress(stored: ByteStream): ByteStream {
  return decodeStreams('zlib', stored, createInflate, checkHeader)
}

/** Writes one stream. */
export function compress(plain: ByteStream): ByteStream {
  return encodeStream(plain, () => createDeflate({ chunkSize: CHUNK_BYTES }))
}
