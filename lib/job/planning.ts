// Plans a job in a worker, because only its formats know how its files split, and job code never runs here.
// A long list of files goes a slice at a time: every message is copied several times on its way.

import { tooManyMaps } from '../base/limits.js'
import type { Settings } from '../base/settings.js'
import { DEFAULT_MAX_MAPS, oneTaskForEachStream, weightOf } from '../input/planner.js'
import type { InputFile } from '../input/split.js'
import { CLUSTER_TASK_BYTES } from '../runners/runner.js'
import type { JobPlan, PlannedMap, PlanRequest } from '../task/plan.js'
import type { WorkerPool } from '../workers/pool.js'
import { tryOnce } from '../workers/retry.js'

const FILES_PER_SLICE = 2000

/** Empties the lists in `files`, so that they and the plan's copies are not held together. */
export async function planInSlices(
  pool: WorkerPool,
  files: Record<string, InputFile[]>,
  settings: Settings,
): Promise<JobPlan> {
  const plan = await joinedSlices(pool, files, settings)
  // Local workers go on where they were in a compressed tar, but each task on a cluster would start it again.
  if (settings.runner === 'local' || plan.hasOwnPlanner) return plan
  return { ...plan, maps: oneTaskForEachStream(plan.maps) }
}

async function joinedSlices(
  pool: WorkerPool,
  files: Record<string, InputFile[]>,
  { workers, splitBytes, reducers, state, runner, maxMaps = DEFAULT_MAX_MAPS }: Settings,
): Promise<JobPlan> {
  const taskBytes = runner === 'local' ? undefined : CLUSTER_TASK_BYTES
  const request = { splitBytes, taskBytes, reducers, maxMaps, keepsState: !!state }
  const plan = (some: PlanRequest['files'], share = 1) =>
    tryOnce(pool, () => pool.call('planJob', { ...request, files: some, workers: share * workers }))
  if (Object.values(files).flat().length <= FILES_PER_SLICE) return plan(files)

  const none = Object.fromEntries(Object.keys(files).map((name) => [name, []]))
  const emptyPlan = await plan(none)
  if (emptyPlan.hasOwnPlanner) return plan(files)
  const totalWeight = totalWeightOf(Object.values(files).flat())
  const maps: PlannedMap[] = []
  for (const name of emptyPlan.steps[0].inputNames) {
    while (files[name].length > 0) {
      const slices = Array.from({ length: pool.workers }, () => files[name].splice(0, FILES_PER_SLICE))
      // A slice is cut into tasks as if for its own share of the workers.
      const plans = slices
        .filter((slice) => slice.length > 0)
        .map((slice) => plan({ ...none, [name]: slice }, totalWeightOf(slice) / totalWeight))
      await Promise.allSettled(plans) // so that a failure is always that of the earliest slice
      for (const planned of plans) for (const task of (await planned).maps) maps.push(task)
      if (maps.length > maxMaps && !emptyPlan.keepsState) throw tooManyMaps(maps.length, maxMaps)
    }
  }
  return { ...emptyPlan, maps }
}

function totalWeightOf(files: readonly InputFile[]): number {
  return files.reduce((total, { size }) => total + weightOf(size), 0)
}
