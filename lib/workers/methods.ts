// What the pool can ask a worker to do. Each method takes and returns plain data.

import type { SegmentStart, SharingSpec } from '../input/segments.js'
import type { Split } from '../input/split.js'
import { skipUpTo } from '../input/split-reader.js'
import { balancedRanges } from '../shuffle/ranges.js'
import type { Run } from '../shuffle/run.js'
import type { TaskEnvironment } from '../task/environment.js'
import { drainTable } from '../task/map-output.js'
import { readerOf, readOptions, runMapTask } from '../task/map-task.js'
import { layOutOutput, planJob } from '../task/plan.js'
import { runReduceTask } from '../task/reduce-task.js'
import { storeFor } from '../task/shuffle-context.js'

async function cutRanges(environment: TaskEnvironment, spec: { runs: readonly Run[]; count: number }) {
  return balancedRanges(storeFor(environment, 'ranges'), spec.runs, spec.count)
}

/** Reads an input that cannot be split, for the tasks that map its segments. */
async function shareInput(environment: TaskEnvironment, spec: SharingSpec) {
  const { writeSegments } = await import('../input/segment-writer.js')
  const store = storeFor(environment, spec.id)
  const { slots, askRunner } = environment
  const options = { ...readOptions(environment, skipUpTo(0)), store, slots, askRunner }
  return writeSegments(spec, environment.steps[0].inputs[spec.input].format, options).finally(() =>
    store.scratch.close(),
  )
}

/** Finds the `file:line` of a record that a lost worker was mapping, by reading up to it again. */
async function locateRecord(
  environment: TaskEnvironment,
  record: { input: number; split: Split; segment?: SegmentStart; ordinal: number },
) {
  const options = readOptions(environment, skipUpTo(Infinity))
  const reader = readerOf(environment, storeFor(environment, 'locating'), { ...record, step: 0 }, options)
  return reader.locate(record.ordinal)
}

export const METHODS = {
  planJob,
  shareInput,
  runMapTask,
  drainTable,
  cutRanges,
  runReduceTask,
  layOutOutput,
  locateRecord,
}

/** A later layer adds to this interface, and names the module that exports its methods in `extraMethods`. */
export interface Methods extends Readonly<typeof METHODS> {}

export type Method = keyof Methods
export type ArgumentOf<M extends Method> = Parameters<Methods[M]>[1]
export type ResultOf<M extends Method> = Awaited<ReturnType<Methods[M]>>
