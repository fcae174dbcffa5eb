// A bit for each byte of a batch that may end a JSON string: a quote, a backslash or a control character.
// Each token starts where the last one ended, and finding a bit takes half as long as comparing a vector does.

import { VECTOR_BYTES } from '../bytes'
import { BACKSLASH, QUOTE, SPACE } from './ascii'

/** A word that is loaded for any bit has at least this many from it on. */
const SURE_BITS: u32 = 56

let marks: usize = 0
/** Where the bit of address 0 would be. */
let origin: usize = 0

export function useMarks(at: usize): void {
  marks = at
}

/** Marks the bytes up to and including `last`, in place of any that were marked before. */
export function markSpecials(from: usize, last: usize): void {
  let out = marks
  from &= ~7
  origin = out - (from >> 3)
  for (let at = from; at <= last; at += VECTOR_BYTES, out += 2) store<u16>(out, specialsIn(v128.load(at)))
}

export function specialsIn(bytes: v128): u32 {
  const quotes = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(BACKSLASH)))
  return i8x16.bitmask(v128.or(quotes, i8x16.le_u(bytes, i8x16.splat(SPACE - 1))))
}

/** The first of them from `at` on. A line's terminator is one. */
export function specialFrom(at: usize): usize {
  while (true) {
    const found = load<u64>(origin + (at >> 3)) >> (at & 7)
    if (found !== 0) return at + (ctz(found) as u32)
    at += SURE_BITS
  }
}
