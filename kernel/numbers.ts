// The values that are numbers, and the three ways to fold them.
//
//   number = SMALL+n | INT i32le | FLOAT f64le

import { FLOAT_VALUE, INT_VALUE, MIN_FOLD, SMALL_VALUE, SUM_FOLD } from '../lib/kernel/constants'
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

/** `a` is the earlier, and is kept if the two are equal. NaN if their sum would have to be rounded. */
export function foldNumbers(fold: i32, a: f64, b: f64): f64 {
  if (fold !== SUM_FOLD) return (fold === MIN_FOLD ? b < a : b > a) ? b : a
  const sum = a + b
  return sum - a === b && sum - b === a ? sum : f64.NaN
}
