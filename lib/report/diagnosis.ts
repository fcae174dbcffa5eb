// What held a job back, and what to try. The rules are tried in order: time that was wasted is named before
// time that was merely spent.

import { ACTIVITIES, type Activity } from '../base/metrics.js'
import { formatBytes, formatCount, plural, printable } from '../base/text.js'
import type { AttemptStatus, JobStatus } from '../task/status.js'
import { durationOf, formatDuration, formatShare, type Lifetime, lifetimeOf, totalOf } from './figures.js'

/** Two sentences of plain text. */
export interface Diagnosis {
  readonly finding: string
  readonly advice: string
}

type Rule = (status: JobStatus, life: Lifetime) => Diagnosis | undefined

/** A smaller share of a job's time is not worth acting on. */
const NOTABLE_SHARE = 0.3
const BRIEF_MS = 1000
const TINY_TASK_MS = 25
const MANY_TASKS_A_WORKER = 50

const unfinished: Rule = ({ state, progress, error = '' }) => {
  const phase = progress.map < 1 ? 'mapping' : 'reducing'
  if (state === 'killed')
    return { finding: `The job was killed while ${phase}.`, advice: 'Nothing was committed. Run it again.' }
  if (state !== 'failed') return undefined
  return { finding: 'An error stopped the job.', advice: printable(error.split('\n')[0]) }
}

const brief: Rule = ({ state, attempts }, life) => {
  if (state === 'running' && !attempts.some((attempt) => attempt.state === 'succeeded'))
    return { finding: 'No task has finished yet.', advice: 'What holds the job back will show once one has.' }
  if (totalOf(attempts, (attempt) => durationOf(attempt, life)) >= BRIEF_MS) return undefined
  return {
    finding: 'Nothing held the job back: its tasks took less than a second in all.',
    advice: 'There is nothing to tune at this size.',
  }
}

const retries: Rule = ({ attempts }, life) => {
  const timeOf = (some: readonly AttemptStatus[]) => totalOf(some, (attempt) => durationOf(attempt, life))
  const failed = attempts.filter(({ state }) => state === 'failed')
  const share = timeOf(failed) / timeOf(attempts)
  if (share < NOTABLE_SHARE) return undefined
  return {
    finding: `${plural(failed.length, 'failed attempt')} took ${formatShare(share)} of the workers' time.`,
    advice: 'Mend the cause, which is listed under Errors.',
  }
}

/** The attempt that was the only one running for longest, and for how long. */
function loneliest(attempts: readonly AttemptStatus[], life: Lifetime) {
  const changes = attempts
    .flatMap((attempt) => [
      { attempt, at: attempt.startedAt },
      { attempt, at: attempt.finishedAt ?? life.end },
    ])
    .sort((a, b) => a.at - b.at)
  const running = new Set<AttemptStatus>()
  const aloneMs = new Map<AttemptStatus, number>()
  let longest = { attempt: attempts[0], ms: 0 }
  for (const [index, { attempt, at }] of changes.entries()) {
    if (running.size === 1) {
      const [only] = running
      const ms = (aloneMs.get(only) ?? 0) + at - changes[index - 1].at
      aloneMs.set(only, ms)
      if (ms > longest.ms) longest = { attempt: only, ms }
    }
    if (!running.delete(attempt)) running.add(attempt)
  }
  return longest
}

const straggler: Rule = ({ attempts, settings, files, heaviestKeys: [heaviest], counters }, life) => {
  const { attempt, ms } = loneliest(attempts, life)
  if (settings.workers === 1 || ms < NOTABLE_SHARE * life.ms) return undefined
  const alone = `ran alone for ${formatShare(ms / life.ms)} of the job`
  if (attempt.phase === 'map') {
    const codec = files.find(({ file }) => printable(file) === attempt.input)?.codec
    return {
      finding: `One map task, on ${attempt.input}, ${alone}.`,
      advice: codec
        ? `This ${codec} file was read whole by one worker. Cut it into several files, or compress it with bgzip.`
        : 'Give the input as several files, or try a smaller --split-size, so that every worker has a share.',
    }
  }
  const share = heaviest ? heaviest.records / counters.REDUCE_INPUT_RECORDS : 0
  if (share < NOTABLE_SHARE)
    return {
      finding: `One reduce task ${alone}.`,
      advice: 'Try more --reducers, and check that whatever reads the output keeps up.',
    }
  return {
    finding: `The key ${heaviest.key} has ${formatShare(share)} of the values, and one reduce task ${alone}.`,
    advice: 'One key cannot be shared between workers. Add a combine, or make the key finer.',
  }
}

const tinyTasks: Rule = ({ attempts, settings }, life) => {
  const meanMs = totalOf(attempts, (attempt) => durationOf(attempt, life)) / attempts.length
  if (attempts.length < MANY_TASKS_A_WORKER * settings.workers || meanMs > TINY_TASK_MS) return undefined
  return {
    finding: `${formatCount(attempts.length)} tasks averaged ${formatDuration(meanMs)}, so much of the time went to starting them.`,
    advice: 'Leave out --split-size and --reducers, and the tasks are sized to fit the workers.',
  }
}

const shuffleAdvice = ({ counters }: JobStatus) =>
  counters.COMBINE_INPUT_RECORDS === 0 && counters.REDUCE_INPUT_RECORDS > 2 * counters.REDUCE_INPUT_GROUPS
    ? 'Keys repeat, so if their values can be folded, a combine would shrink the shuffle.'
    : 'Emit fewer or smaller pairs, or add --workers.'

const ADVICE: Record<Activity, (status: JobStatus) => string> = {
  reading: ({ files }) =>
    files.some(({ codec }) => codec === 'bzip2' || codec === 'xz')
      ? 'bzip2 and xz are slow to decompress. Input in zstd or gzip reads faster.'
      : 'That is fetching, decompressing and parsing. Add --workers, or use --state to map only what is new.',
  mapping: () => 'Drop unwanted records early, do less for each of the rest, or add --workers.',
  sorting: shuffleAdvice,
  spilling: (status) =>
    `It spilled ${formatBytes(status.counters.SPILLED_BYTES)}; try --tmp on a faster disk. ${shuffleAdvice(status)}`,
  merging: () => 'More --memory makes fewer runs to merge, and --tmp on a faster disk reads them sooner.',
  reducing: shuffleAdvice,
  writing: ({ settings }) =>
    settings.compress
      ? 'Try a faster codec for --compress, such as lz4, or a faster disk.'
      : 'Whatever takes the output sets the pace. Try -o DIR on a fast disk.',
}

function busiest(status: JobStatus): Diagnosis {
  const { timings } = status
  const totalMs = totalOf(ACTIVITIES, (activity) => timings[activity])
  if (totalMs === 0)
    return { finding: 'The tasks reported no timings.', advice: 'The timeline shows when each ran.' }
  const top = ACTIVITIES.reduce((most, activity) => (timings[activity] > timings[most] ? activity : most))
  return {
    finding: `${top[0].toUpperCase()}${top.slice(1)} set the pace, with ${formatShare(timings[top] / totalMs)} of the workers' time.`,
    advice: ADVICE[top](status),
  }
}

/** Judges a job by what is known of it so far. */
export function diagnose(status: JobStatus): Diagnosis {
  const life = lifetimeOf(status)
  for (const rule of [unfinished, brief, retries, straggler, tinyTasks]) {
    const diagnosis = rule(status, life)
    if (diagnosis) return diagnosis
  }
  return busiest(status)
}
