// A record has the same bytes in an arena, a block and a run, so moving one is a single copy.
//
//   record  = header  sortKey  value
//   header  = keyBytes:u16le  valueBytes:u16le  |  ff ff ff ff  keyBytes:u32le  valueBytes:u32le
//
// Invariant: no sort key is a prefix of another, so a key can be padded with zeros and keep its place.

import { LONG_HEADER, LONG_HEADER_BYTES, SHORT_HEADER_BYTES } from '../lib/kernel/constants'
import { compare, sharedLength } from './bytes'

function isLong(record: usize): bool {
  return load<i32>(record) === LONG_HEADER
}

export function keyOf(record: usize): usize {
  return record + (isLong(record) ? LONG_HEADER_BYTES : SHORT_HEADER_BYTES)
}

export function keyLength(record: usize): u32 {
  return isLong(record) ? load<u32>(record, 4) : (load<u16>(record) as u32)
}

export function recordValue(record: usize): usize {
  return keyOf(record) + keyLength(record)
}

export function valueLength(record: usize): u32 {
  return isLong(record) ? load<u32>(record, 8) : (load<u16>(record, 2) as u32)
}

export function recordLength(record: usize): u32 {
  if (isLong(record)) return LONG_HEADER_BYTES + load<u32>(record, 4) + load<u32>(record, 8)
  return SHORT_HEADER_BYTES + (load<u16>(record) as u32) + (load<u16>(record, 2) as u32)
}

/** Writes the header of a record that is known to be short. */
export function writeHeader(record: usize, keyBytes: u32, valueBytes: u32): void {
  store<u32>(record, keyBytes | (valueBytes << 16))
}

export function compareKeys(a: usize, b: usize): i32 {
  return compare(keyOf(a), keyLength(a), keyOf(b), keyLength(b))
}

export function haveSameKey(a: usize, b: usize): bool {
  const length = keyLength(a)
  return length === keyLength(b) && sharedLength(keyOf(a), keyOf(b), length) === length
}
