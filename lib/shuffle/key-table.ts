// An open-addressing hash table from sort keys to the arena's records. Keys wait in a queue and are looked
// up a batch at a time, so that their cache misses overlap.
//
//   slot = hash:i32  recordAt+1:i32          queued key = bytes, padded with zeros to whole words

import { randomInt } from 'node:crypto'
import { ByteWriter } from '../bytes/byte-writer.js'
import type { Arena } from './arena.js'
import { keyLength, keyStart, sharedLength } from './record.js'

export const QUEUE_KEYS = 128
const FIRST_SLOTS = 1 << 10
/** What `find` returns for a key that it has just added. */
export const ADDED = -1

/** Random, so that no input can be made of keys that collide. Results never depend on it. */
const SEED = randomInt(2 ** 31)

/** Finds each key's record, or adds one with a value of `valueBytes` that the caller must fill. */
export class KeyTable {
  /** Write a key here, between `beginKey` and `endKey`. */
  readonly queue = new ByteWriter(QUEUE_KEYS * 32)
  queued = 0
  /** Kept only so that the compiler cannot drop the reads that make it. */
  touched = 0
  private readonly starts = new Int32Array(QUEUE_KEYS + 1)
  private readonly lengths = new Int32Array(QUEUE_KEYS)
  private readonly hashes = new Int32Array(QUEUE_KEYS)
  private slots = new Int32Array(2 * FIRST_SLOTS)

  constructor(
    private readonly arena: Arena,
    private readonly valueBytes: number,
  ) {}

  /** The memory that the slots take, with what their next growth will add for a moment. */
  get neededBytes(): number {
    return 2 * this.slots.byteLength
  }

  beginKey(): void {
    this.queue.at = this.starts[this.queued]
  }

  endKey(): void {
    const { queue, queued } = this
    this.lengths[queued] = queue.at - this.starts[queued]
    queue.view.setInt32(queue.at, 0)
    this.starts[queued + 1] = (queue.at + 3) & ~3
    this.queued = queued + 1
  }

  /** Hashes the queued keys and pulls their slots and records into the cache. Call before `find`. */
  prepare(): void {
    const { hashes, starts, queued } = this
    if (4 * (this.arena.records + queued) > this.slots.length) this.grow()
    const { slots } = this
    const { view } = this.queue
    const mask = slots.length - 2
    for (let index = 0; index < queued; index++) {
      let hash = SEED
      for (let at = starts[index], end = starts[index + 1]; at < end; at += 4) {
        hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1)
        hash ^= hash >>> 15
      }
      hash = Math.imul(hash, 0x85ebca6b)
      hashes[index] = hash ^ (hash >>> 13)
    }
    const { bytes } = this.arena
    let touched = 0
    for (let index = 0; index < queued; index++) touched ^= bytes[slots[(hashes[index] & mask) + 1]]
    this.touched = touched
  }

  /** Where the value of the queued key `index` is, or `ADDED`: then its value ends the arena. */
  find(index: number): number {
    const { slots } = this
    const { view } = this.arena
    const mask = slots.length - 2
    const hash = this.hashes[index]
    const length = this.lengths[index]
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const at = slots[slot + 1] - 1
      if (at < 0) return this.add(index, slot)
      if (slots[slot] !== hash || keyLength(view, at) !== length) continue
      const keyAt = keyStart(view, at)
      if (sharedLength(view, keyAt, this.queue.view, this.starts[index], length) === length)
        return keyAt + length
    }
  }

  clear(): void {
    this.slots.fill(0)
  }

  private add(index: number, slot: number): number {
    const { arena } = this
    this.slots[slot] = this.hashes[index]
    this.slots[slot + 1] = arena.finishedAt + 1
    arena.begin()
    arena.copy(this.queue, this.starts[index], this.starts[index] + this.lengths[index])
    arena.reserve(this.valueBytes)
    arena.at += this.valueBytes
    arena.finish(arena.at - this.valueBytes)
    return ADDED
  }

  private grow(): void {
    const old = this.slots
    const slots = new Int32Array(2 * old.length)
    const mask = slots.length - 2
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue
      let slot = old[from] & mask
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask
      slots[slot] = old[from]
      slots[slot + 1] = old[from + 1]
    }
    this.slots = slots
  }
}
