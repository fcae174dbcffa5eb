// One step's map tasks, and the runs that they leave.

import { RiffleError } from '../../base/errors.js'
import { plural, printable } from '../../base/text.js'
import { type Rejection, skipAdvice } from '../../input/split-reader.js'
import { type BlockFile, readBlocks } from '../../scratch/blocks.js'
import type { Run } from '../../shuffle/run.js'
import { assertKeysCanMeet } from '../../task/key-types.js'
import type { PlannedMap, StepShape } from '../../task/plan.js'
import type { AttemptResult, MapResult } from '../../task/spec.js'
import type { SubmittedJob } from '../runner.js'
import type { Tracker } from '../tracker.js'
import type { Attempts } from './attempts.js'
import { Phase } from './phase.js'

/** Stands for a stream's weight, which nobody knows. */
const MAX_WEIGHT = 2 ** 40

/** A map task of any step. */
export type MapTask = PlannedMap & { readonly heldInput?: BlockFile }

/** What the phases of one job share. */
export interface LocalJob {
  readonly job: SubmittedJob
  readonly tracker: Tracker
  readonly attempts: Attempts
  /** How many bad records the finished tasks have passed over. */
  skipped: number
}

/** A step's map phase. */
export interface Maps {
  /** Every run, in input order. */
  readonly runs: Run[]
  /** Resolves with the tasks that wrote output, if the step is map-only. */
  run(): Promise<AttemptResult[]>
  /** Makes a damaged run again. */
  repair(path: string): Promise<void>
}

/** Runs a step's map tasks, and runs one again if its output turns out to be damaged. */
export class MapPhase implements Maps {
  private readonly phase: Phase
  private readonly repairs = new Map<string, Promise<void>>()
  private results: MapResult[] = []

  constructor(
    private readonly local: LocalJob,
    private readonly step: number,
    private readonly tasks: readonly MapTask[],
  ) {
    const { job, tracker } = local
    const { steps } = job.plan
    const yields = steps[step].reducers !== 0 ? 'runs' : step === steps.length - 1 ? 'output' : 'pairs'
    this.phase = new Phase(
      job,
      tracker,
      'map',
      tasks.map(({ weight }) => Math.min(weight, MAX_WEIGHT)),
      yields,
    )
  }

  get runs(): Run[] {
    return this.results.flatMap((result) => result.runs)
  }

  async run(): Promise<MapResult[]> {
    const { job, tracker } = this.local
    this.results = await this.phase.run((index) => this.runWithinAllowance(index))
    for (const { firstRejections, rejects } of this.results) {
      tracker.addRejections(firstRejections)
      if (rejects) await job.writeRejects(readBlocks(job.store, rejects))
    }
    checkKeyTypes(
      job.plan.steps[this.step],
      this.results.map(({ keyTypes }, index) => ({ input: this.tasks[index].input, keyTypes })),
    )
    return this.results
  }

  /** Makes a damaged run again from its splits. Reducers that meet the same damage share one repair. */
  repair(path: string): Promise<void> {
    const index = this.results.findIndex((result) => result.runs.some((run) => run.path === path))
    if (index >= 0 && !this.repairs.has(path)) {
      const repair = this.runAgain(index)
      for (const run of this.results[index].runs) this.repairs.set(run.path, repair)
    }
    return this.repairs.get(path) ?? Promise.resolve()
  }

  private async runAgain(index: number): Promise<void> {
    const { splits, heldInput } = this.tasks[index]
    if (!heldInput && splits.some(({ file }) => file.isStream)) return
    // Its counters and named outputs are already in, so only its runs are taken.
    const { runs } = await this.runTask(index, Infinity)
    this.results[index] = { ...this.results[index], runs }
  }

  /** Tasks that run together cannot know each other's bad records, so the total is checked as each ends. */
  private async runWithinAllowance(index: number) {
    const { local } = this
    const limit = local.job.settings.skipBad
    const result = await this.runTask(index, limit - local.skipped)
    spendAllowance(local, result.counters.MAP_SKIPPED_RECORDS ?? 0, result.firstRejections)
    if (this.step === 0) local.tracker.addAccounts(result.accounts)
    return result
  }

  private runTask(index: number, skipsLeft: number) {
    const { job, attempts } = this.local
    const { phase, step } = this
    const { weight, ...work } = this.tasks[index]
    const { reducers } = job.plan.steps[step]
    return attempts.run({
      phase: 'map',
      step,
      index,
      input: describeWork(work.splits),
      work,
      output: phase.output,
      progress: (fraction) => phase.progress(index, fraction),
      attempt(id, hooks) {
        const spec = {
          ...work,
          id,
          step,
          index,
          reducers,
          skipsLeft,
          destination: phase.destination(index, id),
        }
        return job.pool.call('runMapTask', spec, hooks)
      },
    })
  }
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
