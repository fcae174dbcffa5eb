// The wanted keys of one object.
//
//   keys = lengths:u32  count:u32  key*             `lengths` has a bit for each key's length, modulo 32
//   key  = name:u32  length:u32  column:u32  keysInside:u32 (0 if none)

import { areSame } from '../bytes'

const KEY_BYTES: u32 = 16

/** The entry for a key, or 0 if it is not wanted. */
export function findKey(keys: usize, name: usize, length: u32): usize {
  if ((load<u32>(keys) & (1 << length)) === 0) return 0
  const end = keys + 8 + KEY_BYTES * load<u32>(keys, 4)
  for (let key = keys + 8; key < end; key += KEY_BYTES)
    if (load<u32>(key, 4) === length && areSame(load<u32>(key), name, length)) return key
  return 0
}

export function columnOfKey(key: usize): u32 {
  return load<u32>(key, 8)
}

export function keysInside(key: usize): usize {
  return load<u32>(key, 12)
}
