// The request that a runner sends to a task, and the result that it gets back. Both are plain data.

import type { Audience } from '../base/message.js'
import type { Counters, Timings } from '../base/metrics.js'
import type { SegmentStart, SlotPlan } from '../input/segments.js'
import type { FileAccount, Split } from '../input/split.js'
import type { Rejection } from '../input/split-reader.js'
import type { FileHeader } from '../output/part-files.js'
import type { BlockFile } from '../scratch/blocks.js'
import type { KeyRange, Run } from '../shuffle/run.js'
import type { KeyCount } from './status.js'

/** Where a job's pairs go. Only `results()` needs no format. */
export type OutputTarget = 'folder' | 'stream' | 'results'

export interface TaskSettings {
  /** What the collector, and later the merge, may take. */
  readonly bufferBytes: number
  /** What the collector and the runs that stay in memory may take together. Without it, none stays. */
  readonly bufferAndRunsBytes?: number
  /** What a query's lookups may take in each worker. */
  readonly tableRoomBytes?: number
  /** For the pieces of shared inputs. Without them, every piece is a file. */
  readonly slots?: SlotPlan
  readonly maxRecordBytes: number
  readonly encoding: string
  readonly salvage: boolean
  readonly skipBad: number
  readonly audience: Audience
  readonly spillCodec: string
  readonly mergeWidth?: number
  readonly target: OutputTarget
  readonly compress?: string
  readonly params: Readonly<Record<string, string>>
  /** Paths by name. */
  readonly sideFiles: Readonly<Record<string, string>>
  /** Whether to log what job code reads, for `--state`. */
  readonly watchesReads?: boolean
}

/** The splits that one map task reads, all of them from the step's input of this number. */
export interface MapWork {
  readonly input: number
  readonly splits: readonly Split[]
}

export interface TaskDestination {
  /** A part file in `folder`; a scratch file, to be read in its turn; or straight to the runner. */
  readonly kind: 'file' | 'staged' | 'live'
  /** Whether to write `toRecords()` in place of the step's format, for the job's next step or `results()`. */
  readonly typed: boolean
  /** The attempt's own folder, if the job has an output folder. Named outputs go here too. */
  readonly folder?: string
  /** Also keep the pairs with their types, for `results()`, unless they take more than this. */
  readonly copyBytes?: number
  /** For the writing step: what a sealed format made of the findings of the step before. */
  readonly layout?: unknown
}

export interface AttemptSpec {
  readonly id: string
  readonly step: number
  readonly index: number
  /** Known to map tasks only if it is 0, or the step has `partition`. */
  readonly reducers?: number
  readonly destination: TaskDestination
}

export interface MapSpec extends AttemptSpec, MapWork {
  /** How many more bad records the job may skip. */
  readonly skipsLeft: number
  /** For a later step of a chain: what its one split, a stream, holds. */
  readonly stagedInput?: BlockFile
  /** For a sample: leave each split after the batch that brings it to this many records. */
  readonly sampleRecords?: number
  /** For a shared input: the part of its one split that this task maps. */
  readonly segment?: SegmentStart
  /** Whether it may continue the key table of the worker's last task, and leave its own for the next. */
  readonly keepsTable?: boolean
  readonly keepsRunInMemory?: boolean
  /** How much of the worker's share of memory shared inputs take, with their readers. */
  readonly reservedBytes?: number
  /** Given if it is to make drafts of the job's result: the runs of all the input before its own. */
  readonly earlierRuns?: readonly Run[]
}

/** The first rows of a job's result so far, in its output's format, and how many there are in all. */
export interface Draft {
  readonly bytes: Uint8Array
  readonly rows: number
}

export interface ReduceSpec extends AttemptSpec {
  readonly runs: readonly Run[]
  readonly range: KeyRange
}

/** A task's output in scratch. */
export interface StagedPart extends BlockFile {
  readonly header?: Uint8Array
}

/** What a successful attempt leaves. */
export interface AttemptResult {
  readonly counters: Counters
  readonly timings: Timings
  /** The names of the files that it made in its folder. */
  readonly files: readonly string[]
  /** Of those files, each that has pairs under a header. */
  readonly headers?: readonly FileHeader[]
  readonly staged?: StagedPart
  /** What a sealed format found in the pairs that were staged for the writing step. */
  readonly findings?: unknown
  /** The copy that `copyBytes` asked for, if it fitted. */
  readonly copy?: BlockFile
}

/** Runs, and the map tasks whose pairs they hold: several if a table was kept, and none while it still is. */
export interface MapRuns {
  readonly runs: readonly Run[]
  readonly tasks: readonly number[]
}

export interface MapResult extends AttemptResult, MapRuns {
  /** One for each split. */
  readonly accounts: readonly FileAccount[]
  /** Every skipped record, as NDJSON, and the first few of them. */
  readonly rejects?: BlockFile
  readonly firstRejections: readonly Rejection[]
  /** The types of the keys emitted. Only for a step with several inputs. */
  readonly keyTypes: readonly string[]
  /** Whether job code read `task.file`. */
  readonly fileWasRead: boolean
}

export interface ReduceResult extends AttemptResult {
  readonly heaviestKeys: readonly KeyCount[]
  /** About the longest that it can have spent on one key. */
  readonly longestKeyMs: number
}
