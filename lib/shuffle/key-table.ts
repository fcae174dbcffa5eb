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
import { ESCAPE, STRING_KEY } from '../bytes/keys.js'
import type { Arena } from './arena.js'
import type { KeyLayout } from './key-layout.js'
import { keyLength, keyStart, sharedLength } from './record.js'

export const QUEUE_KEYS = 128
const QUEUE_BYTES = 64 << 10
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
  queued = 0
  /** How many keys have been looked up since the table was empty, and their bytes. */
  keys = 0
  keyBytes = 0
  /** Each slot's number, at `numberAt(slot)`. */
  numbers: Float64Array
  /** Kept only so that the compiler cannot drop the reads that make it. */
  touched = 0
  private slots: Int32Array
  private readonly shortKeys = new ByteWriter(SHORT_KEY_BYTES * QUEUE_KEYS)
  private readonly fingerprints = new Int32Array(this.shortKeys.bytes.buffer)
  private readonly longKeys = new ByteWriter(32 * QUEUE_KEYS)
  private longKeysEnd = 0
  private readonly starts = new Int32Array(QUEUE_KEYS)
  private readonly lengths = new Int32Array(QUEUE_KEYS)
  private readonly homes = new Int32Array(QUEUE_KEYS)

  constructor(
    private readonly arena: Arena,
    private readonly layout: KeyLayout,
    private readonly valueBytes: number,
  ) {
    // Growing costs as much as filling, so it starts at the size that the task before it needed.
    const wanted = Math.min(arena.lastRecords / MAX_LOAD, arena.budgetBytes / (16 * SLOT_WORDS))
    this.slots = new Int32Array(SLOT_WORDS * 2 ** Math.ceil(Math.log2(Math.max(FIRST_SLOTS, wanted))))
    this.numbers = new Float64Array(this.slots.buffer)
  }

  /** The memory that the slots take, with what their growth will add if it is near. */
  get neededBytes(): number {
    return this.slots.byteLength * (this.hasRoomFor(2 * QUEUE_KEYS) ? 1 : 3)
  }

  /** Whether the queue must be emptied before another key joins it. */
  get isQueueFull(): boolean {
    return this.queued === QUEUE_KEYS || this.longKeysEnd > QUEUE_BYTES
  }

  /** Adds a key to the queue, or throws and leaves no trace of it. */
  enqueue(key: unknown): void {
    if (typeof key === 'string' && this.layout.prefixBytes === 0 && this.enqueueShortText(key)) return
    const { longKeys, fingerprints, queued } = this
    const start = this.longKeysEnd
    longKeys.at = start
    this.layout.write(longKeys, key, undefined)
    longKeys.reserve(SHORT_KEY_BYTES)
    const { view, at: end } = longKeys
    const length = end - start
    if (length <= SHORT_KEY_BYTES) {
      fingerprints[3 * queued] = view.getInt32(start, true) & MASKS[length + 8]
      fingerprints[3 * queued + 1] = view.getInt32(start + 4, true) & MASKS[length + 4]
      fingerprints[3 * queued + 2] = view.getInt32(start + 8, true) & MASKS[length]
    } else {
      let hash = mix(SEED, view.getInt32(end - 4, true))
      for (let at = start; at < end - 4; at += 4) hash = mix(hash, view.getInt32(at, true))
      fingerprints[3 * queued] = LONG
      fingerprints[3 * queued + 1] = length
      fingerprints[3 * queued + 2] = hash
      this.starts[queued] = start
      this.longKeysEnd = end
    }
    this.lengths[queued] = length
    this.queued = queued + 1
  }

  /** The fast path of a word count: a short ASCII string is written straight into its fingerprint. */
  private enqueueShortText(key: string): boolean {
    if (key.length > SHORT_KEY_BYTES - 2) return false
    const { fingerprints, queued } = this
    const { bytes } = this.shortKeys
    fingerprints[3 * queued] = STRING_KEY
    fingerprints[3 * queued + 1] = 0
    fingerprints[3 * queued + 2] = 0
    for (let index = 0, at = SHORT_KEY_BYTES * queued + 1; index < key.length; index++) {
      const code = key.charCodeAt(index)
      if (code <= ESCAPE || code > 0x7f) return false
      bytes[at + index] = code
    }
    this.lengths[queued] = key.length + 2
    this.queued = queued + 1
    return true
  }

  /** Empties the queue, and pulls its keys' slots into the cache. Call `find` for each before queuing more. */
  prepare(): void {
    const { fingerprints, homes, queued } = this
    if (!this.hasRoomFor(queued)) this.grow()
    const { slots, shift } = this
    for (let index = 0; index < queued; index++) {
      homes[index] = homeOf(fingerprints, 3 * index, shift)
      this.keyBytes += this.lengths[index]
    }
    let touched = 0
    for (let index = 0; index < queued; index++)
      touched ^= slots[homes[index]] ^ slots[homes[index] + SLOT_WORDS - 1]
    this.touched = touched
    this.keys += queued
    this.queued = 0
    this.longKeysEnd = 0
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
    this.keys = 0
    this.keyBytes = 0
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
    return sharedLength(view, keyAt, this.longKeys.view, this.starts[index], length) === length
  }

  private add(index: number, slot: number): number {
    const { arena, slots } = this
    for (let word = 0; word < RECORD; word++) slots[slot + word] = this.fingerprints[3 * index + word]
    slots[slot + RECORD] = arena.finishedAt + 1
    arena.begin()
    const isLong = slots[slot] === LONG
    const start = isLong ? this.starts[index] : SHORT_KEY_BYTES * index
    arena.copy(isLong ? this.longKeys : this.shortKeys, start, start + this.lengths[index])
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
