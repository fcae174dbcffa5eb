// Groups that outgrow the buffer, are spread over workers, lose bad records, or are kept by --state.

import { expect, test } from 'vitest'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'
import { answer, linesOf, ndjson, planIn, runPlan, tsv } from './in-process.js'
import { questionOf } from './random-queries.js'
import { referenceAnswer } from './reference.js'

const EVERY_AGGREGATE = [
  ['count'],
  ['sum', 'n'],
  ['sum', 'price'],
  ['sum', ['*', 'price', { value: 0.1 }]],
  ['mean', 'n'],
  ['min', 'n'],
  ['max', 'n'],
  ['min', 'price'],
  ['max', 'price'],
  ['min', 't'],
  ['max', 't'],
  ['median', 'price'],
  ['p95', 'n'],
  ['p10', 't'],
  ['distinct', 'n'],
  ['distinct', 'price'],
]

/** Any two of `n` add up to more than 2^53. */
function events(count, keyOf) {
  return upTo(count).map((at) => {
    const mixed = (at * 7919) % 100_003
    const t = new Date(Date.UTC(2024, 0) + mixed * 61_001).toISOString()
    return { k: keyOf(at), n: 9e15 - mixed, price: ((mixed - 30_000) / 100).toFixed(2), t }
  })
}

const queryOf = (agg) => ({ by: ['k'], agg, sort: [] })
const expectedOf = (query, records) => tsv(referenceAnswer(query, { records, isTyped: true }).rows)

async function spilled(records, question, settings) {
  const box = sandbox({ in: ndjson(records) })
  const { text, counters } = await runPlan(
    box,
    await planIn(box, { format: 'ndjson', ...question }),
    settings,
  )
  // Some runs were written, and then merged into others.
  expect(counters.SPILLED_BYTES).toBeGreaterThan(counters.MAP_OUTPUT_MATERIALIZED_BYTES)
  return text
}

const LAYOUTS = [{ workers: 1 }, { workers: 3, splitSize: '100k' }]

test.each([
  ['many groups', 6000, (at) => `user-${at % 2500}`],
  ['many values in one group', 12_000, (at) => (at % 1000 === 0 ? `small-${at}` : 'large')],
  ['keys over 64 KiB', 40, (at) => 'k'.repeat(65_530 + (at % 4) * 3) + (at % 3)],
])('%s spill, and are merged across runs and workers', async (_, count, keyOf) => {
  const records = events(count, keyOf)
  const query = queryOf(EVERY_AGGREGATE)
  const expected = expectedOf(query, records)
  for (const layout of LAYOUTS) expect(await spilled(records, questionOf(query), layout)).toBe(expected)
})

test('distinct values over 64 KiB, and their extremes', async () => {
  const long = (at) => `${'v'.repeat(70_000)}${at % 7}`
  const records = upTo(60).map((at) => ({ v: long(at) }))
  const agg = 'distinct(v), approxDistinct(v), max(String(v))'
  for (const layout of LAYOUTS) expect(await spilled(records, { agg }, layout)).toBe(tsv([[7, 7, long(6)]]))
})

test('sketches are merged across runs and workers, beside exact aggregates', async () => {
  const records = upTo(60_000).map((n) => ({ k: n % 2 ? 'odd' : n % 10_000, n }))
  const question = { by: 'k', agg: 'distinct(n), approxDistinct(n), p95(n), approxPercentile(n, 95), max(n)' }
  const [one, other] = [
    await spilled(records, question, LAYOUTS[0]),
    await spilled(records, question, LAYOUTS[1]),
  ]
  expect(other).toBe(one)
  const rows = one
    .trimEnd()
    .split('\n')
    .map((row) => row.split('\t').map(Number))
  expect(rows).toHaveLength(5001)
  expect(rows.at(-1)).toEqual([Number.NaN, 30_000, expect.any(Number), 56_999, expect.any(Number), 59_999])
  const isFar = (estimate, exact) => !(Math.abs(estimate - exact) <= 0.03 * exact)
  expect(
    rows.filter(([, count, roughCount, p95, roughP95]) => isFar(roughCount, count) || isFar(roughP95, p95)),
  ).toEqual([])
})

test('--skip-bad drops all that a bad record would add, and nothing else', async () => {
  const isBad = (at) => at % 7 === 0 || at % 100 < 3
  const records = events(5000, (at) => (at % 700 === 0 ? 'only bad' : `k${at % 5}`)).map((record, at) => ({
    ...record,
    last: isBad(at + 1) ? 'oops' : 1,
  }))
  const { by, agg } = questionOf(queryOf(EVERY_AGGREGATE))
  const question = {
    format: 'ndjson',
    by,
    agg: `${agg}, approxDistinct(n), approxPercentile(price, 50), sum(last)`,
  }
  const good = records.filter(({ last }) => last === 1)
  const skipBad = records.length - good.length
  expect(await answer(ndjson(records), question, { skipBad })).toBe(await answer(ndjson(good), question))
  await expect(answer(ndjson(records), question, { skipBad: skipBad - 1 })).rejects.toThrow("last is 'oops'")
})

test('--skip-bad drops a record whose key is bad in its second part', async () => {
  const content = linesOf(['a,b', 'x,1', 'y,oops', 'x,1'])
  expect(await answer(content, { format: 'csv', by: 'a, b * 2' }, { skipBad: 1 })).toBe('x\t2\t2\n')
})

test('the command, --state and the job that --explain prints give one answer', async () => {
  const records = events(3000, (at) => ['007', 7, '7', '2024-01-31', 'a', null][at % 6])
  const query = { ...queryOf(EVERY_AGGREGATE), top: 4, sort: [{ column: 2, isDescending: true }] }
  const { by, agg, top, sort } = questionOf(query)
  const sketches = 'approxDistinct(price), approxPercentile(t, 50)'
  const command = ['query', 'in', '--by', by, '--agg', `${agg}, ${sketches}`, '--top', top, '--sort', sort]
  const box = sandbox({ 'in/a': ndjson(records.slice(0, 2000)) })
  await box.riffle([...command, '--state', 'state'])
  box.write('in/b', ndjson(records.slice(2000)))

  const { stdout } = await box.riffle(command)
  expect(stdout.replace(/(\t[^\t\n]+){2}$/gm, '')).toBe(expectedOf(query, records))
  const resumed = await box.riffle([...command, '--state', 'state'])
  expect(resumed.stdout).toBe(stdout)
  expect(resumed.stderr).toContain('1,000 mapped and 2,000 reused')
  box.write('job.js', (await box.riffle([...command, '--explain'])).stdout)
  const layout = ['--workers', '2', '--reducers', '3', '--split-size', '20k']
  expect((await box.riffle(['run', 'job.js', 'in', ...layout])).stdout).toBe(stdout)
})

test("a group's entries all reach one reducer", async () => {
  const records = events(2000, (at) => `user-${at % 50}`)
  const query = queryOf(EVERY_AGGREGATE)
  const { by, agg } = questionOf(query)
  const box = sandbox({ in: ndjson(records) })
  const command = ['query', 'in', '--by', by, '--agg', agg, '--reducers', '4', '--split-size', '20k']
  const expected = expectedOf(query, records)
  expect((await box.riffle(command)).stdout).toBe(expected)
  await box.riffle([...command, '--output', 'out'])
  expect(box.parts('out').join('').split('\n').sort()).toEqual(expected.split('\n').sort())
})
