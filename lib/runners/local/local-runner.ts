// Runs a job's steps, one after another, on this machine's workers.

import { scratchSplit } from '../../input/split.js'
import { AttemptRunner } from '../../scheduler/attempts.js'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { TaskResults } from '../../scheduler/task-results.js'
import { readBlocks } from '../../scratch/blocks.js'
import type { AttemptResult } from '../../task/spec.js'
import { StreamInputs } from '../../workers/stream-inputs.js'
import type { Runner } from '../runner.js'
import { MapPhase, type MapTask } from './map-phase.js'
import { runReducePhase } from './reduce-phase.js'
import { Slots } from './slots.js'

export const runLocally: Runner = async (job, tracker) => {
  const streams = new StreamInputs()
  const attempts = new AttemptRunner(job, tracker, streams)
  const slots = new Slots(job.pool, job.taskSettings.slots)
  const local = { job, tracker, attempts, slots, results: new TaskResults(job, tracker) }
  const { steps, maps: firstTasks } = job.plan
  for (const { splits } of firstTasks) tracker.ledger.expect(splits)
  const { state } = job.settings
  const statePhase =
    state && job.plan.keepsState
      ? await (await import('../../state/phase.js')).StatePhase.open(local, state)
      : undefined
  try {
    let tasks: readonly MapTask[] = firstTasks
    for (const [step, { reducers }] of steps.entries()) {
      tracker.advance({ map: 0, reduce: 0, step: step + 1, steps: steps.length })
      const maps = step === 0 && statePhase ? statePhase : new MapPhase(local, step, tasks)
      const mapped = await maps.run()
      const results = reducers === 0 ? mapped : await runReducePhase(local, step, maps)
      tracker.advance({ reduce: 1 })
      if (step === steps.length - 1) {
        await keepResultsCopy(job, results)
        return await statePhase?.dropUnused()
      }

      for (const { path } of [...maps.runs, ...tasks.flatMap((task) => task.stagedInput ?? [])]) {
        if (path.startsWith(job.stagingFolder)) job.store.scratch.remove(path)
      }
      tasks = tasksReading(results, step)
    }
  } finally {
    streams.close()
    await statePhase?.close()
  }
}

/** Each part that a step wrote is one map task of the next. */
function tasksReading(results: readonly AttemptResult[], step: number): MapTask[] {
  return results.flatMap(({ staged }, part) => {
    if (!staged) return []
    const split = scratchSplit(`part ${part + 1} of step ${step + 1}`)
    return [{ input: 0, splits: [split], weight: staged.bytes, stagedInput: staged }]
  })
}

async function keepResultsCopy({ resultsCopy, store }: SubmittedJob, tasks: readonly AttemptResult[]) {
  const copies = tasks.flatMap(({ copy }) => copy ?? [])
  async function* joined() {
    for (const copy of copies) yield* readBlocks(store, copy)
  }
  if (copies.length === tasks.length) await resultsCopy?.keep(joined())
}
