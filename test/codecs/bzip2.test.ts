import { expect, test } from 'vitest'
import {
  decompress,
  fixture,
  flipped,
  logText,
  noise,
  owned,
  salvage,
  shell,
  splits,
  testWith,
} from './helpers.js'

const vectors = JSON.parse(String(fixture('bzip2-splits/expected.json')))
const threeBlocks = fixture('bzip2-splits/mid-record.txt.bz2')
const toBits = (bytes) => [...bytes].map((byte) => byte.toString(2).padStart(8, '0')).join('')
const fromBits = (bits) =>
  Buffer.from(bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2)))

test.each(vectors)("$file is split as Hadoop's reader splits it", async (vector) => {
  const stored = fixture(`bzip2-splits/${vector.file}`)
  const expected = Array(stored.length).fill('')
  for (const [index, block] of vector.blocks.entries()) {
    expected[index === 0 ? 0 : vector.markerBitOffsets[index] >> 3] += block
  }
  expect((await splits('bzip2', stored, 1)).map(String)).toEqual(expected)
  for (const cut of vector.twoSplits.flatMap(({ cutFrom, cutTo }) => [cutFrom, cutTo])) {
    expect(String(await owned('bzip2', stored, 0, cut))).toBe(expected.slice(0, cut).join(''))
    expect(String(await owned('bzip2', stored, cut, stored.length))).toBe(expected.slice(cut).join(''))
  }
})

test('the first block goes to the first split, even after empty streams', async () => {
  const empty = fixture('codecs/empty.txt.bz2')
  const parts = await splits('bzip2', Buffer.concat([empty, empty, threeBlocks, empty]), 10)
  expect(String(parts[0])).toBe(vectors[0].blocks[0])
  expect(parts.join('')).toBe(vectors[0].blocks.join(''))
})

test('a block that is missing fails the CRC of its stream, however the file is split', async () => {
  const [, second, third] = vectors[0].markerBitOffsets
  const bits = toBits(threeBlocks)
  const end = bits.lastIndexOf(toBits(Buffer.from('177245385090', 'hex'))) + 80
  const stored = fromBits(bits.slice(0, second) + bits.slice(third, end))
  for (const size of [1, 20, stored.length])
    await expect(splits('bzip2', stored, size)).rejects.toThrow('bad checksum')
})

test('damage in any byte fails a split or changes nothing', async () => {
  const whole = vectors[0].blocks.join('')
  for (let at = 0; at < threeBlocks.length; at++) {
    const outcome = await splits('bzip2', flipped(threeBlocks, at, 0x10), 30).then(
      (parts) => parts.join(''),
      (error) => error.message,
    )
    if (outcome !== whole) expect(outcome).toMatch(/bzip2 data/)
  }
})

test('a file cut just before its end marker yields every block, and throws', async () => {
  const { bytes, error } = await salvage('bzip2', threeBlocks.subarray(0, -10))
  expect(String(bytes)).toBe(vectors[0].blocks.join(''))
  expect(error.message).toMatch('cut short')
})

test('zeros may end a file, but not stand between streams', async () => {
  const padded = Buffer.concat([threeBlocks, Buffer.alloc(500)])
  expect(String(await decompress('bzip2', padded))).toBe(vectors[0].blocks.join(''))
  await expect(decompress('bzip2', Buffer.concat([padded, threeBlocks]))).rejects.toThrow('stored byte 111')
})

testWith('bzip2')('a marker inside a block is passed over', async () => {
  // A block lists the bytes that it uses as bits, sixteen to a row, so this choice of bytes spells a marker.
  const markerBits = toBits(Buffer.from('314159265359', 'hex'))
  const used = [...markerBits].flatMap((bit, index) => (bit === '1' ? [32 + index] : []))
  const plain = noise(250_000).map(
    (byte, at) => used[(at % 2) * 10 + (byte % (at % 2 ? used.length - 10 : 10))],
  )
  const stored = shell('bzip2 -1', plain)
  expect(toBits(stored).split(markerBits).length - 1).toBe(2 * 3)
  const falseAt = toBits(stored).lastIndexOf(markerBits) >> 3
  for (const cut of [10, falseAt, 50_000]) {
    const parts = [await owned('bzip2', stored, 0, cut), await owned('bzip2', stored, cut, stored.length)]
    expect(Buffer.concat(parts).equals(plain)).toBe(true)
  }
})

testWith('lbzip2')('real blocks are shared among the splits', async () => {
  const plain = logText(450_000)
  const stored = shell('lbzip2 -1', plain)
  const parts = await splits('bzip2', stored, Math.ceil(stored.length / 3))
  expect(Buffer.concat(parts).equals(plain)).toBe(true)
  expect(parts.map((part) => part.length > 0)).toEqual([true, true, true])
})
