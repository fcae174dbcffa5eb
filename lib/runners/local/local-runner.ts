// Runs a job's steps, one after another, on this machine's workers.

import { wholeFile } from '../../input/split.js'
import { readBlocks } from '../../scratch/blocks.js'
import type { AttemptResult } from '../../task/spec.js'
import { StreamInputs } from '../../workers/stream-inputs.js'
import type { Runner, SubmittedJob } from '../runner.js'
import { Attempts } from './attempts.js'
import { type LocalJob, MapPhase, type MapTask } from './map-phase.js'
import { runReducePhase } from './reduce-phase.js'
import { Slots } from './slots.js'

/** The local runner. */
export const runLocally: Runner = async (job, tracker) => {
  const streams = new StreamInputs()
  const attempts = new Attempts(job, tracker, streams)
  const slots = new Slots(job.pool, job.taskSettings.slots)
  const local: LocalJob = { job, tracker, attempts, slots, skipped: 0 }
  const { steps, maps: firstTasks } = job.plan
  for (const { splits } of firstTasks) tracker.expectAccounts(splits)
  const { state } = job.settings
  const kept =
    state && job.plan.keepsState
      ? await (await import('./state-phase.js')).StatePhase.open(local, state)
      : undefined
  try {
    let tasks: readonly MapTask[] = firstTasks
    for (const [step, { reducers }] of steps.entries()) {
      tracker.advance({ map: 0, reduce: 0, step: step + 1, steps: steps.length })
      const maps = step === 0 && kept ? kept : new MapPhase(local, step, tasks)
      const mapped = await maps.run()
      const results = reducers === 0 ? mapped : await runReducePhase(local, step, maps)
      tracker.advance({ reduce: 1 })
      if (step === steps.length - 1) {
        await keepCopy(job, results)
        return await kept?.dropUnused()
      }

      for (const { path } of [...maps.runs, ...tasks.flatMap((task) => task.heldInput ?? [])]) {
        if (path.startsWith(job.stagingFolder)) job.store.scratch.remove(path)
      }
      tasks = tasksReading(results, step)
    }
  } finally {
    streams.close()
    await kept?.close()
  }
}

/** Each part that a step wrote is one map task of the next. */
function tasksReading(results: readonly AttemptResult[], step: number): MapTask[] {
  return results.flatMap(({ held }, part) => {
    if (!held) return []
    const name = `part ${part + 1} of step ${step + 1}`
    const file = { name, path: held.path, isStream: true, size: 0, identity: held.path, changedMs: 0 }
    return [{ input: 0, splits: [wholeFile(file)], weight: held.bytes, heldInput: held }]
  })
}

async function keepCopy(
  { resultsCopy, store }: SubmittedJob,
  results: readonly AttemptResult[],
): Promise<void> {
  const copies = results.flatMap(({ copy }) => copy ?? [])
  if (!resultsCopy || copies.length < results.length) return
  async function* joined() {
    for (const copy of copies) yield* readBlocks(store, copy)
  }
  await resultsCopy.keep(joined())
}
