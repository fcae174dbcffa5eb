// A Streaming word count under `riffle streaming` and under Hadoop's local runner, with the same arguments
// and the same mawk scripts. Every run's part files must be the same. It needs mawk, Maven and a JDK.
//
//   npm run build && node bench/streaming.js [--mb 200] [--runs 3] [--workers 2] [--json]

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { localHadoop } from '../test/cluster/hadoop/cluster.js'
import { checksumOutput } from './checksum.js'
import { ensureDataset } from './data/datasets.js'
import { flushDisk, measure, summarize } from './measure.js'

const TARGET_RATIO = 2

const { values: options } = parseArgs({
  options: {
    mb: { type: 'string', default: '200' },
    runs: { type: 'string', default: '3' },
    workers: { type: 'string', default: '2' },
    json: { type: 'boolean' },
  },
})
const { workers } = options

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const mawk = (script) => `mawk -f '${inProject(`test/hadoop/streaming/scripts/${script}`)}'`
const COUNT = ['-mapper', mawk('words.awk'), '-reducer', mawk('sum.awk'), '-numReduceTasks', workers]
const JOBS = { 'word count': COUNT, 'with a combiner': [...COUNT, '-combiner', mawk('sum.awk')] }

/** Left to itself, Hadoop's local runner would use one core and look at its job every 5 s. */
const HADOOP_SETTINGS = [
  `mapreduce.local.map.tasks.maximum=${workers}`,
  `mapreduce.local.reduce.tasks.maximum=${workers}`,
  'mapreduce.client.progressmonitor.pollinterval=50',
]

async function race(folder, entrants, input, args) {
  const output = join(folder, 'out')
  const samples = { riffle: [], hadoop: [] }
  let expected
  for (let run = 0; run < Number(options.runs); run++) {
    for (const [name, { argv, env }] of Object.entries(entrants)) {
      flushDisk()
      const { status, stderr, ...sample } = await measure(
        [...argv, '-input', input, '-output', output, ...args],
        {
          cores: Number(workers),
          cwd: folder,
          env: { ...process.env, ...env },
        },
      )
      if (status !== 0) throw new Error(`${name} failed:\n${stderr}`)
      const { bytes, exact } = await checksumOutput(output)
      expected ??= exact
      if (bytes === 0 || exact !== expected) throw new Error(`The output of ${name} is empty, or differs.`)
      rmSync(output, { recursive: true })
      samples[name].push(sample)
    }
  }
  return samples
}

function printTable(results) {
  console.log('| Job | Engine | Wall time, s | CPU time, s | Peak memory, MiB | Relative |')
  console.log('| --- | --- | --- | --- | --- | --- |')
  for (const [job, samples] of Object.entries(results)) {
    const figure = (name, field) => summarize(samples[name].map((sample) => sample[field]))
    for (const name of Object.keys(samples)) {
      const { median, min, max } = figure(name, 'wallSeconds')
      const ratio = median / figure('riffle', 'wallSeconds').median
      const verdict =
        name === 'hadoop' ? ` (target ${TARGET_RATIO}: ${ratio >= TARGET_RATIO ? 'met' : 'missed'})` : ''
      const cells = [
        `${median.toFixed(1)} (${min.toFixed(1)} to ${max.toFixed(1)})`,
        figure(name, 'cpuSeconds').median.toFixed(1),
        (figure(name, 'peakBytes').max / 2 ** 20).toFixed(0),
        ratio.toFixed(2) + verdict,
      ]
      console.log(`| ${[job, name, ...cells].join(' | ')} |`)
    }
  }
}

const folder = mkdtempSync(join(tmpdir(), 'riffle-bench-'))
try {
  const hadoop = await localHadoop(join(folder, 'hadoop'))
  const entrants = {
    riffle: { argv: [process.execPath, inProject('bin/riffle.js'), 'streaming', '--workers', workers] },
    hadoop: {
      argv: [
        'hadoop',
        'jar',
        hadoop.HADOOP_STREAMING_JAR,
        ...HADOOP_SETTINGS.flatMap((setting) => ['-D', setting]),
      ],
      // The tests' launcher turns the optimising compiler off, to start faster.
      env: { ...hadoop, HADOOP_CLIENT_OPTS: '-XX:TieredStopAtLevel=4 -Xmx1g' },
    },
  }
  const data = await ensureDataset({ kind: 'text', megabytes: Number(options.mb) })
  const results = {}
  for (const [job, args] of Object.entries(JOBS)) results[job] = await race(folder, entrants, data.path, args)
  if (options.json) console.log(JSON.stringify({ ...options, results }, null, 2))
  else printTable(results)
} finally {
  rmSync(folder, { recursive: true, force: true })
}
