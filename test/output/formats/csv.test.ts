import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { desc } from '../../../dist/lib/bytes/keys.js'
import { csv } from '../../../dist/lib/formats/csv/csv.js'
import { OutputBuffer } from '../../../dist/lib/output/format.js'
import { toCsv } from '../../../dist/lib/output/formats/csv.js'
import { partOf, recordsIn } from '../../formats/in-memory.js'

const ofPairs = (options, ...pairs) => partOf(toCsv(options), pairs).file.toString()
const ofRows = (options, ...rows) =>
  partOf(toCsv(options), rows, (writer, row) => writer.writeRow(row)).file.toString()

test.each([
  ['a', 1, 'key,value\na,1\n'],
  ['a', undefined, 'key\na\n'],
  [desc(['a', desc(2)]), [null, 2n ** 64n], 'key1,key2,value1,value2\na,2,,18446744073709551616\n'],
  [true, { at: new Date(0), tags: ['x'] }, 'key,at,tags\ntrue,1970-01-01T00:00:00.000Z,"[""x""]"\n'],
  ['', undefined, 'key\n""\n'],
  [null, null, 'key,value\n"",\n'],
])('the pair %o, %o', (key, value, expected) => {
  expect(ofPairs({}, [key, value])).toBe(expected)
})

test('the header is declared apart from the rows, even in an empty part if the columns are known', () => {
  expect(partOf(toCsv(), [['a', 1]])).toMatchObject({
    header: Buffer.from('key,value\n'),
    body: Buffer.from('a,1\n'),
  })
  expect(partOf(toCsv({ columns: ['word', 'n'] }), []).header.toString()).toBe('word,n\n')
  expect(ofPairs({})).toBe('')
  expect(ofPairs({ header: false, separator: ';' }, ['a', 1])).toBe('a;1\n')
})

test('pairs that would give different headers are refused in either order, unless columns are listed', () => {
  const pairs = [
    ['x', { a: 1, b: 2 }],
    ['y', { b: 3 }],
  ]
  expect(() => ofPairs({}, ...pairs)).toThrow('toCsv({ columns })')
  expect(() => ofPairs({}, ...pairs.toReversed())).toThrow('toCsv({ columns })')
  expect(ofPairs({ columns: ['id', 'b', 'a'] }, ...pairs, ['z', 4])).toBe('id,b,a\nx,2,1\ny,3,\nz,4,\n')
})

test('nothing is dropped to fit the columns', () => {
  const options = { columns: ['id', 'n'] }
  expect(ofPairs(options, [1, { id: 1, n: 2 }], [null, { id: 3, n: 4 }])).toBe('id,n\n1,2\n3,4\n')
  expect(() => ofPairs(options, [1, { id: 2 }])).toThrow("The key already fills the column 'id'")
  expect(() => ofPairs(options, [1, { m: 2 }])).toThrow("no column 'm'")
  expect(() => ofPairs(options, [1, [2, 3]])).toThrow('needs more columns')
  expect(() => ofPairs({}, [1, { key: 2 }])).toThrow('Name the columns')
})

test("rows go in the first one's columns", () => {
  expect(ofRows({}, { a: 1, constructor: 2 }, { constructor: 3, a: 4 }, { a: 5 })).toBe(
    'a,constructor\n1,2\n4,3\n5,\n',
  )
  expect(() => ofRows({}, { a: 1 }, { b: 2 })).toThrow("no column 'b'")
})

test('a refused first pair does not settle the header', () => {
  const out = new OutputBuffer()
  const writer = toCsv().open(out)
  expect(() => writer.write('a', { bytes: Buffer.of(0xff) })).toThrow('cannot hold')
  writer.write('a', 1)
  expect(`${out.header}${out.written()}`).toBe('key,value\na,1\n')
})

test.each(['=1+1', '+A1', '-2+3', '@SUM(A1)', '\t=1', '\r=1', ' =1', '＝1'])('%j cannot run', (text) => {
  expect(parse(ofRows({}, { [text]: text }))).toEqual([[`'${text}`], [`'${text}`]])
  expect(parse(ofRows({ escapeFormulas: false }, { a: text }))[1]).toEqual([text])
})

test.each([-5, -1.5e-7, -Infinity, -7n, '-5', '+1.5', '-1e9', '-1,234.50', '-.5', '-', '007', 'a=b'])(
  '%o is unchanged',
  (value) => {
    expect(parse(ofRows({}, { a: value }))[1]).toEqual([String(value)])
  },
)

test('any text comes back through csv-parse and through csv()', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1,;|\t" \r\né\\'), maxLength: 5 })
  const table = fc.array(fc.record({ one: text, two: text }, { noNullPrototype: true }), { minLength: 1 })
  const property = fc.asyncProperty(table, async (rows) => {
    const file = ofRows({ escapeFormulas: false }, ...rows)
    expect(parse(file, { columns: true })).toEqual(rows)
    expect(await recordsIn(csv(), file, { splitBytes: 9 })).toEqual(rows)
  })
  await fc.assert(property, { seed: 4, numRuns: 300 })
})
