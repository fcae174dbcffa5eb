import fc from 'fast-check'
import { expect, test } from 'vitest'
import { runSync } from '../../dist/lib/base/pacing.js'
import { ArenaMemory } from '../../dist/lib/kernel/arena-memory.js'
import {
  below,
  drained,
  encode,
  floatValue,
  keyLists,
  often,
  scatter,
  shown,
  sortKey,
  totalsOf,
} from './records.js'

/** Folds pairs a batch at a time, in a table that starts with two slots and doubles whenever it must. */
function foldInKernel(pairs, fold, batchPairs) {
  const memory = new ArenaMemory(1 << 24)
  memory.setSlots(2, 0, 0)
  let [keys, heldEnd] = [0, 0]
  for (let first = 0; first < pairs.length; first += batchPairs) {
    const batch = pairs.slice(first, first + batchPairs)
    const records = Buffer.concat(batch.map(([key, number]) => encode([key, floatValue(number)])))
    memory.bytes.set(records, heldEnd)
    const end = heldEnd + records.length
    while (memory.slots <= keys + batch.length) memory.setSlots(2 * memory.slots, heldEnd, end)
    const folded = memory.foldIntoTable(heldEnd, end, fold)
    keys += folded.added
    heldEnd = folded.end
  }
  return drained(runSync(memory.sort(keys, heldEnd)))
}

test('the table folds as a Map does, while it grows', () => {
  const folds = fc.constantFrom(1, 2, 3)
  const property = fc.property(
    keyLists,
    folds,
    fc.constantFrom(1, 127, 128, 129, 1000),
    (keys, fold, batch) => {
      const pairs = keys.map((key, index) => [key, (scatter(index) % 1000) / 4 - 100])
      expect(shown(foldInKernel(pairs, fold, batch))).toBe(shown(totalsOf(pairs, fold)))
    },
  )
  fc.assert(property, often)
})

test('keys that share the 16 bytes in a slot stay apart', () => {
  const pairs = below(40_000).map((n) => [sortKey('p'.repeat(15 + (n % 3)), String(scatter(n) % 9000)), n])
  expect(shown(foldInKernel(pairs, 1, 500))).toBe(shown(totalsOf(pairs, 1)))
})

test('a sum that would be rounded is left to the caller', () => {
  const memory = new ArenaMemory(1 << 16)
  memory.setSlots(8, 0, 0)
  const records = Buffer.concat([1e16, 1, 2, 0.1, Infinity].map((n) => encode([sortKey('k'), floatValue(n)])))
  memory.bytes.set(records)
  const [slot, ...declined] = memory.foldIntoTable(0, records.length, 1).declined
  expect([memory.numberAt(slot), declined]).toEqual([1e16 + 2, [1, slot, 0.1, slot, Infinity]])
})

test('a single pair finds the slot of its key, or a new one', () => {
  const property = fc.property(keyLists, (keys) => {
    const memory = new ArenaMemory(1 << 22)
    memory.setSlots(keys.length + 1, 0, 0)
    const slots = new Map()
    let heldEnd = 0
    for (const key of keys) {
      const record = encode([key, floatValue(0)])
      memory.bytes.set(record, heldEnd)
      const slot = memory.find(heldEnd)
      if (slot < 0) heldEnd += record.length
      expect(slot < 0 ? undefined : slot).toBe(slots.get(key.toString('hex')))
      if (slot < 0) slots.set(key.toString('hex'), ~slot)
    }
    expect(new Set(slots.values()).size).toBe(slots.size)
  })
  fc.assert(property, often)
})
