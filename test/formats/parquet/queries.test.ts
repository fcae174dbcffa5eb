// Parquet as a user meets it: in queries, jobs, `riffle cat` and `read()`.

import { gzipSync } from 'node:zlib'
import { create as createTar } from 'tar'
import { describe, expect, test } from 'vitest'
import { read } from '../../../dist/lib/index.js'
import { answer, ndjson, tsv } from '../../query/in-process.js'
import { upTo } from '../../support/read.js'
import { jobText, sandbox } from '../../support/sandbox.js'
import {
  BYTES,
  CONVERTED,
  DOUBLE,
  fileOf,
  group,
  INT32,
  INT64,
  leaf,
  OPTIONAL,
  REPEATED,
  REQUIRED,
  tableOf,
} from './craft.js'

const text = (name, repetition = OPTIONAL) => leaf(name, BYTES, repetition, { 6: CONVERTED.text })
const column = (one, values) => tableOf([one], [values.map((value) => [value])])
const CITIES = tableOf(
  [text('city'), leaf('n', INT32)],
  [
    [
      ['oslo', 1],
      ['rome', 2],
    ],
    [['oslo', 3]],
  ],
)

describe('a query gives what it does for the same records as NDJSON', () => {
  const words = ['a b', '007', '7', '', null, 'é', '-', '1.50', '2024-01-31', 'x\0y', 'w'.repeat(70_000)]
  const rows = upTo(3000).map((at) => [
    words[at % 400 === 0 ? 10 : at % 10],
    at % 7 === 0 ? null : at % 11 === 0 ? -(2 ** 53) + at : at,
    at % 3 === 0 ? at / 7 : at / 8,
  ])
  const file = tableOf(
    [text('word'), leaf('n', INT64), leaf('f', DOUBLE)],
    [rows.slice(0, 100), rows.slice(100)],
  )
  const lines = ndjson(rows.map(([word, n, f]) => ({ word, n, f })))

  test.each([
    { by: 'word', agg: 'count(), sum(n), sum(f), mean(f), min(n), max(f), distinct(f), median(f)' },
    { by: 'f', top: '5', to: 'ndjson' },
    { by: 'n % 3', agg: 'sum(f), first(word), count(n)' },
    { where: 'word.includes("7") && n > 100', select: 'word, n, f, word.length', sort: 'f desc' },
    { unnest: 'word.split(" ") as part', by: 'part' },
    { where: 'n === null', to: 'ndjson' },
    { limit: '500' },
  ])('%j', async (question) => expect(await answer(file, question)).toBe(await answer(lines, question)))
})

test('decimals are summed, compared and sorted by all their digits, and are numerals in NDJSON', async () => {
  const units = [-123456789012345679n, -123456789012345678n, 110n, 123456789012345678n, 123456789012345679n]
  const file = column(leaf('x', INT64, OPTIONAL, { 6: CONVERTED.decimal, 7: 2, 8: 18 }), units.toReversed())
  const texts = units.map((one) => String(one).replace(/(..)$/, '.$1'))
  expect(await answer(file, { select: 'x', sort: 'x' })).toBe(tsv(texts.map((one) => [one])))
  expect(await answer(file, { agg: 'min(x), max(x), sum(x)' })).toBe(tsv([[texts[0], texts[4], 1.1]]))
  expect(await answer(file, { where: `x > ${texts[3]}`, select: 'x', to: 'ndjson' })).toBe(
    `{"x":${texts[4]}}\n`,
  )
  expect(await answer(file, { where: `x == ${texts[0]}` })).toBe(`{"x":${texts[0]}}\n`)
  expect(await answer(file, { agg: 'last(x) as x', to: 'ndjson' })).toBe(`{"x":${texts[0]}}\n`)
  expect(await answer(file, { where: 'x == 1.1', by: 'x', to: 'ndjson' })).toBe('{"x":1.10,"count()":1}\n')
})

