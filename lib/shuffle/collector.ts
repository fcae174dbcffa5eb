// A collector gathers pairs in an arena, and spills them as sorted runs.
//
// A spill is started between batches where possible, so that the event loop can turn during it. One call
// that keeps emitting gives no such chance, so `emit` itself spills, synchronously, when the budget is reached.

import { paced, runSync, type Sliced } from '../base/pacing.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { sourceLinesOf } from '../bytes/source-line.js'
import { writeValue } from '../bytes/values.js'
import { MAX_STAGED_BYTES } from '../kernel/arena-memory.js'
import type { Block, Blocks } from '../kernel/block.js'
import { BYTES_KEY, NO_FOLD, VALUE_AS_USUAL, VALUE_IN_KEY_TOO } from '../kernel/constants.js'
import type { Arena } from './arena.js'
import { CombinedBlocks } from './combined-blocks.js'
import { LineQueue } from './line-queue.js'
import { mergeRuns, type ShuffleContext } from './merge.js'
import { type Run, runBytesFor, writeRun } from './run.js'
import { TextQueue } from './text-queue.js'

const SPILL_BETWEEN_BATCHES_AT = 0.95

const discarded = new ByteWriter()

/** Where pairs go: a collector or an output. */
export interface PairSink {
  /** Takes a snapshot of the pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown): void
  /** Throws what `emit` would, but takes nothing. */
  check?(key: unknown, value: unknown): void
  /** Takes each record of a batch as a key of bytes, with no value. */
  emitKeys?(batch: ByteBatch): void
  /** Takes a few thousand records at most, with their sort keys made and with floats for values. */
  emitRecords?(block: Block, count: number): void
  /** Takes records as the shuffle holds them, from `start` on. Returns where it stopped. */
  emitEncoded?(block: Block, start: number, prefixBytes: number): number
  /** Call between batches. Returns a promise if the sink needs time before the next one. */
  settle(): Promise<void> | undefined
}

/** Appends every pair to the arena, which must start empty. A combiner is applied only after the sort. */
export class Collector implements PairSink {
  protected readonly runs: Run[] = []
  /** The spill that is under way between batches. */
  protected spilling: Sliced | undefined = undefined
  /** Whether a record is its key and its value, with nothing added or folded. */
  private readonly hasPlainRecords: boolean
  private readonly lines = new LineQueue()
  private readonly texts: TextQueue
  // To keep pairs in order, a queue is emptied before any pair that bypasses it. With mixed kinds of pair, that
  // would cost a kernel call for each, so a queue is turned off at the first pair that is not of its kind.
  private queuesLines: boolean
  private queuesTexts: boolean

  constructor(
    protected readonly context: ShuffleContext,
    protected readonly arena: Arena,
  ) {
    const { layout, combiner } = context
    this.hasPlainRecords = !combiner && layout.isBare
    this.texts = new TextQueue(layout.isBare ? VALUE_AS_USUAL : VALUE_IN_KEY_TOO)
    this.queuesLines = this.hasPlainRecords
    this.queuesTexts = combiner?.fold !== NO_FOLD && (layout.isBare || layout.endsInValue)
  }

  emit(key: unknown, value: unknown): void {
    if (this.spilling) this.spillSync()
    if (this.queuesLines && this.queueLine(key, value)) return
    const isQueued = this.queuesTexts && this.queueText(key, value)
    if (isQueued && !this.texts.isFull) return
    const { arena } = this
    this.texts.emptyInto(arena)
    if (!isQueued) this.append(key, value)
    if (arena.neededBytes >= arena.limitBytes) this.spillSync()
  }

  check(key: unknown, value: unknown): void {
    const { layout, combiner } = this.context
    discarded.at = 0
    layout.write(discarded, key, value)
    writeValue(discarded, combiner ? combiner.start(value) : value)
  }

