// A reduce task: one key range of every run → merge → reducer → OutputFormat.

import { breathe, paced } from '../base/pacing.js'
import { describe } from '../base/text.js'
import { Cursor } from '../shuffle/cursor.js'
import { mergeRuns } from '../shuffle/merge.js'
import { Attempt } from './attempt.js'
import type { Reduction } from './bulk.js'
import type { TaskEnvironment } from './environment.js'
import { KeyClock } from './key-clock.js'
import { Reducer } from './reducer.js'
import type { ReduceResult, ReduceSpec } from './spec.js'

/** The rest of the buffer's share is for records on their way out, and for the job's own code. */
const MERGE_SHARE = 0.4

/** Runs one attempt at a reduce task. */
export function runReduceTask(environment: TaskEnvironment, spec: ReduceSpec): Promise<ReduceResult> {
  const attempt = new Attempt(environment, spec, 'reduce')
  const { shuffle, step, task } = attempt
  const { metrics } = shuffle
  const { vitals } = environment
  // Ranges are cut to be equal, so this is a fair guess at the size of this one.
  const expectedBytes = spec.runs.reduce((total, run) => total + run.plainBytes, 0) / (spec.reducers ?? 1)

  return attempt.run(async () => {
    environment.buffer.release()
    const part = attempt.openPart()
    const emitter = attempt.emitterTo(part)
    let reducer: Reduction | undefined
    const keyClock = new KeyClock()
    try {
      const budgetBytes = MERGE_SHARE * environment.buffer.budgetBytes()
      const { blocks, made } = await paced(
        mergeRuns(shuffle, spec.runs, budgetBytes, spec.range),
        task.signal,
      )
      metrics.start('reducing')
      const cursor = new Cursor(blocks)
      reducer =
        step.bulkReduce?.(attempt, emitter, cursor) ??
        new Reducer(shuffle, cursor, { reduce: step.reduce, emitter, task, vitals })
      keyClock.start()
      while (await reducer.slice()) {
        keyClock.lap(reducer.groups)
        vitals.progress = Math.min(0.99, reducer.bytes / expectedBytes)
        metrics.start('writing')
        await (part.settle() ?? breathe())
        task.signal.throwIfAborted()
        metrics.start('reducing')
      }
      keyClock.lap(reducer.groups)
      for (const run of made) shuffle.store.scratch.remove(run.path)
    } catch (error) {
      const key = reducer?.key
      throw attempt.blame(error, key === undefined ? 'While combining' : `At the key ${describe(key)}`)
    }
    await attempt.cleanUp(emitter)
    metrics.start('writing')
    await part.close()

    metrics.count('REDUCE_INPUT_GROUPS', reducer.groups)
    metrics.count('REDUCE_INPUT_RECORDS', reducer.records)
    metrics.count('REDUCE_OUTPUT_RECORDS', emitter.pairs)
    metrics.count('MERGED_MAP_OUTPUTS', spec.runs.length)
    return { heaviestKeys: reducer.heavyKeys.list, longestKeyMs: Math.round(keyClock.longestMs) }
  })
}
