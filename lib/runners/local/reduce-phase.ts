// One step's reduce tasks: how many, over which keys.

import { MAX_REDUCERS } from '../../base/limits.js'
import { type Maps, Phase, type RunningJob } from '../../scheduler/phase.js'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { partitionRanges } from '../../shuffle/ranges.js'
import type { KeyRange, Run } from '../../shuffle/run.js'
import type { ReduceResult } from '../../task/spec.js'
import { withRetries } from '../../workers/retry.js'

/** Below this, a second part file is more of a nuisance than a gain. */
const MIN_REDUCER_BYTES = 2 << 20
const MAX_REDUCER_BYTES = 1 << 30

export async function runReducePhase(context: RunningJob, step: number, maps: Maps): Promise<ReduceResult[]> {
  const { job, tracker } = context
  const { steps } = job.plan
  const reducers = steps[step].reducers ?? reducersFor(maps.runs, job.settings.workers)
  const ranges = steps[step].hasPartition ? partitionRanges(reducers) : await cutRanges(job, maps, reducers)
  const weights = ranges.map(() => 1)
  const phase = new Phase(context, 'reduce', weights)
  tracker.step.hasOwnReducers = steps[step].hasOwnReducers
  for (const run of maps.runs) tracker.count('REDUCE_SHUFFLE_BYTES', run.bytes)

  const task = { prepare: () => maps.restore(), damaged: (path: string) => maps.discard(path) }
  return phase.run((index) =>
    phase.attempt(index, { ...task, input: `Part ${index + 1} of ${reducers}` }, (spec, hooks) =>
      job.pool.call('runReduceTask', { ...spec, reducers, runs: maps.runs, range: ranges[index] }, hooks),
    ),
  )
}

/** Enough to keep every worker busy, and a multiple of them once parts grow large. */
function reducersFor(runs: readonly Run[], workers: number): number {
  const bytes = runs.reduce((total, run) => total + run.plainBytes, 0)
  const rounds = Math.ceil(bytes / (workers * MAX_REDUCER_BYTES))
  return Math.max(1, Math.min(MAX_REDUCERS, rounds * workers, Math.floor(bytes / MIN_REDUCER_BYTES)))
}

function cutRanges(job: SubmittedJob, maps: Maps, count: number): Promise<KeyRange[]> {
  const attempt = async () => {
    await maps.restore()
    return job.pool.call('cutRanges', { runs: maps.runs, count })
  }
  return withRetries(job, attempt, { recover: ({ path }) => (path ? maps.discard(path) : undefined) })
}
