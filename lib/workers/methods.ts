// Everything that the pool can ask a worker to do. Each takes and returns plain data.

import { countOf } from '../input/bulk-batch.js'
import type { SegmentStart, SharingSpec } from '../input/segments.js'
import type { Split } from '../input/split.js'
import { type SplitReader, skipUpTo } from '../input/split-reader.js'
import { balancedRanges } from '../shuffle/ranges.js'
import type { Run } from '../shuffle/run.js'
import type { Gap } from '../state/gaps.js'
import type { TaskEnvironment } from '../task/environment.js'
import { drainTable } from '../task/map-output.js'
import { readerOf, readOptions, runMapTask } from '../task/map-task.js'
import { planJob } from '../task/plan.js'
import { runReduceTask } from '../task/reduce-task.js'
import { storeFor } from '../task/shuffle-context.js'

async function cutRanges(
  environment: TaskEnvironment,
  { runs, count }: { runs: readonly Run[]; count: number },
) {
  return balancedRanges(storeFor(environment, 'ranges'), runs, count)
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
  record: { input: number; split: Split | Gap; segment?: SegmentStart; ordinal: number },
) {
  const { split, ordinal } = record
  if ('cellBytes' in split)
    return (await gaps()).readingGap(environment, split, (reader) => describeRecord(reader, ordinal))
  const options = readOptions(environment, skipUpTo(Infinity))
  return describeRecord(
    readerOf(environment, storeFor(environment, 'locating'), { ...record, step: 0 }, options),
    ordinal,
  )
}

async function describeRecord(reader: SplitReader<unknown>, ordinal: number): Promise<string> {
  let index = ordinal
  for await (const batch of reader.batches()) {
    if (index < countOf(batch)) return reader.describe(batch.place(index))
    index -= countOf(batch)
  }
  return reader.describe()
}

const gaps = () => import('../state/map-gaps.js')
const survey = () => import('../state/survey.js')

/** A method whose code is loaded only by the jobs that call it. */
function lazy<A, R>(load: () => Promise<(environment: TaskEnvironment, argument: A) => Promise<R>>) {
  return async (environment: TaskEnvironment, argument: A) => (await load())(environment, argument)
}

export const METHODS = {
  checkFacts: lazy(async () => (await survey()).checkFacts),
  identifyFiles: lazy(async () => (await survey()).identifyFiles),
  surveyFiles: lazy(async () => (await survey()).surveyFiles),
  mapGaps: lazy(async () => (await gaps()).mapGaps),
  writePairs: lazy(async () => (await import('../state/write-pairs.js')).writePairs),
  planJob,
  shareInput,
  runMapTask,
  drainTable,
  cutRanges,
  runReduceTask,
  locateRecord,
}

export type Method = keyof typeof METHODS
export type ArgumentOf<M extends Method> = Parameters<(typeof METHODS)[M]>[1]
export type ResultOf<M extends Method> = Awaited<ReturnType<(typeof METHODS)[M]>>
