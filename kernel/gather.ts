// Copies records into a block, in the order of a sorted index.

import { copy, keepAlive } from './bytes'
import { ENTRY_BYTES, recordBytesIn, recordIn } from './index-entry'
import { alsoReturn } from './results'

/** Sorted order is random order in memory, so records are touched this many at a time before they are copied. */
const TOUCH_AHEAD_BYTES: u32 = 32 * ENTRY_BYTES
const CACHE_LINE_BYTES: u32 = 64

/**
 * Copies the records of the entries `[from, to)` to `out`, for as long as they end before `outEnd`.
 * Returns where they end, and then the first entry that is left.
 */
export function gather(from: usize, to: usize, out: usize, outEnd: usize): usize {
  let entry = from
  for (let touchedTo = from; entry < to; entry += ENTRY_BYTES) {
    if (entry === touchedTo) {
      touchedTo = min(to, entry + TOUCH_AHEAD_BYTES)
      touch(entry, touchedTo)
    }
    const length = recordBytesIn(entry)
    if (length > outEnd - out) break
    copy(out, recordIn(entry), length)
    out += length
  }
  alsoReturn(entry)
  return out
}

function touch(from: usize, to: usize): void {
  let touched: u32 = 0
  for (let entry = from; entry < to; entry += ENTRY_BYTES) {
    const record = recordIn(entry)
    const reach = min(recordBytesIn(entry), 2 * CACHE_LINE_BYTES)
    touched ^= load<u8>(record) ^ load<u8>(record + reach / 2) ^ load<u8>(record + reach)
  }
  keepAlive(touched)
}
