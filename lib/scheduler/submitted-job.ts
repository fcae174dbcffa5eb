// What submission hands to whatever runs a job.

import type { Settings } from '../base/settings.js'
import type { Following } from '../input/pauses.js'
import type { Committer } from '../output/committer.js'
import type { BlockStore } from '../scratch/blocks.js'
import type { JobPlan } from '../task/plan.js'
import type { Draft, TaskSettings } from '../task/spec.js'
import type { WorkerPool } from '../workers/pool.js'

/** A job that has no file. Its imports are resolved from the working folder. */
export interface JobSource {
  /** What the status calls it. */
  readonly name: string
  /** The text of a job file, in TypeScript or JavaScript. */
  readonly source: string
  /** Set by `riffle query`: the command that the source was made from, for the job's reports. */
  readonly query?: string
  /**
   * Set by `riffle query` if the source has no code or pattern of the user's own. Its time and memory then follow
   * the size of its input, and it leaves nothing running.
   */
  readonly isBounded?: boolean
  /** Side files that the source needs, beside those of the job's options: paths by name. */
  readonly sideFiles?: Readonly<Record<string, string>>
  /** Set by `riffle query` if its pipes' results are wanted as they come. Totals are given to `onDraft`. */
  readonly following?: Following
  onDraft?(draft: Draft): void
}

/** Takes a job's output as one stream, in order. */
export interface OutputStream {
  /** Whether it wants `toRecords()` in place of the job's format. */
  readonly typed: boolean
  /** Says, before any write, that the format has compressed the bytes already. */
  skipCompression?(): void
  /** Resolves when it is ready for more. */
  write(chunk: Buffer): Promise<void>
}

/** Takes a typed copy of the pairs that went into an output folder, in order. */
export interface ResultsSink {
  readonly limitBytes: number
  /** Called only if all of them fitted the limit. */
  keep(records: AsyncIterable<Buffer>): Promise<void>
}

/** A job that has been checked, bundled and planned. */
export interface SubmittedJob {
  readonly id: string
  readonly name: string
  /** An absolute path, or source. */
  readonly code: string | JobSource
  readonly settings: Settings
  readonly taskSettings: TaskSettings
  readonly plan: JobPlan
  /** Private to the user, and removed when the job ends. It holds the bundle, and is also the scratch folder. */
  readonly stagingFolder: string
  /** The job's code as one ES module, which imports the engine and native packages by their URLs. */
  readonly bundle: string
  /** Workers on this machine that have loaded the job. */
  readonly pool: WorkerPool
  /** Reads the scratch files that those workers leave for the runner. */
  readonly store: BlockStore
  /** Exactly one of these two is present. The runner commits tasks; the job itself is committed for it. */
  readonly committer?: Committer
  readonly stream?: OutputStream
  readonly resultsCopy?: ResultsSink
  /** Appends to the `--rejects` file. */
  writeRejects(ndjson: AsyncIterable<Buffer>): Promise<void>
  /** Aborted when the job is killed. */
  readonly signal: AbortSignal
}
