// Decimals that are short enough for one division to give the nearest float.

import { MAX_DIGITS } from '../../lib/kernel/constants'

const POWERS_OF_TEN = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
])

const ZEROS = (u64.MAX_VALUE / 0xff) * 0x30
const LOW_BYTES = (u64.MAX_VALUE / 0xffff) * 0xff

export function powerOfTen(power: u32): f64 {
  return load<f64>(POWERS_OF_TEN + 8 * power)
}

/** The number whose digits are `[from, markAt)` and, unless that is `to`, `(markAt, to)`. NaN if they are too many. */
export function decimalIn(from: usize, markAt: usize, to: usize): f64 {
  const scale = to - markAt - u32(markAt < to)
  if (markAt - from + scale > (MAX_DIGITS as u32)) return f64.NaN
  const whole = wholeIn(from, markAt - from) as f64
  return scale === 0
    ? whole
    : (whole * powerOfTen(scale) + (wholeIn(markAt + 1, scale) as f64)) / powerOfTen(scale)
}

/** Of 1 to 16 digits. It has no loop, since no processor can predict how long a number is. */
function wholeIn(at: usize, digits: u32): i64 {
  if (digits <= 8) return upToEightIn(at, digits)
  return 100000000 * upToEightIn(at, digits - 8) + upToEightIn(at + digits - 8, 8)
}

export function upToEightIn(at: usize, digits: u32): i64 {
  return digitsOf(load<u64>(at), digits)
}

/** Of up to 8 bytes, which are digits but for a mark after the first `whole` of them. */
export function shortDecimalIn(at: usize, whole: u32, length: u32): f64 {
  const after = u64.MAX_VALUE << (8 * whole)
  const word = (load<u64>(at) & ~after) | (load<u64>(at, 1) & after)
  return (digitsOf(word, length - 1) as i32 as f64) / powerOfTen(length - 1 - whole)
}

/** Joins neighbouring digits, then pairs, then fours. */
function digitsOf(word: u64, digits: u32): i64 {
  const ones = (word ^ ZEROS) << (64 - 8 * digits)
  const pairs = (10 * ones + (ones >> 8)) & LOW_BYTES
  const fours = 100 * pairs + (pairs >> 16)
  return 10000 * (fours & 0xffff) + ((fours >> 32) & 0xffff)
}
