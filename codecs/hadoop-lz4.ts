import type { Codec } from './codec.js'
import { type ChunkFormat, readHadoopFraming, writeHadoopFraming } from './hadoop-framing.js'
import { lz4Blocks } from './lz4-blocks.js'
import { compressRaw, decompressRaw } from './lz4-raw.js'

const chunks: ChunkFormat = {
  name: 'Hadoop LZ4',
  chunkPlainBytes: 261_100,
  compress: compressRaw,
  decompress: decompressRaw,
}

/** LZ4 as Hadoop frames it, which is what a `.lz4` file without the frame format's magic number holds. */
export const hadoopLz4: Codec = {
  name: 'hadoop-lz4',
  extensions: ['.lz4'],
  decompress: (stored) => readHadoopFraming(stored, chunks),
  compress: (plain) => writeHadoopFraming(plain, chunks),
  blocks: lz4Blocks,
}
