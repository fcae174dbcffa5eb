// Everything that the pool can ask a worker to do. Each takes and returns plain data.

import type { Split } from '../../input/split.js'
import { SplitReader, skipUpTo } from '../../input/split-reader.js'
import { balancedRanges } from '../../shuffle/ranges.js'
import type { Run } from '../../shuffle/run.js'
import { Scratch } from '../../storage/scratch.js'
import type { TaskEnvironment } from '../../task/environment.js'
import { readOptions, runMapTask } from '../../task/map-task.js'
import { planJob } from '../../task/plan.js'
import { runReduceTask } from '../../task/reduce-task.js'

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
  record: { input: number; split: Split; ordinal: number },
) {
  const { format } = environment.steps[0].inputs[record.input]
  const reader = new SplitReader(record.split, format, readOptions(environment, skipUpTo(Infinity)))
  let index = record.ordinal
  for await (const batch of reader.batches()) {
    if (index < batch.records.length) return reader.describe(batch.place(index))
    index -= batch.records.length
  }
  return reader.describe()
}

export const METHODS = { planJob, runMapTask, cutRanges, runReduceTask, locateRecord }

export type Method = keyof typeof METHODS
export type ArgumentOf<M extends Method> = Parameters<(typeof METHODS)[M]>[1]
export type ResultOf<M extends Method> = Awaited<ReturnType<(typeof METHODS)[M]>>
