// The tasks of one phase, shared among the workers.

import type { AttemptResult, Destination } from '../../task/spec.js'
import type { SubmittedJob } from '../runner.js'
import type { Tracker } from '../tracker.js'
import { OrderedOutput } from './ordered-output.js'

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

  destination(index: number, attemptId: string): Destination {
    const folder = this.job.committer?.folderOf(attemptId)
    if (this.yields !== 'output') return { kind: 'held', typed: true, folder }
    if (!this.output) return { kind: 'file', typed: false, folder, copyBytes: Math.max(0, this.copyBytes) }
    return { kind: this.output.isFront(index) ? 'live' : 'held', typed: this.job.stream?.typed ?? false }
  }

  progress(index: number, fraction: number): void {
    this.running.set(index, fraction * this.weights[index])
    this.report()
  }

  /** Runs every task, and commits each. Resolves with their results, in the order of their numbers. */
  async run<R extends AttemptResult & { id: string }>(task: (index: number) => Promise<R>): Promise<R[]> {
    const { job, weights } = this
    const results: R[] = []
    // Largest first, so that no worker is left alone with a large one; but a stream is waiting for the first.
    const queue = this.output
      ? [...weights.keys()]
      : [...weights.keys()].sort((a, b) => weights[b] - weights[a])
    let next = 0
    const lane = async () => {
      while (next < queue.length && !this.failure) {
        const index = queue[next++]
        results[index] = await task(index)
        await this.commit(index, results[index])
      }
    }
    await Promise.all(
      Array.from({ length: job.settings.workers }, () => lane().catch((error) => this.fail(error))),
    )
    if (this.failure) throw this.failure.error
    await this.output?.end()
    this.tracker.advance({ [this.name]: 1 })
    return results
  }

  private async commit(index: number, result: AttemptResult & { id: string }): Promise<void> {
    this.job.committer?.checkHeaders(result.headers)
    await this.job.committer?.commitTask(result.id, result.files)
    this.tracker.addResult(result)
    this.output?.add(index, result.held)
    this.copyBytes -= result.copy?.bytes ?? Infinity
    if (this.yields === 'output') {
      this.tracker.outputRecords += result.counters[`${this.name.toUpperCase()}_OUTPUT_RECORDS`] ?? 0
    }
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
  private fail(error: unknown): void {
    this.failure ??= { error }
    void this.job.pool.close()
  }
}