test('times keep one order, whether or not they are whole milliseconds', async () => {
  const file = column(leaf('at', INT64, OPTIONAL, { 6: CONVERTED.micros }), [3001, 1000, 3000, 1001, 2000])
  const [a, b, c, d, e] = ['001', '001001', '002', '003', '003001'].map(
    (digits) => `1970-01-01T00:00:00.${digits}Z`,
  )
  expect(await answer(file, { select: 'at', sort: 'at' })).toBe(tsv([[a], [b], [c], [d], [e]]))
  expect(await answer(file, { by: 'at', sort: 'at desc', limit: '3' })).toBe(
    tsv([
      [e, 1],
      [d, 1],
      [c, 1],
    ]),
  )
  expect(await answer(file, { agg: 'min(at), max(at)' })).toBe(tsv([[a, e]]))
})

test('a time of day takes its date from the column beside it', async () => {
  const columns = [
    leaf('start_time', INT32, OPTIONAL, { 6: CONVERTED.millisOfDay }),
    leaf('StartDate', INT32, OPTIONAL, { 6: CONVERTED.date }),
  ]
  const file = tableOf(columns, [[[5_400_000, 1]]])
  expect(await answer(file, { by: 'bucket(start_time, "1h")' })).toBe('1970-01-02T01:00:00.000Z\t1\n')
})

test('a NaN is absent, as the text NaN is', async () => {
  const file = column(leaf('x', DOUBLE), [1, Number.NaN, 3])
  expect(await answer(file, { agg: 'sum(x), mean(x), max(x)' })).toBe('4\t2\t3\n')
  expect(await answer(file, { where: 'x < 2' })).toBe('{"x":1}\n')
})

test("a map's keys are fields, and bytes equal the text that they spell", async () => {
  const attrs = group(
    'attrs',
    OPTIONAL,
    [group('key_value', REPEATED, [text('key', REQUIRED), text('value')])],
    CONVERTED.map,
  )
  const entries = (values, level) => ({ pages: [{ values, levels: [level, level, 1], depths: [0, 1, 0] }] })
  const raw = { pages: [{ values: ['a', 'b'] }] }
  const chunks = [entries(['os', 'size'], 2), entries(['linux', 'xl'], 3), raw]
  const file = fileOf([attrs, leaf('raw', BYTES, REQUIRED)], [{ rows: 2, chunks }])
  const select = 'attrs.os, attrs.size, attrs["o" + "s"], attrs.length, "os" in attrs'
  expect(await answer(file, { select })).toBe(
    tsv([
      ['linux', 'xl', 'linux', 2, true],
      ['', '', '', 0, false],
    ]),
  )
  expect(await answer(file, { where: 'raw == "b"', by: 'raw' })).toBe('b\t1\n')
  await expect(answer(file, { by: 'attrs.cpu' })).rejects.toThrow('attrs, raw, attrs.os, attrs.size')
})

test('a column that is not read stands in the way only of what wants it', async () => {
  const box = sandbox({
    in: tableOf([leaf('n', INT32), leaf('doc', BYTES, OPTIONAL, { 10: { 13: {} } })], [[[1, '']]]),
  })
  expect((await box.riffle(['query', 'in', '--select', 'n'])).stdout).toBe('1\n')
  expect((await box.riffle(['query', 'in', '--describe'])).stdout).toMatch(/doc .*BSON.* is not read/)
  expect((await box.riffle(['query', 'in'])).stderr).toMatch(/in: column "doc" .* BSON/)
})

test("files may differ in their columns, and gain their folders' fields", async () => {
  const box = sandbox({
    'lake/day=1/a': CITIES,
    'lake/day=2/b.gz': column(leaf('n', DOUBLE), [0.5]),
    'lake/_SUCCESS': '',
  })
  const sums = await box.riffle([
    'query',
    'lake',
    '--by',
    'day, city',
    '--agg',
    'sum(n)',
    '--split-size',
    '30',
  ])
  expect(sums.stdout).toBe(
    tsv([
      [1, 'oslo', 4],
      [1, 'rome', 2],
      [2, '', 0.5],
    ]),
  )
  expect((await box.riffle(['query', 'lake', '--where', 'day == 2'])).stdout).toBe('{"n":0.5,"day":"2"}\n')
  const some = await box.riffle(['query', 'lake', '--where', 'n > 2', '--to', 'csv'])
  expect(some.stdout).toBe('city,n,day\noslo,3,1\n')
  expect(some.stderr).toContain('Skipped 2 of 3 row groups unread, by their statistics.')
})

