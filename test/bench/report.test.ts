import { expect, test } from 'vitest'
import { toChart } from '../../bench/report/chart.js'
import { toMarkdown } from '../../bench/report/markdown.js'
import { judgeTargets } from '../../bench/targets.js'

const entry = ([id, wallSeconds]) => ({ id, label: id, samples: [{ wallSeconds, cpuSeconds: 1 }] })
const race = (name, seconds, problems = []) => ({
  name,
  problems,
  entries: Object.entries(seconds).map(entry),
})
const run = (suites) => ({
  date: '2026-01-01',
  machine: {},
  versions: {},
  settings: { scale: 1, workers: 2, memory: '512m', memoryBytes: 512 * 2 ** 20 },
  suites,
})
const target = (suites, name) => judgeTargets(run(suites)).find(({ measure }) => measure === name)

const reference = [
  race('wordcount', { riffle: 1, hadoop: 16, duckdb: 0.5 }),
  race('logs', { riffle: 1, hadoop: 2, duckdb: 0.5 }),
  race('sessions', { riffle: 1, hadoop: 4, duckdb: 0.5 }),
  race('sort', { riffle: 1, hadoop: 5, duckdb: 2 }),
]

test.each([
  ['Each workload against Hadoop', 'wordcount 16.00×, logs 2.00×, sessions 4.00×, sort 5.00×', 'missed'],
  ['Geometric mean against Hadoop', '5.03×', 'met'],
  ['Geometric mean against DuckDB', '1.41×', 'missed'],
  ['Sort against DuckDB', '0.50×', 'met'],
  ['Each workload against Spark', '', 'not measured'],
])('%s is judged from the medians', (name, measured, verdict) => {
  expect(target({ reference }, name)).toMatchObject({ measured, verdict })
})

test('a target is not met by some of the workloads, or by a wrong output', () => {
  expect(target({ reference: [reference[0]] }, 'Each workload against Hadoop').verdict).toBe('not measured')
  const wrong = race('sort', { riffle: 1, duckdb: 2 }, ['differs'])
  expect(target({ reference: [wrong] }, 'Sort against DuckDB').verdict).toBe('not measured')
})

test('the table shows a missing peer, and the change from a saved run', () => {
  const now = race('sort', { riffle: 3 })
  now.entries.push({ id: 'spark', label: 'Spark', missing: 'install it', samples: [] })
  const markdown = toMarkdown(run({ reference: [now] }), run({ reference: [race('sort', { riffle: 4 })] }))
  expect(markdown).toMatch(/riffle .* −25\.0% \|/)
  expect(markdown).toMatch(/Spark +\| missing/)
})

test("a job's name stays text in the chart", () => {
  const svg = toChart('Your job', [race('<b>&.ts', { riffle: 1 })])
  expect(svg).toContain('&#60;b&#62;&#38;.ts')
})
