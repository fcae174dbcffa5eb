// A collector takes pairs and gives sorted runs. This is what its two kinds share: when and how to spill.
//
// A spill is started between batches where possible, so that the event loop can turn during it. One call
// that emits without end gives no such chance, so `emit` itself spills, at once, when the budget is reached.

import { atOnce, paced, type Sliced } from '../base/pacing.js'
import type { Arena } from './arena.js'
import { mergeRuns, type ShuffleContext } from './merge.js'
import type { Cursor } from './record.js'
import { type Run, writeRun } from './run.js'

const SPILL_BETWEEN_BATCHES_AT = 0.95

/** Where pairs go: a collector or an output. */
export interface PairSink {
  /** Takes a snapshot of the pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown): void
  /** Call between batches. Returns a promise if the sink needs time before the next one. */
  settle(): Promise<void> | undefined
}

/** Gathers pairs in an arena, and spills them as runs. */
export abstract class Collector implements PairSink {
  private readonly runs: Run[] = []
  /** The spill that is under way between batches. */
  protected spilling: Sliced | undefined = undefined

  constructor(
    protected readonly context: ShuffleContext,
    protected readonly arena: Arena,
  ) {
    arena.clear()
  }

  abstract emit(key: unknown, value: unknown): void

  /** How much of the budget is in use, from 0 to 1. */
  protected abstract fullness(): number

  /** Everything held, in key order. */
  protected abstract sorted(): Sliced<Cursor>

  /** Forgets everything held. */
  protected clear(): void {
    this.arena.clear()
  }

  settle(): Promise<void> | undefined {
    return this.fullness() < SPILL_BETWEEN_BATCHES_AT ? undefined : this.spillPaced()
  }

  /** Spills what is left, and returns every run in the order of its pairs. */
  async finish(): Promise<Run[]> {
    while (this.fullness() > 0) await this.spillPaced()
    return this.runs
  }

  /** All the pairs in key order, straight from memory if they never left it. */
  async drain(signal?: AbortSignal): Promise<Cursor> {
    this.fullness()
    if (this.runs.length === 0) return paced(this.sorted(), signal)
    const runs = await this.finish()
    return (await paced(mergeRuns(this.context, runs, this.arena.budgetBytes / 4), signal)).cursor
  }

  /** Spills now, or finishes the spill under way: a timer or a stream may emit in the middle of one. */
  protected spillAtOnce(): void {
    atOnce(this.spilling ?? this.spill())
  }

  private spillPaced(): Promise<void> {
    this.spilling ??= this.spill()
    return paced(this.spilling)
  }

  private *spill(): Sliced {
    const { metrics, store } = this.context
    const interrupted = metrics.start('sorting')
    try {
      const cursor = yield* this.sorted()
      metrics.start('spilling')
      this.runs.push(yield* writeRun(this.context, cursor))
      this.clear()
    } catch (error) {
      throw error instanceof Error ? store.scratch.fail(error) : error
    } finally {
      this.spilling = undefined
      metrics.start(interrupted)
    }
  }
}
