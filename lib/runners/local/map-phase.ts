// One step's map tasks, and the runs that they leave.

import { RiffleError } from '../../base/errors.js'
import { plural, printable } from '../../base/text.js'
import { type Rejection, skipAdvice } from '../../input/split-reader.js'
import { type BlockFile, readBlocks } from '../../scratch/blocks.js'
import type { Run } from '../../shuffle/run.js'
import { assertKeysCanMeet } from '../../task/key-types.js'
import type { PlannedMap, StepShape } from '../../task/plan.js'
import type { AttemptResult, MapResult, MapSpec } from '../../task/spec.js'
import { WorkerFailure } from '../../workers/failure.js'
import { READER_BYTES } from '../../workers/memory-plan.js'
import type { SubmittedJob } from '../runner.js'
import type { Tracker } from '../tracker.js'
import type { Attempts } from './attempts.js'
import { MapOutputs } from './map-outputs.js'
import { Phase } from './phase.js'
import { type Answering, inputsToShare, type RunSegment, SharedInput } from './shared-input.js'
import type { Slots } from './slots.js'

/** Stands for a stream's weight, which nobody knows. */
const MAX_WEIGHT = 2 ** 40

/** A map task of any step. */
export type MapTask = PlannedMap & { readonly heldInput?: BlockFile }

/** What the phases of one job share. */
export interface LocalJob {
  readonly job: SubmittedJob
  readonly tracker: Tracker
  readonly attempts: Attempts
  readonly slots: Slots
  /** How many bad records the finished tasks have passed over. */
  skipped: number
}

/** A step's map phase. */
export interface Maps {
  /** Every run, in input order. */
  readonly runs: Run[]
  /** Resolves with the tasks that wrote output, if the step is map-only. */
  run(): Promise<AttemptResult[]>
  /** Gives up a run that is damaged. */
  discard(path: string): void
  /** Makes again the runs that have been lost or given up. The caller must have an idle worker. */
  restore(): Promise<void>
}

/** Runs a step's map tasks, and runs one again if its output is lost. */
export class MapPhase implements Maps {
  private readonly phase: Phase
  private readonly outputs: MapOutputs
  private readonly shared = new Map<number, SharedInput>()
  private readonly keepsTables: boolean

  constructor(
    private readonly local: LocalJob,
    private readonly step: number,
    private readonly tasks: readonly MapTask[],
  ) {
    const { job, tracker } = local
    const { steps } = job.plan
    const yields = steps[step].reducers !== 0 ? 'runs' : step === steps.length - 1 ? 'output' : 'pairs'
    const weights = tasks.map(({ weight }) => Math.min(weight, MAX_WEIGHT))
    this.phase = new Phase(job, tracker, 'map', weights, yields)
    this.outputs = new MapOutputs(tasks.length, job.pool, (index) => this.runAgain(index))
    for (const [index, segmentBytes] of inputsToShare(tasks, job.settings, local.slots.plan.bytes)) {
      const runSegment: RunSegment = (...segment) => this.runSegment(index, ...segment)
      this.shared.set(
        index,
        new SharedInput(local, this.phase, { ...tasks[index], index, segmentBytes }, runSegment),
      )
    }
    // A lost table is made again from its tasks, one by one.
    this.keepsTables = tasks.every(canRunAgain)
  }

  get runs(): Run[] {
    return this.outputs.runs
  }

  async run(): Promise<MapResult[]> {
    const { job, tracker } = this.local
    const results = await this.phase
      .run((index) => this.runWithinAllowance(index, { index }), this.shared)
      .finally(() => Promise.all([...this.shared.values()].map((input) => input.close())))
    for (const { firstRejections, rejects } of results) {
      tracker.addRejections(firstRejections)
      if (rejects) await job.writeRejects(readBlocks(job.store, rejects))
    }
    checkKeyTypes(job.plan.steps[this.step], results)
    if (results.some(({ tasks }) => tasks.length === 0)) await this.drainTables(results.length)
    this.outputs.expectAll()
    await Promise.all(Array.from({ length: job.settings.workers }, () => this.restore()))
    return results
  }

  discard(path: string): void {
    this.outputs.discard(path, (index) => canRunAgain(this.tasks[index]))
  }

  restore(): Promise<void> {
    return this.outputs.restore()
  }

  /** Each worker's part of what shared inputs take. */
  private get reservedBytes(): number {
    const { job, slots } = this.local
    return (this.shared.size * READER_BYTES + slots.residentBytes) / job.pool.workers
  }

  /** Only the runs of the last step need never be removed. After a loss, the job takes no second chance. */
  private get runsMayStay(): boolean {
    const { plan, pool } = this.local.job
    return this.step === plan.steps.length - 1 && pool.losses === 0
  }