  /** Only for a job with no partition, value order or combiner. */
  emitKeys(batch: ByteBatch): void {
    const { arena } = this
    const { bounds, count } = batch
    for (let first = 0, next = 0; first < count; first = next) {
      while (next < count && bounds[2 * next + 1] - bounds[2 * first] <= MAX_STAGED_BYTES) next++
      if (next === first) {
        this.emit(batch.record(next++, new ByteSpan()), undefined)
        continue
      }
      if (this.spilling) this.spillSync()
      this.texts.emptyInto(arena)
      arena.appendKeys(batch.bytes, bounds.subarray(2 * first, 2 * next), BYTES_KEY)
      if (arena.neededBytes >= arena.limitBytes) this.spillSync()
    }
  }

  /** Only for a combiner that ignores the order of its values. */
  emitRecords(block: Block, count: number): void {
    if (this.spilling) this.spillSync()
    this.arena.appendRecords(block, count)
    if (this.fullness() >= 1) this.spillSync()
  }

  settle(): Promise<void> | undefined {
    this.texts.releaseKeys()
    const isNearlyFull =
      this.recentFullness() >= SPILL_BETWEEN_BATCHES_AT && this.fullness() >= SPILL_BETWEEN_BATCHES_AT
    return isNearlyFull ? this.spillPaced() : undefined
  }

  /** Makes a run of what is left, in memory if `takeMemory` grants it. Returns every run in the order of its pairs. */
  async finish(takeMemory = (_bytes: number) => false): Promise<Run[]> {
    if (this.spilling) await this.spillPaced()
    while (this.fullness() > 0) {
      const memoryBytes = runBytesFor(this.runBytes)
      await this.spillPaced(takeMemory(memoryBytes) ? memoryBytes : undefined)
    }
    return this.runs
  }

  /** Takes one run in place of those that `finish` gave, whose pairs it has. More pairs may follow. */
  replaceRuns(merged: Run): readonly Run[] {
    this.runs.splice(0, Infinity, merged)
    return this.runs
  }

  /** All the pairs in key order, straight from memory if they never left it. */
  async drain(signal?: AbortSignal): Promise<Blocks> {
    this.fullness() // empties the queues
    if (this.runs.length === 0) return paced(this.sorted(), signal)
    const runs = await this.finish()
    return (await paced(mergeRuns(this.context, runs, this.arena.budgetBytes / 4), signal)).blocks
  }

  /** How much of the budget is in use, from 0 to 1. */
  protected fullness(): number {
    this.lines.emptyInto(this.arena)
    this.texts.emptyInto(this.arena)
    return this.arena.neededBytes / this.arena.limitBytes
  }

  /** The same, without emptying the queues, because an operator asks after every record. */
  protected recentFullness(): number {
    return this.arena.neededBytes / this.arena.limitBytes
  }

  /** All the records in the arena, in key order. */
  protected *sorted(): Sliced<Blocks> {
    const { arena, context } = this
    context.metrics.count('MAP_OUTPUT_BYTES', arena.finishedAt)
    const blocks = yield* arena.sorted()
    return context.combiner ? new CombinedBlocks(context, blocks, context.combiner) : blocks
  }

  /** An upper estimate of the bytes that `sorted` would give. */
  protected get runBytes(): number {
    return this.arena.finishedAt
  }

  /** Empties the arena, whose records are now in `run`. */
  protected spilled(run: Run): void {
    this.runs.push(run)
    this.arena.clear()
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

  private append(key: unknown, value: unknown): void {
    const { arena } = this
    const { layout, combiner } = this.context
    arena.begin()
    layout.write(arena, key, value)
    const valueAt = arena.at
    writeValue(arena, combiner ? combiner.start(value) : value)
    arena.finish(valueAt)
  }

  private queueText(key: unknown, value: unknown): boolean {
    if (this.queuesLines) return false // only one queue may hold pairs at a time
    const isNumber = typeof value === 'number' && !Number.isNaN(value)
    if (typeof key === 'string' && (isNumber || (value === undefined && this.hasPlainRecords)))
      return this.texts.add(key, isNumber ? value : Number.NaN)
    this.queuesTexts = false
    return false
  }

  private queueLine(key: unknown, value: unknown): boolean {
    const source = value === undefined && typeof key === 'string' ? sourceLinesOf(key) : undefined
    if (source && this.lines.add(source.bytes, source.current.index)) return true
    this.lines.emptyInto(this.arena)
    this.queuesLines = source !== undefined
    return false
  }
}
