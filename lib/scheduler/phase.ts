// The tasks of one phase, shared among the workers.

import { mapConcurrent } from '../base/concurrency.js'
import { renumbered } from '../output/part-files.js'
import { type BlockFile, readBlocks } from '../scratch/blocks.js'
import type { Run } from '../shuffle/run.js'
import type { AttemptResult, AttemptSpec, TaskDestination } from '../task/spec.js'
import type { CallHooks } from '../workers/pool.js'
import type { AttemptRunner, TaskRun } from './attempts.js'
import { OrderedOutput, type Position } from './ordered-output.js'
import type { SubmittedJob } from './submitted-job.js'
import type { TaskResults } from './task-results.js'
import type { Tracker } from './tracker.js'

type Result = AttemptResult & { id: string; rejects?: BlockFile }

/** What the phases of one job share. */
export interface RunningJob {
  readonly job: SubmittedJob
  readonly tracker: Tracker
  readonly attempts: AttemptRunner
  readonly results: TaskResults
}

/** A step's map phase, as the reduce phase sees it. */
export interface Maps {
  /** Every run, in input order. */
  readonly runs: Run[]
  /** Resolves with the tasks that wrote output, if the step is map-only. */
  run(): Promise<AttemptResult[]>
  /** Drops a run that is damaged. */
  discard(path: string): void
  /** Makes again the runs that have been lost or dropped. The caller must have an idle worker. */
  restore(): Promise<void>
}

/** A planned task that turns out to be several, one for each segment of its input. Any worker may join in. */
export interface SharedTask<R> {
  /** Runs the next segment that nobody has taken, and passes on its result. False if there is none left. */
  runNext(commit: (segment: number, result: R) => Promise<void>): Promise<boolean>
}

/** Runs the tasks of one phase of the current step: says where they write, and gathers their progress and results. */
export class Phase {
  /** Present if the phase's output goes to the job's stream. */
  readonly output?: OrderedOutput
  /** Each task's progress, from 0 to 1. */
  private readonly fractions: number[] = []
  private readonly totalWeight: number
  private doneWeight = 0
  private copyBytes: number
  private renumbersFiles = false
  private failure?: { error: unknown }
  private readonly step: number
  private readonly writesJobOutput: boolean

  /** Unless `makesRuns`, its tasks write the step's output. */
  constructor(
    private readonly context: RunningJob,
    private readonly name: 'map' | 'reduce',
    private readonly weights: readonly number[],
    private readonly makesRuns = false,
  ) {
    const { job, tracker } = context
    this.step = tracker.progress.step - 1
    this.writesJobOutput = !makesRuns && this.step === job.plan.steps.length - 1
    this.totalWeight = weights.reduce((total, weight) => total + weight, 0)
    this.copyBytes = job.resultsCopy?.limitBytes ?? 0
    if (this.writesJobOutput && job.stream)
      this.output = new OrderedOutput(job.stream, job.store, (error) => this.fail(error))
  }

  /** Runs the attempts of the planned task `planned`, or of one segment of it, which has an `index` of its own. */
  attempt<R extends object>(
    planned: number,
    task: Omit<TaskRun, 'phase' | 'step' | 'index'> & { index?: number },
    call: (spec: AttemptSpec, hooks: CallHooks) => Promise<R>,
  ) {
    const { job, attempts } = this.context
    const { name: phase, step, output } = this
    const { index = planned, work } = task
    const { reducers } = job.plan.steps[step]
    // The progress of a shared input is reported for all its segments together.
    const progress =
      work?.segment || task.isReader ? undefined : (done: number) => this.progress(planned, done)
    return attempts.run({ ...task, phase, step, index, output, progress }, (id, hooks) => {
      const destination = this.destination(id, { task: planned, segment: work?.segment?.number ?? 0 })
      return call({ id, step, index, reducers, destination }, hooks)
    })
  }

  progress(index: number, fraction: number): void {
    this.doneWeight += (fraction - (this.fractions[index] ?? 0)) * this.weights[index]
    this.fractions[index] = fraction
    if (this.totalWeight > 0)
      this.context.tracker.advance({ [this.name]: this.doneWeight / this.totalWeight })
  }

  /**
   * Runs every task, and commits each. Resolves with their results in input order.
   * A task that is in `shared` is run by that instead.
   */
  async run<R extends Result>(
    task: (index: number) => Promise<R>,
    shared: ReadonlyMap<number, SharedTask<R>> = new Map(),
  ): Promise<R[]> {
    const { context, weights } = this
    const { job } = context
    const results: R[][] = weights.map(() => [])
    // Largest first, so that none is left to run alone at the end. A stream needs them in input order instead.
    const queue = [...weights.keys()]
    if (!this.output) queue.sort((a, b) => weights[b] - weights[a])
    // With shared inputs, the output files cannot be numbered until every segment is known.
    const commitsFiles = shared.size === 0
    this.renumbersFiles = !commitsFiles
    const commit = async (position: Position, result: R) => {
      results[position.task][position.segment] = result
      context.results.add(result)
      if (commitsFiles) await job.committer?.commitTask(result.id, result.files)
      this.output?.add(position, result.staged)
      this.copyBytes -= result.copy?.bytes ?? Infinity
    }
    const runTask = async (index: number) => {
      const segments = shared.get(index)
      const commitSegment = (segment: number, result: R) => commit({ task: index, segment }, result)
      if (segments) while (!this.failure && (await segments.runNext(commitSegment)));
      else {
        await commitSegment(0, await task(index))
        this.progress(index, 1)
      }
    }
    // After the queue, each worker joins in on every shared task, starting with a different one.
    const sharedTasks = [...shared.keys()]
    const { workers } = job.settings
    const joins = Array.from({ length: workers }, (_, worker) =>
      sharedTasks.map((_, at) => sharedTasks[(worker + at) % sharedTasks.length]),
    )
    await mapConcurrent([...queue.map((index) => [index]), ...joins], workers, async (indexes) => {
      for (const index of indexes) if (!this.failure) await runTask(index).catch((error) => this.fail(error))
    })
    if (this.failure) throw this.failure.error

    const ordered = results.flat()
    for (const [index, { id, files }] of commitsFiles ? [] : ordered.entries())
      await job.committer?.commitTask(id, files, (name) => renumbered(name, index))
    await this.output?.end()
    context.tracker.advance({ [this.name]: 1 })
    await context.results.endPhase(ordered, ({ rejects }) => rejects && readBlocks(job.store, rejects))
    return ordered
  }

  private destination(attemptId: string, position: Position): TaskDestination {
    const { committer, stream, plan } = this.context.job
    const { layout } = this.context.results
    const folder = committer?.folderOf(attemptId, this.renumbersFiles)
    if (!this.writesJobOutput) {
      const typed = this.makesRuns || !plan.steps[this.step + 1].isWriting
      return { kind: 'staged', typed, folder }
    }
    if (!stream) return { kind: 'file', typed: false, folder, layout, copyBytes: Math.max(0, this.copyBytes) }
    return { kind: this.output?.isFront(position) ? 'live' : 'staged', typed: stream.typed, layout }
  }

  /** The first failure stops the other workers, and their own failures are ignored. */
  fail(error: unknown): void {
    this.failure ??= { error }
    void this.context.job.pool.close()
  }
}
