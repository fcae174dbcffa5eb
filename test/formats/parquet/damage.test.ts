// A damaged file gives an error that says where, and never a wrong value.

import { expect, test } from 'vitest'
import { offerOf } from '../../../dist/lib/formats/columns/offers.js'
import { parquet } from '../../../dist/lib/index.js'
import { DamageError, FormatError } from '../../../dist/lib/input/format.js'
import {
  BYTES,
  CONVERTED,
  fileOf,
  group,
  INT32,
  leaf,
  OPTIONAL,
  REPEATED,
  REQUIRED,
  rowsIn,
  sourceOf,
} from './craft.js'

const word = leaf('word', BYTES, OPTIONAL, { 6: CONVERTED.text })
const pairs = group('pairs', REPEATED, [leaf('a', INT32, REQUIRED), leaf('b', INT32, REQUIRED)])
const inPairs = (values, depths = [0, 1, 0]) => ({ pages: [{ values, levels: [1, 1, 1], depths }] })
const GOOD = {
  rows: 2,
  chunks: [
    { dictionary: ['one', 'two'], pages: [{ slots: [1], levels: [1, 0] }] },
    inPairs([1, 2, 3]),
    inPairs([4, 5, 6]),
  ],
}
const ONE_ROW = inPairs([1, 2, 3], [0, 1, 1])
const FILE = fileOf([word, pairs], [GOOD, GOOD])

/** The second group has another chunk at `at`. */
const withChunk = (at, chunk) =>
  fileOf([word, pairs], [GOOD, { ...GOOD, chunks: GOOD.chunks.with(at, chunk) }])
const withWords = (page, more = {}) =>
  withChunk(0, { pages: [{ values: ['a', 'b'], levels: [1, 1], ...page }], ...more })

test('a file that is cut short anywhere is damaged', async () => {
  for (let length = 1; length < FILE.length; length++)
    await expect(rowsIn(FILE.subarray(0, length))).rejects.toBeInstanceOf(DamageError)
})

test('with checksums, no flipped bit among the pages changes a value, and none in the footer escapes as a crash', async () => {
  const expected = await rowsIn(FILE)
  const footerAt = FILE.length - 8 - FILE.readUInt32LE(FILE.length - 8)
  for (let bit = 0; bit < 8 * FILE.length; bit++) {
    const damaged = Buffer.from(FILE)
    damaged[bit >> 3] ^= 1 << (bit & 7)
    const result = await rowsIn(damaged).catch((error) => error)
    if (result instanceof Error) expect(result, `bit ${bit}`).toBeInstanceOf(FormatError)
    else if (bit >> 3 < footerAt) expect(result, `bit ${bit}`).toEqual(expected)
  }
})

test.each([
  ['a wrong checksum', withWords({ header: { 4: 1 } }), 'word', 'fails its checksum'],
  ['a page that claims 2 GB', withWords({ header: { 2: 2 ** 31 - 1 } }), 'word', 'another size'],
  ['a page that passes its chunk', withWords({ header: { 3: 500 } }), 'word', 'longer than its column'],
  [
    'a Snappy block that claims 4 GB',
    withWords({ compress: () => Buffer.of(255, 255, 255, 255, 15) }, { details: { 4: 1 } }),
    'word',
    'another size',
  ],
  ['bytes that are no gzip', withWords({}, { details: { 4: 2 } }), 'word', 'gzip'],
  ['too few values', withWords({ values: ['a'] }), 'word', 'fewer bytes'],
  ['text that is not UTF-8', withWords({ values: [Buffer.of(0xc3), Buffer.of(0xa9)] }), 'word', 'UTF-8'],
  ['a level that is too high', withWords({ levels: [1, 2] }), 'word', '2 where 1 is the most'],
  [
    'a slot past the dictionary',
    withWords({ slots: [0, 1] }, { dictionary: ['a'] }),
    'word',
    '1 where 0 is the most',
  ],
  ['no dictionary', withWords({ slots: [0, 0] }), 'word', 'dictionary is missing'],
  ['a chunk outside the file', withWords({}, { details: { 7: 10n ** 12n } }), 'word', 'does not lie within'],
  [
    'too few rows',
    fileOf([word, pairs], [GOOD, { ...GOOD, chunks: [GOOD.chunks[0], ONE_ROW, ONE_ROW] }]),
    'pairs.a',
    'fewer rows',
  ],
  ['too many rows', withChunk(2, inPairs([4, 5, 6], [0, 0, 0])), 'pairs.b', 'more rows'],
  ['lists that disagree', withChunk(2, inPairs([4, 5, 6], [0, 0, 1])), 'pairs.b', 'do not match'],
])('%s is named with its column and row group', async (_, file, column, problem) => {
  const error = await rowsIn(file).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(DamageError)
  expect(error.message).toMatch(new RegExp(`^column "${column}" of row group 2 is damaged: .*${problem}`))
})

test.each([
  ['the codec LZO', withWords({}, { details: { 4: 3 } })],
  ['the encoding ALP', withWords({ details: { 2: 10 } })],
  ['is encrypted', fileOf([word], [], { 8: { 1: {} } })],
  ['is encrypted', Buffer.concat([FILE.subarray(0, -1), Buffer.from('E')])],
  ['BSON', fileOf([leaf('x', BYTES, OPTIONAL, { 10: { 13: {} } })], [])],
  ['two columns are named "word"', fileOf([word, word], [])],
  ['not a Parquet file', Buffer.from('id,name\n1,one\n2,two\n')],
])('what is not read is refused, and not taken for damage: %s', async (problem, file) => {
  const error = await rowsIn(file).catch((thrown) => thrown)
  expect(error.message).toContain(problem)
  expect(error.constructor).toBe(FormatError)
})

test('a footer whose row groups do not add up is damaged', async () => {
  await expect(rowsIn(fileOf([word, pairs], [GOOD], { 3: 4n }))).rejects.toThrow(
    'it counts 4 rows, but its row groups have 2',
  )
})

test('a count of rows is checked even if no column is read', async () => {
  const file = fileOf([word, pairs], [{ ...GOOD, rows: 2 ** 50 }])
  await expect(rowsIn(file, offerOf(parquet()).partial([]))).rejects.toThrow(
    'row group 1 has more rows than values',
  )
})

test('a row of a billion nulls, which a few bytes can claim, is refused as too long', async () => {
  const billionOf = (value) => [0x80, 0xa8, 0xd6, 0xb9, 0x07, value]
  const content = Buffer.of(8, 0, 0, 0, 2, 0, ...billionOf(1), 6, 0, 0, 0, ...billionOf(1))
  const column = group('x', REPEATED, [leaf('n', INT32)])
  const file = fileOf([column], [{ rows: 1, chunks: [{ pages: [{ entries: 1e9, content }] }] }])
  await expect(rowsIn(sourceOf(file))).rejects.toThrow(
    /"x.n" of row group 1 has a value that is longer than the limit/,
  )
})
