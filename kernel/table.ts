// An open-addressing hash table from sort keys to numbers. Each key has one record in the arena, but its first
// 16 bytes and its number lie in the slot, so that finding a short key costs one cache miss.
//
//   slot  = head[16]  number:f64  record:u32 (0 if empty)  keyBytes:u31 isBoxed:u1
//   value = (FLOAT | BOXED) number:f64le         of each record; it is stale until the totals are saved
//
// New pairs are written after the keys' records, and are folded a batch at a time so that their misses overlap.
// Those with a new key move down to join the others, and the rest are gone.

import { BOXED_VALUE, FLOAT_VALUE, FLOAT_VALUE_BYTES, TABLE_SLOT_BYTES } from '../lib/kernel/constants'
import { headOf, keepAlive, moveDown, sharedLength, VECTOR_BYTES } from './bytes'
import { hashOf } from './hash'
import { foldNumbers, foldOfKey } from './numbers'
import { keyLength, keyOf, recordValue } from './record'
import { alsoReturn } from './results'

const SLOT_BYTES: u32 = TABLE_SLOT_BYTES
const NUMBER = 16
const RECORD = 24
const KEY_BYTES = 28
const IS_BOXED: u32 = 1 << 31

// What is known of each record of a batch before it is looked up:
//
//   lookup = head[16]  home:u32 (the first slot to try)  keyBytes:u32  record:u32  recordEnd:u32
const LOOKUP_BYTES: u32 = 32
const HOME = 16
const LOOKUP_KEY_BYTES = 20
const LOOKUP_RECORD = 24
const LOOKUP_END = 28
const BATCH_BYTES: u32 = 128 * LOOKUP_BYTES
const BATCH = memory.data(BATCH_BYTES, 32)
const MEAN_LONG_KEY_BYTES: u32 = 12

let slots: usize = 0
let slotCount: u32 = 0
let seed: usize = 0

/** Says where the table is, for the calls that follow. Its seed is 16 random bytes. */
export function useTable(at: usize, count: u32, seedAt: usize): void {
  slots = at
  slotCount = count
  seed = seedAt
}

/** Empties the slots, and enters the records `[from, to)`, whose keys all differ. */
export function buildTable(from: usize, to: usize): void {
  memory.fill(slots, 0, slotCount * SLOT_BYTES)
  while (from < to) {
    const batchEnd = prepareBatch(from, to)
    for (let lookup = BATCH; lookup < batchEnd; lookup += LOOKUP_BYTES)
      fillSlot(probe(lookup), lookup, load<u32>(lookup, LOOKUP_RECORD))
    from = load<u32>(batchEnd - LOOKUP_BYTES, LOOKUP_END)
  }
}

/** Writes each slot's number into its record. After that, the slots' memory may be put to other use. */
export function saveTotals(): void {
  for (let slot = slots; slot < slots + slotCount * SLOT_BYTES; slot += SLOT_BYTES) {
    if (isEmpty(slot)) continue
    const value = recordValue(load<u32>(slot, RECORD))
    store<u8>(value, isBoxed(slot) ? BOXED_VALUE : FLOAT_VALUE)
    store<f64>(value, load<f64>(slot, NUMBER), 1)
  }
}

/**
 * Folds the new pairs `[from, to)`. There must be a free slot for each. Returns where those with a new key now end,
 * then how many they are, and then how many are listed at `declined`, because of a box or a sum that is not exact:
 *
 *   declined = (slot:f64  number:f64)*
 */
export function foldIntoTable(from: usize, to: usize, fold: i32, declined: usize): usize {
  let declinedPairs: u32 = 0
  let kept = from
  let added: u32 = 0
  while (from < to) {
    const batchEnd = prepareBatch(from, to)
    for (let lookup = BATCH; lookup < batchEnd; lookup += LOOKUP_BYTES) {
      const slot = probe(lookup)
      const end = load<u32>(lookup, LOOKUP_END)
      if (isEmpty(slot)) {
        moveDown(kept, from, end - from)
        fillSlot(slot, lookup, kept)
        kept += end - from
        added++
      } else {
        const number = load<f64>(end - 8)
        const ownFold = foldOfKey(fold, end - FLOAT_VALUE_BYTES)
        const folded = isBoxed(slot) ? f64.NaN : foldNumbers(ownFold, numberAt(slot), number)
        if (Number.isNaN(folded)) v128.store(declined + 16 * declinedPairs++, f64x2(slot as f64, number))
        else setNumber(slot, folded)
      }
      from = end
    }
  }
  alsoReturn(added, declinedPairs)
  return kept
}

