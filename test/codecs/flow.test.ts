import { createReadStream } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { readAhead } from '../../dist/codecs/flow.js'
import { codecNamed } from '../../dist/codecs/registry.js'
import { chunked, collect, compress, fixture } from './helpers.js'

test('reading ahead fills its allowance with no help from the consumer, and stops there', async () => {
  let pulled = 0
  async function* endless() {
    for (;;) yield Buffer.alloc(100, ++pulled)
  }
  const ahead = readAhead(endless(), 500)
  await ahead.next()
  await sleep(0)
  expect(pulled).toBe(6)
  await ahead.return()
})

test('a consumer can leave while the source is silent', async () => {
  async function* idlePipe() {
    yield gzipSync('a line that is long enough\n')
    await new Promise(() => {})
  }
  const seen = []
  for await (const chunk of codecNamed('gzip').decompress(idlePipe())) {
    seen.push(String(chunk))
    break
  }
  expect(seen).toEqual(['a line that is long enough\n'])
})

test.each(['gzip', 'deflate', 'brotli', 'zstd', 'lz4', 'snappy'])(
  '%s unpacks gigabytes only as they are wanted, and lets the event loop turn',
  async (name) => {
    const member = await compress(name, Buffer.alloc(4 << 20))
    let pulled = 0
    async function* members() {
      for (; pulled < 1000; pulled++) yield member
    }
    let turned = false
    let plainBytes = 0
    for await (const chunk of codecNamed(name).decompress(members())) {
      expect(chunk.length).toBeLessThanOrEqual(256 << 10)
      if (plainBytes === 0) setImmediate(() => (turned = true))
      plainBytes += chunk.length
      if (plainBytes > 2 << 20) break
    }
    expect(turned).toBe(true)
    expect(pulled * member.length).toBeLessThan((128 << 10) + 3 * member.length)
  },
)

test.each([
  ['xz', async () => fixture('codecs/plain.txt.xz')],
  ['zstd', () => compress('zstd', fixture('codecs/plain.txt'))],
])('several %s files can be open in one thread', async (name, make) => {
  const plain = fixture('codecs/plain.txt')
  const stored = await make()
  const open = () => codecNamed(name).decompress(chunked(Buffer.concat([stored, stored]), 500))
  const waiting = open()
  const first = (await waiting.next()).value
  const others = await Promise.all([collect(open()), collect(open()), collect(open())])
  for (const read of [...others, Buffer.concat([first, await collect(waiting)])]) {
    expect(read.equals(Buffer.concat([plain, plain]))).toBe(true)
  }
})

test("a Readable that fails while a codec's code loads is reported", async () => {
  const stream = codecNamed('bzip2').decompress(createReadStream(new URL('absent.bz2', import.meta.url)))
  await expect(collect(stream)).rejects.toMatchObject({ code: 'ENOENT' })
})
