import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ByteWriter } from '../../../dist/lib/bytes/byte-writer.js'
import { desc, writeKey } from '../../../dist/lib/bytes/keys.js'
import { PairBlocks, PairFramer, routeTo } from '../../../dist/lib/runners/yarn/raw-bytes.js'
import { Cursor } from '../../../dist/lib/shuffle/cursor.js'
import { blockOf, drained } from '../../kernel/records.js'
import { shuffle } from './hadoop-shuffle.js'

function bytesOf(key) {
  const out = new ByteWriter()
  writeKey(out, key)
  return out.written()
}

const byKey = ([a], [b]) => a.compare(b)

function cursorOver(pairs) {
  const blocks = pairs.map((pair) => blockOf([pair]))
  return new Cursor({ next: () => blocks.shift() })
}

function framed(map, cuts, runs) {
  const framer = new PairFramer(map, cuts)
  return Buffer.concat(
    runs.flatMap((run) => Array.from(framer.frame(cursorOver(run)), (chunk) => Buffer.from(chunk))),
  )
}

function pairsIn(bytes, bytesPerRead = Infinity) {
  let at = 0
  const blocks = new PairBlocks((into) => {
    const length = bytes.copy(into, 0, at, Math.min(bytes.length, at + bytesPerRead))
    at += length
    return length
  })
  return drained(blocks)
}

test("each reducer gets its range's records in key order, with ties in input order", () => {
  const text = fc.string({ unit: fc.constantFrom('a', '\0', 'ÿ'), maxLength: 2 })
  const key = fc.oneof(text, text.map(desc), fc.array(text, { maxLength: 2 }), fc.nat(2)).map(bytesOf)
  const run = fc
    .array(fc.tuple(key, fc.uint8Array({ maxLength: 3 }).map(Buffer.from)))
    .map((pairs) => pairs.sort(byKey))
  const cuts = fc.array(key, { maxLength: 4 }).map((keys) => keys.sort(Buffer.compare))
  fc.assert(
    fc.property(
      fc.array(fc.array(run, { maxLength: 3 }), { maxLength: 3 }),
      cuts,
      fc.integer({ min: 1, max: 40 }),
      (maps, cuts, bytesPerRead) => {
        const parts = shuffle(
          maps.map((runs, map) => framed(255 + map, cuts, runs)),
          cuts.length + 1,
        )
        const all = maps.flat(2).sort(byKey)
        const partOf = ([key]) => cuts.filter((cut) => cut.compare(key) <= 0).length
        expect(parts.map((part) => pairsIn(part, bytesPerRead))).toEqual(
          parts.map((_, index) => all.filter((pair) => partOf(pair) === index)),
        )
      },
    ),
    { seed: 8, numRuns: 60 },
  )
})

test.each([1, 2, 31, 32, 961, 29_792, 100_000])('routes reach every one of %i reducers', (reducers) => {
  const reached = Array.from({ length: reducers }, (_, reducer) => {
    const route = routeTo(reducer, reducers)
    return [24, 16, 8, 0].reduce((hash, shift) => 31 * hash + ((route << (24 - shift)) >> 24), 1) % reducers
  })
  expect(reached.findIndex((got, reducer) => got !== reducer)).toBe(-1)
})

test('records larger than a chunk cross whole', () => {
  const pairs = [
    [bytesOf('k'.repeat(70_000)), Buffer.alloc(700_000, 1)],
    [bytesOf('l'), Buffer.alloc(0)],
  ]
  expect(Buffer.concat(pairsIn(framed(0, [], [pairs])).flat()).equals(Buffer.concat(pairs.flat()))).toBe(true)
})

test('input that ends anywhere inside a pair is an error', () => {
  const bytes = framed(0, [], [[[bytesOf('key'), Buffer.from('value')]]])
  for (let length = 1; length < bytes.length; length++) {
    expect(() => pairsIn(bytes.subarray(0, length))).toThrow('in the middle of a record')
  }
})
