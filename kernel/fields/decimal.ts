// Decimals that are short enough for one division to give the nearest float.

import { MAX_DIGITS } from '../../lib/kernel/constants'
import { digitAt } from './ascii'

const POWERS_OF_TEN = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
])

/** The number that `[from, to)` spells with digits and one `mark` at `markAt`, which may be `to`. Otherwise NaN. */
export function decimalIn(from: usize, markAt: usize, to: usize): f64 {
  const scale: u32 = markAt < to ? to - markAt - 1 : 0
  if (markAt === from || markAt + 1 === to || markAt - from + scale > (MAX_DIGITS as u32)) return f64.NaN
  let units: i64 = 0
  for (let at = from; at < to; at++) {
    if (at === markAt) continue
    if (digitAt(at) > 9) return f64.NaN
    units = 10 * units + digitAt(at)
  }
  return scale === 0 ? (units as f64) : (units as f64) / load<f64>(POWERS_OF_TEN + 8 * scale)
}
