// What --state costs on a first run, and what it saves on the next.
//
//   node bench/state.js [--scale 1] [--runs 3] [--workers 2]
//
// Each round times the `logs` workload without --state, then with an empty state folder, and again after
// a file with 1% more data has been added. Every output is checked against a run without --state.
import { createHash } from 'node:crypto'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { cachePath } from './cache.js'
import { ensureDataset } from './data/datasets.js'
import { benchFile } from './entrants.js'
import { flushDisk, measure, summarize } from './measure.js'
import { referenceWorkloads, scaled } from './workloads.js'

/** Until a file has been still for this long, --state reads it again to be sure. Rotated logs are far older. */
const SETTLING_MS = 3000

const { values } = parseArgs({
  options: {
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    workers: { type: 'string', default: '2' },
  },
})
const data = scaled(referenceWorkloads.logs.data, Number(values.scale))
const old = await ensureDataset(data)
const added = await ensureDataset({ ...scaled(data, 0.01), files: 1 })
await delay(SETTLING_MS)

mkdirSync(cachePath(), { recursive: true })
const folder = mkdtempSync(cachePath('state-'))
const [state, output, report] = ['state', 'out', 'report.json'].map((name) => join(folder, name))
const filesIn = (path) =>
  readdirSync(path)
    .sort()
    .map((name) => join(path, name))

async function run(datasets, ...more) {
  rmSync(output, { recursive: true, force: true })
  flushDisk()
  const riffle = [process.execPath, benchFile('../bin/riffle.js'), 'run', benchFile('jobs/logs.ts')]
  const options = [
    '-o',
    output,
    '--workers',
    values.workers,
    '--memory',
    '512m',
    '--tmp',
    folder,
    '--report',
    report,
  ]
  const inputs = datasets.map(({ path }) => path)
  const result = await measure([...riffle, ...inputs, ...options, '--quiet', ...more], {
    cores: Number(values.workers),
  })
  if (result.status !== 0) throw new Error(result.stderr)
  const hash = createHash('sha1')
  for (const path of filesIn(output)) hash.update(readFileSync(path))
  const mapped = JSON.parse(readFileSync(report, 'utf8')).counters.MAP_INPUT_RECORDS
  return { ...result, mapped, checksum: hash.digest('hex') }
}

function printRow(label, samples) {
  const { median, min, max } = summarize(samples.map(({ wallSeconds }) => wallSeconds))
  const cpu = summarize(samples.map(({ cpuSeconds }) => cpuSeconds)).median
  const wall = `${median.toFixed(2)} (${min.toFixed(2)} to ${max.toFixed(2)})`
  console.log(`| ${label} | ${wall} | ${cpu.toFixed(2)} | ${samples[0].mapped.toLocaleString('en')} |`)
  return median
}

function judge(label, ratio, limit) {
  console.log(`${label}: ${ratio.toFixed(2)}, target at most ${limit}: ${ratio <= limit ? 'met' : 'missed'}.`)
}

try {
  const whole = await run([old, added]) // also brings the input into the page cache
  const [plain, first, again] = [[], [], []]
  for (let round = 0; round < Number(values.runs); round++) {
    rmSync(state, { recursive: true, force: true })
    plain.push(await run([old]))
    first.push(await run([old], '--state', state))
    again.push(await run([old, added], '--state', state))
    if (first[round].checksum !== plain[round].checksum || again[round].checksum !== whole.checksum)
      throw new Error('The output with --state differs from the output without it.')
  }
  console.log('| Run | Wall time, s | CPU time, s | Records mapped |\n| --- | --- | --- | --- |')
  const plainSeconds = printRow('Without --state', plain)
  const firstSeconds = printRow('First run', first)
  const againSeconds = printRow('After 1% is added', again)
  const keptBytes = filesIn(state).reduce((total, path) => total + statSync(path).size, 0)
  console.log(`\nThe state folder holds ${(keptBytes / 1e6).toFixed(1)} MB.`)
  judge('First run over a run without --state', firstSeconds / plainSeconds, 1.15)
  judge('Re-run over the first run', againSeconds / firstSeconds, 0.25)
} finally {
  rmSync(folder, { recursive: true, force: true })
}
