// What Parquet and partitions cost to write, and whether they fit the least memory limit and 128 open files.
//
// Each output is read back, and its totals are checked against the same query on the input.
import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { count, npmScript, positive } from './arguments.js'
import { ensureDataset } from './data/datasets.js'
import { RIFFLE, riffleOptions } from './entrants.js'
import { measureSuccess, type ResourceUse, summarize } from './measure.js'
import { makeWorkFolder } from './paths.js'
import { formatSpread, markdownTable } from './report/text.js'
import { REFERENCE_WORKLOADS, scaled } from './workloads.js'

const WORKERS = 2
const FEW_FILES = ['sh', '-c', 'ulimit -n 128 && exec "$@"', 'sh']
const DAY = 'bucket(time, "1d")'
const MANY = '(bytes ?? 0) % 10000'

/** A label, `--to`, `--memory`, and what names the partitions. */
const CASES: [string, string, string, string?][] = [
  ['CSV', 'csv', '512m'],
  ['Parquet', 'parquet', '512m'],
  ['Parquet by day', 'parquet', '512m', DAY],
  ['Parquet by day', 'parquet', '256m', DAY],
  ['Parquet in 10,000 partitions', 'parquet', '256m', MANY],
  ['NDJSON in 10,000 partitions', 'ndjson', '256m', MANY],
]

const { scale, runs } = npmScript('bench:writing', 'Times writing access logs as Parquet and in partitions.')
  .option('--scale <factor>', 'multiplies the size of the input', positive, 1)
  .option('--runs <count>', 'runs of each case', count, 3)
  .parse()
  .opts<{ scale: number; runs: number }>()

const input = (await ensureDataset(scaled(REFERENCE_WORKLOADS.sessions.data, scale))).path
const scratch = makeWorkFolder()
const [output, report] = ['out', 'report.json'].map((name) => join(scratch, name))

function totalsOf(path: string): string {
  const totals = ['--by', 'status', '--agg', 'count(), sum(bytes), distinct(ip), sum(path.length), max(time)']
  return execFileSync(RIFFLE[0], [RIFFLE[1], 'query', path, ...totals, '--quiet'], { encoding: 'utf8' })
}

const expected = totalsOf(input)
const samples = CASES.map((): (ResourceUse & { files: number })[] => [])
for (let round = 0; round < runs; round++) {
  for (const [at, [label, to, memory, partition]] of CASES.entries()) {
    const folders = partition ? ['--select', `${partition} as part`, '--partition-by', 'part'] : []
    const query = ['query', input, '--select', 'time, ip, path, status, bytes', ...folders, '--to', to]
    const options = riffleOptions({ workers: WORKERS, memory, scratch, report })
    const used = await measureSuccess([...FEW_FILES, ...RIFFLE, ...query, '-o', output, ...options], {
      cores: WORKERS,
    })
    if (totalsOf(output) !== expected) throw new Error(`${label} does not read back as its input.`)
    const files = readdirSync(output, { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.includes('part-'),
    )
    samples[at].push({ ...used, files: files.length })
    rmSync(output, { recursive: true })
  }
}

const rows = CASES.map(([label, , memory], at) => [
  label,
  memory,
  formatSpread(summarize(samples[at].map(({ wallSeconds }) => wallSeconds)), 1),
  (Math.max(...samples[at].map(({ peakBytes = Number.NaN }) => peakBytes)) / 2 ** 20).toFixed(0),
  samples[at][0].files.toLocaleString('en'),
])
console.log(markdownTable(['Output', '--memory', 'Wall time, s', 'Peak MiB', 'Files'], rows))
