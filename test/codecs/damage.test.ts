import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { Compressor } from 'snappy'
import { describe, expect, test } from 'vitest'
import { compress, fixture, salvage } from './helpers.js'

const plain = fixture('codecs/plain.txt')
const framed = new Compressor()
const files = {
  gzip: gzipSync(plain),
  bzip2: fixture('codecs/plain.txt.bz2'),
  xz: fixture('codecs/plain.txt.xz'),
  zstd: await compress('zstd', plain),
  lz4: await compress('lz4', plain),
  'hadoop-lz4': fixture('codecs/multi-chunk.txt.lz4'),
  snappy: fixture('codecs/multi-chunk.txt.snappy'),
  'snappy-framed': Buffer.concat([framed.update(plain), await framed.finish()]),
  deflate: fixture('codecs/plain.txt.deflate'),
  brotli: await compress('brotli', plain),
}
const withoutChecksum = ['zstd', 'hadoop-lz4', 'snappy', 'brotli']
const CLEAR = /^(the [\w ]+ data (is cut short|is damaged|uses)|trailing garbage at|it is not [\w ]+ data$)/

describe.each(Object.keys(files))('%s', (name) => {
  const stored = files[name]

  test('yields all its bytes before trailing garbage', async () => {
    const { bytes, error } = await salvage(
      name,
      Buffer.concat([stored, Buffer.from('a line added by mistake\n')]),
    )
    expect(bytes.subarray(0, plain.length).equals(plain)).toBe(true)
    const hasMagic = !['hadoop-lz4', 'snappy', 'brotli'].includes(name)
    expect(error.message).toMatch(hasMagic ? `trailing garbage at stored byte ${stored.length},` : CLEAR)
  })

  test('gives the right bytes or a clear error, whatever is overwritten, added or removed', async () => {
    // Headers and trailers hold most of the framing, so they get most of the edits.
    const place = fc.oneof(
      fc.nat(24),
      fc.nat(stored.length),
      fc.nat(16).map((back) => stored.length - back),
    )
    const patch = fc.oneof(
      fc.uint8Array({ maxLength: 6 }),
      fc.constantFrom(Buffer.alloc(4), Buffer.alloc(4, 0xff), Buffer.alloc(300)),
    )
    const chunkSize = fc.integer({ min: 100, max: 20_000 })
    const property = fc.asyncProperty(
      place,
      patch,
      fc.nat(6),
      chunkSize,
      async (at, added, removed, size) => {
        const edited = Buffer.concat([stored.subarray(0, at), added, stored.subarray(at + removed)])
        const { bytes, error } = await salvage(name, edited, size)
        if (error) expect(error.message).toMatch(CLEAR)
        else if (!withoutChecksum.includes(name)) expect(bytes.equals(plain)).toBe(true)
      },
    )
    await fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 60) })
  })
})
