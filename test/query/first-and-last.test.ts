import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { sandbox } from '../support/sandbox.js'
import { answer, ndjson, planIn, runPlan, tsv } from './in-process.js'

const ENDS = { agg: 'first(v), last(v)' }
const at = (second) => new Date(Date.UTC(2024, 2, 1, 10, 0, second)).toISOString()

test.each([
  [
    'by time',
    [
      { time: at(2), v: 'b' },
      { time: at(3), v: 'c' },
      { time: at(1), v: 'a' },
    ],
    'a\tc\n',
  ],
  [
    'whatever its name and spelling',
    [
      { ts: 1709287202, v: 'b' },
      { time: '2024-03-01T12:00:01+02:00', v: 'a' },
    ],
    'a\tb\n',
  ],
  ['ties in input order', [...'bca'].map((v) => ({ time: at(0), v })), 'b\ta\n'],
  ['no times at all', [...'bca'].map((v) => ({ v })), 'b\ta\n'],
  ['a time wins over none', [{ v: 'a' }, { time: at(0), v: 'b' }, { v: 'c' }], 'b\tb\n'],
  ['absent values', [{ v: null }, { v: 0 }, { v: false }, { v: '' }, {}], '0\tfalse\n'],
  ['no values', [{ v: null }], '\t\n'],
])('%s', async (_, records, expected) => expect(await answer(ndjson(records), ENDS)).toBe(expected))

test('--time names the time, and null is input order', async () => {
  const text = ndjson([
    { time: 'soon', sent: at(2), v: 'b' },
    { time: 'later', sent: at(1), v: 'a' },
  ])
  await expect(answer(text, ENDS)).rejects.toThrow(/time is 'soon'.*--time null/)
  expect(await answer(text, { ...ENDS, time: 'sent' })).toBe('a\tb\n')
  expect(await answer(text, { ...ENDS, time: 'null' })).toBe('b\ta\n')
})

test("values keep their kind, and their table's notation", async () => {
  const json = ndjson([{ v: '200' }, { v: { a: [1] } }])
  expect(await answer(json, { agg: 'first(v) as a, last(v) as b', to: 'ndjson' })).toBe(
    '{"a":"200","b":{"a":[1]}}\n',
  )
  const table = 'k;v\na;10,5\nb;9,25\na;12,0\n'
  expect(await answer(table, { by: 'k', agg: 'first(v), last(v) - first(v)', sort: '2' })).toBe(
    'b\t9,25\t0\na\t10,5\t1.5\n',
  )
})

/** Most are ties, and long stretches have no value at all. */
const recordsOf = (file, count, groups) =>
  Array.from({ length: count }, (_, n) => ({
    k: (n * 7) % groups,
    time: n % groups < 2 ? undefined : at((n >> 3) % 2),
    v: (n >> 8) % 3 === 0 ? undefined : `${file}${n}`,
  }))

function expected(records) {
  const groups = new Map()
  for (const record of records) groups.set(record.k, [...(groups.get(record.k) ?? []), record])
  const rows = [...groups].map(([k, all]) => {
    const given = all.filter(({ v }) => v)
    const timed = given.filter(({ time }) => time).sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    const ordered = timed.length > 0 ? timed : given
    return [k, ordered[0]?.v, ordered.at(-1)?.v]
  })
  return tsv(rows.sort((a, b) => a[0] - b[0]))
}

test.each([
  [5, { splitSize: 3000, workers: 3 }],
  [5, { splitSize: 20_000, workers: 2, reducers: 2 }],
  [9000, { workers: 1 }],
  [9000, { splitSize: 100_000, workers: 3 }],
])('one answer for %i groups with %j', async (groups, settings) => {
  const records = recordsOf('a', groups > 5 ? 40_000 : 3000, groups)
  expect(await answer(ndjson(records), { by: 'k', ...ENDS }, settings)).toBe(expected(records))
})

test('--state reuses a file after which, or before which, others come', async () => {
  const [a, b, c] = [...'abc'].map((file) => recordsOf(file, 2000, 5))
  const box = sandbox({ 'in/b': ndjson(b) })
  const plan = await planIn(box, { by: 'k', ...ENDS })
  const run = () => runPlan(box, plan, { state: box.path('state'), splitSize: 16_384, workers: 2 })
  expect((await run()).text).toBe(expected(b))
  box.write('in/a', ndjson(a))
  box.write('in/c.gz', gzipSync(ndjson(c)))
  const { text, counters } = await run()
  expect(text).toBe(expected([...a, ...b, ...c]))
  expect(counters.REUSED_INPUT_RECORDS).toBe(b.length)
})

test('the summary says when only some records have a time', async () => {
  const box = sandbox({ mixed: ndjson([{ v: 1 }, { time: at(0), v: 2 }]), none: ndjson([{ v: 1 }]) })
  const stderrOf = async (file) => (await box.riffle(['query', file, '--agg', 'first(v)'])).stderr
  expect(await stderrOf('mixed')).toContain('met 1 record with no time')
  expect(await stderrOf('none')).not.toContain('no time')
})
