// What can be known about a job, at any moment. It is plain JSON, and is what `--report x.json` holds.

import type { Counters, Timings } from '../base/metrics.js'
import type { Settings } from '../base/settings.js'
import type { FileAccount } from '../input/split.js'
import type { Rejection } from '../input/split-reader.js'

/** A job's life: defined, then running, then one of the other three. */
export type JobState = 'defined' | 'running' | 'succeeded' | 'failed' | 'killed'

/** How far the current step of a job has come. */
export interface Progress {
  /** From 0 to 1. */
  readonly map: number
  /** From 0 to 1. */
  readonly reduce: number
  /** Counted from 1. Only a chain has more than one. */
  readonly step: number
  readonly steps: number
}

/** One attempt at a task. Times are in milliseconds since 1970. */
export interface AttemptStatus {
  readonly id: string
  readonly phase: 'map' | 'reduce'
  /** Counted from 0. */
  readonly worker: number
  /** What it reads, in words. */
  readonly input: string
  readonly startedAt: number
  finishedAt?: number
  state: 'running' | 'succeeded' | 'failed' | 'killed'
  /** From `task.status()`. */
  status?: string
  error?: string
}

/** A key, as messages show it, and how many values it had. */
export interface HeavyKey {
  readonly key: string
  readonly records: number
}

/** The resident memory of a job's processes. */
export interface MemoryStatus {
  readonly limitBytes: number
  peakBytes: number
  /** Thinned as the job goes on, to a few hundred. */
  samples: { readonly at: number; readonly bytes: number }[]
}

/** A job at one moment. */
export interface JobStatus {
  readonly id: string
  readonly name: string
  readonly state: JobState
  /** Set if a command stopped early because the reader of its stdout had gone. Its figures are then partial. */
  readonly outputClosed?: true
  readonly user: string
  readonly host: string
  readonly settings: Settings
  readonly startedAt?: number
  readonly finishedAt?: number
  readonly trackingUrl?: string
  readonly progress: Progress
  readonly counters: Counters
  /** How many pairs the last step has written. */
  readonly outputRecords: number
  /** Summed over the successful attempts. */
  readonly timings: Timings
  readonly memory: MemoryStatus
  readonly attempts: readonly AttemptStatus[]
  /** In input order. */
  readonly files: readonly FileAccount[]
  /** The keys with the most values at the reducers. A combiner leaves none heavy. */
  readonly heaviestKeys: readonly HeavyKey[]
  /** The first few records that were passed over. */
  readonly rejections: readonly Rejection[]
  readonly error?: string
}
