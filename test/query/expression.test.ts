import { expect, test } from 'vitest'
import { jsonText } from '../../dist/lib/output/cells.js'
import { quote } from '../../dist/lib/query/code/literals.js'
import { formatOf } from '../../dist/lib/query/formats.js'
import { planOf } from '../../dist/lib/query/plan/query.js'
import { listItems } from '../../dist/lib/query/plan/syntax.js'
import { sandbox } from '../support/sandbox.js'
import { optionsOf, runPlan } from './in-process.js'

/** With no search for its fields, so that it may name one that is missing. */
const planFor = (format, question) => planOf(optionsOf(question), formatOf({ format, tz: question.tz }), [])

/** The JSON of an expression's value in one line. */
async function evaluate(format, expression, line, tz = undefined) {
  const plan = planFor(format, { select: `${expression} as value`, to: 'ndjson', tz })
  const { text } = await runPlan(sandbox({ in: `${line}\n` }), plan)
  return text.slice('{"value":'.length, -'}\n'.length)
}

const TEXT = {
  a: '9',
  b: '10',
  one: '1.0',
  none: '',
  word: 'abc',
  yes: 'TRUE',
  no: 'False',
  zero: '0',
  'user.id': '7',
  Date: '2024-03-05',
  class: 'a.Main',
  ns: '1704067261000000123',
}
const LINE = Object.entries(TEXT)
  .map((pair) => pair.join('='))
  .join(' ')

test.each([
  ['a < b', true],
  ['a >= 10', false],
  ['a === 9', true],
  ['one == 1', true],
  ['one == "1"', false],
  ['a + b', 19],
  ['a + "x"', '9x'],
  ['word + a', 'abc9'],
  ['(a + 1) * b', 100],
  ['-a', -9],
  ['Math.max(a, b)', 10],
  ['[8, 9].includes(a)', true],
  ['yes == true', true],
  ['[!no, !zero, !yes, !word]', [true, true, false, false]],
  ['no && a', false],
  ['no || zero ? 1 : 2', 2],
  ['a.toFixed(1)', '9.0'],
  ['none < 5', false],
  ['none == 0', false],
  ['none == null', true],
  ['none * 2', undefined],
  ['missing + a', undefined],
  ['missing.includes("x")', undefined],
  ['parseFloat(missing)', undefined],
  ['a == 1 && word > 5', false],
  ['user.id + 1', 8],
  ['word.length', 3],
  ['Date.slice(0, 7)', '2024-03'],
  ['Date >= "2024-03-05"', true],
  ['Date.getMonth()', 2],
  ['Date.UTC(1970)', 0],
  ['constructor', undefined],
  ['["1", "2"].map(Number).some((record) => record == b - 8)', true],
  ['({ a, [word]: line })', { a: '9', abc: LINE }],
  ['(none ?? 4) + 1', 5],
  ['class.split(".").at(-1) + " class"', 'Main class'],
  ['package ?? r.class', 'a.Main'],
  ['ns + 1', 1704067261000000124n],
  ['ns + a', 1704067261000000132n],
  ['ns % 1000', 123],
  ['ns - 1704067261000000100', 23],
  ['Math.floor(ns / 1e9)', 1704067261],
  ['ns / (2 * ns)', 0.5],
  ['bucket(b, 4)', 8],
  ['bucket(0.3, 0.1)', 0.3],
])('with fields of text, %s is %o', async (text, expected) => {
  expect(await evaluate('logfmt', text, LINE)).toBe(jsonText(expected ?? null))
})

test.each(['word > 5', 'word == 5', 'word * 2', 'a < word', 'word + 1', 'Math.abs(word)'])(
  '%s names the field',
  async (text) => {
    await expect(evaluate('logfmt', text, LINE)).rejects.toThrow("word is 'abc', which is not a number.")
  },
)

test.each([
  ['user.id', '1'],
  ['team.name.first', 'null'],
  ['r["http.status"]', '"503"'],
  ['http.status >= 500', 'true'],
  ['id == 9007199254740993', 'true'],
  ['id > 9007199254740992', 'true'],
  ['code == 404', 'false'],
  ['ms < 5', 'false'],
  ['id == 9007199254740992', 'false'],
])('JSON keeps its types, and may lack any part of a path: %s is %s', async (text, expected) => {
  const line = '{"user":{"id":1},"http.status":"503","id":9007199254740993,"code":"ENOENT","ms":null}'
  expect(await evaluate('ndjson', text, line)).toBe(expected)
})

test('a JSON record that is null has no fields', async () => {
  expect(await evaluate('ndjson', 'user.id', 'null')).toBe('null')
})

test.each([
  ['2024-03-31T12:00:00Z', '1d', 'Europe/Paris', '2024-03-30T23:00:00Z'],
  ['2024-10-27T00:30:00Z', '1h', 'Europe/Paris', '2024-10-27T00:00:00Z'],
  ['2024-10-27T01:30:00Z', '1h', 'Europe/Paris', '2024-10-27T01:00:00Z'],
  ['2024-01-01 10:20', '1h', 'Asia/Kolkata', '2024-01-01T04:30:00Z'],
  ['2024-01-07T23:59:59Z', '1w', undefined, '2024-01-01T00:00:00Z'],
  ['17 May 2024', '3mo', undefined, '2024-04-01T00:00:00Z'],
  [1704067261, '1m', undefined, '2024-01-01T00:01:00Z'],
  ['1704067261000', '1m', undefined, '2024-01-01T00:01:00Z'],
  [1704067261000000000n, '1m', undefined, '2024-01-01T00:01:00Z'],
])('the bucket of %s by %s in %s', async (time, width, zone, start) => {
  const found = await evaluate('ndjson', `bucket(time, "${width}")`, jsonText({ time }), zone)
  expect(new Date(JSON.parse(found))).toEqual(new Date(start))
})

test("a time's parts, and a time with no offset, are in the query's zone", async () => {
  const record = '10.0.0.1 - - [01/Jul/2024:22:30:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"'
  expect(await evaluate('combined', 'time.getHours()', record, 'Europe/Paris')).toBe('0')
  expect(await evaluate('combined', 'time >= "2024-07-02"', record, 'Europe/Paris')).toBe('true')
  expect(await evaluate('combined', 'time >= "2024-07-02"', record)).toBe('false')
})

test.each([
  ['stauts > 1', 'No record has a field "stauts". The fields found are: ip, user, time'],
  ['status = 500', 'To compare, write =='],
  ['status > 1 and bytes', 'use &&'],
  ['status >', 'Unexpected token'],
  ['1); process.exit(', 'Unexpected token'],
  ['sum(bytes)', 'sum(bytes) is an aggregate, which can be only in --agg'],
  ['bucket(time, "1 hour")', 'such as "5m"'],
  ['time > "last week"', 'is not a time'],
])('%s is refused', (text, message) => {
  expect(() => planFor('combined', { where: text })).toThrow(message)
})

test('a list is cut only at its own commas', () => {
  expect(listItems('--by', ['f(a, [b, c]), "x,y"', '/,/.test(a) as z'])).toEqual([
    'f(a, [b, c])',
    '"x,y"',
    '/,/.test(a) as z',
  ])
})

test('any name comes back from its literal', () => {
  for (const name of ["'); throw 1; ('", 'a\\', 'a\nb\u2028\x1b[2J\x9b', '"`']) {
    expect(new Function(`return ${quote(name)}`)()).toBe(name)
  }
})
