// The values that are numbers, and the three ways to fold them.
//
//   number = SMALL+n | INT i32le | FLOAT f64le

import {
  EXACT_NUMBER,
  FLOAT_VALUE,
  FLOAT_VALUE_BYTES,
  FOLD_BITS,
  FOLD_BY_KEY,
  INT_VALUE,
  MIN_FOLD,
  NUMBER_KEY,
  SMALL_VALUE,
  SUM_FOLD,
} from '../lib/kernel/constants'
import { recordValue, valueLength } from './record'

/** A record's value, or NaN if that is not a number. */
export function numberIn(record: usize): f64 {
  if (valueLength(record) === 0) return f64.NaN
  const value = recordValue(record)
  const tag = load<u8>(value) as i32
  if (tag === FLOAT_VALUE) return load<f64>(value, 1)
  if (tag === INT_VALUE) return load<i32>(value, 1) as f64
  return tag >= SMALL_VALUE ? ((tag - SMALL_VALUE) as f64) : f64.NaN
}

/** Writes a value in its shortest form, and returns where it ends. */
export function writeNumber(out: usize, number: f64): usize {
  const whole = number as i32
  // Bits are compared, so that -0 stays a float.
  if (reinterpret<u64>(whole as f64) !== reinterpret<u64>(number)) return writeFloat(out, number)
  if ((whole as u32) < (SMALL_VALUE as u32)) {
    store<u8>(out, SMALL_VALUE + whole)
    return out + 1
  }
  store<u8>(out, INT_VALUE)
  store<i32>(out, whole, 1)
  return out + 5
}

export function writeFloat(out: usize, number: f64): usize {
  store<u8>(out, FLOAT_VALUE)
  store<f64>(out, number, 1)
  return out + FLOAT_VALUE_BYTES
}

/** Writes a number that is not NaN as a key, in the encoding of lib/bytes/keys.ts. Returns where it ends. */
export function writeNumberKey(out: usize, number: f64): usize {
  const bits = reinterpret<i64>(number === 0 ? 0 : number)
  store<u8>(out, NUMBER_KEY)
  store<i64>(out, bswap<i64>(bits ^ ((bits >> 63) | i64.MIN_VALUE)), 1)
  store<u8>(out, EXACT_NUMBER, 9)
  return out + 10
}

/** How the numbers of the key that ends at `keyEnd` are folded. */
export function foldOfKey(fold: i32, keyEnd: usize): i32 {
  return fold === FOLD_BY_KEY ? load<u8>(keyEnd - 1) & FOLD_BITS : fold
}

/** `a` is the earlier, and is kept if the two are equal. NaN if their sum would have to be rounded. */
export function foldNumbers(fold: i32, a: f64, b: f64): f64 {
  if (fold !== SUM_FOLD) return (fold === MIN_FOLD ? b < a : b > a) ? b : a
  const sum = a + b
  return sum - a === b && sum - b === a ? sum : f64.NaN
}
