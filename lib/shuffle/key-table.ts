// An open-addressing hash table from sort keys to numbers. Each key also has a record in the arena, but a
// short key and its number lie in the slot, so that finding it costs one cache miss. Keys wait in a queue and
// are looked up a batch at a time, so that those misses overlap.
//
//   slot        = fingerprint  recordAt+1:i32 (0 if empty, negated if marked)  number:f64
//   fingerprint = a short key, padded with zeros | LONG:i32  length:i32  hash:i32
//
// No key is a prefix of another, or starts with LONG's bytes, so short keys with one fingerprint are equal.

import { randomInt } from 'node:crypto'
import { ByteWriter } from '../bytes/byte-writer.js'
import type { Arena } from './arena.js'
import { keyLength, keyStart, sharedLength } from './record.js'

export const QUEUE_KEYS = 128
const SHORT_KEY_BYTES = 12
const LONG = -1
const RECORD = 3
const SLOT_WORDS = 6
const FIRST_SLOTS = 1 << 10
const MAX_LOAD = 0.6

/** Random, so that no input can be made of keys that collide. Results never depend on it. */
const SEED = randomInt(2 ** 31)

/** At `length + 8`, the bits of a word that hold the last `length` bytes of a key. */
const MASKS = Int32Array.from({ length: 9 + SHORT_KEY_BYTES }, (_, index) =>
  index >= 12 ? -1 : index <= 8 ? 0 : (1 << (8 * (index - 8))) - 1,
)

function mix(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x9e3779b1)
  return mixed ^ (mixed >>> 15)
}

/** The first slot to try for the fingerprint at `at`. */
function homeOf(words: Int32Array, at: number, shift: number): number {
  return (
    (Math.imul(mix(mix(mix(SEED, words[at]), words[at + 1]), words[at + 2]), 0x85ebca6b) >>> shift) *
    SLOT_WORDS
  )
}

/** Finds each key's slot. A new key gets a record in the arena, with `valueBytes` for the caller to fill. */
export class KeyTable {
  /** Write a key here, between `beginKey` and `endKey`. */
  readonly queue = new ByteWriter(QUEUE_KEYS * 32)
  queued = 0
  /** Each slot's number, at `numberAt(slot)`. */
  numbers = new Float64Array((FIRST_SLOTS * SLOT_WORDS) / 2)
  /** Kept only so that the compiler cannot drop the reads that make it. */
  touched = 0
  private slots = new Int32Array(this.numbers.buffer)
  private readonly starts = new Int32Array(QUEUE_KEYS + 1)
  private readonly fingerprints = new Int32Array(3 * QUEUE_KEYS)
  private readonly homes = new Int32Array(QUEUE_KEYS)

  constructor(
    private readonly arena: Arena,
    private readonly valueBytes: number,
  ) {}

  /** The memory that the slots take, with what their growth will add if it is near. */
  get neededBytes(): number {
    return this.slots.byteLength * (this.hasRoomFor(2 * QUEUE_KEYS) ? 1 : 3)
  }

  beginKey(): void {
    this.queue.at = this.starts[this.queued]
  }

  endKey(): void {
    this.starts[++this.queued] = this.queue.at
  }

  /** Hashes the queued keys and pulls their slots into the cache. Call before `find`. */
  prepare(): void {
    const { fingerprints, homes, starts, queued, queue } = this
    if (!this.hasRoomFor(queued)) this.grow()
    queue.reserve(SHORT_KEY_BYTES)
    const { view } = queue
    const { slots, shift } = this
    for (let index = 0; index < queued; index++) {
      const start = starts[index]
      const length = starts[index + 1] - start
      if (length <= SHORT_KEY_BYTES) {
        fingerprints[3 * index] = view.getInt32(start, true) & MASKS[length + 8]
        fingerprints[3 * index + 1] = view.getInt32(start + 4, true) & MASKS[length + 4]
        fingerprints[3 * index + 2] = view.getInt32(start + 8, true) & MASKS[length]
      } else {
        let hash = mix(SEED, view.getInt32(start + length - 4, true))
        for (let at = start; at < start + length - 4; at += 4) hash = mix(hash, view.getInt32(at, true))
        fingerprints[3 * index] = LONG
        fingerprints[3 * index + 1] = length
        fingerprints[3 * index + 2] = hash
      }
      homes[index] = homeOf(fingerprints, 3 * index, shift)
    }
    let touched = 0
    for (let index = 0; index < queued; index++)
      touched ^= slots[homes[index]] ^ slots[homes[index] + SLOT_WORDS - 1]
    this.touched = touched
  }

