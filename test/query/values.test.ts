// A value means the same to every operation, and the default answer is exact.

import { describe, expect, test } from 'vitest'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'
import { answer, linesOf } from './in-process.js'

/** Lines are parted by `|`, and columns by two spaces. */
const rows = (text) => linesOf(text === '' ? [] : text.replaceAll('  ', '\t').split('|'))
const csv = (text) => ({ format: 'csv', content: rows(text) })
const json = (text) => ({ format: 'ndjson', content: rows(text) })
const lines = (text) => ({ format: 'lines', content: rows(text) })
const ask = ({ format, content }, question, settings = {}) =>
  answer(content, { format, ...question }, settings)

const answers = (cases) =>
  test.each(cases)('%s', async (_, input, question, expected) => {
    expect(await ask(input, question)).toBe(rows(expected))
  })

const ZONES = json(
  '{"time":"2024-03-01T09:00:00.5Z","m":"c"}|{"time":"2024-03-01T10:00:00+02:00","m":"a"}|{"time":"2024-03-01T09:00:00Z","m":"b"}',
)
const DAYS = csv('day,n|1/15/2024,3|10/2/2023,1|12/31/2023,2')
const AMOUNTS = csv('amount,n|9.5,2|100,4|10.50,3|2.00,1')
const MIXED = json('{"status":"200"}|{"status":200}|{"status":"500"}')
const IDS = csv('a,b|007,7|1.10,1.1|5,5')
const GAPS = csv('k,ms|a,10|a,N/A|a,NULL|a,-|a,NaN|a,20')
const STATUSES = json('{"status":200}|{"status":404}|{"status":500}')
const PINO = json('{"time":1709287200000}|{"time":1709287260000}')
const AB = csv('a,b|5,1|1,9|3,0')

describe('text that spells a number or a time is ordered as one', () => {
  answers([
    ['times in several zones are sorted', ZONES, { select: 'm', sort: 'time' }, 'a|b|c'],
    [
      'their extremes print as written',
      ZONES,
      { agg: 'min(time), max(time)' },
      '2024-03-01T10:00:00+02:00  2024-03-01T09:00:00.5Z',
    ],
    ['they are compared', ZONES, { select: 'm', where: 'time < "2024-03-01T09:00:00.2Z"' }, 'a|b'],
    ['dates are sorted', DAYS, { select: 'n', sort: 'day' }, '1|2|3'],
    ['dates are grouped', DAYS, { by: 'day', agg: 'sum(n)' }, '10/2/2023  1|12/31/2023  2|1/15/2024  3'],
    ['dates have extremes', DAYS, { agg: 'min(day), max(day)' }, '10/2/2023  1/15/2024'],
    ['numbers are grouped', AMOUNTS, { by: 'amount', agg: 'sum(n)' }, '2.00  1|9.5  2|10.50  3|100  4'],
    ['numbers have extremes', AMOUNTS, { agg: 'min(amount), max(amount)' }, '2.00  100'],
    ['a number and its text are one group', MIXED, { by: 'status' }, '200  2|500  1'],
    ['and one distinct value', MIXED, { agg: 'distinct(status), approxDistinct(status)' }, '2  2'],
    ['two spellings are two groups', csv('a|7|1.10|007|1.1|7'), { by: 'a' }, '1.1  1|1.10  1|7  2|007  1'],
    ['two texts are equal only as texts', IDS, { where: 'a !== b', agg: 'count()' }, '2'],
    ['but neither is less', IDS, { where: 'a <= b && a >= b', agg: 'count()' }, '3'],
  ])
})

describe('a mark for no value', () => {
  answers([
    ['is absent where a number is needed', GAPS, { agg: 'sum(ms), count(number(ms))' }, '30  2'],
    ['for every aggregate', GAPS, { agg: 'min(ms), max(ms), mean(ms), median(ms)' }, '10  20  15  15'],
    ['passes no comparison', GAPS, { where: 'ms < 15 || ms >= 15', agg: 'count()' }, '2'],
    [
      'is not later than a time, or another mark',
      csv('id,from,to|1,2024-01-31,N/A|2,-,N/A|3,2024-01-31,2024-02-01'),
      { where: 'from < to', select: 'id' },
      '3',
    ],
    ['is not the largest', GAPS, { select: 'ms', sort: 'ms desc', limit: '2' }, '20|10'],
    ['is text elsewhere', GAPS, { where: 'ms == "N/A"', select: 'ms' }, 'N/A'],
  ])

  test('is counted on stderr, once for each record', async () => {
    const { stderr } = await sandbox({ 'in.csv': GAPS.content }).riffle([
      'query',
      'in.csv',
      '--agg',
      'sum(ms), max(ms)',
    ])
    expect(stderr).toMatch(/\b4 .*\bms\b|\bms\b.* 4\b/)
  })
})

