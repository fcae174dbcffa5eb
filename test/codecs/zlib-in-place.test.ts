import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { afterEach, expect, test } from 'vitest'
import { threadPool } from '../../dist/codecs/flow.js'
import { codecNamed } from '../../dist/codecs/registry.js'
import { flipped, logText } from './helpers.js'

const { hasIdleCore } = threadPool
afterEach(() => Object.assign(threadPool, { hasIdleCore }))

async function outcomeOf(name, stored, chunkBytes, spare) {
  let calls = 0
  threadPool.hasIdleCore = () => spare(calls++)
  async function* chunks() {
    for (let at = 0; at < stored.length; at += chunkBytes) yield stored.subarray(at, at + chunkBytes)
  }
  const plain = []
  try {
    for await (const chunk of codecNamed(name).decompress(chunks())) plain.push(chunk)
    return { plain: Buffer.concat(plain) }
  } catch (error) {
    return { plain: Buffer.concat(plain), error: error.message.replace(/\d+/g, '') }
  }
}

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['brotli', (plain) => brotliCompressSync(plain, { params: { 1: 1 } })],
])('%s inflates in place, or partly so, as it does on the thread pool', async (name, compress) => {
  const text = Buffer.concat([logText(100_000), Buffer.alloc(1 << 20, 'a')])
  const one = compress(text)
  const whole = Buffer.concat([one, one])
  expect((await outcomeOf(name, whole, 5000, () => false)).plain.equals(Buffer.concat([text, text]))).toBe(
    true,
  )
  for (const stored of [whole, whole.subarray(0, -20), flipped(whole, one.length + 3000, 0x55)]) {
    for (const chunkBytes of [999, one.length, whole.length]) {
      const expected = await outcomeOf(name, stored, chunkBytes, () => true)
      for (const spare of [() => false, (call) => call % 2 === 0]) {
        const { plain, error } = await outcomeOf(name, stored, chunkBytes, spare)
        expect([plain.equals(expected.plain), error]).toEqual([true, expected.error])
      }
    }
  }
})