  /** The tasks of a table that cannot be drained are simply missing, and are run again. */
  private async drainTables(tasks: number): Promise<void> {
    const { job, tracker } = this.local
    const { step } = this
    const spec = {
      step,
      reducers: job.plan.steps[step].reducers,
      keepsRunInMemory: this.runsMayStay,
      reservedBytes: this.reservedBytes,
    }
    const drain = async (worker: number) => {
      try {
        const result = await job.pool.call('drainTable', { ...spec, id: `table_${step + 1}_${worker}` })
        this.outputs.add(result)
        tracker.addResult(result)
      } catch (error) {
        if (!(error instanceof WorkerFailure) || job.pool.isClosed) throw error
      }
    }
    const workers = Math.min(job.settings.workers, tasks)
    await Promise.all(Array.from({ length: workers }, (_, worker) => drain(worker)))
  }

  /** Its counters and named outputs are already in, so only its runs are taken. */
  private async runAgain(index: number): Promise<readonly Run[]> {
    return (await this.runTask(index, { index, skipsLeft: Infinity })).runs
  }

  private runSegment(planned: number, ...[segment, answer]: Parameters<RunSegment>) {
    const index = this.outputs.numberFor({ task: planned, segment: segment.number })
    return this.runWithinAllowance(planned, { index, segment }, answer)
  }

  /** Tasks that run together cannot know each other's bad records, so the total is checked as each ends. */
  private async runWithinAllowance(
    planned: number,
    own: Pick<MapSpec, 'index' | 'segment'>,
    answer?: Answering,
  ) {
    const { local } = this
    const { skipBad } = local.job.settings
    const task = this.tasks[planned]
    const spec = {
      ...own,
      skipsLeft: skipBad - local.skipped,
      keepsTable: this.keepsTables,
      keepsRunInMemory: canRunAgain(task),
    }
    const result = await this.runTask(planned, spec, answer)
    this.outputs.add(result)
    spendAllowance(local, result.counters.MAP_SKIPPED_RECORDS ?? 0, result.firstRejections)
    if (this.step === 0) local.tracker.addAccounts(result.accounts)
    return { ...result, input: task.input }
  }

  private runTask(
    planned: number,
    own: Partial<MapSpec> & Pick<MapSpec, 'index' | 'skipsLeft'>,
    answer?: Answering,
  ) {
    const { job, attempts } = this.local
    const { phase, step } = this
    const { weight, canShare, ...work } = this.tasks[planned]
    const { index, segment } = own
    const { reducers } = job.plan.steps[step]
    return attempts.run({
      phase: 'map',
      step,
      index,
      input:
        describeWork(work.splits) + (segment?.number ? `, from byte ${segment.start} of its content` : ''),
      work: { ...work, segment },
      output: phase.output,
      answer,
      progress: segment ? () => {} : (fraction) => phase.progress(planned, fraction),
      attempt: (id, hooks) => {
        const destination = phase.destination(planned, id, segment?.number)
        const keepsRunInMemory = own.keepsRunInMemory && this.runsMayStay
        const spec = {
          ...work,
          ...own,
          id,
          step,
          reducers,
          destination,
          keepsRunInMemory,
          reservedBytes: this.reservedBytes,
        }
        return job.pool.call('runMapTask', spec, hooks)
      },
    })
  }
}

function canRunAgain({ splits, heldInput }: MapTask): boolean {
  return heldInput !== undefined || splits.every(({ file }) => !file.isStream)
}

/** Charges a task's bad records to the job, and throws if they are more than it allows. */
export function spendAllowance(
  local: Pick<LocalJob, 'job' | 'skipped'>,
  skipped: number,
  first: readonly Rejection[],
): void {
  const limit = local.job.settings.skipBad
  local.skipped += skipped
  if (local.skipped <= limit) return
  const [{ file, line, offset, reason, text }] = first
  const where = printable(file) + (line === undefined ? `, byte ${offset}` : `:${line}`)
  throw new RiffleError(`${where}: bad record: ${printable(reason)}\n  ${text}\n${skipAdvice(limit)}`)
}

/** Throws if the keys of a step's inputs can never meet. */
export function checkKeyTypes(
  { inputNames }: StepShape,
  outputs: readonly { input: number; keyTypes: readonly string[] }[],
): void {
  const types = inputNames.map(() => new Set<string>())
  for (const { input, keyTypes } of outputs) for (const type of keyTypes) types[input].add(type)
  assertKeysCanMeet(new Map(inputNames.map((name, input) => [name, types[input]])))
}

/** What a map task reads, in words. */
export function describeWork([first, ...others]: PlannedMap['splits']): string {
  const part = first.start > 0 || first.end < first.file.size ? `, bytes ${first.start} to ${first.end}` : ''
  return (
    printable(first.file.name) + (others.length > 0 ? ` and ${plural(others.length, 'more split')}` : part)
  )
}
