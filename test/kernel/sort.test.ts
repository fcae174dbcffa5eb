import fc from 'fast-check'
import { expect, test } from 'vitest'
import { runSync } from '../../dist/lib/base/pacing.js'
import {
  ArenaMemory,
  INDEX_BYTES_PER_RECORD,
  INDEX_MARGIN_BYTES,
} from '../../dist/lib/kernel/arena-memory.js'
import { BLOCK_BYTES } from '../../dist/lib/kernel/block.js'
import {
  below,
  bytesFrom,
  drained,
  encode,
  keyLists,
  numbered,
  often,
  pairsIn,
  scatter,
  shown,
  sorted,
  sortKey,
} from './records.js'

/** Sorts in a memory of the least size that the wrapper asks for. */
function sortInKernel(pairs) {
  const records = Buffer.concat(pairs.map(encode))
  const memory = new ArenaMemory(records.length + pairs.length * INDEX_BYTES_PER_RECORD + INDEX_MARGIN_BYTES)
  memory.bytes.fill(0xee).set(records)
  return drained(runSync(memory.sort(pairs.length, records.length)))
}

function expectSorted(pairs) {
  expect(shown(sortInKernel(pairs))).toBe(shown(sorted(pairs)))
}

test('the sort is a stable sort by bytes', () => {
  fc.assert(
    fc.property(keyLists, (keys) => expectSorted(numbered(keys))),
    often,
  )
})

test.each([
  ['all equal', () => sortKey('k'.repeat(40))],
  ['ascending', (n) => sortKey(String(n).padStart(6))],
  ['descending', (n) => sortKey(String(1e6 - n))],
  ['scattered after a long prefix', (n) => sortKey('p'.repeat(61), scatter(n).toString(36))],
  ['each a byte longer than another', (n) => sortKey('k'.repeat(scatter(n) % 100))],
])('more keys than one slice takes: %s', (_name, keyOf) => expectSorted(numbered(below(70_000).map(keyOf))))

test('records that fill a block to its last byte, or are longer than one', () => {
  for (const spare of [-2, -1, 0, 1, 2, BLOCK_BYTES]) {
    const filling = BLOCK_BYTES + spare - encode([sortKey('a'), Buffer.alloc(0x10000)]).length + 0x10000
    expectSorted(['c', 'a', 'b'].map((key) => [sortKey(key), Buffer.alloc(key === 'a' ? filling : 1, key)]))
  }
})

test('an index that ends at the last byte of its memory', () => {
  const { roomBytes } = new ArenaMemory(1)
  const pairs = numbered(below(500).map((n) => sortKey(scatter(n).toString(36))))
  const used = pairs.reduce((total, pair) => total + encode(pair).length + INDEX_BYTES_PER_RECORD, 0)
  const filling = roomBytes + 0x10000 - used - INDEX_MARGIN_BYTES - INDEX_BYTES_PER_RECORD
  for (const short of below(20))
    expectSorted([...pairs, [sortKey('k'), Buffer.alloc(filling - short - (filling > 0x10020 ? 14 : 6))]])
})

test('spans become keys, with their zeros and ones escaped', () => {
  const escaped = (line) => [...line].flatMap((byte) => (byte < 2 ? [1, byte + 1] : byte))
  const property = fc.property(
    fc.array(bytesFrom([0, 1, 2, 65, 65, 65, 65, 255]), { minLength: 1 }),
    (lines) => {
      const startOf = (line) => 5 + Buffer.concat(lines.slice(0, line)).length
      const spans = Int32Array.from(lines.flatMap((_, line) => [startOf(line), startOf(line + 1)]))
      const memory = new ArenaMemory(1 << 16)
      const end = memory.appendKeys(Buffer.concat([Buffer.alloc(5), ...lines]), spans, 0x40, 7)
      const expected = lines.map((line) => [sortKey([0x40], escaped(line)), Buffer.alloc(0)])
      expect(shown(pairsIn({ bytes: memory.bytes, start: 7, end }))).toBe(shown(expected))
    },
  )
  fc.assert(property, often)
})
