import type { Sliced } from '../base/pacing.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import { ByteSpan } from '../bytes/byte-span.js'
import { linesAt } from '../bytes/source-line.js'
import { writeValue } from '../bytes/values.js'
import { MAX_STAGED_BYTES } from '../kernel/arena-memory.js'
import type { Blocks } from '../kernel/block.js'
import { BYTES_KEY, NO_FOLD, VALUE_AS_USUAL, VALUE_IN_KEY_TOO } from '../kernel/constants.js'
import { Collector } from './collector.js'
import { CombinedBlocks } from './combined-blocks.js'
import { LineQueue } from './line-queue.js'
import { TextQueue } from './text-queue.js'

/** Appends every pair to the arena. With a combiner, equal keys are folded only once they are sorted. */
export class SortingCollector extends Collector {
  /** Whether a record is its key and its value, with nothing added or folded. */
  private readonly hasPlainRecords = !this.context.combiner && this.context.layout.isBare
  private readonly lines = new LineQueue()
  private readonly texts = new TextQueue(this.context.layout.isBare ? VALUE_AS_USUAL : VALUE_IN_KEY_TOO)
  // To keep pairs in order, a queue is emptied before any pair that passes it by. Where kinds of pair are mixed, that
  // would cost a call to the kernel for each, so a queue is given up at the first pair that is not of its kind.
  private queuesLines = this.hasPlainRecords
  private queuesTexts =
    this.context.combiner?.fold !== NO_FOLD && (this.context.layout.isBare || this.context.layout.endsInValue)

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

  /** Takes each record of a batch as a key of bytes, with no value. For a job with no partition, order or combiner. */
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

  override settle(): Promise<void> | undefined {
    this.texts.releaseKeys()
    return super.settle()
  }

  protected fullness(): number {
    this.lines.emptyInto(this.arena)
    this.texts.emptyInto(this.arena)
    return this.arena.neededBytes / this.arena.limitBytes
  }

  protected recentFullness(): number {
    return this.arena.neededBytes / this.arena.limitBytes
  }

  protected *sorted(): Sliced<Blocks> {
    const { arena, context } = this
    context.metrics.count('MAP_OUTPUT_BYTES', arena.finishedAt)
    const blocks = yield* arena.sorted()
    return context.combiner ? new CombinedBlocks(context, blocks, context.combiner) : blocks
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
    const source = value === undefined && typeof key === 'string' ? linesAt(key) : undefined
    if (source && this.lines.add(source.bytes, source.current.index)) return true
    this.lines.emptyInto(this.arena)
    this.queuesLines = source !== undefined
    return false
  }
}
