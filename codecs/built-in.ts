// The built-in codecs. Every thread loads this list, so a codec's own code is loaded on first use.

import { addOn } from './add-ons.js'
import type { ByteStream, Codec, Splitting } from './codec.js'
import { bgzfBlockBytes, isBzip2, MAGIC, opensWithFrame, startsLike } from './signatures.js'

type Convert = (source: ByteStream) => ByteStream

function lazy(load: () => Promise<Convert>): Convert {
  return async function* (source) {
    // The source is started first, or an error from a Readable could find nobody listening.
    const chunks = (async function* () {
      yield* source
    })()
    const first = await chunks.next()
    let handedOver = false
    async function* resumed() {
      handedOver = true
      try {
        for (let next = first; !next.done; next = await chunks.next()) yield next.value
      } finally {
        await chunks.return()
      }
    }
    try {
      yield* (await load())(resumed())
    } finally {
      if (!handedOver) await chunks.return()
    }
  }
}

function lazySplits(load: () => Promise<Splitting['read']>): Splitting['read'] {
  return async function* (file, start, end) {
    yield* (await load())(file, start, end)
  }
}

/** The add-on is tried first, because a bundled module that has failed to load seems to load the next time. */
function needing<Module>(name: Parameters<typeof addOn>[0], load: () => Promise<Module>) {
  return () => {
    addOn(name)
    return load()
  }
}

const lz4 = needing('lz4-napi', () => import('./lz4.js'))
const hadoopLz4 = needing('lz4-napi', () => import('./hadoop-lz4.js'))
const snappy = needing('snappy', () => import('./snappy.js'))
const deflateBlocks = async () => (await import('./deflate.js')).blocks
const lz4Blocks = async () => (await import('./lz4-blocks.js')).lz4Blocks()

/** In the order in which they claim a file, a name or an extension. */
export const BUILT_IN: readonly Codec[] = [
  {
    name: 'gzip',
    extensions: ['.gz', '.gzip', '.bgz'],
    recognise: (head) => startsLike(head, MAGIC.gzip),
    decompress: lazy(async () => (await import('./gzip.js')).decompress),
    compress: lazy(async () => (await import('./bgzf.js')).compress),
    blocks: deflateBlocks,
    splitting: {
      applies: (head) => bgzfBlockBytes(head) !== undefined,
      read: lazySplits(async () => (await import('./bgzf.js')).readSplit),
    },
  },
  {
    name: 'bzip2',
    extensions: ['.bz2'],
    recognise: isBzip2,
    decompress: lazy(async () => (await import('./bzip2.js')).decompress),
    splitting: {
      applies: () => true,
      read: lazySplits(async () => (await import('./bzip2-splits.js')).readSplit),
    },
  },
  {
    name: 'zstd',
    extensions: ['.zst', '.zstd'],
    recognise: (head) => opensWithFrame(head, MAGIC.zstd),
    decompress: lazy(async () => (await import('./zstd.js')).decompress),
    compress: lazy(async () => (await import('./zstd.js')).compress),
    blocks: async () => (await import('./zstd.js')).loadBlocks(),
  },
  {
    name: 'lz4',
    extensions: ['.lz4'],
    recognise: (head) => opensWithFrame(head, MAGIC.lz4) || startsLike(head, MAGIC.legacyLz4),
    decompress: lazy(async () => (await lz4()).decompress),
    compress: lazy(async () => (await lz4()).compress),
    blocks: lz4Blocks,
  },
  {
    name: 'hadoop-lz4',
    extensions: ['.lz4'],
    decompress: lazy(async () => (await hadoopLz4()).decompress),
    compress: lazy(async () => (await hadoopLz4()).compress),
    blocks: lz4Blocks,
  },
  {
    name: 'snappy',
    extensions: ['.snappy'],
    decompress: lazy(async () => (await snappy()).decompress),
    compress: lazy(async () => (await snappy()).compress),
    blocks: async () => (await snappy()).blocks,
  },
  {
    name: 'snappy-framed',
    extensions: ['.sz'],
    recognise: (head) => startsLike(head, MAGIC.snappy),
    decompress: lazy(async () => (await snappy()).decompressFramed),
  },
  {
    name: 'xz',
    extensions: ['.xz'],
    recognise: (head) => startsLike(head, MAGIC.xz),
    decompress: lazy(async () => (await import('./xz.js')).decompress),
  },
  {
    // zlib's two-byte header is also the start of some text, so it goes by extension.
    name: 'deflate',
    extensions: ['.deflate', '.zlib', '.zz'],
    decompress: lazy(async () => (await import('./deflate.js')).decompress),
    compress: lazy(async () => (await import('./deflate.js')).compress),
    blocks: deflateBlocks,
  },
  {
    name: 'brotli',
    extensions: ['.br'],
    decompress: lazy(async () => (await import('./brotli.js')).decompress),
    compress: lazy(async () => (await import('./brotli.js')).compress),
  },
]
