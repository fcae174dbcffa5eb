// An open-addressing hash table from sort keys to numbers. Each key has one record in the arena, but its first
// 16 bytes and its number lie in the slot, so that finding a short key costs one cache miss.
//
//   slot  = head[16]  number:f64  record:u32 (0 if empty)  keyBytes:u31 isBoxed:u1
//   value = (FLOAT | BOXED) number:f64le         of each record; it is stale until the totals are saved
//
// New pairs are written after the keys' records, and are folded a batch at a time so that their misses overlap.
// Those with a new key move down to join the others, and the rest are gone.

import { BOXED_VALUE, FLOAT_VALUE, TABLE_SLOT_BYTES } from '../lib/kernel/constants'
import { headOf, keepAlive, moveDown, sharedLength, VECTOR_BYTES } from './bytes'
import { hashOf } from './hash'
import { foldNumbers } from './numbers'
import { keyLength, keyOf, recordLength, recordValue } from './record'
import { alsoReturn } from './results'

const SLOT_BYTES: u32 = TABLE_SLOT_BYTES
const NUMBER = 16
const RECORD = 24
const KEY_BYTES = 28
const IS_BOXED: u32 = 1 << 31

const BATCH_RECORDS: u32 = 128
/** For each record of a batch, the first slot to try. */
const HOMES = memory.data(4 * BATCH_RECORDS, 16)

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
  for (let record = from; record < to; ) {
    const homesEnd = prepareBatch(record, to)
    for (let home = HOMES; home < homesEnd; home += 4, record += recordLength(record))
      fillSlot(probe(load<u32>(home), record), record)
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
 * Folds the new pairs `[from, to)`. There must be a free slot for each, and no slot that is boxed.
 * Returns where those with a new key now end, and then how many they are.
 */
export function foldIntoTable(from: usize, to: usize, fold: i32): usize {
  let kept = from
  let added: u32 = 0
  for (let record = from; record < to; ) {
    const homesEnd = prepareBatch(record, to)
    for (let home = HOMES; home < homesEnd; home += 4) {
      const length = recordLength(record)
      const slot = probe(load<u32>(home), record)
      if (isEmpty(slot)) {
        moveDown(kept, record, length)
        fillSlot(slot, kept)
        kept += length
        added++
      } else {
        setNumber(slot, foldNumbers(fold, numberAt(slot), load<f64>(record + length - 8)))
      }
      record += length
    }
  }
  alsoReturn(added)
  return kept
}

/** For one new pair that the caller will fold: its slot, with the lowest bit set if its key is new. */
export function findSlot(record: usize): usize {
  const slot = probe(homeOf(record), record)
  if (!isEmpty(slot)) return slot
  fillSlot(slot, record)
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

/** Lists the homes of a batch of records, and pulls them into the cache. Returns where the list ends. */
function prepareBatch(from: usize, to: usize): usize {
  let end = HOMES
  for (let record = from; record < to && end < HOMES + 4 * BATCH_RECORDS; record += recordLength(record)) {
    store<u32>(end, homeOf(record))
    end += 4
  }
  let touched: u32 = 0
  for (let home = HOMES; home < end; home += 4) touched ^= load<u32>(load<u32>(home), RECORD)
  keepAlive(touched)
  return end
}

function homeOf(record: usize): usize {
  const key = keyOf(record)
  const length = keyLength(record)
  const hash = hashOf(key, length, headOf(key, length), v128.load(seed))
  return slots + SLOT_BYTES * ((((hash as u64) * (slotCount as u64)) >> 32) as u32)
}

/** The slot that holds a record's key, or else the empty one where it belongs. */
function probe(slot: usize, record: usize): usize {
  const key = keyOf(record)
  const length = keyLength(record)
  const head = headOf(key, length)
  for (;;) {
    // No key is a prefix of another, so short keys with one head are equal.
    if (i8x16.all_true(i8x16.eq(v128.load(slot), head))) {
      if (length <= VECTOR_BYTES || isEmpty(slot) || holdsLongKey(slot, key, length)) break
    } else if (isEmpty(slot)) break
    slot += SLOT_BYTES
    if (slot === slots + slotCount * SLOT_BYTES) slot = slots
  }
  return slot
}

function holdsLongKey(slot: usize, key: usize, length: u32): bool {
  if ((load<u32>(slot, KEY_BYTES) & ~IS_BOXED) !== length) return false
  const rest = length - VECTOR_BYTES
  return sharedLength(keyOf(load<u32>(slot, RECORD)) + VECTOR_BYTES, key + VECTOR_BYTES, rest) === rest
}

function isEmpty(slot: usize): bool {
  return load<u32>(slot, RECORD) === 0
}

function fillSlot(slot: usize, record: usize): void {
  const value = recordValue(record)
  v128.store(slot, headOf(keyOf(record), keyLength(record)))
  setNumber(slot, load<f64>(value, 1))
  store<u32>(slot, record, RECORD)
  store<u32>(slot, keyLength(record) | (load<u8>(value) === BOXED_VALUE ? IS_BOXED : 0), KEY_BYTES)
}
