// Times and shares, as reports show them.

import { type AttemptStatus, type JobStatus, taskOf } from '../task/status.js'

/** A length of time, to about three digits. */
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

/** A fraction as a whole percentage. Only zero is shown as 0%. */
export function formatShare(fraction: number): string {
  return fraction > 0 && fraction < 0.005 ? '<1%' : `${Math.round(100 * fraction)}%`
}

/** Rounded down, so that 100% means done. */
export const formatProgress = (fraction: number) => `${Math.floor(100 * fraction)}%`

export function totalOf<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0)
}

/** How many records a job has read. The files' counts omit unfinished tasks, so the attempts' are used too. */
export function recordsRead({ state, files, attempts }: JobStatus): number {
  const counted = totalOf(files, (file) => file.records)
  if (state === 'succeeded') return counted
  // A retry reads the same records again.
  const byTask = new Map<string, number>()
  for (const { id, step, isRerun, records = 0 } of attempts) {
    if (step === 1 && !isRerun) byTask.set(taskOf(id), Math.max(records, byTask.get(taskOf(id)) ?? 0))
  }
  return Math.max(counted, totalOf([...byTask.values()], Number))
}

/** From a job's start to its end, or to now, in milliseconds since 1970. */
export interface Lifetime {
  readonly start: number
  readonly end: number
  /** At least 1, so that it is safe to divide by. */
  readonly ms: number
}

export function lifetimeOf({ startedAt, finishedAt: end = Date.now() }: JobStatus): Lifetime {
  const start = startedAt ?? end
  return { start, end, ms: Math.max(1, end - start) }
}

export function durationOf({ startedAt, finishedAt }: AttemptStatus, life: Lifetime): number {
  return (finishedAt ?? life.end) - startedAt
}

export function totalDurationOf(attempts: readonly AttemptStatus[], life: Lifetime): number {
  return totalOf(attempts, (attempt) => durationOf(attempt, life))
}
