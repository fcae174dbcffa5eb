// Mappers and reducers that work on whole batches, such as a Streaming command or `riffle sort`. Unless
// they keep `workerState.index` at the record that they have reached, their errors must say where they happened.

import type { PairSink } from '../shuffle/collector.js'
import type { Cursor } from '../shuffle/cursor.js'
import type { TaskAttempt } from './attempt.js'
import type { Emitter } from './emitter.js'
import { JobError } from './job-error.js'
import type { BatchMapper } from './mappers.js'
import type { Reduction } from './reducer.js'

/** Makes an attempt's mapper. It may emit at any time until its `end` has resolved. */
export type BulkMap = (
  attempt: TaskAttempt,
  emitter: Emitter,
  sink: Pick<PairSink, 'settle'>,
  skip: SkipRecord,
) => BatchMapper

/** Skips the record at `workerState.index` because of an error, or else throws. If it returns for a record that
 * may not be skipped, the task still fails when the batch ends. */
export type SkipRecord = (error: unknown) => void

/** Makes an attempt's reduction of a cursor. It may emit at any time until its last slice has resolved. */
export type BulkReduce = (attempt: TaskAttempt, emitter: Emitter, cursor: Cursor) => Reduction

/** A failure that is shown as it is, with no record or key in front. */
export class BulkError extends JobError {}
