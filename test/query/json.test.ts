import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { sandbox } from '../support/sandbox.js'
import { answer } from './in-process.js'

const event = (day, eventName) => ({
  eventVersion: '1.08',
  eventTime: `2024-03-0${day}T10:00:00Z`,
  eventName,
})
const TRAIL = JSON.stringify({ Records: [event(1, 'Put'), event(2, 'Get')] })
const DIGEST = '{"awsAccountId":"1","digestStartTime":"2024-03-01T10:00:00Z","logFiles":[]}'
const ARRAY = '[{"a":1},{"a":2}]\n'
const ENTRIES = [
  { __REALTIME_TIMESTAMP: '1709287200000000', MESSAGE: 'plain' },
  { __REALTIME_TIMESTAMP: '1709373600123456', MESSAGE: [104, 105] },
]
const journal = (indent) => ENTRIES.map((entry) => `${JSON.stringify(entry, null, indent)}\n`).join('')

test.each([
  [ARRAY, { agg: 'count(), sum(a)' }, '2\t3\n'],
  ['[\n {\n  "a": 1\n },\n {"a": 2}\n]', { where: 'a == 1' }, '{ "a": 1 }\n'],
  ['{"data":{"items":[{"a":1},{"a":2}]}}', { flags: { '--records': 'data.items' }, agg: 'sum(a)' }, '3\n'],
  [TRAIL, { since: '2024-03-02', select: 'time, eventName' }, '2024-03-02T10:00:00.000Z\tGet\n'],
  [journal(0), { since: '2024-03-02', select: 'time, MESSAGE' }, '2024-03-02T10:00:00.123Z\thi\n'],
  [journal(2), { where: 'MESSAGE.includes("h")', by: 'bucket(time, "1d")' }, '2024-03-02T00:00:00.000Z\t1\n'],
])('%j with %j', async (text, question, expected) => {
  expect(await answer(text, question)).toBe(expected)
})

test.each([
  [TRAIL, { unnest: 'Records as e', by: 'e.eventName' }, 'Get\t1\nPut\t1\n'],
  [TRAIL, { select: 'Records.length, r.Records[1].eventName' }, '2\tGet\n'],
  [DIGEST, { select: 'awsAccountId' }, '1\n'],
  ['{"data":{"items":[{"a":1},{"a":2}]}}', { unnest: 'data.items as i', agg: 'sum(i.a)' }, '3\n'],
  [ARRAY, { unnest: 'r as x', agg: 'sum(x.a)' }, '3\n'],
  [ARRAY, { select: 'r[1].a' }, '2\n'],
  [ARRAY, { select: 'r.map((x) => x.a).join()' }, '1,2\n'],
  ['[3,4]', { select: 'Math.max(...r)' }, '4\n'],
  ['[1,2]\n[3,4]\n', { agg: 'count(), sum(r[1])' }, '2\t6\n'],
])('a query about whole documents reads them whole: %j with %j', async (text, question, expected) => {
  expect(await answer(text, question)).toBe(expected)
})

test("a folder may hold empty arrays, objects on a line, and many of CloudTrail's digests", async () => {
  const digests = Array.from({ length: 40 }, (_, at) => [`trail/CloudTrail-Digest/${at}.json`, DIGEST])
  const box = sandbox({
    ...Object.fromEntries(digests),
    'trail/CloudTrail/a.json.gz': gzipSync(TRAIL),
    'mixed/a.json': '[]',
    'mixed/b.json': '{"a":4}',
    'mixed/c.json': ARRAY,
    'rows/a.json': '[1,2]\n',
    'rows/b.json': '[1,2]\n[3,4]\n',
  })
  for (const [folder, count] of Object.entries({ trail: 2, mixed: 3, rows: 3 }))
    expect((await box.riffle(['query', folder, '--agg', 'count()'])).stdout).toBe(`${count}\n`)
})

test('an array on one line that is longer than a record may be is recognised, in a file or a pipe', async () => {
  const input = JSON.stringify(Array.from({ length: 60_000 }, (_, a) => ({ a })))
  const box = sandbox({ 'a.json': input })
  for (const name of ['a.json', '-']) {
    const args = ['query', name, '--max-record', '1k', '--agg', 'count(), max(a)']
    const { stdout, stderr } = await box.riffle(args, { input: name === '-' ? input : '' })
    expect(stdout, stderr).toBe('60000\t59999\n')
  }
})

test.each([
  ['{\n "rows": []\n}', ['--records', 'items'], 'a.json:3: bad record: .*--records one of its arrays: rows'],
  ['{\n "a": 1\n}\n{\n "a": NaN\n}', [], 'a.json:5: bad record: it is not JSON'],
  ['{\n "a": 1,\n "b"', [], 'a.json:3: the JSON is cut short'],
  ['[{"a":1},{"a":2}', [], 'a.json:1: the JSON is cut short'],
])('%j is refused, though it was just written', async (text, args, problem) => {
  const { status, stderr } = await sandbox({ 'a.json': text }).riffle(['query', 'a.json', ...args])
  expect([status === 0, stderr]).toEqual([false, expect.stringMatching(problem)])
})
