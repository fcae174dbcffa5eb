// The tasks of one phase, shared among the workers.

import { renumbered } from '../../output/part-files.js'
import type { AttemptResult, Destination } from '../../task/spec.js'
import type { SubmittedJob } from '../runner.js'
import type { Tracker } from '../tracker.js'
import { OrderedOutput, type Position } from './ordered-output.js'

type Result = AttemptResult & { id: string }

/** A planned task that turns out to be several, one for each segment of its input. Any worker may join in. */
export interface SharedTask<R> {
  /** Runs the next segment that nobody has taken, and passes on its result. False if there is none left. */
  runNext(commit: (segment: number, result: R) => Promise<void>): Promise<boolean>
}

/** Says where a phase's attempts write, gathers their progress, and runs its tasks. */
export class Phase {
  /** Present if the phase's output goes to the job's stream. */
  readonly output?: OrderedOutput
  private readonly running = new Map<number, number>()
  private readonly totalWeight: number
  private doneWeight = 0
  private copyBytes: number
  private failure?: { error: unknown }

  /** `yields` is what its tasks make: the job's output, the next step's input, or runs. */
  constructor(
    private readonly job: SubmittedJob,
    private readonly tracker: Tracker,
    private readonly name: 'map' | 'reduce',
    private readonly weights: readonly number[],
    private readonly yields: 'output' | 'pairs' | 'runs',
  ) {
    this.totalWeight = weights.reduce((total, weight) => total + weight, 0)
    this.copyBytes = yields === 'output' ? (job.resultsCopy?.limitBytes ?? 0) : 0
    if (yields === 'output' && job.stream)
      this.output = new OrderedOutput(job.stream, job.store, (error) => this.fail(error))
  }

  destination(task: number, attemptId: string, segment = 0): Destination {
    const folder = this.job.committer?.folderOf(attemptId)
    if (this.yields !== 'output') return { kind: 'held', typed: true, folder }
    if (!this.output) return { kind: 'file', typed: false, folder, copyBytes: Math.max(0, this.copyBytes) }
    return {
      kind: this.output.isFront({ task, segment }) ? 'live' : 'held',
      typed: this.job.stream?.typed ?? false,
    }
  }

  progress(index: number, fraction: number): void {
    this.running.set(index, fraction * this.weights[index])
    this.report()
  }

  /**
   * Runs every task, and commits each. Resolves with their results in input order.
   * A task that is in `shared` is run by that instead.
   */
  async run<R extends Result>(
    task: (index: number) => Promise<R>,
    shared: ReadonlyMap<number, SharedTask<R>> = new Map(),
  ): Promise<R[]> {
    const { job, weights } = this
    const results: R[][] = weights.map(() => [])
    // Largest first, so that no worker is left alone with a large one; but a stream is waiting for the first.
    const queue = this.output
      ? [...weights.keys()]
      : [...weights.keys()].sort((a, b) => weights[b] - weights[a])
    // Until every segment is known, so are the numbers of the tasks' files.
    const commitsFiles = shared.size === 0
    const commit = async (position: Position, result: R) => {
      results[position.task][position.segment] = result
      await this.commit(position, result, commitsFiles)
    }
    const share = async (index: number, one: SharedTask<R>) => {
      while (
        !this.failure &&
        (await one.runNext((segment, result) => commit({ task: index, segment }, result)))
      );
    }
    let next = 0
    const lane = async (number: number) => {
      while (next < queue.length && !this.failure) {
        const index = queue[next++]
        const one = shared.get(index)
        if (one) await share(index, one)
        else {
          await commit({ task: index, segment: 0 }, await task(index))
          this.finished(index)
        }
      }
      const others = [...shared]
      for (const offset of others.keys()) await share(...others[(number + offset) % others.length])
    }
    await Promise.all(
      Array.from({ length: job.settings.workers }, (_, number) =>
        lane(number).catch((error) => this.fail(error)),
      ),
    )
    if (this.failure) throw this.failure.error
    for (const [index, { id, files }] of commitsFiles ? [] : results.flat().entries())
      await job.committer?.commitTask(id, files, (name) => renumbered(name, index))
    await this.output?.end()
    this.tracker.advance({ [this.name]: 1 })
    return results.flat()
  }

  private async commit(position: Position, result: Result, commitsFiles: boolean): Promise<void> {
    this.job.committer?.checkHeaders(result.headers)
    if (commitsFiles) await this.job.committer?.commitTask(result.id, result.files)
    this.tracker.addResult(result)
    this.output?.add(position, result.held)
    this.copyBytes -= result.copy?.bytes ?? Infinity
    if (this.yields === 'output') {
      this.tracker.outputRecords += result.counters[`${this.name.toUpperCase()}_OUTPUT_RECORDS`] ?? 0
    }
  }

  private finished(index: number): void {
    this.running.delete(index)
    this.doneWeight += this.weights[index]
    this.report()
  }

  private report(): void {
    let weight = this.doneWeight
    for (const part of this.running.values()) weight += part
    if (this.totalWeight > 0) this.tracker.advance({ [this.name]: weight / this.totalWeight })
  }

  /** The first failure stops the other workers, whose own failures then say nothing new. */
  fail(error: unknown): void {
    this.failure ??= { error }
    void this.job.pool.close()
  }
}
