import { crc32, deflateRawSync, gunzipSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { codecNamed } from '../../dist/codecs/registry.js'
import { compress, decompress, flipped, logText, noise, salvage, splits } from './helpers.js'

const text = logText(600_000)
const bgzf = await compress('gzip', text)
const join = (...parts) => Buffer.concat(parts.flat().map((part) => Buffer.from(part)))

/** A BGZF block that keeps `plain` as it is. */
function storedBlock(plain) {
  const block = join(bgzf.subarray(0, 18), deflateRawSync(plain, { level: 0 }), Buffer.alloc(8))
  block.writeUInt16LE(block.length - 1, 16)
  block.writeUInt32LE(crc32(plain), block.length - 8)
  block.writeUInt32LE(plain.length, block.length - 4)
  return block
}
const END = bgzf.subarray(-28)

describe('members', () => {
  test.each([1, 5, 65_536])('are all read across zero padding, in chunks of %i', async (size) => {
    const stored = join(
      gzipSync('a'),
      Buffer.alloc(700),
      gzipSync(''),
      gzipSync('b'),
      '\0',
      gzipSync('c'),
      '\0\0',
    )
    expect(String(await decompress('gzip', stored, size))).toBe('abc')
  })

  test('may have every optional header field', async () => {
    const header = join(Buffer.from('1f8b081e000000000003', 'hex'), '\x02\0xyname\0comment\0')
    const headerCrc = Buffer.alloc(2)
    headerCrc.writeUInt16LE(crc32(header) & 0xffff)
    expect(String(await decompress('gzip', join(header, headerCrc, gzipSync('a').subarray(10)), 3))).toBe('a')
  })

  test('of any mix of sizes are read in order, even with gzip inside them', async () => {
    const lines = String(text).split(/(?<=\n)/, 500)
    const inner = join(lines.slice(0, 50).map((line) => gzipSync(line)))
    const plains = [...lines, text, inner, ...lines, ...Array(30).fill(Buffer.alloc(200_000)), 'end']
    const stored = join(plains.map((plain) => gzipSync(plain, { level: plain === inner ? 0 : 1 })))
    expect((await decompress('gzip', stored)).equals(join(plains))).toBe(true)
  })

  test('before a damaged one are all yielded, though they were read as a batch', async () => {
    const members = Array.from({ length: 200 }, (_, index) => gzipSync(`${index}\n`))
    members[150] = flipped(members[150], members[150].length - 8)
    const { bytes, error } = await salvage('gzip', join(members))
    expect(error.message).toMatch(`stored byte ${join(members.slice(0, 151)).length - 8}: bad checksum`)
    expect(String(bytes).split('\n').at(-2)).toBe('150')
  })

  test('yield every byte before invalid deflate data', async () => {
    const sound = gzipSync(text, { finishFlush: 2 })
    const { bytes, error } = await salvage('gzip', join(sound, Buffer.alloc(3000, 0xff)))
    expect(error.message).toMatch(/damaged near stored byte \d+: invalid block type/)
    expect(bytes.equals(text)).toBe(true)
  })
})

describe('BGZF', () => {
  test('is what is written, and only it is split', () => {
    expect(gunzipSync(bgzf).equals(text)).toBe(true)
    expect(codecNamed('gzip').splitting.applies(bgzf)).toBe(true)
    expect(codecNamed('gzip').splitting.applies(gzipSync(text))).toBe(false)
  })

  test('gives every split its share', async () => {
    const parts = await splits('gzip', bgzf, Math.ceil(bgzf.length / 4))
    expect(join(parts).equals(text)).toBe(true)
    for (const part of parts) expect(part.length).toBeGreaterThan(text.length / 8)
  })

  test('cut between blocks is cut short, whole or in splits', async () => {
    const cut = bgzf.subarray(0, -END.length)
    const { bytes, error } = await salvage('gzip', cut)
    expect(error.message).toMatch('end-of-file block is missing')
    expect(bytes.equals(text)).toBe(true)
    await expect(splits('gzip', cut, 20_000)).rejects.toThrow('end-of-file block is missing')
  })

  const inner = join(
    Array.from({ length: 300 }, (_, index) => storedBlock(noise(500, index))),
    END,
  )
  test.each([
    ['followed by ordinary members', async () => join(bgzf, gzipSync(text), gzipSync('end'))],
    ['around ordinary members and padding', async () => join(bgzf, gzipSync(text), Buffer.alloc(99), bgzf)],
    ['holding BGZF', () => compress('gzip', inner)],
    [
      'holding BGZF as it is',
      async () => join(storedBlock(inner.subarray(0, 60_000)), bgzf, storedBlock(END), END),
    ],
    ['followed by a member that holds BGZF', async () => join(bgzf, gzipSync(inner, { level: 0 }))],
  ])('%s loses and doubles nothing', async (_, make) => {
    const stored = await make()
    const whole = await decompress('gzip', stored)
    expect(whole.length).toBeGreaterThanOrEqual(inner.length)
    for (const size of [7001, 50_000])
      expect(join(await splits('gzip', stored, size)).equals(whole)).toBe(true)
  })

  test('throws if a false header leads into the real blocks', async () => {
    const header = Buffer.from(bgzf.subarray(0, 18))
    header.writeUInt16LE(18 + 8 - 1, 16)
    await expect(splits('gzip', join(storedBlock(header), END), 10)).rejects.toThrow('inside another member')
  })

  test('yields the blocks before a damaged one, and nothing of that one', async () => {
    const stored = join(storedBlock(Buffer.from('sound\n')), flipped(storedBlock(noise(100)), 50), END)
    const { bytes, error } = await salvage('gzip', stored)
    expect(String(bytes)).toBe('sound\n')
    expect(error.message).toMatch('bad checksum')
  })

  test('with a damaged block header fails at every split size', async () => {
    const second = bgzf.readUInt16LE(16) + 1
    for (const size of [second - 1, second, second + 1, 50_000]) {
      await expect(splits('gzip', flipped(bgzf, second), size)).rejects.toThrow(`stored byte ${second}`)
    }
  })
})
