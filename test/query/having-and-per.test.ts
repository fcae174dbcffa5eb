import { describe, expect, test } from 'vitest'
import { sandbox } from '../support/sandbox.js'
import { answer, ndjson, planIn, runPlan, tsv } from './in-process.js'

const HITS = ndjson([
  { time: '2024-03-01T10:00:00Z', path: '/a', status: 200, bytes: 5, ok: true, user: { id: 'x' } },
  { time: '2024-03-01T11:00:00Z', path: '/a', status: 200, bytes: 7, ok: true, user: { id: 'x' } },
  { time: '2024-03-01T15:00:00+01:00', path: '404', status: '-', bytes: 100, ok: false, user: { id: 'y' } },
  { time: 1709308800, path: '/b', status: 500, bytes: 1, ok: false, user: { id: 'z' } },
])

describe('--having', () => {
  test.each([
    [{ by: 'path', having: 'count > 1' }, '/a\t2\n'],
    [{ by: 'path', having: 'count(*) > 1' }, '/a\t2\n'],
    [{ by: 'path', agg: 'sum(bytes) as bytes', having: ['bytes > 1', 'max(bytes) < 100'] }, '/a\t12\n'],
    [{ by: 'path', agg: 'count() as "a b"', having: 'r["a b"] == 2' }, '/a\t2\n'],
    [{ by: 'path', having: 'path.startsWith("4")' }, '404\t1\n'],
    [{ by: 'user.id', having: 'user.id in ["y", "q"]' }, 'y\t1\n'],
    [{ by: 'ok', having: '!ok' }, 'false\t2\n'],
    [{ by: 'status', having: 'status >= 500' }, '500\t1\n'],
    [{ by: 'path', having: 'last(user.id) == "z"' }, '/b\t1\n'],
    [
      { by: 'path', agg: 'min(time) as since', having: 'since > "2024-03-01 14:00"' },
      '/b\t2024-03-01T16:00:00.000Z\n',
    ],
    [
      { by: 'bucket(time, "1h")', having: 'bucket(time,"1h") < "2024-03-01 11:00"' },
      '2024-03-01T10:00:00.000Z\t1\n',
    ],
    [{ by: 'path', agg: 'sum(bytes)', having: 'count() > 1', top: '1' }, '/a\t12\n'],
    [{ agg: 'count()', having: 'count() > 1' }, '4\n'],
    [{ agg: 'count()', having: 'count() == 0' }, ''],
    [{ where: 'bytes < 0', agg: 'count()', having: 'count() == 0' }, '0\n'],
    [{ where: 'bytes < 0', agg: 'count()', having: 'count() > 0' }, ''],
  ])('%j', async (question, expected) => expect(await answer(HITS, question)).toBe(expected))
})

test('--per keeps `-` apart from no value, and `007` from `7`', async () => {
  const records = ['-', null, '007', 7].flatMap((k) => [1, 2, 2].map((v) => ({ k, v })))
  expect(await answer(ndjson(records), { by: 'v, k', top: '1', per: 'k' })).toBe(
    tsv(['', '7', '007', '-'].map((k) => [2, k, 2])),
  )
})

test('--per over more groups than the buffer holds', async () => {
  const records = Array.from({ length: 60_000 }, (_, at) => ({ user: at % 20_000, page: at, ms: at % 7 }))
  const box = sandbox({ in: ndjson(records) })
  const plan = await planIn(box, { by: 'user, page', agg: 'sum(ms)', top: '2', per: 'user' })
  const { text, counters } = await runPlan(box, plan, { reducers: 3 })
  const rows = records.slice(0, 20_000).flatMap(({ user }) =>
    [0, 20_000, 40_000]
      .map((at) => records[at + user])
      .sort((a, b) => b.ms - a.ms)
      .slice(0, 2),
  )
  expect(text).toBe(tsv(rows.map(Object.values)))
  expect(counters.SPILLED_RECORDS).toBeGreaterThan(0)
})

test.each([
  [{ having: 'count() > 1' }, /needs --by or --agg/],
  [{ by: 'path', having: 'bytes > 1' }, /no column bytes\. The columns are path, count\(\).*--where/],
  [{ by: 'path', having: 'sum() > 1' }, /^--having: sum\(\) should be like/],
  [{ by: 'path', where: 'count() > 1' }, /only in --agg or --having/],
  [{ by: 'path, status', per: 'status' }, /--per needs --top/],
  [{ by: 'path', top: '1', per: 'status' }, /status is not in --by/],
  [{ by: 'path', top: '1', per: 'path' }, /nothing to rank/],
])('%j is refused', (question, problem) => expect(answer(HITS, question)).rejects.toThrow(problem))
