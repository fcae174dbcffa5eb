// A seeded hash of a key. Each 16 bytes are multiplied in pairs of 32-bit words, as in UMAC's NH, so which keys
// collide depends on a seed that no input can know. Results never depend on it.

import { headOf, VECTOR_BYTES } from './bytes'

const GOLDEN_RATIO: u64 = ((0x9e3779b9 as u64) << 32) | 0x7f4a7c15

/** `head` is the key's first 16 bytes, as `headOf` gives them. The high bits are the well mixed ones. */
export function hashOf(key: usize, length: u32, head: v128, seed: v128): u32 {
  let hash = absorb(0, head, seed)
  for (let done = VECTOR_BYTES; done < length; done += VECTOR_BYTES)
    hash = absorb(hash, headOf(key + done, length - done), seed)
  return (hash >> 32) as u32
}

function absorb(hash: u64, bytes: v128, seed: v128): u64 {
  const words = i32x4.add(bytes, seed)
  const low = i64x2.extract_lane(words, 0) as u64
  const high = i64x2.extract_lane(words, 1) as u64
  const sum = hash + (low >> 32) * (low & 0xffffffff) + (high >> 32) * (high & 0xffffffff)
  return (sum ^ (sum >> 32)) * GOLDEN_RATIO
}
