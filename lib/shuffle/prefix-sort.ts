// A stable radix sort of an arena's records, from the most significant bits down. Records stay where they
// are. What moves is an index, whose entries cache eight key bytes so that few steps touch the arena:
//
//   entry = high:i32  low:i32  recordAt:i32
//
// Invariant: the keys of a pending range agree before its `depth`, and its entries hold the bytes from there.

import type { Sliced } from '../base/pacing.js'
import { compareBytes, keyLength, keyStart, prefixWord, sharedLength, valueLength } from './record.js'

export const ENTRY_WORDS = 3
/** An entry, and its twin in the half of the index that a pass scatters into. */
export const INDEX_BYTES_PER_RECORD = 2 * ENTRY_WORDS * 4

const INSERTION_SORT_ENTRIES = 24
const MAX_DIGIT_BITS = 11
const ENTRIES_PER_SLICE = 1 << 16

/** Shared by every sort in the thread, which is safe because no pass yields. */
const buckets = new Int32Array(1 << MAX_DIGIT_BITS)

/** Fills the first half of `index` with the entries of the `count` records in `arena`, in key order. */
export function* sortRecords(arena: DataView, count: number, index: Int32Array): Sliced {
  for (let done = 0, at = 0; done < count; done += ENTRIES_PER_SLICE) {
    at = listRecords(
      arena,
      index,
      at,
      done * ENTRY_WORDS,
      Math.min(count, done + ENTRIES_PER_SLICE) * ENTRY_WORDS,
    )
    yield
  }
  const pending = count > 1 ? [0, count * ENTRY_WORDS, 0] : []
  while (pending.length > 0) {
    sortSlice(arena, index, pending)
    yield
  }
}

function listRecords(arena: DataView, index: Int32Array, firstAt: number, from: number, to: number): number {
  let at = firstAt
  for (let entry = from; entry < to; entry += ENTRY_WORDS) {
    index[entry + 2] = at
    cachePrefix(arena, index, entry, 0)
    at = keyStart(arena, at) + keyLength(arena, at) + valueLength(arena, at)
  }
  return at
}

function cachePrefix(arena: DataView, index: Int32Array, entry: number, depth: number): void {
  const start = keyStart(arena, index[entry + 2])
  const end = start + keyLength(arena, index[entry + 2])
  index[entry] = prefixWord(arena, start + depth, end)
  index[entry + 1] = prefixWord(arena, start + depth + 4, end)
}

/** `pending` is a stack of ranges, each as `from, to, depth`. */
function sortSlice(arena: DataView, index: Int32Array, pending: number[]): void {
  for (let work = 0; pending.length > 0 && work < ENTRIES_PER_SLICE * ENTRY_WORDS; ) {
    const depth = pending.pop() as number
    const to = pending.pop() as number
    const from = pending.pop() as number
    work += to - from

    let highBits = 0
    let lowBits = 0
    for (let entry = from; entry < to; entry += ENTRY_WORDS) {
      highBits |= index[entry] ^ index[from]
      lowBits |= index[entry + 1] ^ index[from + 1]
    }
    if ((highBits | lowBits) === 0) {
      descend(arena, index, from, to, depth + 8, pending)
      continue
    }

    const used = distribute(index, from, to, highBits === 0 ? 1 : 0, highBits || lowBits)
    for (let bucket = 0, start = from; bucket < used; start = buckets[bucket++]) {
      const words = buckets[bucket] - start
      if (words > INSERTION_SORT_ENTRIES * ENTRY_WORDS) pending.push(start, start + words, depth)
      else if (words > ENTRY_WORDS) insertionSort(arena, index, start, start + words, depth + 8)
    }
  }
}

/** For a range whose cached bytes all agree: caches those from where its keys first differ, if they do. */
function descend(
  arena: DataView,
  index: Int32Array,
  from: number,
  to: number,
  depth: number,
  pending: number[],
) {
  const firstAt = keyStart(arena, index[from + 2]) + depth
  const rest = keyLength(arena, index[from + 2]) - depth
  let shared = rest
  for (let entry = from + ENTRY_WORDS; entry < to && shared > 0; entry += ENTRY_WORDS) {
    shared = sharedLength(arena, firstAt, arena, keyStart(arena, index[entry + 2]) + depth, shared)
  }
  // No key is a prefix of another, so keys that agree to the end of one are all equal.
  if (shared === rest) return
  for (let entry = from; entry < to; entry += ENTRY_WORDS) cachePrefix(arena, index, entry, depth + shared)
  pending.push(from, to, depth + shared)
}

/** Sorts by the highest `varying` bits of one word. Returns how many `buckets` now hold their end. */
function distribute(index: Int32Array, from: number, to: number, word: number, varying: number): number {
  const width = 32 - Math.clz32(varying)
  const bits = Math.min(width, MAX_DIGIT_BITS, 32 - Math.clz32((to - from) >> 1))
  const shift = width - bits
  const mask = (1 << bits) - 1
  const spare = index.length >> 1

  for (let bucket = 0; bucket <= mask; bucket++) buckets[bucket] = 0
  for (let entry = from; entry < to; entry += ENTRY_WORDS) {
    buckets[((index[entry + word] ^ 0x80000000) >>> shift) & mask] += ENTRY_WORDS
  }
  for (let bucket = 0, start = from; bucket <= mask; bucket++) {
    const words = buckets[bucket]
    buckets[bucket] = start
    start += words
  }
  for (let entry = from; entry < to; entry += ENTRY_WORDS) {
    const bucket = ((index[entry + word] ^ 0x80000000) >>> shift) & mask
    const target = spare + buckets[bucket]
    buckets[bucket] += ENTRY_WORDS
    index[target] = index[entry]
    index[target + 1] = index[entry + 1]
    index[target + 2] = index[entry + 2]
  }
  index.copyWithin(from, spare + from, spare + to)
  return mask + 1
}

function insertionSort(arena: DataView, index: Int32Array, from: number, to: number, uncached: number): void {
  for (let next = from + ENTRY_WORDS; next < to; next += ENTRY_WORDS) {
    const high = index[next]
    const low = index[next + 1]
    const recordAt = index[next + 2]
    let hole = next
    for (; hole > from; hole -= ENTRY_WORDS) {
      const before = hole - ENTRY_WORDS
      if (index[before] < high) break
      if (index[before] === high) {
        if (index[before + 1] < low) break
        if (index[before + 1] === low && compareTails(arena, index[before + 2], recordAt, uncached) <= 0)
          break
      }
      index[hole] = index[before]
      index[hole + 1] = index[before + 1]
      index[hole + 2] = index[before + 2]
    }
    index[hole] = high
    index[hole + 1] = low
    index[hole + 2] = recordAt
  }
}

function compareTails(arena: DataView, a: number, b: number, depth: number): number {
  const aAt = keyStart(arena, a)
  const bAt = keyStart(arena, b)
  return compareBytes(
    arena,
    aAt + depth,
    aAt + keyLength(arena, a),
    arena,
    bAt + depth,
    bAt + keyLength(arena, b),
  )
}
