import { deepStrictEqual } from 'node:assert'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ByteWriter } from '../../dist/lib/bytes/byte-writer.js'
import { readValue, writeValue } from '../../dist/lib/bytes/values.js'
import { SEEDED, value } from '../support/arbitraries.js'

function roundTrip(given) {
  const out = new ByteWriter(0)
  out.byte(0)
  writeValue(out, given)
  const back = readValue(out, 1, out.at)
  out.bytes.fill(0xee)
  return back
}

test('a value comes back equal, and shares no memory with its bytes', () => {
  fc.assert(
    fc.property(value, (given) => deepStrictEqual(roundTrip(given), given)),
    { ...SEEDED, numRuns: 3000 },
  )
})

test('values that serialisers often change come back equal', () => {
  const cycle = { name: 'loop' }
  cycle.self = cycle
  const sparse = Object.assign([1], { 3: 2 })
  const awkward = [JSON.parse('{"__proto__":{"a":1}}'), { toJSON: 1 }, [-0], [2n ** 64n], [5n], cycle, sparse]
  for (const given of awkward) deepStrictEqual(roundTrip(given), given)
})

test.each([[() => {}], [{ inner: Symbol('s') }], [new (class Point {})()], [[/pattern/]], [new Error('e')]])(
  '%o would not come back the same, so it is refused',
  (given) => expect(() => roundTrip(given)).toThrow('would not come back the same'),
)
