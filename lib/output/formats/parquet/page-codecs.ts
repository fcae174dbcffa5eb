// Parquet compresses each page by itself, so `--compress` chooses the pages' codec, and does not wrap the file.

import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import { addOn } from '../../../../codecs/add-ons.js'
import { codecNamed } from '../../../../codecs/registry.js'
import { UsageError } from '../../../base/errors.js'
import { message, option } from '../../../base/message.js'
import { describe } from '../../../base/text.js'

type Compress = (plain: Buffer) => Buffer

export interface PageCodec {
  /** Its number in Parquet's `CompressionCodec`. */
  readonly id: number
  readonly compress: Compress
}

const ZSTD_LEVEL = 3
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } }
/** lz4-napi puts the plain size in front of a raw block. */
const LZ4_PREFIX_BYTES = 4

const CODECS = new Map<string, readonly [id: number, load: () => Promise<Compress>]>([
  ['snappy', [1, async () => (await import('../../../../codecs/snappy.js')).blocks.compress]],
  ['gzip', [2, async () => gzipSync]],
  ['brotli', [4, async () => (plain) => brotliCompressSync(plain, BROTLI)]],
  [
    'zstd',
    [6, async () => (await (await import('../../../../codecs/zstd.js')).loadBlocks(ZSTD_LEVEL)).compress],
  ],
  ['lz4', [7, async () => (plain) => addOn('lz4-napi').compressSync(plain).subarray(LZ4_PREFIX_BYTES)]],
])

/** Snappy by default, which every reader has. */
export async function pageCodecNamed(name = 'snappy'): Promise<PageCodec> {
  const [id, load] = CODECS.get(codecNamed(name, [])?.name ?? '') ?? []
  if (id && load) return { id, compress: await load() }
  throw new UsageError(
    message`For Parquet, ${option('compress')} cannot be ${describe(name)}. It takes ${[...CODECS.keys()].join(', ')}.`,
  )
}
