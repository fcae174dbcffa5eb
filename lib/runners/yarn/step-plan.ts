// A step's map tasks and its reducers' key ranges. Hadoop must be told both before any task has run,
// so the ranges are cut from a sample, which the job's own mapper maps on the submitter's machine.

import { join } from 'node:path'
import { records } from '../../formats/records.js'
import { planTasks } from '../../input/planner.js'
import type { InputFile } from '../../input/split.js'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { partitionRanges } from '../../shuffle/ranges.js'
import type { KeyRange, Run } from '../../shuffle/run.js'
import type { PlannedMap } from '../../task/plan.js'
import type { MapWork } from '../../task/spec.js'
import { WorkerFailure } from '../../workers/failure.js'
import { withRetries } from '../../workers/retry.js'
import { CLUSTER_TASK_BYTES } from '../runner.js'

const INPUT_BYTES_PER_REDUCER = 1 << 30
const MAX_DEFAULT_REDUCERS = 1000
const SAMPLED_FILES = 256
const SAMPLE_POINTS = 64
/** At each point. */
const SAMPLE_RECORDS = 2000
const MIN_POINT_BYTES = 64 << 10
/** A run's index has at most 256 keys, so many reducers need a sample of several runs. */
const REDUCERS_PER_SAMPLE_TASK = 16

/** The map tasks of a later step, which read the parts that the step before has written. */
export async function mapsReading(
  { taskSettings }: SubmittedJob,
  parts: readonly InputFile[],
  taskBytes = CLUSTER_TASK_BYTES,
): Promise<PlannedMap[]> {
  const options = { ...taskSettings, codecs: [], salvage: false, workers: 1, maxMaps: Infinity, taskBytes }
  return (await planTasks(parts, records(), options)).map((task) => ({ ...task, input: 0 }))
}

/** One range for each reducer, and none for a map-only step. */
export async function rangesFor(
  job: SubmittedJob,
  step: number,
  maps: readonly PlannedMap[],
): Promise<KeyRange[]> {
  const { hasPartition, reducers = defaultReducers(maps) } = job.plan.steps[step]
  if (reducers === 0) return []
  if (hasPartition || reducers === 1) return partitionRanges(reducers)
  const points = await samplePoints(job, step, maps)
  const runs: Run[] = []
  for (const [index, work] of sampleTasks(points, reducers).entries()) {
    const id = `attempt_sample_${step + 1}_m_${index}`
    const destination = { kind: 'staged', typed: true, folder: join(job.stagingFolder, id) } as const
    const spec = { ...work, id, step, index, destination, skipsLeft: Infinity, sampleRecords: SAMPLE_RECORDS }
    try {
      runs.push(...(await job.pool.call('runMapTask', spec)).runs)
    } catch (error) {
      // The code may need what only the cluster has. If the fault is real, a task will report it.
      if (!(error instanceof WorkerFailure)) throw error
      job.signal.throwIfAborted()
    }
  }
  return withRetries(job, () => job.pool.call('cutRanges', { runs, count: reducers }))
}

function defaultReducers(maps: readonly PlannedMap[]): number {
  const bytes = maps.reduce((total, { weight }) => total + weight, 0)
  return Math.max(1, Math.min(MAX_DEFAULT_REDUCERS, Math.ceil(bytes / INPUT_BYTES_PER_REDUCER)))
}

/** Plans again with small tasks, to find offsets inside the files at which reading can start. */
async function samplePoints(job: SubmittedJob, step: number, maps: readonly PlannedMap[]) {
  const inputs = job.plan.steps[step].inputNames.map((name, input) => {
    const splits = maps.flatMap((map) => (map.input === input ? map.splits : []))
    const files = new Map(splits.map(({ file }) => [`${file.path} ${file.identity}`, file]))
    return [name, pickEvenly([...files.values()], SAMPLED_FILES)] as const
  })
  const bytes = inputs.flatMap(([, files]) => files).reduce((total, { size }) => total + size, 0)
  const taskBytes = Math.max(MIN_POINT_BYTES, bytes / SAMPLE_POINTS)
  const request = { files: Object.fromEntries(inputs), workers: 1, maxMaps: Infinity, taskBytes }
  const tasks =
    step === 0
      ? (await withRetries(job, () => job.pool.call('planJob', request))).maps
      : await mapsReading(job, inputs[0][1], taskBytes)
  return pickEvenly(tasks, SAMPLE_POINTS).map(({ input, splits }) => ({
    input,
    splits: pickEvenly(splits, 2),
  }))
}

/** As few tasks as possible, since each runs the job's `setup`. */
function sampleTasks(points: readonly MapWork[], reducers: number): MapWork[] {
  const perTask = Math.ceil((points.length * REDUCERS_PER_SAMPLE_TASK) / reducers)
  const tasks: MapWork[] = []
  for (const { input, splits } of points) {
    const last = tasks.at(-1)
    if (last?.input !== input || last.splits.length >= perTask) tasks.push({ input, splits })
    else tasks[tasks.length - 1] = { input, splits: [...last.splits, ...splits] }
  }
  return tasks
}

function pickEvenly<T>(items: readonly T[], most: number): T[] {
  const count = Math.min(most, items.length)
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)])
}
