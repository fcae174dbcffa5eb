import fc from 'fast-check'
import { expect, test } from 'vitest'
import { viewOf } from '../../dist/lib/bytes/byte-writer.js'
import { REPEAT_PAIR_BYTES, RepeatCache } from '../../dist/lib/kernel/repeat-cache.js'
import { bytesFrom, often, scatter } from './records.js'

/** The bytes, before others that are not theirs and that differ each time. */
function spanOf(content, filler) {
  const bytes = Buffer.concat([content, Buffer.alloc(8, filler)])
  return { bytes, view: viewOf(bytes), start: 0, end: content.length }
}

const valuesByKey = (pairs) =>
  pairs.reduce((lists, [key, value]) => lists.set(key, `${lists.get(key) ?? ''}${value},`), new Map())

function passed(pairs, slots) {
  const cache = new RepeatCache(32 * slots)
  const left = []
  const leave = ({ bytes }, keyAt, valueAt, end, times) =>
    left.push([bytes.toString('hex', keyAt, valueAt), bytes.toString('hex', valueAt, end), times])
  for (const [index, [key, value]] of pairs.entries())
    if (cache.add(spanOf(key, index), spanOf(value, index + 1))) cache.flush(leave)
  cache.flush(leave)
  cache.drain(0, Infinity, leave)
  return left
}

test("each key's values leave the cache whole and in order", () => {
  const side = bytesFrom([0, 1, 0x61, 0xff])
  const pair = fc.tuple(side, side).filter(([key, value]) => key.length + value.length <= REPEAT_PAIR_BYTES)
  const kinds = fc.array(pair, { minLength: 1, maxLength: 12 })
  const property = fc.property(kinds, fc.constantFrom(1, 2, 64), fc.nat(2000), (kinds, slots, count) => {
    const pairs = Array.from(
      { length: count },
      (_, index) => kinds[(scatter(index >> 2) >>> 8) % kinds.length],
    )
    const copies = passed(pairs, slots).flatMap(([key, value, times]) => Array(times).fill([key, value]))
    expect(valuesByKey(copies)).toEqual(
      valuesByKey(pairs.map((one) => one.map((bytes) => bytes.toString('hex')))),
    )
  })
  fc.assert(property, often)
})

test.for([0, 1, 12, 13, 14, 28])('copies of a pair with a key of %i bytes leave 255 at a time', (length) => {
  const pairs = Array(600).fill([Buffer.alloc(length, 'k'), Buffer.from('1')])
  expect(passed(pairs, 4).map(([, , times]) => times)).toEqual([255, 255, 90])
})
