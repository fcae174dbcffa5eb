// What --state costs on a first run, and what it saves on the next.
//
// Each round times the `logs` workload without --state, then with an empty state folder, and again after
// a file with 1% more data has been added. Every output is checked against a run without --state.
import { readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { count, npmScript, positive } from './arguments.js'
import { checksumOutput } from './checksum.js'
import { type Dataset, ensureDataset } from './data/datasets.js'
import { jobFile, RIFFLE, readCounters, riffleOptions } from './entrants.js'
import { measureSuccess, type ResourceUse, summarize } from './measure.js'
import { makeWorkFolder } from './paths.js'
import { formatSpread, markdownTable } from './report/text.js'
import { REFERENCE_WORKLOADS, scaled } from './workloads.js'

/** --state reads a file again if it changed more recently than this. Rotated logs are far older. */
const SETTLING_MS = 3000

interface StateSample extends ResourceUse {
  mappedRecords: number
  checksum: string
}

const { scale, runs, workers } = npmScript('bench:state', 'Times the logs workload with and without --state.')
  .option('--scale <factor>', 'multiplies the size of the input', positive, 1)
  .option('--runs <count>', 'runs of each case', count, 3)
  .option('--workers <count>', 'workers and cores', count, 2)
  .parse()
  .opts<{ scale: number; runs: number; workers: number }>()

const data = scaled(REFERENCE_WORKLOADS.logs.data, scale)
const old = await ensureDataset(data)
const added = await ensureDataset({ ...scaled(data, 0.01), files: 1 })
await delay(SETTLING_MS)

const scratch = makeWorkFolder()
const [state, output, report] = ['state', 'out', 'report.json'].map((name) => join(scratch, name))

async function run(datasets: Dataset[], ...more: string[]): Promise<StateSample> {
  rmSync(output, { recursive: true, force: true })
  const job = [...RIFFLE, 'run', jobFile('logs'), ...datasets.map(({ path }) => path), '-o', output]
  const options = riffleOptions({ workers, memory: '512m', scratch, report })
  const used = await measureSuccess([...job, ...options, ...more], { cores: workers })
  const { exact } = await checksumOutput(output)
  return { ...used, mappedRecords: readCounters(report).MAP_INPUT_RECORDS, checksum: exact }
}

const wallTime = (samples: StateSample[]) => summarize(samples.map(({ wallSeconds }) => wallSeconds))

const row = (label: string, samples: StateSample[]) => [
  label,
  formatSpread(wallTime(samples), 2),
  summarize(samples.map(({ cpuSeconds }) => cpuSeconds)).median.toFixed(2),
  samples[0].mappedRecords.toLocaleString('en'),
]

function judge(label: string, samples: StateSample[], base: StateSample[], limit: number): void {
  const ratio = wallTime(samples).median / wallTime(base).median
  console.log(`${label}: ${ratio.toFixed(2)}, target at most ${limit}: ${ratio <= limit ? 'met' : 'missed'}.`)
}

const whole = await run([old, added]) // also brings the input into the page cache
const [plain, first, again]: StateSample[][] = [[], [], []]
for (let round = 0; round < runs; round++) {
  rmSync(state, { recursive: true, force: true })
  plain.push(await run([old]))
  first.push(await run([old], '--state', state))
  again.push(await run([old, added], '--state', state))
  if (first[round].checksum !== plain[round].checksum || again[round].checksum !== whole.checksum)
    throw new Error('The output with --state differs from the output without it.')
}

const rows = [row('Without --state', plain), row('First run', first), row('After 1% is added', again)]
console.log(markdownTable(['Run', 'Wall time, s', 'CPU time, s', 'Records mapped'], rows))
const keptBytes = readdirSync(state).reduce((total, name) => total + statSync(join(state, name)).size, 0)
console.log(`\nThe state folder holds ${(keptBytes / 1e6).toFixed(1)} MB.`)
judge('First run over a run without --state', first, plain, 1.15)
judge('Re-run over the first run', again, first, 0.25)
