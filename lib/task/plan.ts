// What a runner needs to know about a job whose code it never loads: its steps, and its first map tasks.

import { UsageError } from '../base/errors.js'
import { tooManyMaps } from '../base/limits.js'
import { describe } from '../base/text.js'
import { planTasks } from '../input/planner.js'
import type { InputFile } from '../input/split.js'
import { readyFormat } from '../output/format.js'
import { compressorNamed } from '../output/part-files.js'
import type { TaskEnvironment } from './environment.js'
import type { MapWork } from './spec.js'
import type { InputFields } from './status.js'
import { assertCanSkipShuffle, type Step } from './step.js'

export interface PlanRequest {
  /** By input name. A job without `inputs` has one, named "". */
  readonly files: Readonly<Record<string, readonly InputFile[]>>
  readonly workers: number
  readonly splitBytes?: number
  readonly taskBytes?: number
  readonly reducers?: number
  readonly maxMaps: number
  readonly keepsState?: boolean
}

/** A step, without its code. */
export interface StepShape {
  /** `[""]` unless the step has `inputs`. */
  readonly inputNames: readonly string[]
  /** Undefined if it is to be chosen once the maps are done. */
  readonly reducers?: number
  /** Whether the step sets that number itself. */
  readonly hasOwnReducers: boolean
  readonly hasPartition: boolean
  /** Whether the engine added it, to write the output of the step before. */
  readonly isWriting?: boolean
}

/** One map task of a job's first step. */
export interface PlannedMap extends MapWork {
  /** An estimate of its input, in decompressed bytes. */
  readonly weight: number
  readonly canShare?: boolean
}

/** A job's steps, and the map tasks of the first, in input order. */
export interface JobPlan {
  readonly steps: readonly StepShape[]
  readonly maps: readonly PlannedMap[]
  readonly inputFields: readonly InputFields[]
  /** Whether the output's format compresses its own content. */
  readonly isSealed: boolean
  /** Whether a format plans its own tasks, and so must see all its files together. */
  readonly hasOwnPlanner: boolean
  /** If so, `maps` only lists whole files, in batches. They are split once it is known what `--state` holds. */
  readonly keepsState?: boolean
}

/** Checks a loaded job against its settings, and plans it. */
export async function planJob(environment: TaskEnvironment, request: PlanRequest): Promise<JobPlan> {
  const { steps, inputFields, codecs, settings } = environment
  const { output } = steps[steps.length - 1]
  const isSealed = output.sealed !== undefined && settings.target !== 'results'
  if (settings.compress !== undefined) compressorNamed(settings.compress, codecs)
  if (isSealed) await readyFormat(output, undefined, settings.compress)
  const isChain = steps.filter(({ isWriting }) => !isWriting).length > 1
  const shapes = steps.map((step, index) => shapeOf(step, isChain ? `Step ${index + 1}` : 'The job', request))
  assertInputsMatch(shapes[0].inputNames, Object.keys(request.files))

  const options = { ...request, codecs, encoding: settings.encoding, salvage: settings.salvage }
  // A format that plans its own tasks may give a task's records in an order, or a number, of its own.
  const hasOwnPlanner = steps[0].inputs.some(({ format }) => format.plan)
  const keepsState = request.keepsState && !hasOwnPlanner
  const maps: PlannedMap[] = []
  for (const [input, { name = '', format, skipsFile }] of steps[0].inputs.entries()) {
    const tasks = await planTasks(
      // Damage to an archive may have lost members that were wanted, so it is reported whatever its name.
      request.files[name].filter((file) => file.member?.fault?.isDamage || !skipsFile?.(file)),
      keepsState ? { ...format, splittable: false } : format,
      keepsState ? { ...options, splitBytes: undefined } : options,
    )
    for (const task of tasks) maps.push({ ...task, input })
  }
  if (maps.length > request.maxMaps && !keepsState) throw tooManyMaps(maps.length, request.maxMaps)
  return { steps: shapes, maps, inputFields, isSealed, hasOwnPlanner, keepsState }
}

function shapeOf(step: Step, owner: string, request: PlanRequest): StepShape {
  const hasPartition = step.partition !== undefined
  const asked = step.isWriting ? request.reducers || undefined : request.reducers
  // A partition function needs the number before any map has run.
  const reducers = step.reducers ?? asked ?? (hasPartition ? request.workers : undefined)
  if (reducers === 0) assertCanSkipShuffle(step, owner)
  return {
    inputNames: step.inputs.map(({ name = '' }) => name),
    reducers,
    hasOwnReducers: step.reducers !== undefined,
    hasPartition,
    isWriting: step.isWriting,
  }
}

/** What the writing step's files must agree on. */
export async function layOutOutput(
  { steps }: TaskEnvironment,
  findings: readonly unknown[],
): Promise<unknown> {
  return (await steps[steps.length - 1].output.sealed?.load())?.layoutOf(findings)
}

/** Throws unless the inputs that were given are those that the job names. */
export function assertInputsMatch(declared: readonly string[], given: readonly string[]): void {
  const unknown = given.find((name) => !declared.includes(name))
  const missing = declared.find((name) => !given.includes(name))
  if (unknown === undefined && missing === undefined) return
  if (declared.includes(''))
    throw new UsageError(`The job has no named inputs, so it cannot take --input ${unknown}=….`)
  let problem = `needs its input ${describe(missing)}`
  if (unknown !== undefined) problem = unknown ? `has no input ${describe(unknown)}` : 'has named inputs'
  throw new UsageError(
    `The job ${problem}. Give ${declared.map((name) => `--input ${name}=GLOB`).join(' ')}.`,
  )
}
