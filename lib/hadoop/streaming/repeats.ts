// Mappers print the same short pair over and over, as `the TAB 1`. Such a pair is counted in a cache and goes
// through the sort and the shuffle once, with its count; the reducer is given every copy again.

import type { Metrics } from '../../base/metrics.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import { type OnEvict, REPEAT_PAIR_BYTES, RepeatCache } from '../../kernel/repeat-cache.js'
import type { Stage } from './stage.js'

const MAX_CACHE_BYTES = 8 << 20
const BUFFER_SHARE = 1 / 6
const DRAIN_STEP_BYTES = 128 << 10

/** A task with fewer pairs would finish in less time than clearing the cache takes. */
const FIRST_PAIRS = 5000
/** The cache is turned off if it absorbs too small a share of this many pairs. */
const TRIAL_PAIRS = 100_000
const WORTHWHILE_SHARE = 0.25

/** A stage that can be told that a pair came several times in a row for its key. */
export interface RepeatConsumer extends Stage {
  take(key: ByteSpan, value: ByteSpan, times?: number): void
}

/** How much of a task's buffer its cache takes: a power of two, so that a thread's tasks can mostly share one. */
export function cacheBytesFor(budgetBytes: number): number {
  return 2 ** Math.floor(Math.log2(Math.min(MAX_CACHE_BYTES, BUFFER_SHARE * budgetBytes)))
}

/** One for each thread, like the collector's arena. */
let threadCache: RepeatCache | undefined

/** Counts repeated pairs on their way to `next`. Each key's values stay in their order. */
export class RepeatCounter implements Stage {
  /** Set while pairs are being counted. */
  private cache: RepeatCache | undefined = undefined
  private hasStarted = false
  private pairs = 0
  /** The pairs passed to `next`. One that stands for several copies counts once. */
  private passed = 0
  private readonly key = new ByteSpan()
  private readonly value = new ByteSpan()

  constructor(
    private readonly cacheBytes: number,
    private readonly metrics: Metrics,
    private readonly next: RepeatConsumer,
  ) {}

  take(key: ByteSpan, value: ByteSpan): void {
    const { cache } = this
    this.pairs++
    if (cache && key.length + value.length <= REPEAT_PAIR_BYTES) {
      if (cache.add(key, value)) cache.flush(this.evict)
      return
    }
    if (cache && key.length <= REPEAT_PAIR_BYTES) {
      cache.add(key) // its earlier values must go first
      cache.flush(this.evict)
    }
    this.passed++
    this.next.take(key, value)
  }

  settle(): Promise<void> | undefined {
    if (!this.hasStarted && this.pairs >= FIRST_PAIRS) {
      if (threadCache?.slotsBytes === this.cacheBytes) threadCache.clear()
      else threadCache = new RepeatCache(this.cacheBytes)
      this.cache = threadCache
      this.hasStarted = true
    } else if (this.cache && this.pairs >= TRIAL_PAIRS) {
      if (this.pairs - this.passed < WORTHWHILE_SHARE * this.pairs) return this.drain(this.cache)
      this.endTrial()
    }
    return this.next.settle()
  }

  async end(): Promise<void> {
    if (this.cache) await this.drain(this.cache)
    await this.next.end()
  }

  private async drain(cache: RepeatCache): Promise<void> {
    cache.flush(this.evict)
    for (let at = 0; at < this.cacheBytes; at += DRAIN_STEP_BYTES) {
      cache.drain(at, at + DRAIN_STEP_BYTES, this.evict)
      await this.next.settle()
    }
    this.cache = undefined
    this.endTrial()
  }

  private endTrial(): void {
    // The engine counts only what reaches it. A drain takes back what earlier trials counted for the pairs in it.
    this.metrics.count('MAP_OUTPUT_RECORDS', this.pairs - this.passed)
    this.pairs = this.passed = 0
  }

  private readonly evict: OnEvict = (memory, keyAt, valueAt, end, times) => {
    this.passed++
    this.next.take(this.key.over(memory, keyAt, valueAt), this.value.over(memory, valueAt, end), times)
  }
}
