// Statuses of jobs that would take too long to run, gathered by the real Tracker.

import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { Tracker } from '../../dist/lib/scheduler/tracker.js'

export const START = Date.UTC(2024, 0, 31)

/** Each attempt is `[phase, worker, fromMs, toMs, state?, input?, facts?]`. */
export function statusOf(attempts, { settings = {}, counters = {}, timings = {}, ...changes } = {}) {
  const tracker = new Tracker(512 << 20, () => {})
  let lastMs = 0
  for (const [
    index,
    [phase, worker, from, to, state = 'succeeded', input = 'a.log', facts],
  ] of attempts.entries()) {
    const attempt = tracker.attemptStarted({ id: `attempt_${index}_0`, phase, worker, input }, START + from)
    tracker.attemptEnded(attempt, state, state === 'failed' ? 'It broke.' : undefined, START + to)
    Object.assign(attempt, facts)
    lastMs = Math.max(lastMs, to)
  }
  for (const [name, by] of Object.entries(counters)) tracker.count(name, by)
  return {
    ...tracker,
    ...{ id: 'job_local1_0001', name: 'job.ts', state: 'succeeded', user: 'user', host: 'host', files: [] },
    ...{ startedAt: START, finishedAt: START + lastMs, progress: { map: 1, reduce: 1, step: 1, steps: 1 } },
    settings: { ...settingsOf({ input: 'a.log' }), workers: 2, ...settings },
    counters: tracker.counters,
    timings: { ...tracker.timings, ...timings },
    ...changes,
  }
}

export const account = (file, changes = {}) => ({
  file,
  codec: null,
  bytes: 1024,
  records: 10,
  rejected: 0,
  holeBytes: 0,
  ...changes,
})

/** `count` attempts of `ms` each, with every worker busy. */
export const packed = (count, ms, workers = 2) =>
  Array.from({ length: count }, (_, index) => {
    const from = Math.floor(index / workers) * ms
    return ['map', index % workers, from, from + ms]
  })
