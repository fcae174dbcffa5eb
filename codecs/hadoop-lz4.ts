// LZ4 as Hadoop frames it, which is what a .lz4 file without the frame format's magic number holds.

import type { ByteStream } from './codec.js'
import { type ChunkFormat, readHadoopFraming, writeHadoopFraming } from './hadoop-framing.js'
import { compressRaw, decompressRaw } from './lz4-raw.js'

const chunks: ChunkFormat = {
  name: 'Hadoop LZ4',
  chunkPlainBytes: 261_100,
  compress: compressRaw,
  decompress: decompressRaw,
}

/** Reads every block. */
export function decompress(stored: ByteStream): ByteStream {
  return readHadoopFraming(stored, chunks)
}

/** Writes blocks that Hadoop reads with its default settings. */
export function compress(plain: ByteStream): ByteStream {
  return writeHadoopFraming(plain, chunks)
}
