// The command line of `npm run bench`.
import { readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { InvalidArgumentError } from 'commander'
import { count, listOf, npmScript, oneOf, valid } from './arguments.js'
import { PEER_IDS } from './peers.js'
import { GROWING_QUERIES } from './query/growth.js'
import { QUESTIONS } from './query/questions.js'
import { RANDOM_QUERIES } from './query/random-check.js'
import { areComparable, type BenchSettings, type Results } from './results.js'
import { SUITE_TITLES, type SuiteName, type SuiteOptions } from './suites.js'
import { REFERENCE_WORKLOADS, SHAPE_WORKLOADS } from './workloads.js'

const SUITES = Object.keys(SUITE_TITLES).filter((suite) => suite !== 'job')
const WORKLOADS = [
  ...Object.keys({ ...REFERENCE_WORKLOADS, ...SHAPE_WORKLOADS, ...QUESTIONS, ...GROWING_QUERIES }),
  RANDOM_QUERIES,
]
const SIZE = /^\d+[kmg]$/i

const EXAMPLES = `Examples:
  npm run bench
  npm run bench -- --suites reference --workloads sort --peers duckdb --compare before/results.json
  npm run bench -- --scale 0.002 --runs 1
  npm run bench -- --job my-job.ts --input logs/ --workers 1,2,4 --memory 256m,1g --spill-codec lz4,none
`

interface BenchOptions extends SuiteOptions {
  suites: SuiteName[]
  slowRuns: number
  out?: string
  compare?: Results
  from?: Results[]
}

const size = (text: string) => valid(text, SIZE.test(text), 'a size such as 512m or 2g')

function scale(text: string): number {
  const factor = Number(text)
  return valid(factor, factor >= 0.001 && factor <= 1000, 'a number from 0.001 to 1000')
}

function savedRun(path: string): Results {
  const expectation = 'the results.json of an earlier run'
  let run: Results
  try {
    run = JSON.parse(readFileSync(path, 'utf8'))
  } catch (error) {
    throw new InvalidArgumentError(
      `Expected ${expectation}. ${error instanceof Error ? error.message : error}`,
    )
  }
  return valid(run, run?.suites && run.settings, expectation)
}

function bytesOf(size: string): number {
  return Number.parseInt(size, 10) * 1024 ** ('kmg'.indexOf(size.slice(-1).toLowerCase()) + 1)
}

const command = npmScript(
  'bench',
  'Times Riffle and its peers on seeded data, and checks that their outputs are equal.',
)
  .addHelpText('before', EXAMPLES)
  .option('--suites <names>', 'the suites to run', listOf(oneOf(SUITES)), SUITES)
  .option('--workloads <names>', 'the workloads to run', listOf(oneOf(WORKLOADS)), WORKLOADS)
  .option('--peers <names>', 'the peers to time, or none', listOf(oneOf([...PEER_IDS, 'none'])), PEER_IDS)
  .option('--scale <factor>', 'multiplies the size of every input', scale, 1)
  .option('--runs <count>', 'runs of Riffle, the floor and DuckDB', count, 3)
  .option('--slow-runs <count>', 'runs of each other peer', count, 1)
  .option('--workers <counts>', "Riffle's workers, and the cores for all", listOf(count), [2])
  .option('--memory <sizes>', 'the memory limit', listOf(size), ['512m'])
  .option('--spill-codec <names>', "Riffle's spill codec", listOf(String))
  .option('--out <folder>', 'where to write results.json, results.md and the charts')
  .option('--compare <file>', "show each time's change from a saved results.json", savedRun)
  .option('--from <files>', 'run nothing, and report saved runs as one', listOf(savedRun))
  .option('--job <file>', 'time your own job under each mix of --workers, --memory and --spill-codec')
  .option('--input <paths...>', "your job's input")
  .option('--param <key=value...>', "your job's parameters")
  .option('--any-order', 'let the lines of your job differ in order, as its own partition may make them')

/** Reports wrong usage, and exits with status 2. */
export const refuse = (problem: string) => command.error(`error: ${problem}`)

/** The options as they were given, and the settings that follow from them. */
export function parseOptions(): { options: BenchOptions; settings: BenchSettings } {
  const options = command.parse().opts<BenchOptions>()
  const { job, input, workers, memory, spillCodec = [], compare, from } = options
  if (Boolean(job) !== Boolean(input)) refuse('--job and --input need each other.')
  if (!job && [workers, memory, spillCodec].some((values) => values.length > 1)) {
    refuse('only with --job do --workers, --memory and --spill-codec take several values.')
  }
  if (job) options.suites = ['job']

  const settings = {
    scale: options.scale,
    workers: workers[0],
    cores: Math.min(Math.max(...workers), availableParallelism()),
    memory: memory[0],
    memoryBytes: bytesOf(memory[0]),
    spillCodec: spillCodec[0],
  }
  const runs = [...(from ?? [{ settings }]), ...(compare ? [compare] : [])]
  if (!runs.every((run) => areComparable(run.settings, runs[0].settings))) {
    refuse('runs can be compared or joined only if they have the same --scale, --workers and --memory.')
  }
  return { options, settings }
}
