// Mappers print the same short pair over and over, as `the TAB 1`. Such a pair is counted in a cache and goes
// through the sort and the shuffle once, with its count; the reducer is given every copy again.
// Invariant: a key has one slot, which is emptied before any other pair of that key moves on. So each key's
// values stay in their order.
//
//   slot = times:u8 keyBytes:u8 valueBytes:u8 key value          (empty if `times` is 0)

import type { Metrics } from '../../base/metrics.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { sharedLength } from '../../shuffle/record.js'
import type { Stage } from './stage.js'

const SLOT_BYTES = 32
const HEAD_BYTES = 3
const PAIR_BYTES = SLOT_BYTES - HEAD_BYTES
const MAX_TIMES = 255
const MAX_CACHE_BYTES = 8 << 20
const BUFFER_SHARE = 1 / 6
const DRAIN_STEP_BYTES = 128 << 10

/** A task with fewer pairs is done before the cache could be cleared. */
const FIRST_PAIRS = 5000
/** The cache is given up if too small a share of this many pairs are repeats. */
const TRIAL_PAIRS = 100_000
const WORTHWHILE_SHARE = 0.25

/** A stage that can be told that a pair came several times in a row for its key. */
export interface RepeatTaker extends Stage {
  take(key: ByteSpan, value: ByteSpan, times?: number): void
}

/** How much of a task's buffer its cache takes: a power of two. */
export function cacheBytesFor(budgetBytes: number): number {
  return 2 ** Math.floor(Math.log2(Math.min(MAX_CACHE_BYTES, BUFFER_SHARE * budgetBytes)))
}

/** One for each thread, as the collector's arena is. */
const cache = new ByteWriter(0)

/** Counts repeated pairs on their way to `next`. */
export class RepeatCounter implements Stage {
  private state: 'waiting' | 'counting' | 'done' = 'waiting'
  private pairs = 0
  private repeats = 0
  private readonly shift: number
  private readonly key = new ByteSpan()
  private readonly value = new ByteSpan()

  constructor(
    private readonly cacheBytes: number,
    private readonly metrics: Metrics,
    private readonly next: RepeatTaker,
  ) {
    this.shift = 32 - Math.log2(cacheBytes / SLOT_BYTES)
  }

  take(key: ByteSpan, value: ByteSpan): void {
    this.pairs++
    const keyBytes = key.length
    if (this.state !== 'counting' || keyBytes > PAIR_BYTES) {
      this.next.take(key, value)
      return
    }
    const { bytes, view } = cache
    const valueBytes = value.length
    const slot = (hashOf(key) >>> this.shift) * SLOT_BYTES
    const keyAt = slot + HEAD_BYTES
    const times = bytes[slot]
    if (
      times > 0 &&
      times < MAX_TIMES &&
      bytes[slot + 1] === keyBytes &&
      bytes[slot + 2] === valueBytes &&
      sharedLength(view, keyAt, key.view, key.start, keyBytes) === keyBytes &&
      sharedLength(view, keyAt + keyBytes, value.view, value.start, valueBytes) === valueBytes
    ) {
      bytes[slot] = times + 1
      this.repeats++
      return
    }
    this.empty(slot)
    if (keyBytes + valueBytes > PAIR_BYTES) this.next.take(key, value)
    else fill(slot, key, value)
  }

  settle(): Promise<void> | undefined {
    if (this.state === 'waiting' && this.pairs >= FIRST_PAIRS) {
      cache.reserve(this.cacheBytes)
      cache.bytes.fill(0, 0, this.cacheBytes)
      this.state = 'counting'
    } else if (this.state === 'counting' && this.pairs >= TRIAL_PAIRS) {
      if (this.repeats < WORTHWHILE_SHARE * this.pairs) return this.drain()
      this.endTrial()
    }
    return this.next.settle()
  }

  async end(): Promise<void> {
    if (this.state === 'counting') await this.drain()
    await this.next.end()
  }

  private async drain(): Promise<void> {
    for (let slot = 0; slot < this.cacheBytes; slot += SLOT_BYTES) {
      this.empty(slot)
      if (slot % DRAIN_STEP_BYTES === 0) await this.next.settle()
    }
    this.state = 'done'
    this.endTrial()
  }

  private endTrial(): void {
    this.metrics.count('MAP_OUTPUT_RECORDS', this.repeats) // the engine counts only what reaches it
    this.pairs = this.repeats = 0
  }

  private empty(slot: number): void {
    const { bytes } = cache
    const times = bytes[slot]
    if (times === 0) return
    bytes[slot] = 0
    const valueAt = slot + HEAD_BYTES + bytes[slot + 1]
    const key = this.key.over(cache, slot + HEAD_BYTES, valueAt)
    this.next.take(key, this.value.over(cache, valueAt, valueAt + bytes[slot + 2]), times)
  }
}

/** Byte by byte, because a copy by words would run into the next slot. */
function fill(slot: number, key: ByteSpan, value: ByteSpan): void {
  const { bytes } = cache
  bytes[slot] = 1
  bytes[slot + 1] = key.length
  bytes[slot + 2] = value.length
  let at = slot + HEAD_BYTES
  for (let from = key.start; from < key.end; from++) bytes[at++] = key.bytes[from]
  for (let from = value.start; from < value.end; from++) bytes[at++] = value.bytes[from]
}

/** Its high bits are the well mixed ones. */
function hashOf({ view, start, end }: ByteSpan): number {
  let hash = 0
  for (let at = start; at < end; at += 4) {
    hash = Math.imul(hash ^ (view.getInt32(at) >>> (8 * Math.max(0, at + 4 - end))), 0x9e3779b1)
    hash ^= hash >>> 15
  }
  return Math.imul(hash, 0x85ebca6b)
}
