// Times and shares, as reports show them.

import { type AttemptStatus, type JobStatus, taskOf } from '../task/status.js'

/** A length of time, to about three figures. */
export function formatDuration(ms: number): string {
  return ms < 999.5 ? `${Math.round(ms)} ms` : formatElapsed(ms)
}

/** The same, but never in a unit smaller than seconds. */
export function formatElapsed(ms: number): string {
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`
  const seconds = Math.round(ms / 1000)
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`
}

/** A fraction as a whole percentage. A little is not shown as nothing. */
export function formatShare(fraction: number): string {
  return fraction > 0 && fraction < 0.005 ? '<1%' : `${Math.round(100 * fraction)}%`
}

/** The sum of a number that each item has. */
export function totalOf<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0)
}

/** How many records a job has read. Until a task has succeeded, only its attempt knows of those that it has. */
export function recordsRead({ state, files, attempts }: JobStatus): number {
  const counted = totalOf(files, (file) => file.records)
  if (state === 'succeeded') return counted
  // A task that is tried again reads the same records again.
  const byTask = new Map<string, number>()
  for (const { id, step, isRerun, records = 0 } of attempts) {
    if (step === 1 && !isRerun) byTask.set(taskOf(id), Math.max(records, byTask.get(taskOf(id)) ?? 0))
  }
  return Math.max(counted, totalOf([...byTask.values()], Number))
}

/** A job's life so far, in milliseconds since 1970. */
export interface Lifetime {
  readonly start: number
  readonly end: number
  /** At least 1, so that it can divide. */
  readonly ms: number
}

/** From a job's start to its end, or to now. */
export function lifetimeOf({ startedAt, finishedAt: end = Date.now() }: JobStatus): Lifetime {
  const start = startedAt ?? end
  return { start, end, ms: Math.max(1, end - start) }
}

/** How long an attempt has run. */
export function durationOf({ startedAt, finishedAt }: AttemptStatus, life: Lifetime): number {
  return (finishedAt ?? life.end) - startedAt
}
