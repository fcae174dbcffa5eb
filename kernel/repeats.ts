// Counts the copies of short pairs in a cache that has one slot for each key, so that each key's pairs leave it in
// the order in which they came. A queue of new pairs has the same layout as the cache:
//
//   slot = times:u8 (0 if empty)  keyBytes:u8  valueBytes:u8  key  value  zeros

import { MAX_REPEATS, REPEAT_HEAD_BYTES, REPEAT_SLOT_BYTES } from '../lib/kernel/constants'
import { headOf, keepAlive, VECTOR_BYTES } from './bytes'
import { hashOf } from './hash'

const SLOT_BYTES: u32 = REPEAT_SLOT_BYTES
const BATCH_PAIRS: u32 = 128
/** The slot of each pair of a batch. */
const HOMES = memory.data(4 * BATCH_PAIRS, 16)

/**
 * Enters the queued pairs `[from, to)`, which need no zeros. One whose `times` is 0 only empties its key's slot.
 * The pairs that they push out take their place in the queue. Returns where those end.
 */
export function countRepeats(from: usize, to: usize, slots: usize, slotCount: u32): usize {
  let out = from
  for (let batch = from; batch < to; batch += BATCH_PAIRS * SLOT_BYTES) {
    const pairs = min(BATCH_PAIRS, (to - batch) / SLOT_BYTES)
    for (let pair: u32 = 0; pair < pairs; pair++)
      store<u32>(HOMES + 4 * pair, slots + SLOT_BYTES * homeOf(batch + pair * SLOT_BYTES, slotCount))
    let touched: u32 = 0
    for (let pair: u32 = 0; pair < pairs; pair++) touched ^= load<u8>(load<u32>(HOMES + 4 * pair))
    keepAlive(touched)
    for (let pair: u32 = 0; pair < pairs; pair++)
      out = enter(batch + pair * SLOT_BYTES, load<u32>(HOMES + 4 * pair), out)
  }
  return out
}

/** Keys that collide only push each other out, so the seed need not be secret. */
function homeOf(pair: usize, slotCount: u32): u32 {
  const key = pair + REPEAT_HEAD_BYTES
  const length = load<u8>(pair, 1) as u32
  const hash = hashOf(key, length, headOf(key, length), i32x4(0x243f6a88, 0x13198a2e, 0x299f31d0, 0x452821e6))
  return (((hash as u64) * (slotCount as u64)) >> 32) as u32
}

function enter(pair: usize, slot: usize, out: usize): usize {
  const length = REPEAT_HEAD_BYTES + (load<u8>(pair, 1) as u32) + (load<u8>(pair, 2) as u32)
  const first = headOf(pair, length)
  const second = headOf(pair + VECTOR_BYTES, max(length, VECTOR_BYTES) - VECTOR_BYTES)
  const heldFirst = v128.load(slot)
  const heldSecond = v128.load(slot, 16)
  const times = load<u8>(slot) as u32
  // With its count set to 1, a cached pair has the same bytes as a new copy.
  const differs = v128.or(v128.xor(i8x16.replace_lane(heldFirst, 0, 1), first), v128.xor(heldSecond, second))
  if (!v128.any_true(differs) && times < (MAX_REPEATS as u32)) {
    store<u8>(slot, times + 1)
    return out
  }
  v128.store(slot, first)
  v128.store(slot, second, 16)
  v128.store(out, heldFirst)
  v128.store(out, heldSecond, 16)
  return times === 0 ? out : out + SLOT_BYTES
}
