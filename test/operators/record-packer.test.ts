import { deepStrictEqual } from 'node:assert'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ByteWriter } from '../../dist/lib/bytes/byte-writer.js'
import { RecordPacker } from '../../dist/lib/operators/record-packer.js'
import { SEEDED } from '../support/arbitraries.js'

function expectCopies(records) {
  const [packer, stored] = [new RecordPacker(), new ByteWriter()]
  const ends = records.map((record) => {
    packer.pack(record).copyTo(stored)
    return stored.at
  })
  const copies = ends.map((end, index) => packer.unpack(stored, ends[index - 1] ?? 0, end))
  deepStrictEqual(copies, structuredClone(records))
  expect(copies.map(Object.keys)).toEqual(records.map(Object.keys))
}

test('records of changing shapes come back as structuredClone copies them', () => {
  const name = fc.constantFrom('a', 'b', 'c', '', '0', '7', '__proto__', 'constructor', 'toJSON', '\ud800')
  const scalars = [-0, Number.NaN, 2 ** 31, true, false, null, undefined, '', '\ufeffx', 'half \ud83d']
  const field = fc.oneof(
    fc.constantFrom(...scalars),
    fc.constantFrom(...scalars, 1n, [1], { a: 1 }, new Date(5), '世'.repeat(20_000), '世'.repeat(22_000)),
    fc.double(),
    fc.string(),
  )
  const record = fc.array(fc.tuple(name, field), { maxLength: 3 }).map(Object.fromEntries)
  fc.assert(fc.property(fc.array(record, { maxLength: 40, size: 'max' }), expectCopies), SEEDED)
})

test('so do those that find no room for their shape', () => {
  const records = Array.from({ length: 600 }, (_, index) => ({ [`field${index % 300}`]: index }))
  expectCopies([...records, {}, { ['n'.repeat(5000)]: 1 }, {}, ...records])
})
