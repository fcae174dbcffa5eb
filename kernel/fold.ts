// Folds the neighbouring records of a sorted block that have one key, where their values are numbers.

import { FLOAT_VALUE_BYTES, LONG_LENGTH, NO_FOLD, SHORT_HEADER_BYTES } from '../lib/kernel/constants'
import { copy } from './bytes'
import { foldNumbers, foldOfKey, numberIn, writeFloat } from './numbers'
import { haveSameKey, keyLength, keyOf, recordLength, recordValue, writeHeader } from './record'

/** What `foldBlock` found. It starts them all afresh. */
export let lastFolded: usize = 0
export let foldedRecords: u32 = 0
export let foldedGroups: u32 = 0
/** How many records still have the key of the one before, and are left to the job's own combiner. */
export let repeatsLeft: u32 = 0

/** Folds the records `[from, to)` into `out`, and returns where they end there. They take at most twice the room. */
export function foldBlock(from: usize, to: usize, fold: i32, out: usize): usize {
  foldedRecords = foldedGroups = repeatsLeft = 0
  for (let first = from; first < to; ) {
    const canFold = fold !== NO_FOLD && keyLength(first) < (LONG_LENGTH as u32)
    let total = canFold ? numberIn(first) : f64.NaN
    const ownFold = foldOfKey(fold, recordValue(first))
    let next = first + recordLength(first)
    let count: u32 = 1
    for (; next < to && haveSameKey(first, next); next += recordLength(next)) {
      const number = numberIn(next)
      const folded = Number.isNaN(number) ? number : foldNumbers(ownFold, total, number)
      if (Number.isNaN(folded)) {
        repeatsLeft++
        break
      }
      total = folded
      count++
    }

    lastFolded = out
    if (count === 1) {
      copy(out, first, next - first)
      out += next - first
    } else {
      out = writeTotal(out, first, total)
      foldedRecords += count
      foldedGroups++
    }
    first = next
  }
  return out
}

function writeTotal(out: usize, record: usize, total: f64): usize {
  const value = out + SHORT_HEADER_BYTES + keyLength(record)
  writeHeader(out, keyLength(record), FLOAT_VALUE_BYTES)
  copy(out + SHORT_HEADER_BYTES, keyOf(record), keyLength(record))
  return writeFloat(value, total)
}
