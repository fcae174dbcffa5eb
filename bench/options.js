// The command line of `npm run bench`.
import { readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { basename } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { peerIds } from './peers.js'
import { suiteTitles } from './suites.js'
import { referenceWorkloads, shapeWorkloads } from './workloads.js'

const SUITES = Object.keys(suiteTitles).filter((suite) => suite !== 'job')
const WORKLOADS = Object.keys({ ...referenceWorkloads, ...shapeWorkloads })
const SIZE = /^(\d+)([kmg])$/i

const EXAMPLES = `Examples:
  npm run bench
  npm run bench -- --suites reference --workloads sort --peers duckdb --compare before/results.json
  npm run bench -- --scale 0.002 --runs 1
  npm run bench -- --job my-job.ts --input logs/ --workers 1,2,4 --memory 256m,1g --spill-codec lz4,none
`

function valid(value, isValid, expectation) {
  if (!isValid) throw new InvalidArgumentError(`Expected ${expectation}.`)
  return value
}

const listOf = (parse) => (text) => text.split(',').map((item) => parse(item.trim()))
const oneOf = (names) => (text) => valid(text, names.includes(text), `any of ${names.join(', ')}`)
const count = (text) => valid(Number(text), /^[1-9]\d*$/.test(text), 'a whole number above 0')
const scale = (text) => valid(Number(text), text >= 0.001 && text <= 1000, 'a number from 0.001 to 1000')
const size = (text) => valid(text, SIZE.test(text), 'a size such as 512m or 2g')

function savedRun(path) {
  let run
  try {
    run = JSON.parse(readFileSync(path, 'utf8'))
  } catch (error) {
    throw new InvalidArgumentError(`Expected the results.json of an earlier run. ${error.message}`)
  }
  return valid(run, run?.suites && run.settings, 'the results.json of an earlier run')
}

function bytesOf(memory) {
  const [, amount, unit] = memory.toLowerCase().match(SIZE)
  return amount * 1024 ** ('kmg'.indexOf(unit) + 1)
}

function describeCommand() {
  return new Command('npm run bench --')
    .description('Times Riffle and its peers on seeded data, and checks that their outputs are equal.')
    .addHelpText('before', EXAMPLES)
    .option('--suites <names>', 'the suites to run', listOf(oneOf(SUITES)), SUITES)
    .option('--workloads <names>', 'the workloads to run', listOf(oneOf(WORKLOADS)), WORKLOADS)
    .option('--peers <names>', 'the peers to time, or none', listOf(oneOf([...peerIds, 'none'])), peerIds)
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
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
}

/**
 * Parses the arguments into `{ suites, settings, out, compare, from, fail }`. Wrong usage, whether found
 * here or reported later through `fail(message)`, exits with status 2.
 */
export function parseOptions(args) {
  const command = describeCommand().parse(args, { from: 'user' })
  const { job, input, param = [], anyOrder, suites, out, compare, from, ...options } = command.opts()
  const { workers: workerCounts, memory: memories, spillCodec: spillCodecs = [undefined] } = options

  if (Boolean(job) !== Boolean(input)) command.error('error: --job and --input need each other.')
  if (!job && [workerCounts, memories, spillCodecs].some((values) => values.length > 1)) {
    command.error('error: only with --job do --workers, --memory and --spill-codec take several values.')
  }
  const extraArgs = param.flatMap((pair) => ['--param', pair])
  const ownJob = job && {
    name: basename(job),
    job,
    inputs: input,
    extraArgs,
    anyOrder,
    workerCounts,
    memories,
    spillCodecs,
  }
  const settings = {
    ...options,
    workers: workerCounts[0],
    cores: Math.min(Math.max(...workerCounts), availableParallelism()),
    memory: memories[0],
    memoryBytes: bytesOf(memories[0]),
    spillCodec: spillCodecs[0],
    ownJob,
  }
  return { suites: job ? ['job'] : suites, settings, out, compare, from, fail: (text) => command.error(text) }
}