  /** The slot of the queued key `index`, or `~slot` if the key has just been added. */
  find(index: number): number {
    const { slots, fingerprints } = this
    const first = fingerprints[3 * index]
    const second = fingerprints[3 * index + 1]
    const third = fingerprints[3 * index + 2]
    for (let slot = this.homes[index]; ; slot = nextSlot(slots, slot)) {
      if (slots[slot + RECORD] === 0) return ~this.add(index, slot)
      const difference = (slots[slot] ^ first) | (slots[slot + 1] ^ second) | (slots[slot + 2] ^ third)
      if (difference === 0 && (first !== LONG || this.holdsLongKey(slot, index))) return slot
    }
  }

  /** Each slot has one bit for its owner's use, which starts clear. */
  isMarked(slot: number): boolean {
    return this.slots[slot + RECORD] < 0
  }

  mark(slot: number): void {
    this.slots[slot + RECORD] = -Math.abs(this.slots[slot + RECORD])
  }

  /** Calls `visit` with each key's slot, and where the value of its record is. */
  forEach(visit: (slot: number, valueAt: number) => void): void {
    const { slots } = this
    const { view } = this.arena
    for (let slot = 0; slot < slots.length; slot += SLOT_WORDS) {
      const at = Math.abs(slots[slot + RECORD]) - 1
      if (at >= 0) visit(slot, keyStart(view, at) + keyLength(view, at))
    }
  }

  clear(): void {
    this.slots.fill(0)
  }

  private get shift(): number {
    return Math.clz32(this.slots.length / SLOT_WORDS) + 1
  }

  private hasRoomFor(keys: number): boolean {
    return (this.arena.records + keys) * SLOT_WORDS <= MAX_LOAD * this.slots.length
  }

  private holdsLongKey(slot: number, index: number): boolean {
    const { view } = this.arena
    const length = this.slots[slot + 1]
    const keyAt = keyStart(view, Math.abs(this.slots[slot + RECORD]) - 1)
    return sharedLength(view, keyAt, this.queue.view, this.starts[index], length) === length
  }

  private add(index: number, slot: number): number {
    const { arena, slots } = this
    for (let word = 0; word < RECORD; word++) slots[slot + word] = this.fingerprints[3 * index + word]
    slots[slot + RECORD] = arena.finishedAt + 1
    arena.begin()
    arena.copy(this.queue, this.starts[index], this.starts[index + 1])
    arena.reserve(this.valueBytes)
    arena.at += this.valueBytes
    arena.finish(arena.at - this.valueBytes)
    return slot
  }

  private grow(): void {
    const old = this.slots
    const slots = new Int32Array(2 * old.length)
    this.slots = slots
    this.numbers = new Float64Array(slots.buffer)
    const { shift } = this
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + RECORD] === 0) continue
      let slot = homeOf(old, from, shift)
      while (slots[slot + RECORD] !== 0) slot = nextSlot(slots, slot)
      for (let word = 0; word < SLOT_WORDS; word++) slots[slot + word] = old[from + word]
    }
  }
}

function nextSlot(slots: Int32Array, slot: number): number {
  return slot + SLOT_WORDS === slots.length ? 0 : slot + SLOT_WORDS
}

/** Where a slot's number is in `numbers`. */
export function numberAt(slot: number): number {
  return (slot >> 1) + 2
}
