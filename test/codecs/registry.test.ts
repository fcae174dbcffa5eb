import { execFileSync } from 'node:child_process'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { codecForExtension, codecNamed, codecNames } from '../../dist/codecs/registry.js'
import { attempt, chunked, collect, compress, detect, fixture, flipped } from './helpers.js'

const plain = fixture('codecs/plain.txt')
const withMagic = {
  gzip: fixture('codecs/plain.txt.gz'),
  bzip2: fixture('codecs/plain.txt.bz2'),
  xz: fixture('codecs/plain.txt.xz'),
  zstd: await compress('zstd', plain),
  lz4: await compress('lz4', plain),
}

test.each([
  ['gz', 'gzip'],
  ['GZIP', 'gzip'],
  ['zst', 'zstd'],
  ['lz4', 'lz4'],
  ['hadoop-lz4', 'hadoop-lz4'],
  ['zlib', 'deflate'],
  ['br', 'brotli'],
  ['zip', undefined],
])('the name %s finds %s', (name, found) => expect(codecNamed(name)?.name).toBe(found))

test.each([
  ['out/A.CSV.GZ', 'gzip'],
  ['a.lz4', 'lz4'],
  ['a.snappy', 'snappy'],
  ['a.gz/b.csv', undefined],
])('%s is written with %s', (path, found) => expect(codecForExtension(path)?.name).toBe(found))

test("a job's own codec wins, by name, extension and content", () => {
  const byName = { name: 'mine', extensions: ['.GZ'], decompress: (stored) => stored }
  const byContent = { ...byName, extensions: [], recognise: (head) => head[0] === 0x1f }
  expect(codecNamed('gz', [byName])).toBe(byName)
  expect(codecForExtension('a.gz', [byName])).toBe(byName)
  expect(detect('a.gz', plain, [byName])).toBe(byName)
  expect(detect('a.log', withMagic.gzip, [byContent])).toBe(byContent)
  expect(codecNames([byName])).toEqual(['mine', ...codecNames()])
})

test.each(Object.keys(withMagic))('%s is known by its content, whatever its name', (name) => {
  for (const path of ['x.log', 'x.gz', 'x.lz4', 'x.br']) expect(detect(path, withMagic[name]).name).toBe(name)
})

test.each(Object.keys(withMagic))('%s cut inside its header is an error, not text', async (name) => {
  for (let cut = 1; cut < 20; cut++) {
    const stored = withMagic[name].subarray(0, cut)
    // One or two printable bytes are text unless the name says otherwise.
    const paths = cut < 3 ? [`x${codecNamed(name).extensions[0]}`] : ['x.log']
    for (const path of paths) {
      const { error } = await attempt(detect(path, stored).decompress(chunked(stored)))
      expect(error.message).toMatch(`cut short at stored byte ${cut}`)
    }
  }
})

test('a damaged magic number is reported by the codec that the file is named for', async () => {
  const stored = flipped(withMagic.gzip, 0)
  await expect(collect(detect('x.gz', stored).decompress(chunked(stored)))).rejects.toThrow('not gzip data')
})

test('text is text, and so is an empty file, under any extension', () => {
  const texts = [plain, 'one line\n', '', `${'é'.repeat(40)}`, 'a \x1b[31mred\x1b[0m word\r\n']
  for (const extension of codecNames().flatMap((name) => codecNamed(name).extensions)) {
    for (const text of texts) expect(detect(`example.com${extension}`, Buffer.from(text))).toBeUndefined()
  }
})

test.each(['BZh9 is a header\n', 'BZh91AY&SY is a block\n', 'BZ', 'x^2 + 1\n', '(', 'P*M\n', '\x1fa\x1fb\n'])(
  '%j is text',
  (text) => expect(detect('x.log', Buffer.from(text))).toBeUndefined(),
)

test('short Brotli, which keeps its text as it is, is not taken for text', () => {
  for (let length = 0; length < 200; length++) {
    expect(detect('x.br', brotliCompressSync(plain.subarray(0, length))).name).toBe('brotli')
  }
})

test('the framing of .lz4 and .snappy files is told by their first bytes', () => {
  expect(detect('x.lz4', fixture('codecs/plain.txt.lz4')).name).toBe('hadoop-lz4')
  expect(detect('x.snappy', fixture('codecs/plain.txt.snappy')).name).toBe('snappy')
  expect(detect('x.snappy', Buffer.from('\xff\x06\0\0sNaPpY', 'latin1')).name).toBe('snappy-framed')
  expect(detect('x.deflate', gzipSync('a')).name).toBe('gzip')
})

test.each(['zstd', 'lz4'])('%s is found and read behind a skippable frame', async (name) => {
  for (const [length, path] of [
    [5, 'x.log'],
    [5000, `x${codecNamed(name).extensions[0]}`],
  ]) {
    const skippable = Buffer.concat([Buffer.from('532a4d1800000000', 'hex'), Buffer.alloc(length, 'x')])
    skippable.writeUInt32LE(length, 4)
    const stored = Buffer.concat([skippable, withMagic[name], skippable, withMagic[name], skippable])
    const read = await collect(detect(path, stored).decompress(chunked(stored)))
    expect(read.equals(Buffer.concat([plain, plain]))).toBe(true)
  }
})

test('importing the registry loads no library', () => {
  const script = `await import('${new URL('../../dist/codecs/registry.js', import.meta.url)}')
    const { createRequire } = await import('node:module')
    console.log(Object.keys(createRequire(import.meta.url).cache).length)`
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', script]).toString()).toBe('0\n')
})
