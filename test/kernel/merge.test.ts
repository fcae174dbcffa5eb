import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Metrics } from '../../dist/lib/base/metrics.js'
import { BLOCK_BYTES } from '../../dist/lib/kernel/block.js'
import { mergeBlocks } from '../../dist/lib/shuffle/merge.js'
import {
  below,
  blockOf,
  drained,
  encode,
  keyLists,
  numbered,
  often,
  scatter,
  shown,
  sorted,
  sortKey,
} from './records.js'

/** Each input has exactly the room that it asks for, so its longest block ends at the last byte of that. */
function inputOf(pairs, blockPairs, isHonest) {
  const blocks = below(Math.ceil(pairs.length / blockPairs)).map((block) =>
    blockOf(pairs.slice(block * blockPairs, (block + 1) * blockPairs)),
  )
  const largestBlockBytes = isHonest ? Math.max(0, ...blocks.map(({ start, end }) => end - start)) : 1
  return { largestBlockBytes, next: () => blocks.shift() }
}

function expectMerged(lists, blockPairs, isHonest = true) {
  const inputs = lists.map((pairs) => inputOf(sorted(pairs), blockPairs, isHonest))
  expect(shown(drained(mergeBlocks({ metrics: new Metrics() }, inputs)))).toBe(shown(sorted(lists.flat())))
}

test('a merge of any width is a stable sort of its inputs, end to end', () => {
  const widths = fc.constantFrom(1, 2, 3, 4, 5, 7, 8, 9, 33, 300)
  const blockPairs = fc.constantFrom(1, 2, 50, 1000)
  const property = fc.property(
    keyLists,
    widths,
    blockPairs,
    fc.boolean(),
    (keys, width, perBlock, isHonest) => {
      const lists = below(width).map(() => [])
      for (const [index, pair] of numbered(keys).entries()) lists[(scatter(index) >>> 8) % width].push(pair)
      expectMerged(lists, perBlock, isHonest)
    },
  )
  fc.assert(property, often)
})

test('a key of the highest bytes is not taken for the end of its input', () => {
  const highest = sortKey(Buffer.alloc(9, 0xff))
  expectMerged([[], numbered([highest, highest]), numbered([sortKey('a')]), numbered([highest])], 1)
})

test('records that fill the output to its last byte, or are longer than it', () => {
  for (const spare of [-1, 0, 1, 3 * BLOCK_BYTES]) {
    const filling = BLOCK_BYTES + spare - encode([sortKey('a'), Buffer.alloc(0x10000)]).length + 0x10000
    const long = (key) => [sortKey(key), Buffer.alloc(filling, key)]
    for (const blockPairs of [1, 2])
      expectMerged(
        [[long('a'), long('d')], numbered([sortKey('b'), sortKey('d')]), [long('c')]],
        blockPairs,
        false,
      )
  }
})
