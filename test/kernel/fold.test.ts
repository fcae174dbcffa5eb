import fc from 'fast-check'
import { expect, test } from 'vitest'
import { foldBlock } from '../../dist/lib/kernel/fold.js'
import { INPUT_BYTES } from '../../dist/lib/kernel/shared-instance.js'
import {
  below,
  blockOf,
  floatValue,
  keyLists,
  often,
  pairsIn,
  shown,
  sorted,
  sortKey,
  totalsOf,
} from './records.js'

test('neighbours with one key are folded as a Map would fold them', () => {
  const property = fc.property(keyLists, fc.constantFrom(1, 2, 3), (keys, fold) => {
    const pairs = sorted(keys.slice(0, 200).map((key, index) => [key, index / 2 - 9]))
    const folded = foldBlock(blockOf(pairs.map(([key, number]) => [key, floatValue(number)])), fold)
    const totals = totalsOf(pairs, fold)
    expect(shown(pairsIn(folded))).toBe(shown(totals))
    expect(pairsIn({ ...folded, start: folded.lastAt })).toEqual(totals.slice(-1))
    expect([folded.records - folded.groups, folded.hasRepeats]).toEqual([pairs.length - totals.length, false])
  })
  fc.assert(property, often)
})

test('every form of number is folded, and any other value is left in its place', () => {
  const [small, int, text] = [Buffer.of(0x83), Buffer.of(4, 0xff, 0xff, 0xff, 0xff), Buffer.from('\x06x')]
  const withKey = (values) => values.map((value) => [sortKey('k'), value])
  const folded = foldBlock(blockOf(withKey([small, int, floatValue(0.5), text, small, small])), 1)
  expect(pairsIn(folded)).toEqual(withKey([floatValue(2.5), text, floatValue(6)]))
  expect(folded.hasRepeats).toBe(true)
})

test('a block that ends at the last byte of the input region is taken, and a longer one is not', () => {
  const pairs = below(INPUT_BYTES / 16).map((n) => [sortKey(String(n >> 1).padStart(10)), Buffer.of(0x81)])
  expect(pairsIn(foldBlock(blockOf(pairs), 1))).toEqual(
    pairs.filter((_, n) => n % 2).map(([key]) => [key, floatValue(2)]),
  )
  expect(foldBlock(blockOf([...pairs, pairs.at(-1)]), 1)).toBeUndefined()
})
