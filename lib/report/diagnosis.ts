// What held a job back, and what to try. The rules are tried in order: time that was wasted is named before
// time that was merely spent.

import { ACTIVITIES } from '../base/metrics.js'
import { formatCount, plural, printable } from '../base/text.js'
import type { AttemptStatus, JobStatus } from '../task/status.js'
import { ACTIVITY_ADVICE, loneMapAdvice, loneReduceAdvice, SLOW_PIPE_ADVICE } from './advice.js'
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

const timeOf = (attempts: readonly AttemptStatus[], life: Lifetime) =>
  totalOf(attempts, (attempt) => durationOf(attempt, life))

const unfinished: Rule = ({ state, attempts, outputClosed, error = '' }) => {
  if (outputClosed)
    return {
      finding: 'The job stopped early, because its output was closed.',
      advice: 'These figures cover only the work done by then.',
    }
  const last = attempts.at(-1)
  const when = !last ? 'before its first task' : last.phase === 'map' ? 'while mapping' : 'while reducing'
  if (state === 'killed')
    return { finding: `The job was killed ${when}.`, advice: 'Nothing was committed. Run it again.' }
  if (state !== 'failed') return undefined
  return { finding: 'An error stopped the job.', advice: printable(error.split('\n')[0]) }
}

/** A shared pipe has no task until its first bytes come. */
const silentPipe: Rule = ({ attempts: [first] }, life) => {
  const ms = first?.reads === 'pipe' ? first.startedAt - life.start : 0
  if (ms < Math.max(2 * BRIEF_MS, NOTABLE_SHARE * life.ms)) return undefined
  return {
    finding: `No task could start for ${formatShare(ms / life.ms)} of the job, whose input is a pipe.`,
    advice: SLOW_PIPE_ADVICE,
  }
}

const brief: Rule = ({ state, attempts }, life) => {
  if (state === 'running' && !attempts.some((attempt) => attempt.state === 'succeeded'))
    return { finding: 'No task has finished yet.', advice: 'What holds the job back will show once one has.' }
  if (timeOf(attempts, life) >= BRIEF_MS) return undefined
  return {
    finding: 'Nothing held the job back: its tasks took less than a second in all.',
    advice: 'There is nothing to tune at this size.',
  }
}

const retries: Rule = ({ attempts }, life) => {
  const failed = attempts.filter(({ state }) => state === 'failed')
  const again = attempts.filter(({ state, isRerun }) => isRerun && state !== 'failed')
  const share = timeOf([...failed, ...again], life) / timeOf(attempts, life)
  if (share < NOTABLE_SHARE) return undefined
  const wasted = [
    failed.length > 0 && plural(failed.length, 'failed attempt'),
    again.length > 0 && `${plural(again.length, 'task')} run again for lost output`,
  ]
  return {
    finding: `${wasted.filter(Boolean).join(' and ')} took ${formatShare(share)} of the workers' time.`,
    advice: wasteAdvice(attempts),
  }
}

const wasteAdvice = (attempts: readonly AttemptStatus[]) =>
  attempts.some(({ state }) => state === 'failed')
    ? 'Mend the cause, which is listed under Errors.'
    : 'A worker or a temporary file was lost. Check --memory, and the disk under --tmp.'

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

const straggler: Rule = (status, life) => {
  const { attempt, ms } = loneliest(status.attempts, life)
  if (status.settings.workers === 1 || ms < NOTABLE_SHARE * life.ms) return undefined
  const alone = `ran alone for ${formatShare(ms / life.ms)} of the job`
  const step = status.progress.steps > 1 ? ` in step ${attempt.step}` : ''
  const task = `${attempt.phase} task${step}, on ${attempt.input},`
  if (attempt.state === 'failed' || attempt.isRerun) {
    const how = attempt.isRerun ? 'had lost its output, and' : 'failed after it'
    return { finding: `One ${task} ${how} ${alone}.`, advice: wasteAdvice(status.attempts) }
  }
  if (attempt.phase === 'map')
    return { finding: `One ${task} ${alone}.`, advice: loneMapAdvice(attempt, status) }

  const { heaviestKey, longestKeyMs = Infinity } = attempt
  const share = heaviestKey ? heaviestKey.records / status.steps[attempt.step - 1].values : 0
  // A task may hold a heavy key, and yet spend its time on the many light ones.
  if (!heaviestKey || share < NOTABLE_SHARE || longestKeyMs < NOTABLE_SHARE * durationOf(attempt, life))
    return { finding: `One ${task} ${alone}.`, advice: loneReduceAdvice(attempt, status) }
  return {
    finding: `The key ${heaviestKey.key} has ${formatShare(share)} of the values, and its ${task} ${alone}.`,
    advice:
      'One key cannot be shared between workers. If its values can be folded, combine them; or make the key finer.',
  }
}

const tinyTasks: Rule = ({ attempts, settings }, life) => {
  // Unless it is told their size, a shared input has as many segments as it needs.
  const tasks = attempts.filter(
    ({ reads }) => settings.splitBytes || (reads !== 'segment' && reads !== 'pipe'),
  )
  const meanMs = timeOf(tasks, life) / tasks.length
  if (tasks.length < MANY_TASKS_A_WORKER * settings.workers || meanMs > TINY_TASK_MS) return undefined
  return {
    finding: `${formatCount(tasks.length)} tasks averaged ${formatDuration(meanMs)}, so much of the time went to starting them.`,
    advice: 'Leave out --split-size and --reducers, and the tasks are sized to fit the workers.',
  }
}

function busiest(status: JobStatus): Diagnosis {
  const { timings } = status
  const totalMs = totalOf(ACTIVITIES, (activity) => timings[activity])
  if (totalMs === 0)
    return { finding: 'The tasks reported no timings.', advice: 'The timeline shows when each ran.' }
  const top = ACTIVITIES.reduce((most, activity) => (timings[activity] > timings[most] ? activity : most))
  return {
    finding: `${top[0].toUpperCase()}${top.slice(1)} set the pace, with ${formatShare(timings[top] / totalMs)} of the workers' time.`,
    advice: ACTIVITY_ADVICE[top](status),
  }
}

/** Judges a job by what is known of it so far. */
export function diagnose(status: JobStatus): Diagnosis {
  const life = lifetimeOf(status)
  for (const rule of [unfinished, silentPipe, brief, retries, straggler, tinyTasks]) {
    const diagnosis = rule(status, life)
    if (diagnosis) return diagnosis
  }
  return busiest(status)
}
