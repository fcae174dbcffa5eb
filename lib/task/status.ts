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
  /** Counted from 1. */
  readonly step: number
  /** Counted from 0. */
  readonly worker: number
  /** What it reads, in words. */
  readonly input: string
  /** Set if that is not splits of files: a segment of a file that the workers share, or all or part of a pipe. */
  readonly reads?: 'segment' | 'pipe'
  /** Set if its task had succeeded before, and that output was lost. */
  readonly isRerun?: boolean
  readonly startedAt: number
  finishedAt?: number
  state: 'running' | 'succeeded' | 'failed' | 'killed'
  /** From `task.status()`. */
  status?: string
  error?: string
  /** The input file that its error names. */
  failedFile?: string
  /** How many records a map attempt was last seen to have mapped. */
  records?: number
  /** Of a reduce attempt. */
  heaviestKey?: KeyCount
  /** About the longest that a reduce attempt can have spent on one key. */
  longestKeyMs?: number
}

/** An attempt's id is that of its task, and then its number. */
export function taskOf(attemptId: string): string {
  return attemptId.slice(0, attemptId.lastIndexOf('_'))
}

/** A key, as messages show it, and how many values it had. */
export interface KeyCount {
  readonly key: string
  readonly records: number
}

/** One of a job's heaviest keys. */
export interface HeavyKey extends KeyCount {
  /** Counted from 1. */
  readonly step: number
}

/** What reached one step's reducers. */
export interface StepStatus {
  keys: number
  values: number
  /** Whether a combiner folded the values first. */
  isCombined: boolean
  /** Whether the job sets their number itself, so that `--reducers` does not. */
  hasOwnReducers: boolean
}

/** What the tasks that have succeeded read from one file. */
export interface FileStatus extends FileAccount {
  /** Set until they have read all of it. Meanwhile a null `codec` may only be unknown. */
  readonly unread?: 'all' | 'some'
  /** With `unread`: its whole size as stored, unless it is a pipe. */
  readonly size?: number
}

/** How much of each record is built for the `map` of an input whose format can leave fields out. */
export interface InputFields {
  /** Its name, if the job has `inputs`. */
  readonly input?: string
  readonly format: string
  /** The fields that `map` reads, as in `['user', 'id']`. Absent if records are built whole. */
  readonly fields?: readonly (readonly string[])[]
  /** Set if they are. */
  readonly whyWhole?: string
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
  /** The options of a `riffle query`, as a command. */
  readonly query?: string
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
  /** Summed over each task's first successful attempt. */
  readonly timings: Timings
  readonly memory: MemoryStatus
  readonly attempts: readonly AttemptStatus[]
  /** In input order. */
  readonly files: readonly FileStatus[]
  /** Empty until the job is planned, and for a query. */
  readonly inputFields: readonly InputFields[]
  /** Those that have begun. */
  readonly steps: readonly StepStatus[]
  /** The keys with the most values at the reducers. A combiner leaves none heavy. */
  readonly heaviestKeys: readonly HeavyKey[]
  /** The first few records that were skipped. */
  readonly rejections: readonly Rejection[]
  readonly error?: string
  /** The input file that the error names. */
  readonly failedFile?: string
}
