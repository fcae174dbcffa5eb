// The keys that only a query makes: text that spells a number or a time, beside numbers and Dates.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { desc, plainKey } from '../../dist/lib/bytes/keys.js'
import { Instant, Spelled } from '../../dist/lib/bytes/spelled.js'
import { queryKit } from '../../dist/lib/query/runtime/kit.js'
import { compareKeys } from '../../dist/lib/shuffle/combiner.js'

const { ordered, difference } = queryKit()

function numeralOf(units: bigint, scale: number) {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0')
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

test('decimals of any length sort and compare by their digits, and come back as they were', () => {
  const large = fc
    .integer({ min: 1, max: 38 })
    .chain((digits) => fc.bigInt(-(10n ** BigInt(digits)), 10n ** BigInt(digits)))
  const property = fc.property(
    large,
    fc.bigInt(-9n, 9n),
    fc.integer({ min: 1, max: 30 }),
    (units, step, scale) => {
      const [a, b] = [units + step, units].map((one) => ordered(numeralOf(one, scale), 'x'))
      const sign = Math.sign(Number(step))
      expect([Math.sign(compareKeys(a, b)), difference(a, b, 'a', 'b')]).toEqual([sign, sign])
      expect(plainKey([desc(a), b])).toEqual([a, b])
    },
  )
  fc.assert(property, { seed: 19, numRuns: 3000 })
})

test('an Instant sorts before the finer times of its millisecond, and comes back as a Date', () => {
  const keys = [new Spelled(4, 'a', true), new Instant(5), new Spelled(5, 'a', true), new Instant(6)]
  expect(keys.toReversed().sort(compareKeys)).toEqual(keys)
  expect(plainKey(keys.map(desc))).toEqual(keys)
})
