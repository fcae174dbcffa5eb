// A Streaming word count under `riffle streaming` and under Hadoop's local runner, with the same arguments
// and the same mawk scripts. Every run's part files must be the same. It needs mawk, Maven and a JDK.
import { rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { localHadoop } from '../test/cluster/hadoop/cluster.js'
import { count, npmScript, positive } from './arguments.js'
import { checksumOutput } from './checksum.js'
import { ensureDataset } from './data/datasets.js'
import { RIFFLE } from './entrants.js'
import { type Argv, measureSuccess, type ResourceUse, summarize } from './measure.js'
import { makeWorkFolder, projectFile } from './paths.js'
import { formatMebibytes, formatSpread, markdownTable } from './report/text.js'
import { statsOf } from './results.js'

const TARGET_RATIO = 2

type SamplesByEngine = Record<string, ResourceUse[]>

const options = npmScript(
  'bench:streaming',
  "Times a word count under riffle streaming and Hadoop's local runner.",
)
  .option('--mb <size>', 'megabytes of text', positive, 200)
  .option('--runs <count>', 'runs of each job on each engine', count, 3)
  .option('--workers <count>', 'cores and reducers', count, 2)
  .option('--json', 'print every sample')
  .parse()
  .opts<{ mb: number; runs: number; workers: number; json?: boolean }>()
const { workers } = options

const mawk = (script: string) => `mawk -f '${projectFile(`test/hadoop/streaming/scripts/${script}`)}'`
const COUNT = ['-mapper', mawk('words.awk'), '-reducer', mawk('sum.awk'), '-numReduceTasks', workers]
const JOBS = { 'word count': COUNT, 'with a combiner': [...COUNT, '-combiner', mawk('sum.awk')] }

/** By default, Hadoop's local runner uses one core and polls its job every 5 s. */
const HADOOP_SETTINGS = [
  `mapreduce.local.map.tasks.maximum=${workers}`,
  `mapreduce.local.reduce.tasks.maximum=${workers}`,
  'mapreduce.client.progressmonitor.pollinterval=50',
].flatMap((setting) => ['-D', setting])

const folder = makeWorkFolder(join(tmpdir(), 'riffle-bench-'))
const hadoop = await localHadoop(join(folder, 'hadoop'))
const input = await ensureDataset({ kind: 'text', megabytes: options.mb })

const ENGINES = {
  riffle: { command: [...RIFFLE, 'streaming', '--workers', workers], env: process.env },
  hadoop: {
    command: ['hadoop', 'jar', hadoop.HADOOP_STREAMING_JAR, ...HADOOP_SETTINGS],
    // The tests' launcher turns the optimising compiler off, to start faster. This turns it back on.
    env: { ...process.env, ...hadoop, HADOOP_CLIENT_OPTS: '-XX:TieredStopAtLevel=4 -Xmx1g' },
  },
}

async function timeJob(args: Argv): Promise<SamplesByEngine> {
  const output = join(folder, 'out')
  const samples: SamplesByEngine = { riffle: [], hadoop: [] }
  let expected: string | undefined
  for (let run = 0; run < options.runs; run++) {
    for (const [name, { command, env }] of Object.entries(ENGINES)) {
      const argv = [...command, '-input', input.path, '-output', output, ...args]
      samples[name].push(await measureSuccess(argv, { cores: workers, cwd: folder, env }))
      const { bytes, exact } = await checksumOutput(output)
      expected ??= exact
      if (bytes === 0 || exact !== expected) throw new Error(`The output of ${name} is empty, or differs.`)
      rmSync(output, { recursive: true })
    }
  }
  return samples
}

function rowsOf(job: string, byEngine: SamplesByEngine): string[][] {
  const wallTime = (name: string) => summarize(byEngine[name].map(({ wallSeconds }) => wallSeconds))
  return Object.entries(byEngine).map(([name, samples]) => {
    const ratio = wallTime(name).median / wallTime('riffle').median
    const verdict = ` (target ${TARGET_RATIO}: ${ratio >= TARGET_RATIO ? 'met' : 'missed'})`
    return [
      job,
      name,
      formatSpread(wallTime(name), 1),
      summarize(samples.map(({ cpuSeconds }) => cpuSeconds)).median.toFixed(1),
      formatMebibytes(statsOf({ samples }, 'peakBytes')?.max),
      ratio.toFixed(2) + (name === 'hadoop' ? verdict : ''),
    ]
  })
}

const results: Record<string, SamplesByEngine> = {}
for (const [job, args] of Object.entries(JOBS)) results[job] = await timeJob(args)

const headings = ['Job', 'Engine', 'Wall time, s', 'CPU time, s', 'Peak memory, MiB', 'Relative']
const rows = Object.entries(results).flatMap(([job, samples]) => rowsOf(job, samples))
console.log(
  options.json ? JSON.stringify({ ...options, results }, null, 2) : markdownTable(headings, rows, 2),
)
