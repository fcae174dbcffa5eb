import { expect, test } from 'vitest'
import { fixedLength } from '../../dist/lib/formats/fixed-length.js'
import { DamageError } from '../../dist/lib/input/format.js'
import { attempt, recordsIn } from './in-memory.js'

const file = Buffer.from('\xef\xbb\xbf\0a\nbcd\r\nefgh', 'latin1')
const expected = [0, 5, 10].map((at) => file.subarray(at, at + 5))

test('each record has one owner at every split and chunk size', async () => {
  for (let splitBytes = 1; splitBytes <= file.length; splitBytes++) {
    for (const chunkBytes of [1, 4, 100]) {
      const { records, places, error } = await attempt(fixedLength(5), file, { splitBytes, chunkBytes })
      expect({ records, error }).toEqual({ records: expected })
      expect(places.map(({ offset }) => offset)).toEqual([0, 5, 10])
    }
  }
})

test('a short last record is damage at every split size', async () => {
  for (let splitBytes = 1; splitBytes <= file.length; splitBytes++) {
    const { records, error } = await attempt(fixedLength(5), file.subarray(0, 13), { splitBytes })
    expect(records).toEqual(expected.slice(0, 2))
    expect(error).toBeInstanceOf(DamageError)
    expect(error).toMatchObject({ message: expect.stringContaining('3 bytes, not 5'), place: { offset: 10 } })
  }
})

test('an empty file has no records, and a compressed one is not split', async () => {
  expect(await recordsIn(fixedLength(5), '')).toEqual([])
  expect(fixedLength(5).splittable({ compressed: true })).toBe(false)
})

test('a length that is not usable is refused', async () => {
  for (const length of [0, 1.5, '5', undefined])
    expect(() => fixedLength(length)).toThrow("a record's length")
  await expect(recordsIn(fixedLength(5), file, { maxRecordBytes: 4 })).rejects.toThrow('{ maxRecord }')
})