describe('aggregates are exact', () => {
  test.each(['1m', '10k'])('a sum of decimals, in splits of %s', async (splitSize) => {
    const prices = csv(
      `id,amount|${upTo(20_000)
        .map((id) => `${id},19.99`)
        .join('|')}`,
    )
    expect(await ask(prices, { agg: 'sum(amount)' }, { splitSize })).toBe('399800\n')
  })

  const years = csv(
    `id,year|${upTo(2025)
      .map((id) => `${id},${2000 + (id % 25)}`)
      .join('|')}`,
  )
  const long = `${'9'.repeat(40)}.${'0'.repeat(39)}`
  answers([
    ['a sum past 2^53', json('{"n":9007199254740991}|{"n":2}'), { agg: 'sum(n)' }, '9007199254740993'],
    ['a tiny sum', csv('n|0.0000002|-0.0000001'), { agg: 'sum(n)' }, '0.0000001'],
    ['a sum of tenths', json('{"n":0.1}|{"n":0.2}'), { agg: 'sum(n), mean(n)' }, '0.3  0.15'],
    [
      'a sum too long for a float',
      csv('n|1234567890123456.78|0.01'),
      { agg: 'sum(n)' },
      '1234567890123456.79',
    ],
    ['a sum of 80 digits', csv(`n|${long}1|1`), { agg: 'sum(n)' }, `1${'0'.repeat(40)}.${'0'.repeat(39)}1`],
    [
      'computed floats are rounded once',
      json('{"n":1e100}|{"n":1}|{"n":-1e100}'),
      { agg: 'sum(n / 2)' },
      '0.5',
    ],
    ['percentiles', years, { agg: 'median(year), p95(year)' }, '2012  2023'],
    ['by nearest rank', csv('n|10|20|30|40'), { agg: 'p0(n), p50(n), p51(n), p100(n)' }, '10  20  30  40'],
    ['the median of an even count', csv('k,ms|a,10|a,20|a,30|a,40'), { agg: 'median(ms)' }, '25'],
    ['a time prints as a time', PINO, { agg: 'min(time)' }, '2024-03-01T10:00:00.000Z'],
    ['also between two', PINO, { agg: 'median(time)' }, '2024-03-01T10:00:30.000Z'],
    ['a percentile of times in text', ZONES, { agg: 'p0(time)' }, '2024-03-01T08:00:00.000Z'],
  ])
})

describe('fields', () => {
  const gauges = json('{"gauges":{"jvm.heap.used":{"value":5}}}|{"gauges":{"jvm.heap.used":{"value":7}}}')
  const tagged = json('{"id":1,"tags":["a","b"]}|{"id":2,"tags":[]}|{"id":3}|{"id":4,"tags":"a"}')
  answers([
    ['have dots at any depth', gauges, { agg: 'sum(gauges.jvm.heap.used.value)' }, '12'],
    [
      'are split into words',
      lines('to be or|not to be'),
      { unnest: 'line.split(" ") as word', by: 'word' },
      'be  2|not  1|or  1|to  2',
    ],
    [
      'give a record for each element',
      tagged,
      { unnest: 'tags as tag', select: 'id, tag' },
      '1  a|1  b|4  a',
    ],
    [
      'go into CSV as lists and gaps',
      tagged,
      { select: 'id, tags', to: 'csv', limit: '3' },
      'id,tags|1,"[""a"",""b""]"|2,[]|3,',
    ],
    [
      'are text to a method of text',
      json('{"a":true}|{"a":"true"}|{"a":1}'),
      { where: 'a.startsWith("t")', by: 'a' },
      'true  2',
    ],
    ['go into CSV as objects', json('{"a":{"b":1}}'), { select: 'a', to: 'csv' }, 'a|"{""b"":1}"'],
  ])

  test("--since finds each record's own time, and says how many had none", async () => {
    const box = sandbox({
      'in/a.log': rows('{"time":"2024-03-01T10:00:00Z"}'),
      'in/b.log': rows('{"ts":1709287200.5}|{"timestamp":"2024-03-01 10:00:00"}|{"m":"no time"}'),
    })
    const { stdout, stderr } = await box.riffle([
      'query',
      '--quiet',
      'in',
      '--since',
      '2024-01-01',
      '--agg',
      'count()',
    ])
    expect(stdout).toBe('3\n')
    expect(stderr).toMatch(/\b1 .*no time/)
  })
})

describe('habits from SQL and Python', () => {
  answers([
    ['in a list', STATUSES, { where: 'status in [404, 500]', select: 'status' }, '404|500'],
    ['a chained comparison', STATUSES, { where: '400 <= status < 500', select: 'status' }, '404'],
    ['count(*)', STATUSES, { agg: 'count(*)' }, '3'],
    ['two minuses', STATUSES, { select: '- -status as x, status', limit: '1' }, '200  200'],
    ['a minus in --sort', AB, { select: 'a', sort: '-a + b' }, '5|3|1'],
    ['--limit 0', AB, { agg: 'count()', limit: '0' }, ''],
  ])
})

test.each([
  ['or a constant', STATUSES, { where: 'status == 404 || 500' }, ' in ['],
  ['an unknown aggregate', AB, { agg: 'mode(a)' }, 'mode'],
  ['a record that looks like advice', json('{"a":1}|{ quotes: false }'), { by: 'a' }, '{ quotes: false }'],
  ['400,000 digits and a letter', csv(`k,v|a,${'1'.repeat(400_000)}x`), { agg: 'sum(v)' }, 'not a number'],
  ['a word in a sum', csv('n|1|many'), { agg: 'sum(n)' }, "n is 'many', which is not a number"],
  ['a date that has two readings', csv('day|01/02/2024'), { by: 'day' }, 'the day or the month first'],
])('%s is refused', async (_, input, question, message) => {
  await expect(ask(input, question)).rejects.toThrow(message)
})
