// Everything that the pool can ask a worker to do. Each takes and returns plain data.

import type { Split } from '../input/split.js'
import { SplitReader, skipUpTo } from '../input/split-reader.js'
import { Scratch } from '../scratch/scratch.js'
import { balancedRanges } from '../shuffle/ranges.js'
import type { Run } from '../shuffle/run.js'
import type { Gap } from '../state/gaps.js'
import type { TaskEnvironment } from '../task/environment.js'
import { readOptions, runMapTask } from '../task/map-task.js'
import { planJob } from '../task/plan.js'
import { runReduceTask } from '../task/reduce-task.js'

async function cutRanges(
  environment: TaskEnvironment,
  { runs, count }: { runs: readonly Run[]; count: number },
) {
  const { scratchFolder, spillCodec, scratchKey } = environment
  return balancedRanges(
    { scratch: new Scratch(() => scratchFolder), codec: spillCodec, key: scratchKey },
    runs,
    count,
  )
}

/** Finds the `file:line` of a record that a lost worker was mapping, by reading up to it again. */
async function locateRecord(
  environment: TaskEnvironment,
  record: { input: number; split: Split | Gap; ordinal: number },
) {
  const { input, split, ordinal } = record
  if ('cellBytes' in split)
    return (await gaps()).readingGap(environment, split, (reader) => describeRecord(reader, ordinal))
  const { format } = environment.steps[0].inputs[input]
  return describeRecord(new SplitReader(split, format, readOptions(environment, skipUpTo(Infinity))), ordinal)
}

async function describeRecord(reader: SplitReader<unknown>, ordinal: number): Promise<string> {
  let index = ordinal
  for await (const batch of reader.batches()) {
    if (index < batch.records.length) return reader.describe(batch.place(index))
    index -= batch.records.length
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
  identifyFiles: lazy(async () => (await survey()).identifyFiles),
  surveyFiles: lazy(async () => (await survey()).surveyFiles),
  mapGaps: lazy(async () => (await gaps()).mapGaps),
  writePairs: lazy(async () => (await import('../state/write-pairs.js')).writePairs),
  planJob,
  runMapTask,
  cutRanges,
  runReduceTask,
  locateRecord,
}

export type Method = keyof typeof METHODS
export type ArgumentOf<M extends Method> = Parameters<(typeof METHODS)[M]>[1]
export type ResultOf<M extends Method> = Awaited<ReturnType<(typeof METHODS)[M]>>
