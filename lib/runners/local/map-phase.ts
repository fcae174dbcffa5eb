// One step's map tasks, and the runs that they leave.

import { describeSplits } from '../../input/split.js'
import { type Maps, Phase } from '../../scheduler/phase.js'
import type { BlockFile } from '../../scratch/blocks.js'
import type { Run } from '../../shuffle/run.js'
import type { PlannedMap } from '../../task/plan.js'
import type { MapResult, MapSpec } from '../../task/spec.js'
import { WorkerFailure } from '../../workers/failure.js'
import { READER_BYTES } from '../../workers/memory-plan.js'
import { MapOutputs } from './map-outputs.js'
import { inputsToShare, type LocalJob, type SegmentTask, SharedInput } from './shared-input.js'

/** Stands in for a stream's weight, which is unknown. */
const MAX_WEIGHT = 2 ** 40

export type MapTask = PlannedMap & { readonly stagedInput?: BlockFile }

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
    const { job } = local
    const weights = tasks.map(({ weight }) => Math.min(weight, MAX_WEIGHT))
    this.phase = new Phase(local, 'map', weights, job.plan.steps[step].reducers !== 0)
    this.outputs = new MapOutputs(tasks.length, job.pool, (index) => this.runAgain(index))
    for (const [index, segmentBytes] of inputsToShare(tasks, job.settings, local.slots.plan.bytes)) {
      const task = { ...tasks[index], index, segmentBytes }
      this.shared.set(index, new SharedInput(local, this.phase, task, (part) => this.runFirst(index, part)))
    }
    // A lost table is made again from its tasks, one by one.
    this.keepsTables = tasks.every(canRunAgain)
  }

  get runs(): Run[] {
    return this.outputs.runs
  }

  async run(): Promise<MapResult[]> {
    const results = await this.phase
      .run((index) => this.runFirst(index), this.shared)
      .finally(() => Promise.all([...this.shared.values()].map((input) => input.close())))
    if (results.some(({ tasks }) => tasks.length === 0)) await this.drainTables(results.length)
    this.outputs.expectAll()
    await Promise.all(Array.from({ length: this.local.job.settings.workers }, () => this.restore()))
    return results
  }

  discard(path: string): void {
    this.outputs.discard(path, (index) => canRunAgain(this.tasks[index]))
  }

  restore(): Promise<void> {
    return this.outputs.restore()
  }

  /** Each worker's part of the memory that shared inputs take. */
  private get reservedBytes(): number {
    const { job, slots } = this.local
    return (this.shared.size * READER_BYTES + slots.residentBytes) / job.pool.workers
  }

  /** Runs in memory cannot be removed, so only the last step keeps any there, and none once they have been lost. */
  private get keepsRunsInMemory(): boolean {
    const { plan, pool } = this.local.job
    return this.step === plan.steps.length - 1 && pool.losses === 0
  }

  /** The tasks of a table that cannot be drained are simply missing, and are run again. */
  private async drainTables(tasks: number): Promise<void> {
    const { job, results } = this.local
    const { step } = this
    const spec = {
      step,
      reducers: job.plan.steps[step].reducers,
      keepsRunInMemory: this.keepsRunsInMemory,
      reservedBytes: this.reservedBytes,
    }
    const drain = async (worker: number) => {
      try {
        const result = await job.pool.call('drainTable', { ...spec, id: `table_${step + 1}_${worker}` })
        this.outputs.add(result)
        results.add(result)
      } catch (error) {
        if (!(error instanceof WorkerFailure) || job.pool.isClosed) throw error
      }
    }
    const workers = Math.min(job.settings.workers, tasks)
    await Promise.all(Array.from({ length: workers }, (_, worker) => drain(worker)))
  }

  /** Its counters and named outputs were taken the first time, so only its runs are needed. */
  private async runAgain(index: number): Promise<readonly Run[]> {
    return (await this.runTask(index, { index, skipsLeft: Infinity })).runs
  }

  /** Runs a task, or one segment of it, for the first time. */
  private async runFirst(planned: number, { segment, answer }: Partial<SegmentTask> = {}) {
    const task = this.tasks[planned]
    const spec = {
      index: this.outputs.numberFor({ task: planned, segment: segment?.number ?? 0 }),
      segment,
      skipsLeft: this.local.results.skipsLeft,
      keepsTable: this.keepsTables,
      keepsRunInMemory: canRunAgain(task),
      earlierRuns: this.makesDrafts(segment?.number ?? 0) ? this.runs : undefined,
    }
    const result = await this.runTask(planned, spec, answer)
    this.outputs.add(result)
    return { ...result, input: task.input }
  }

  /** Only a task that has seen all else end can know the result so far. */
  private makesDrafts(segment: number): boolean {
    const { splits } = this.tasks[0]
    const isAllInput = this.tasks.length === 1 && splits.length === 1
    return isAllInput && splits[0].file.following === 'totals' && this.outputs.count === segment
  }

  private runTask(
    planned: number,
    overrides: Partial<MapSpec> & Pick<MapSpec, 'index' | 'skipsLeft'>,
    answer?: SegmentTask['answer'],
  ) {
    const { weight, canShare, ...work } = this.tasks[planned]
    const { index, segment } = overrides
    const input =
      describeSplits(work.splits) + (segment?.number ? `, from byte ${segment.start} of its content` : '')
    const task = { index, input, work: { ...work, segment }, answer }
    return this.phase.attempt(planned, task, (spec, hooks) => {
      const keepsRunInMemory = overrides.keepsRunInMemory && this.keepsRunsInMemory
      const memory = { keepsRunInMemory, reservedBytes: this.reservedBytes }
      return this.local.job.pool.call('runMapTask', { ...work, ...overrides, ...spec, ...memory }, hooks)
    })
  }
}

function canRunAgain({ splits, stagedInput }: MapTask): boolean {
  return stagedInput !== undefined || splits.every(({ file }) => !file.isStream)
}
