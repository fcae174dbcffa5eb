// Finds a job's bottleneck. The rules are tried in order, so wasted time is reported before useful work.

import { ACTIVITIES } from '../base/metrics.js'
import { formatCount, plural, printable } from '../base/text.js'
import type { AttemptStatus, JobStatus } from '../task/status.js'
import { ACTIVITY_ADVICE, SLOW_PIPE_ADVICE, slowMapAdvice, slowReduceAdvice } from './advice.js'
import {
  durationOf,
  formatDuration,
  formatShare,
  type Lifetime,
  lifetimeOf,
  totalDurationOf,
  totalOf,
} from './figures.js'

interface Diagnosis {
  readonly finding: string
  readonly advice: string
}

type Rule = (status: JobStatus, life: Lifetime) => Diagnosis | undefined

/** A smaller share of a job's time is not worth acting on. */
const NOTABLE_SHARE = 0.3
const BRIEF_MS = 1000
const TINY_TASK_MS = 25
const MANY_TASKS_PER_WORKER = 50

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
  if (totalDurationOf(attempts, life) >= BRIEF_MS) return undefined
  return {
    finding: 'Nothing held the job back: its tasks took less than a second in all.',
    advice: 'There is nothing to tune at this size.',
  }
}

const retries: Rule = ({ attempts }, life) => {
  const failed = attempts.filter(({ state }) => state === 'failed')
  const again = attempts.filter(({ state, isRerun }) => isRerun && state !== 'failed')
  const share = totalDurationOf([...failed, ...again], life) / totalDurationOf(attempts, life)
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
    ? 'Fix the cause, which is listed under Errors.'
    : 'A worker or a temporary file was lost. Check --memory, and the disk under --tmp.'

/** The attempt that was the only one running for longest, and for how long. */
function longestAlone(attempts: readonly AttemptStatus[], life: Lifetime) {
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
  const { attempt, ms } = longestAlone(status.attempts, life)
  if (status.settings.workers === 1 || ms < NOTABLE_SHARE * life.ms) return undefined
  const alone = `ran alone for ${formatShare(ms / life.ms)} of the job`
  const step = status.progress.steps > 1 ? ` in step ${attempt.step}` : ''
  const task = `${attempt.phase} task${step}, on ${attempt.input},`
  if (attempt.state === 'failed' || attempt.isRerun) {
    const how = attempt.isRerun ? 'had lost its output, and' : 'failed after it'
    return { finding: `One ${task} ${how} ${alone}.`, advice: wasteAdvice(status.attempts) }
  }
  if (attempt.phase === 'map')
    return { finding: `One ${task} ${alone}.`, advice: slowMapAdvice(attempt, status) }

  const { heaviestKey, longestKeyMs = Infinity } = attempt
  const share = heaviestKey ? heaviestKey.records / status.steps[attempt.step - 1].values : 0
  // A task may have a heavy key and still spend its time on many light ones.
  if (!heaviestKey || share < NOTABLE_SHARE || longestKeyMs < NOTABLE_SHARE * durationOf(attempt, life))
    return { finding: `One ${task} ${alone}.`, advice: slowReduceAdvice(attempt, status) }
  return {
    finding: `The key ${heaviestKey.key} has ${formatShare(share)} of the values, and its ${task} ${alone}.`,
    advice:
      'One key cannot be shared between workers. If its values can be folded, combine them; or make the key finer.',
  }
}

const tinyTasks: Rule = ({ attempts, settings }, life) => {
  // Without --split-size, the user does not control how many segments a shared input has.
  const tasks = attempts.filter(
    ({ reads }) => settings.splitBytes || (reads !== 'segment' && reads !== 'pipe'),
  )
  const meanMs = totalDurationOf(tasks, life) / tasks.length
  if (tasks.length < MANY_TASKS_PER_WORKER * settings.workers || meanMs > TINY_TASK_MS) return undefined
  return {
    finding: `${formatCount(tasks.length)} tasks averaged ${formatDuration(meanMs)}, so much of the time went to starting them.`,
    advice: 'Leave out --split-size and --reducers, and the tasks are sized to fit the workers.',
  }
}

function largestActivity(status: JobStatus): Diagnosis {
  const { timings } = status
  const totalMs = totalOf(ACTIVITIES, (activity) => timings[activity])
  if (totalMs === 0)
    return { finding: 'The tasks reported no timings.', advice: 'The timeline shows when each ran.' }
  const top = ACTIVITIES.reduce((most, activity) => (timings[activity] > timings[most] ? activity : most))
  return {
    finding: `${top[0].toUpperCase()}${top.slice(1)} is the bottleneck, with ${formatShare(timings[top] / totalMs)} of the workers' time.`,
    advice: ACTIVITY_ADVICE[top](status),
  }
}

export function diagnose(status: JobStatus): Diagnosis {
  const life = lifetimeOf(status)
  for (const rule of [unfinished, silentPipe, brief, retries, straggler, tinyTasks]) {
    const diagnosis = rule(status, life)
    if (diagnosis) return diagnosis
  }
  return largestActivity(status)
}
