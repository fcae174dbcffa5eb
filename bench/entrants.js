// An entrant is one way to run a workload:
//
//   id, label      its name in results and in tables
//   command(trial) the argv that leaves part files in `trial.output`; see `Trial` in race.js
//   isPeer         it shares no code with Riffle's engine, so its output can vouch for Riffle's
//   isSlow         it gets --slow-runs runs instead of --runs
//   sorts(program) false if its lines come in no set order; they are sorted by default
//   output         'stdout' or 'none', when it writes no part files
//   missing        why it cannot run here, if it cannot
//   data           changes to the workload's dataset that keep its lines the same
//
// This file has Riffle's entrants and their baselines; peers.js has the others.
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'

/** The absolute path of a file, given relative to bench/. */
export const benchFile = (path) => fileURLToPath(new URL(path, import.meta.url))

const RIFFLE = [process.execPath, benchFile('../bin/riffle.js')]

function riffleOptions({ workers, memory, spillCodec, scratch, report }) {
  const codec = spillCodec ? ['--spill-codec', spillCodec] : []
  return ['--workers', workers, '--memory', memory, ...codec, '--tmp', scratch, '--quiet', '--report', report]
}

/** `riffle run`, on the workload's job with the benchmark's settings unless `changes` gives others. */
export function riffle({ id = 'riffle', label = 'Riffle', data, ...changes } = {}) {
  function command(trial) {
    const { job = benchFile(`jobs/${trial.program}.ts`), inputs = [trial.input], extraArgs = [] } = changes
    const options = riffleOptions({ ...trial, ...changes })
    return [...RIFFLE, 'run', job, ...inputs, '-o', trial.output, ...options, ...extraArgs]
  }
  return { id, label, data, command }
}

/** The `logs` program as a one-line query. */
export const query = {
  id: 'query',
  label: 'Riffle query',
  output: 'stdout',
  command(trial) {
    const question = ['--format', 'combined', '--by', 'path', '--agg', 'sum(bytes)']
    return [...RIFFLE, 'query', trial.input, ...question, ...riffleOptions(trial)]
  },
}

/** The `sort` program as `riffle sort`, which never decodes a line. */
export const sortCommand = {
  id: 'sort-command',
  label: 'Riffle sort',
  command: (trial) => [...RIFFLE, 'sort', trial.input, '-o', trial.output, ...riffleOptions(trial)],
}

/** The job's `map` with no engine. It is bundled here, before the clock starts. */
export const floor = {
  id: 'floor',
  label: 'Floor',
  output: 'none',
  command({ program, input, lines, workers, scratch }) {
    const outfile = join(scratch, 'job.mjs')
    const alias = { 'riffle-mr': benchFile('floor-engine.js') }
    buildSync({ entryPoints: [benchFile(`jobs/${program}.ts`)], outfile, alias, bundle: true, format: 'esm' })
    return [process.execPath, benchFile('floor.js'), outfile, input, workers, lines]
  },
}

/** Node doing nothing, which no start-up can beat. */
export const idleNode = {
  id: 'idle-node',
  label: 'node -e 0',
  output: 'none',
  command: () => [process.execPath, '-e', '0'],
}