test('it is known by its content in --lookup, cat and read(), and text that opens alike is not', async () => {
  const box = sandbox({
    'table.snappy': column(text('city'), ['rome']),
    cities: CITIES,
    'a.csv': 'PAR1,PAR2\n1,2\n',
  })
  const joined = await box.riffle([
    'query',
    'cities',
    '--lookup',
    'table.snappy as t on city == t.city',
    '--select',
    't',
  ])
  expect(joined.stdout).toBe('\n{"city":"rome"}\n\n')
  expect((await box.riffle(['cat', 'table.snappy', 'a.csv'])).stdout).toBe(
    '{"city":"rome"}\nPAR1,PAR2\n1,2\n',
  )
  expect(await read(box.path('table.snappy')).toArray()).toEqual([{ city: 'rome' }])
  expect((await box.riffle(['query', 'a.csv', '--select', 'PAR2'])).stdout).toBe('2\n')
})

test('it is read within an archive, and refused in a pipe or under a codec', async () => {
  const box = sandbox({ a: CITIES, b: CITIES, 'c.gz': gzipSync(CITIES) })
  await createTar({ file: box.path('in.tgz'), cwd: box.folder, gzip: true }, ['a', 'b'])
  expect((await box.riffle(['query', 'in.tgz', '--agg', 'sum(n)'])).stdout).toBe('12\n')
  expect((await box.riffle(['query'], { input: CITIES })).stderr).toContain('Save it to a file first')
  expect((await box.riffle(['query', 'c.gz'])).stderr).toContain('Decompress it first')
  expect((await box.riffle(['cat', 'c.gz'])).bytes).toEqual(CITIES)
})

test("a job's error names the row, and one that reads text is told of parquet()", async () => {
  const map = "map({ n }, emit) { if (n === 3) throw new Error('three'); emit(n, 1) }"
  const box = sandbox({
    in: CITIES,
    'job.js': jobText(`input: r.parquet(), ${map}`),
    'text.js': jobText(map),
  })
  expect((await box.riffle(['run', 'job.js', 'in', '--split-size', '30'])).stderr).toMatch(
    /in, row 3: .*three/,
  )
  await box.riffle(['run', 'job.js', 'in', '--skip-bad', '1', '--rejects', 'bad'])
  expect(box.json('bad')).toMatchObject({ file: 'in', row: 3 })
  expect((await box.riffle(['run', 'text.js', 'in'])).stderr).toContain('Read it with parquet()')
})

test('--state maps only the files that are new or changed, and --salvage keeps the groups before the damage', async () => {
  const box = sandbox({ 'in/a': CITIES, 'in/b': column(leaf('n', INT32), [10]) })
  async function total(...more) {
    const { stdout } = await box.riffle([
      'query',
      'in',
      '--agg',
      'sum(n)',
      '--report',
      'report.json',
      ...more,
    ])
    return [stdout, box.json('report.json').counters.MAP_INPUT_RECORDS]
  }
  expect(await total('--state', 'state', '--split-size', '40')).toEqual(['16\n', 4])
  box.write('in/b', column(leaf('n', INT32), [20]))
  expect(await total('--state', 'state')).toEqual(['26\n', 1])
  const damaged = Buffer.from(CITIES)
  damaged[CITIES.length - 8 - CITIES.readUInt32LE(CITIES.length - 8) - 1] ^= 1
  box.write('in/a', damaged)
  expect(await total('--salvage')).toEqual(['23\n', 3])
})
