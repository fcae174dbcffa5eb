import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ByteWriter } from '../../dist/lib/bytes/byte-writer.js'
import { desc, KeyReader, writeKey } from '../../dist/lib/bytes/keys.js'
import { compare, key, SEEDED } from '../support/arbitraries.js'

const RUNS = { ...SEEDED, numRuns: 2000 }

function bytesOf(key) {
  const out = new ByteWriter(0)
  writeKey(out, key)
  return out.written()
}

test('the order of the bytes is the order of the keys, and desc reverses it', () => {
  fc.assert(
    fc.property(key, key, (a, b) => {
      expect(bytesOf(a).compare(bytesOf(b))).toBe(compare(a, b))
      expect(bytesOf(desc(a)).compare(bytesOf(desc(b)))).toBe(compare(b, a))
      expect(bytesOf([desc(a), 0]).compare(bytesOf([desc(b), 1]))).toBe(compare(b, a) || -1)
    }),
    RUNS,
  )
})

test('a key comes back with its type, and without desc', () => {
  fc.assert(
    fc.property(key, (given) => {
      const reader = new KeyReader()
      expect(reader.read(bytesOf(given), 0)).toStrictEqual(given)
      expect(reader.end).toBe(bytesOf(given).length)
      expect(reader.read(bytesOf([desc(given), desc(desc(given))]), 0)).toStrictEqual([given, given])
    }),
    RUNS,
  )
})

test('the edges of numbers', () => {
  const ordered = [
    -Infinity,
    -(10n ** 400n),
    -1,
    0,
    5e-324,
    2 ** 53,
    2n ** 53n + 1n,
    10n ** 400n,
    Infinity,
    Number.NaN,
  ]
  const sorted = ordered.toReversed().map(bytesOf).sort(Buffer.compare)
  expect(sorted.map((bytes) => new KeyReader().read(bytes, 0))).toEqual(ordered)
  expect(bytesOf(-0)).toEqual(bytesOf(0))
})

test.each([
  [undefined],
  [{}],
  [[1, undefined]],
  [new Date(Number.NaN)],
  ['\ud800'],
  [Symbol('s')],
  [new Map()],
])('%o is not a key', (given) => expect(() => bytesOf(given)).toThrow('cannot be a key'))