/** For one new pair that the caller will fold: its slot, with the lowest bit set if its key is new. */
export function findSlot(record: usize): usize {
  prepare(BATCH, record)
  const slot = probe(BATCH)
  if (!isEmpty(slot)) return slot
  fillSlot(slot, BATCH, record)
  return slot | 1
}

export function numberAt(slot: usize): f64 {
  return load<f64>(slot, NUMBER)
}

export function setNumber(slot: usize, number: f64): void {
  store<f64>(slot, number, NUMBER)
}

export function isBoxed(slot: usize): bool {
  return (load<u32>(slot, KEY_BYTES) & IS_BOXED) !== 0
}

/** Makes a slot hold the number of a box. */
export function setBox(slot: usize, box: f64): void {
  store<u32>(slot, load<u32>(slot, KEY_BYTES) | IS_BOXED, KEY_BYTES)
  setNumber(slot, box)
}

/** Prepares the lookups of a batch of records, and pulls what they need into the cache. Returns where they end. */
function prepareBatch(from: usize, to: usize): usize {
  let end = BATCH
  let lengths: u32 = 0
  for (; from < to && end < BATCH + BATCH_BYTES; end += LOOKUP_BYTES) {
    from = prepare(end, from)
    lengths += load<u32>(end, LOOKUP_KEY_BYTES)
  }
  let touched: u32 = 0
  for (let lookup = BATCH; lookup < end; lookup += LOOKUP_BYTES)
    touched ^= load<u32>(load<u32>(lookup, HOME), RECORD)
  // Where keys are long, the rest of them is needed too.
  if (lengths > ((end - BATCH) / LOOKUP_BYTES) * MEAN_LONG_KEY_BYTES) {
    for (let lookup = BATCH; lookup < end; lookup += LOOKUP_BYTES)
      touched ^= load<u8>(load<u32>(load<u32>(lookup, HOME), RECORD), VECTOR_BYTES)
  }
  keepAlive(touched)
  return end
}

/** Returns where the record ends. */
function prepare(lookup: usize, record: usize): usize {
  const key = keyOf(record)
  const length = keyLength(record)
  const head = headOf(key, length)
  const hash = hashOf(key, length, head, v128.load(seed))
  const end = key + length + FLOAT_VALUE_BYTES
  v128.store(lookup, head)
  store<u32>(lookup, slots + SLOT_BYTES * ((((hash as u64) * (slotCount as u64)) >> 32) as u32), HOME)
  store<u32>(lookup, length, LOOKUP_KEY_BYTES)
  store<u32>(lookup, record, LOOKUP_RECORD)
  store<u32>(lookup, end, LOOKUP_END)
  return end
}

/** The slot that holds a key, or else the empty one where it belongs. */
function probe(lookup: usize): usize {
  const head = v128.load(lookup)
  let slot: usize = load<u32>(lookup, HOME)
  for (;;) {
    // No key is a prefix of another, so short keys with one head are equal.
    if (!v128.any_true(v128.xor(v128.load(slot), head))) {
      if (load<u32>(lookup, LOOKUP_KEY_BYTES) <= VECTOR_BYTES || isEmpty(slot) || holdsLongKey(slot, lookup))
        break
    } else if (isEmpty(slot)) break
    slot += SLOT_BYTES
    if (slot === slots + slotCount * SLOT_BYTES) slot = slots
  }
  return slot
}

function holdsLongKey(slot: usize, lookup: usize): bool {
  const length = load<u32>(lookup, LOOKUP_KEY_BYTES)
  if ((load<u32>(slot, KEY_BYTES) & ~IS_BOXED) !== length) return false
  return (
    sharedLength(keyOf(load<u32>(slot, RECORD)), keyOf(load<u32>(lookup, LOOKUP_RECORD)), length) === length
  )
}

function isEmpty(slot: usize): bool {
  return load<u32>(slot, RECORD) === 0
}

function fillSlot(slot: usize, lookup: usize, record: usize): void {
  const value = recordValue(record)
  v128.store(slot, v128.load(lookup))
  setNumber(slot, load<f64>(value, 1))
  store<u32>(slot, record, RECORD)
  store<u32>(slot, keyLength(record) | (load<u8>(value) === BOXED_VALUE ? IS_BOXED : 0), KEY_BYTES)
}
