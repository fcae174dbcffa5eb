// Runs a command and measures its whole process tree. Any script or test may use this:
//
//   const run = await measure(['node', 'bin/riffle.js', 'run', 'job.ts', 'logs'], { cores: 2 })
//   if (run.status !== 0) throw new Error(run.stderr)
//   console.log(run.wallSeconds, run.cpuSeconds, run.peakBytes)
import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { ProcessTree } from './process-tree.js'

const SAMPLE_MS = 25
const KEPT_STDERR_CHARS = 16_000
const ON_LINUX = process.platform === 'linux'

// Node cannot ask for a child's CPU time, but a shell can, including all descendants that were waited for.
const RUN_THEN_REPORT_TIMES = '"$@" 3>&-; status=$?; times >&3; exit $status'

/** A command and its arguments, which no shell interprets. */
export type Argv = (string | number)[]

export interface ResourceUse {
  wallSeconds: number
  cpuSeconds: number
  /** Resident memory. It is measured only on Linux. */
  peakBytes?: number
}

interface Measurement extends ResourceUse {
  /** 128 plus the signal's number, for a command that was killed. */
  status: number
  /** The end of what it wrote there. */
  stderr: string
}

interface MeasureOptions {
  /** Pins the command to this many cores, where `canPin()`. */
  cores?: number
  /** A file for its standard output, which is otherwise dropped. */
  stdout?: string
  cwd?: string
  env?: NodeJS.ProcessEnv
}

/** Runs a command to its end, and resolves whether it succeeds or not. */
export async function measure(
  argv: Argv,
  { cores, stdout, cwd, env }: MeasureOptions = {},
): Promise<Measurement> {
  const pinning = cores && canPin() ? ['taskset', '-c', allowedCores().slice(0, cores).join()] : []
  const args = ['-c', RUN_THEN_REPORT_TIMES, 'sh', ...pinning, ...argv.map(String)]
  const output = stdout ? openSync(stdout, 'w') : 'ignore'

  const startMs = performance.now()
  const shell = spawn('sh', args, { cwd, env, stdio: ['ignore', output, 'pipe', 'pipe'] })
  if (output !== 'ignore') closeSync(output)
  const [, , stderrPipe, timesPipe] = shell.stdio
  assert(stderrPipe && timesPipe instanceof Readable)
  const tree = ON_LINUX && shell.pid ? new ProcessTree(shell.pid) : undefined
  const sampler = setInterval(() => tree?.sample(), SAMPLE_MS)
  const written = Promise.all([tail(stderrPipe), text(timesPipe)])
  const [status] = await once(shell, 'exit').finally(() => clearInterval(sampler))
  const wallSeconds = (performance.now() - startMs) / 1000

  const [stderr, times] = await written
  // The shell misses a descendant that nobody waited for, and the samples miss each one's last moments.
  const cpuSeconds = Math.max(childSeconds(times), tree?.cpuSeconds ?? 0)
  return { status, stderr, wallSeconds, cpuSeconds, peakBytes: tree?.peakBytes || undefined }
}

/** Measures a command that must succeed, after flushing the disk. */
export async function measureSuccess(argv: Argv, options: MeasureOptions): Promise<ResourceUse> {
  flushDisk()
  const { status, stderr, ...used } = await measure(argv, options)
  if (status !== 0) throw new Error(`${argv.join(' ')} failed:\n${stderr}`)
  return used
}

/** The seconds that each of `runs` calls takes in this thread, after one call that is not counted. */
export async function timeAfterWarmUp(runs: number, work: () => unknown): Promise<number[]> {
  await work()
  const seconds = []
  while (seconds.length < runs) {
    const startMs = performance.now()
    await work()
    seconds.push((performance.now() - startMs) / 1000)
  }
  return seconds
}

export interface Statistics {
  median: number
  min: number
  max: number
}

export function summarize(values: number[]): Statistics {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2
  return { median, min: sorted[0], max: sorted[sorted.length - 1] }
}

/** Writes out every dirty page, so that one run does not pay for the last one's output. */
export function flushDisk(): void {
  spawnSync('sync')
}

let hasTaskset: boolean | undefined

/** Whether `measure` can pin a command to cores here. */
export function canPin(): boolean {
  hasTaskset ??= ON_LINUX && spawnSync('taskset', ['--version']).status === 0
  return hasTaskset
}

function allowedCores(): number[] {
  const [, ranges] = readFileSync('/proc/self/status', 'latin1').match(/Cpus_allowed_list:\s+(\S+)/) ?? []
  return ranges.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number)
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
}

/** `times` prints the user and system time of the shell and then of its children, as in `1m2.50s`. */
function childSeconds(times: string): number {
  const durations = [...times.matchAll(/(\d+)m(\d+)[.,](\d+)s/g)].slice(2)
  return durations.reduce(
    (sum, [, minutes, whole, part]) => sum + 60 * Number(minutes) + Number(`${whole}.${part}`),
    0,
  )
}

async function tail(stream: Readable): Promise<string> {
  let kept = ''
  for await (const chunk of stream.setEncoding('utf8')) kept = (kept + chunk).slice(-KEPT_STDERR_CHARS)
  return kept
}
