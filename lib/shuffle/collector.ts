// A collector takes pairs and gives sorted runs. This is what its two kinds share: when and how to spill.
//
// A spill is started between batches where possible, so that the event loop can turn during it. One call
// that emits without end gives no such chance, so `emit` itself spills, at once, when the budget is reached.

import { paced, runSync, type Sliced } from '../base/pacing.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import type { Block, Blocks } from '../kernel/block.js'
import type { Arena } from './arena.js'
import { mergeRuns, type ShuffleContext } from './merge.js'
import { type Run, runBytesFor, writeRun } from './run.js'

const SPILL_BETWEEN_BATCHES_AT = 0.95

/** Where pairs go: a collector or an output. */
export interface PairSink {
  /** Takes a snapshot of the pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown): void
  /** Takes each record of a batch as a key of bytes, with no value. */
  emitKeys?(batch: ByteBatch): void
  /** Takes records as the shuffle holds them, from `start` on. Returns where it stopped. */
  emitEncoded?(block: Block, start: number, prefixBytes: number): number
  /** Call between batches. Returns a promise if the sink needs time before the next one. */
  settle(): Promise<void> | undefined
}

/** Gathers pairs in an arena, and spills them as runs. */
export abstract class Collector implements PairSink {
  protected readonly runs: Run[] = []
  /** The spill that is under way between batches. */
  protected spilling: Sliced | undefined = undefined

  constructor(
    protected readonly context: ShuffleContext,
    protected readonly arena: Arena,
    keepsContent = false,
  ) {
    if (!keepsContent) arena.clear()
  }

  abstract emit(key: unknown, value: unknown): void

  /** How much of the budget is in use, from 0 to 1. */
  protected abstract fullness(): number

  /** The same, without the pairs that are queued. An operator asks after every record. */
  protected abstract recentFullness(): number

  /** Everything held, in key order. */
  protected abstract sorted(): Sliced<Blocks>

  /** About how many bytes of records that is, erring high. */
  protected get runBytes(): number {
    return this.arena.finishedAt
  }

  /** Forgets everything held, which is now in `run`. */
  protected spilled(run: Run): void {
    this.runs.push(run)
    this.arena.clear()
  }

  settle(): Promise<void> | undefined {
    const isNearlyFull =
      this.recentFullness() >= SPILL_BETWEEN_BATCHES_AT && this.fullness() >= SPILL_BETWEEN_BATCHES_AT
    return isNearlyFull ? this.spillPaced() : undefined
  }

  /** Makes a run of what is left, in memory if it fits `spareBytes`. Returns every run in the order of its pairs. */
  async finish(spareBytes = () => 0): Promise<Run[]> {
    if (this.spilling) await this.spillPaced()
    while (this.fullness() > 0) {
      const memoryBytes = runBytesFor(this.runBytes)
      await this.spillPaced(memoryBytes <= spareBytes() ? memoryBytes : undefined)
    }
    return this.runs
  }

  /** All the pairs in key order, straight from memory if they never left it. */
  async drain(signal?: AbortSignal): Promise<Blocks> {
    this.fullness()
    if (this.runs.length === 0) return paced(this.sorted(), signal)
    const runs = await this.finish()
    return (await paced(mergeRuns(this.context, runs, this.arena.budgetBytes / 4), signal)).blocks
  }

  /** Spills now, or finishes the spill under way: a timer or a stream may emit in the middle of one. */
  protected spillSync(): void {
    runSync(this.spilling ?? this.spill())
  }

  private spillPaced(memoryBytes?: number): Promise<void> {
    this.spilling ??= this.spill(memoryBytes)
    return paced(this.spilling)
  }

  private *spill(memoryBytes?: number): Sliced {
    const { metrics, store } = this.context
    const interrupted = metrics.start('sorting')
    try {
      const blocks = yield* this.sorted()
      metrics.start('spilling')
      this.spilled(yield* writeRun(this.context, blocks, memoryBytes))
    } catch (error) {
      throw error instanceof Error ? store.scratch.fail(error) : error
    } finally {
      this.spilling = undefined
      metrics.start(interrupted)
    }
  }
}
