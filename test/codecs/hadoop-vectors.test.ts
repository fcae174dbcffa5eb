import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { chunked, collect, compress, detect, fixture, salvage } from './helpers.js'

const plain = fixture('codecs/plain.txt')
const repeated = Buffer.concat(Array(25).fill(plain))
const files = readdirSync(new URL('../fixtures/codecs', import.meta.url)).filter((name) =>
  /\.txt\.(?!xz)/.test(name),
)

test.each(files)("Hadoop's %s is read, alone and twice over", async (name) => {
  const stored = fixture(`codecs/${name}`)
  const expected = name.startsWith('empty') ? Buffer.alloc(0) : name.includes('x25') ? repeated : plain
  const codec = detect(name, stored)
  expect((await collect(codec.decompress(chunked(stored)))).equals(expected)).toBe(true)
  const twice = await collect(codec.decompress(chunked(Buffer.concat([stored, stored]), 999)))
  expect(twice.equals(Buffer.concat([expected, expected]))).toBe(true)
})

test.each([
  ['hadoop-lz4', 'lz4', 261_100],
  ['snappy', 'snappy', 218_422],
])('%s is written as Hadoop writes it, in chunks that fit its buffer', async (name, extension, limit) => {
  expect(await compress(name, Buffer.alloc(0))).toEqual(fixture(`codecs/empty.txt.${extension}`))
  const stored = await compress(name, repeated)
  const sizes = []
  for (let at = 0; at < stored.length; at += 8 + stored.readUInt32BE(at + 4))
    sizes.push(stored.readUInt32BE(at))
  expect(sizes).toEqual([limit, limit, repeated.length - 2 * limit])
})

test.each([
  ['hadoop-lz4', 'lz4'],
  ['snappy', 'snappy'],
])('%s cut between the chunks of a block is an error, which in Hadoop it is not', async (name, extension) => {
  const stored = fixture(`codecs/multi-chunk.txt.${extension}`)
  const { bytes, error } = await salvage(name, stored.subarray(0, 8 + stored.readUInt32BE(4)))
  expect(error.message).toMatch('cut short')
  expect(bytes.length).toBeGreaterThan(6000)
  expect(bytes.equals(plain.subarray(0, bytes.length))).toBe(true)
})

test.each([
  ['hadoop-lz4', 'ffffffff ffffffff 00', /a chunk claims/],
  ['hadoop-lz4', 'ffffffff 00000002 1061', /cut short/],
  ['hadoop-lz4', '00000001 00000003 206161', /cannot be decoded/],
  ['snappy', 'ffffffff 00000006 ffffffff0f00', /cannot be decoded/],
])('%s does not trust the lengths in %s', async (name, hex, message) => {
  expect((await salvage(name, Buffer.from(hex.replaceAll(' ', ''), 'hex'))).error.message).toMatch(message)
})
