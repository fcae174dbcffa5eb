// A reduce task: one key range of every run → merge → reducer → OutputFormat.

import { maybeYield, paced } from '../base/pacing.js'
import { mergeRuns } from '../shuffle/merge.js'
import { TaskAttempt } from './attempt.js'
import type { TaskEnvironment } from './environment.js'
import { KeyClock } from './key-clock.js'
import type { ReduceResult, ReduceSpec } from './spec.js'

/** The rest of the buffer's share is for records on their way out, and for the job's own code. */
const MERGE_SHARE = 0.4

export function runReduceTask(environment: TaskEnvironment, spec: ReduceSpec): Promise<ReduceResult> {
  const attempt = new TaskAttempt(environment, spec, 'reduce')
  const { shuffle, task } = attempt
  const { metrics } = shuffle
  const { workerState } = environment
  // Ranges are cut to be equal, so this is a fair guess at the size of this one.
  const expectedBytes = spec.runs.reduce((total, run) => total + run.plainBytes, 0) / (spec.reducers ?? 1)

  return attempt.run(async () => {
    environment.buffer.release()
    const part = attempt.openPart()
    const budgetBytes = MERGE_SHARE * environment.buffer.budgetBytes()
    const { blocks, made } = await attempt.call('While combining', () =>
      paced(mergeRuns(shuffle, spec.runs, budgetBytes, spec.range), task.signal),
    )
    const keyClock = new KeyClock()
    keyClock.start()
    metrics.start('reducing')
    const { heavyKeys } = await attempt.reduce(shuffle, blocks, part, async ({ groups, bytes }) => {
      keyClock.lap(groups)
      workerState.progress = Math.min(0.99, bytes / expectedBytes)
      metrics.start('writing')
      await (part.settle() ?? maybeYield())
      metrics.start('reducing')
    })
    for (const run of made) shuffle.store.scratch.remove(run.path)
    metrics.start('writing')
    await part.close()
    metrics.count('MERGED_MAP_OUTPUTS', spec.runs.length)
    return { heaviestKeys: heavyKeys.list, longestKeyMs: Math.round(keyClock.longestMs) }
  })
}
