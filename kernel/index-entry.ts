// Records stay where they are while they are sorted. What moves is an index, whose entries cache eight bytes
// of the key so that few steps touch a record:
//
//   entry = prefix:u64  record:u32  recordBytes:u32

import { INDEX_ENTRY_BYTES } from '../lib/kernel/constants'
import { prefixOf } from './bytes'
import { keyLength, keyOf, recordLength } from './record'

export const ENTRY_BYTES: u32 = INDEX_ENTRY_BYTES

export function prefixIn(entry: usize): u64 {
  return load<u64>(entry)
}

export function recordIn(entry: usize): usize {
  return load<u32>(entry, 8)
}

export function recordBytesIn(entry: usize): u32 {
  return load<u32>(entry, 12)
}

export function copyEntry(to: usize, from: usize): void {
  v128.store(to, v128.load(from))
}

/** Makes an entry hold the bytes of its key from `depth` on. */
export function cachePrefix(entry: usize, depth: u32): void {
  const record = recordIn(entry)
  store<u64>(entry, prefixOf(keyOf(record) + depth, keyLength(record) - depth))
}

/** Fills the entries `[from, to)` for the records from `record` on, and returns the record after them. */
export function listRecords(record: usize, from: usize, to: usize): usize {
  for (let entry = from; entry < to; entry += ENTRY_BYTES) {
    const length = recordLength(record)
    store<u32>(entry, record, 8)
    store<u32>(entry, length, 12)
    cachePrefix(entry, 0)
    record += length
  }
  return record
}
