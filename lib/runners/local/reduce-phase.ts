// One step's reduce tasks: how many, over which keys.

import { MAX_REDUCERS } from '../../base/limits.js'
import { partitionRanges } from '../../shuffle/ranges.js'
import type { KeyRange, Run } from '../../shuffle/run.js'
import type { ReduceResult } from '../../task/spec.js'
import { errorOf, WorkerFailure } from '../../workers/failure.js'
import type { SubmittedJob } from '../runner.js'
import type { LocalJob, Maps } from './map-phase.js'
import { Phase } from './phase.js'

/** Below this, a second part file is more of a nuisance than a gain. */
const MIN_REDUCER_BYTES = 2 << 20
const MAX_REDUCER_BYTES = 1 << 30

/** Runs the reduce tasks over what a map phase left. */
export async function runReducePhase(
  { job, tracker, attempts }: LocalJob,
  step: number,
  maps: Maps,
): Promise<ReduceResult[]> {
  const { steps } = job.plan
  const reducers = steps[step].reducers ?? reducersFor(maps.runs, job.settings.workers)
  const ranges = steps[step].hasPartition ? partitionRanges(reducers) : await cutRanges(job, maps, reducers)
  const phase = new Phase(
    job,
    tracker,
    'reduce',
    ranges.map(() => 1),
    step === steps.length - 1 ? 'output' : 'pairs',
  )
  tracker.step.hasOwnReducers = steps[step].hasOwnReducers
  for (const run of maps.runs) tracker.count('REDUCE_SHUFFLE_BYTES', run.bytes)

  const results = await phase.run((index) =>
    attempts.run({
      phase: 'reduce',
      step,
      index,
      input: `Part ${index + 1} of ${reducers}`,
      output: phase.output,
      progress: (fraction) => phase.progress(index, fraction),
      prepare: () => maps.restore(),
      damaged: (path) => maps.discard(path),
      attempt(id, hooks) {
        const destination = phase.destination(index, id)
        const spec = { id, step, index, reducers, destination, runs: maps.runs, range: ranges[index] }
        return job.pool.call('runReduceTask', spec, hooks)
      },
    }),
  )
  for (const result of results) tracker.addHeavyKeys(result)
  return results
}

/** Enough to keep every worker busy, and a multiple of them once parts grow large. */
function reducersFor(runs: readonly Run[], workers: number): number {
  const bytes = runs.reduce((total, run) => total + run.plainBytes, 0)
  const rounds = Math.ceil(bytes / (workers * MAX_REDUCER_BYTES))
  return Math.max(1, Math.min(MAX_REDUCERS, rounds * workers, Math.floor(bytes / MIN_REDUCER_BYTES)))
}

async function cutRanges(job: SubmittedJob, maps: Maps, count: number): Promise<KeyRange[]> {
  for (let failures = 1; ; failures++) {
    await maps.restore()
    try {
      return await job.pool.call('cutRanges', { runs: maps.runs, count })
    } catch (error) {
      if (!(error instanceof WorkerFailure)) throw error
      const { failure } = error
      if (failure.kind === 'final' || failures >= job.settings.maxAttempts) throw errorOf(failure)
      if (failure.path) maps.discard(failure.path)
    }
  }
}
