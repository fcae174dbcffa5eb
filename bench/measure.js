// Runs a command and measures its whole process tree. Any script or test may use this:
//
//   const run = await measure(['node', 'bin/riffle.js', 'run', 'job.ts', 'logs'], { cores: 2 })
//   if (run.status !== 0) throw new Error(run.stderr)
//   console.log(run.wallSeconds, run.cpuSeconds, run.peakBytes)
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { ProcessTree } from './process-tree.js'

const SAMPLE_MS = 25
const KEPT_STDERR_CHARS = 16_000
const ON_LINUX = process.platform === 'linux'

// Node cannot ask for a child's CPU time, but a shell can, down to the last descendant waited for.
const RUN_THEN_REPORT_TIMES = '"$@" 3>&-; status=$?; times >&3; exit $status'

/**
 * Runs a command to its end, and resolves whether it succeeds or not.
 *
 * @param {string[]} argv The command and its arguments, which no shell interprets.
 * @param {object} [options]
 * @param {number} [options.cores] Pins the command to this many cores, where `canPin()`.
 * @param {string} [options.stdout] A file for its standard output, which is otherwise dropped.
 * @param {string} [options.cwd]
 * @param {object} [options.env]
 * @returns {Promise<{ status: number, stderr: string, wallSeconds: number, cpuSeconds: number,
 *   peakBytes: number | undefined }>} `status` is 128 plus the signal's number for a killed command.
 *   `stderr` is the end of what it wrote there. `peakBytes` is resident memory, and needs Linux.
 */
export async function measure(argv, { cores, stdout, cwd, env } = {}) {
  const pinning = cores && canPin() ? ['taskset', '-c', allowedCores().slice(0, cores).join()] : []
  const output = stdout ? openSync(stdout, 'w') : 'ignore'
  const stdio = ['ignore', output, 'pipe', 'pipe']

  const startMs = performance.now()
  const shell = spawn('sh', ['-c', RUN_THEN_REPORT_TIMES, 'sh', ...pinning, ...argv], { cwd, env, stdio })
  if (stdout) closeSync(output)
  const tree = ON_LINUX ? new ProcessTree(shell.pid) : undefined
  const sampler = setInterval(() => tree?.sample(), SAMPLE_MS)
  const written = Promise.all([tail(shell.stderr), text(shell.stdio[3])])
  const [status] = await once(shell, 'exit').finally(() => clearInterval(sampler))
  const wallSeconds = (performance.now() - startMs) / 1000

  const [stderr, times] = await written
  // The shell misses a descendant that nobody waited for, and the samples miss each one's last moments.
  const cpuSeconds = Math.max(childSeconds(times), tree?.cpuSeconds ?? 0)
  return { status, stderr, wallSeconds, cpuSeconds, peakBytes: tree?.peakBytes || undefined }
}

/** The median, least and greatest of some measurements. */
export function summarize(values) {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2
  return { median, min: sorted[0], max: sorted.at(-1) }
}

/** Writes out every dirty page, so that one run does not pay for the last one's output. */
export function flushDisk() {
  spawnSync('sync')
}

let hasTaskset

/** Whether `measure` can pin a command to cores here. */
export function canPin() {
  hasTaskset ??= ON_LINUX && spawnSync('taskset', ['--version']).status === 0
  return hasTaskset
}

function allowedCores() {
  const [, ranges] = readFileSync('/proc/self/status', 'latin1').match(/Cpus_allowed_list:\s+(\S+)/)
  return ranges.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number)
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
}

/** `times` prints the user and system time of the shell and then of its children, as in `1m2.50s`. */
function childSeconds(times) {
  const durations = [...times.matchAll(/(\d+)m(\d+)[.,](\d+)s/g)].slice(2)
  return durations.reduce(
    (sum, [, minutes, whole, part]) => sum + 60 * minutes + Number(`${whole}.${part}`),
    0,
  )
}

async function tail(stream) {
  let kept = ''
  for await (const chunk of stream.setEncoding('utf8')) kept = (kept + chunk).slice(-KEPT_STDERR_CHARS)
  return kept
}
