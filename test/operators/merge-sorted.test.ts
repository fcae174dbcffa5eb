import { PassThrough, Readable } from 'node:stream'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { mergeSorted } from '../../dist/lib/index.js'
import { compare, key, SEEDED } from '../support/arbitraries.js'

const byKey = (a, b) => compare(a.key, b.key)

test('it equals a stable sort of the streams end to end, and passes the very same records', async () => {
  const lists = fc.array(fc.array(fc.record({ key: fc.oneof(key, fc.nat(2)) })), { maxLength: 6 })
  await fc.assert(
    fc.asyncProperty(lists, async (unsorted) => {
      const sorted = unsorted.map((list) => list.toSorted(byKey))
      const all = sorted.flat()
      const merged = await mergeSorted(sorted, (record) => record.key).toArray()
      expect(merged.map((record) => all.indexOf(record))).toEqual(
        all.toSorted(byKey).map((record) => all.indexOf(record)),
      )
    }),
    SEEDED,
  )
})

test('a stream that is out of order is named, and the others are closed', async () => {
  const other = Readable.from([1, 9])
  await expect(mergeSorted([other, [2, 5, 4]], Number).toArray()).rejects.toThrow(
    'Stream 2 of 2 is out of order: its record 3 has the key 4, after 5',
  )
  expect(other.destroyed).toBe(true)
})

test('an error in one stream ends the merge, even while it waits on another', async () => {
  const [silent, failing] = [new PassThrough({ objectMode: true }), new PassThrough({ objectMode: true })]
  const merged = mergeSorted([silent, failing], Number).toArray()
  failing.destroy(new Error('boom'))
  await expect(merged).rejects.toThrow('boom')
  expect(silent.destroyed).toBe(true)
})
