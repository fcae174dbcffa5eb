// A stable radix sort of an index, from the most significant bits down, done a slice at a time.
//
//   | index | spare |       a pass scatters a range into the same place of the spare half, and copies it back
//
// Pending ranges form a stack. Each lies in its own part of the spare half, which it does not yet need:
//
//   pending = below:u32 (0 at the bottom)  to:u32  depth:u32
//
// Invariant: the keys of a pending range agree before its `depth`, and its entries hold the bytes from there.

import { SHORT_HEADER_BYTES } from '../lib/kernel/constants'
import { keepAlive, PREFIX_BYTES, sharedLength } from './bytes'
import { cachePrefix, copyEntry, ENTRY_BYTES, prefixIn, recordIn } from './index-entry'
import { compareKeys, keyLength, keyOf } from './record'

const INSERTION_SORT_BYTES: u32 = 20 * ENTRY_BYTES
const TOUCH_AHEAD_BYTES: u32 = 64 * ENTRY_BYTES
const MAX_DIGIT_BITS: u32 = 11

/** For each value of a digit: first the size of its bucket, then where the bucket starts, then where it ends. */
const BUCKETS = memory.data(4 << MAX_DIGIT_BITS, 16)

/** From an entry to its place in the spare half. */
let toSpare: usize = 0
let topPending: usize = 0

export function startSort(from: usize, to: usize): void {
  toSpare = to - from
  topPending = 0
  if (to - from > ENTRY_BYTES) push(from, to, 0)
}

/** Sorts until it has passed over about this many entries. False once the index is in order. */
export function sortSlice(entries: u32): bool {
  for (let workBytes: u32 = 0; topPending !== 0 && workBytes < entries * ENTRY_BYTES; ) {
    const from = topPending
    const to = load<u32>(from + toSpare, 4)
    const depth = load<u32>(from + toSpare, 8)
    topPending = load<u32>(from + toSpare)
    sortRange(from, to, depth)
    workBytes += to - from
  }
  return topPending !== 0
}

function push(from: usize, to: usize, depth: u32): void {
  store<u32>(from + toSpare, topPending)
  store<u32>(from + toSpare, to, 4)
  store<u32>(from + toSpare, depth, 8)
  topPending = from
}

function sortRange(from: usize, to: usize, depth: u32): void {
  let varying: u64 = 0
  let ascends = 1
  for (let entry = from + ENTRY_BYTES; entry < to; entry += ENTRY_BYTES) {
    varying |= prefixIn(entry) ^ prefixIn(entry - ENTRY_BYTES)
    ascends &= i32(prefixIn(entry) > prefixIn(entry - ENTRY_BYTES))
  }
  if (ascends) return
  if (varying === 0) {
    descend(from, to, depth + PREFIX_BYTES)
    return
  }

  if (to - from <= INSERTION_SORT_BYTES) {
    insertionSort(from, to)
    return
  }

  const buckets = distribute(from, to, varying)
  let start = from
  for (let bucket = BUCKETS; bucket < BUCKETS + 4 * buckets; bucket += 4) {
    const end = load<u32>(bucket)
    if (end - start > ENTRY_BYTES) {
      // Inserting would compare whole keys, one cache miss after another.
      const looksTied = end - start > 2 * ENTRY_BYTES && prefixIn(start) === prefixIn(end - ENTRY_BYTES)
      if (looksTied || end - start > INSERTION_SORT_BYTES) push(start, end, depth)
      else insertionSort(start, end)
    }
    start = end
  }
}

/** For a range whose cached bytes all agree: caches those from where its keys first differ, if they do. */
function descend(from: usize, to: usize, depth: u32): void {
  const first = recordIn(from)
  if (keyLength(first) <= depth) return
  const rest = keyLength(first) - depth
  const worthSkipping = min(rest, PREFIX_BYTES / 2)
  let shared = rest
  for (let entry = from + ENTRY_BYTES; entry < to && shared >= worthSkipping; entry += ENTRY_BYTES)
    shared = sharedLength(keyOf(first) + depth, keyOf(recordIn(entry)) + depth, shared)
  // No key is a prefix of another, so keys that agree to the end of one are all equal.
  if (shared === rest) return
  if (shared >= worthSkipping) depth += shared
  for (let batch = from; batch < to; batch += TOUCH_AHEAD_BYTES) {
    const end = min(to, batch + TOUCH_AHEAD_BYTES)
    let touched: u32 = 0
    for (let entry = batch; entry < end; entry += ENTRY_BYTES)
      touched ^= load<u8>(recordIn(entry)) ^ load<u8>(recordIn(entry) + depth, SHORT_HEADER_BYTES + 7)
    keepAlive(touched)
    for (let entry = batch; entry < end; entry += ENTRY_BYTES) cachePrefix(entry, depth)
  }
  push(from, to, depth)
}

/** Sorts by the highest of the `varying` bits. Returns how many buckets there are. */
function distribute(from: usize, to: usize, varying: u64): u32 {
  const width = (64 - clz(varying)) as u32
  // Text uses few of a byte's values, so there are several buckets for each entry.
  const bits = min(min(width, MAX_DIGIT_BITS), 33 - clz<u32>((to - from) / ENTRY_BYTES))
  const shift = (width - bits) as u64
  const mask: u32 = (1 << bits) - 1

  memory.fill(BUCKETS, 0, 4 << bits)
  for (let entry = from; entry < to; entry += ENTRY_BYTES) advance(bucketOf(entry, shift, mask))
  let start = from
  for (let bucket = BUCKETS; bucket <= BUCKETS + 4 * mask; bucket += 4) {
    const size = load<u32>(bucket)
    store<u32>(bucket, start)
    start += size
  }
  const spare = toSpare
  for (let entry = from; entry < to; entry += ENTRY_BYTES)
    copyEntry(spare + advance(bucketOf(entry, shift, mask)), entry)
  memory.copy(from, from + spare, to - from)
  return mask + 1
}

function bucketOf(entry: usize, shift: u64, mask: u32): usize {
  return BUCKETS + 4 * (((prefixIn(entry) >> shift) as u32) & mask)
}

/** Adds one entry to a bucket's counter, and returns the counter's old value. */
function advance(bucket: usize): u32 {
  const before = load<u32>(bucket)
  store<u32>(bucket, before + ENTRY_BYTES)
  return before
}

function insertionSort(from: usize, to: usize): void {
  for (let next = from + ENTRY_BYTES; next < to; next += ENTRY_BYTES) {
    const entry = v128.load(next)
    const prefix = prefixIn(next)
    const record = recordIn(next)
    let hole = next
    for (; hole > from; hole -= ENTRY_BYTES) {
      const before = hole - ENTRY_BYTES
      if (prefixIn(before) < prefix) break
      if (prefixIn(before) === prefix && compareKeys(recordIn(before), record) <= 0) break
      copyEntry(hole, before)
    }
    v128.store(hole, entry)
  }
}
