import { gzipSync } from 'node:zlib'
import { Compressor } from 'snappy'
import { describe, expect, test } from 'vitest'
import { checkCodec } from '../../dist/codecs/conformance.js'
import { codecNamed, codecNames } from '../../dist/codecs/registry.js'
import { collect, fixture, noise } from './helpers.js'

const plain = fixture('codecs/plain.txt')
const fiveLines = Buffer.from(`${plain.toString().split('\n').slice(0, 5).join('\n')}\n`)

async function framedSnappy(bytes) {
  const compressor = new Compressor()
  const stored = Buffer.concat([compressor.update(bytes), await compressor.finish()])
  // The format has no end marker, so its header alone is a whole, empty file.
  return { plain: bytes, stored, wholeAt: [10] }
}

const samples = {
  gzip: [{ plain: fiveLines, stored: gzipSync(fiveLines) }],
  bzip2: [
    { plain: Buffer.alloc(0), stored: fixture('codecs/empty.txt.bz2') },
    {
      plain: Buffer.from('one\ntwo\nthree\nfour\nfive\nsix\n'),
      stored: fixture('bzip2-splits/mid-record.txt.bz2'),
    },
    { plain, stored: fixture('codecs/plain.txt.bz2') },
  ],
  xz: [
    { plain: fiveLines, stored: fixture('codecs/five-lines.txt.xz') },
    { plain, stored: fixture('codecs/plain.txt.xz') },
  ],
  'snappy-framed': [await framedSnappy(fiveLines), await framedSnappy(Buffer.concat([noise(70_000), plain]))],
}

test.each(codecNames())('%s conforms', (name) => checkCodec(codecNamed(name), { samples: samples[name] }))

describe('the suite finds a codec that', () => {
  const deflate = codecNamed('deflate')
  const gzip = codecNamed('gzip')
  const faulty = {
    'ends quietly when cut': [
      /cutting.*no error/,
      async function* (stored) {
        try {
          yield* deflate.decompress(stored)
        } catch (error) {
          if (!/cut short/.test(error.message)) throw error
        }
      },
    ],
    'reads only the first chunk': [
      /reading/,
      async function* (stored) {
        for await (const chunk of stored) if (chunk.length > 0) return yield* deflate.decompress([chunk])
      },
    ],
    "rewraps its source's error": [
      /source's error/,
      async function* (stored) {
        try {
          yield* deflate.decompress(stored)
        } catch (error) {
          throw new Error(error.message)
        }
      },
    ],
    'reads only the first stream': [
      /concatenation/,
      async function* (stored) {
        yield (await import('node:zlib')).inflateSync(await collect(stored))
      },
    ],
  }
  test.each(Object.keys(faulty))('%s', async (fault) => {
    const [message, decompress] = faulty[fault]
    await expect(checkCodec({ ...deflate, decompress })).rejects.toThrow(message)
  })

  test('gives a block to two splits', async () => {
    const read = (file, start, end) => gzip.splitting.read(file, start, end + 1)
    await expect(checkCodec({ ...gzip, splitting: { ...gzip.splitting, read } })).rejects.toThrow(/split/)
  })

  test('only reads, and comes with no samples', async () => {
    await expect(checkCodec(codecNamed('xz'))).rejects.toThrow(/needs samples/)
  })
})
