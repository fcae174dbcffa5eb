// An entrant is one way to run a workload. This file has Riffle's and their baselines; peers.ts has the others.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildSync } from 'esbuild'
import type { Counters, JobStatus } from 'riffle-mr'
import type { DatasetSpec } from './data/datasets.js'
import type { Argv } from './measure.js'
import { compiledFile, projectFile } from './paths.js'
import type { BenchSettings } from './results.js'
import type { ProgramName } from './workloads.js'

export interface Entrant {
  /** Its name in results.json. */
  id: string
  /** Its name in tables. */
  label: string
  /** The command that leaves part files in `run.output`. */
  command(run: RunSetup): Argv
  /** Set if it writes no part files. */
  output?: 'stdout' | 'none'
  /** It shares no code with Riffle's engine, so Riffle's output can be checked against its. */
  isPeer?: boolean
  /** It gets --slow-runs runs instead of --runs. */
  isSlow?: boolean
  /** Whether its output lines are sorted. They are by default. */
  sorts?(program?: ProgramName): boolean
  /** What to do to install it, if it is not installed. */
  missing?: string
  /** Changes to the workload's dataset that keep its lines the same. */
  data?: Pick<DatasetSpec, 'files' | 'gzip'>
}

/** What an entrant makes its command from. A user's own job has no `program`, `input` or `lines`. */
export interface RunSetup extends BenchSettings {
  program?: ProgramName
  /** The dataset's folder. */
  input: string
  /** The number of lines in it. */
  lines: number
  /** A folder that does not exist yet. */
  output: string
  /** An empty folder. */
  scratch: string
  /** Where Riffle is to write its report. */
  report: string
}

type RiffleSettings = Pick<RunSetup, 'workers' | 'memory' | 'spillCodec' | 'scratch' | 'report'>

export const RIFFLE = [process.execPath, projectFile('bin/riffle.js')]

export const jobFile = (program?: ProgramName) => projectFile(`bench/jobs/${program}.ts`)

export function riffleOptions({ workers, memory, spillCodec, scratch, report }: RiffleSettings): Argv {
  const codec = spillCodec ? ['--spill-codec', spillCodec] : []
  return ['--workers', workers, '--memory', memory, ...codec, '--tmp', scratch, '--quiet', '--report', report]
}

/** The counters in a file that `--report` wrote. */
export function readCounters(report: string): Counters {
  const status: JobStatus = JSON.parse(readFileSync(report, 'utf8'))
  return status.counters
}

/** `riffle run`, with `changes` to the settings. `jobArgs` replaces the workload's job and input. */
export function riffleRun(
  id: string,
  label: string,
  changes: Partial<RiffleSettings> = {},
  jobArgs?: Argv,
): Entrant {
  function command(run: RunSetup) {
    const args = jobArgs ?? [jobFile(run.program), run.input]
    return [...RIFFLE, 'run', ...args, '-o', run.output, ...riffleOptions({ ...run, ...changes })]
  }
  return { id, label, command }
}

/** The workload's job, with the benchmark's settings. */
export const riffle = riffleRun('riffle', 'Riffle')

/** The `sort` program as `riffle sort`, which never decodes a line. */
export const riffleSort: Entrant = {
  id: 'sort-command',
  label: 'Riffle sort',
  command: (run) => [...RIFFLE, 'sort', run.input, '-o', run.output, ...riffleOptions(run)],
}

/** The job's `map` with no engine. It is bundled here, before the clock starts. */
export const floor: Entrant = {
  id: 'floor',
  label: 'Floor',
  output: 'none',
  command({ program, input, lines, workers, scratch }) {
    const outfile = join(scratch, 'job.mjs')
    const alias = { 'riffle-mr': compiledFile('floor-engine.js') }
    buildSync({ entryPoints: [jobFile(program)], outfile, alias, bundle: true, format: 'esm' })
    return [process.execPath, compiledFile('floor.js'), outfile, input, workers, lines]
  },
}

/** Node doing nothing, which no start-up can beat. */
export const idleNode: Entrant = {
  id: 'idle-node',
  label: 'node -e 0',
  output: 'none',
  command: () => [process.execPath, '-e', '0'],
}
