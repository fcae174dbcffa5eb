import { buffer } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { compress, decompress } from '../../dist/codecs/zstd.js'

async function* only(bytes) {
  yield bytes
}
const noise = (length) =>
  Buffer.from(Array.from({ length }, (_, at) => Math.imul(at * at, 0x9e3779b1) >>> 24))

test("every frame has a checksum, which libzstd's decoder accepts", async () => {
  for (const length of [...Array(100).keys(), 70_001, (1 << 20) + 45]) {
    const plain = noise(length + 1).subarray(1)
    for await (const frame of compress(only(plain))) expect(frame[4] & 0x04).toBe(0x04)
    expect((await buffer(decompress(compress(only(plain))))).equals(plain)).toBe(true)
  }
})

test('a changed byte is found', async () => {
  const stored = await buffer(compress(only(Buffer.from('price=100\n'))))
  stored.write('9', stored.indexOf('100'))
  await expect(buffer(decompress(only(stored)))).rejects.toThrow(/checksum/)
})
