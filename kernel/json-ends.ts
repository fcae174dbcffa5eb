// Finds where JSON values end, by their quotes and brackets alone. Whoever parses a value checks the rest.
//
//   state = depth << 2 | isInString << 1 | isEscaped

import { highBitsOf, VECTOR_BYTES } from './bytes'
import { BACKSLASH, CLOSE_BRACE, COMMA, CR, LF, OPEN_BRACE, QUOTE, SPACE, TAB } from './fields/ascii'
import { alsoReturn } from './results'

const STEP_BYTES: u32 = 4 * VECTOR_BYTES
/** The one bit in which a square bracket differs from a brace. */
const BRACE_BIT: u8 = 0x20

/** Whether the next step starts with an escaped byte. */
let startsEscaped = false

/**
 * Goes on through `[from, to)` from a state, and lists at `out` where each value ends. Among the elements of an array
 * that is a comma, and it stops at the array's end. Otherwise it is just after a closing bracket, where it stops unless
 * an object follows. It also stops at a line break in a string. Returns where it stopped, the count, and the state.
 */
export function findJsonEnds(from: usize, to: usize, isInArray: bool, state: u32, out: usize): usize {
  let depth = state >> 2
  let inString: u64 = (state & 2) !== 0 ? ~0 : 0
  let count: u32 = 0
  startsEscaped = (state & 1) !== 0
  for (let at = from; at < to; at += STEP_BYTES) {
    const last = (1 as u64) << (min<u32>(to - at, STEP_BYTES) - 1)
    const valid = (last << 1) - 1
    const escaped = escapedBy(positionsIn(at, BACKSLASH, 0) & valid, last)
    const inside = runningXor(positionsIn(at, QUOTE, 0) & ~escaped) ^ inString
    const openers = positionsIn(at, OPEN_BRACE, BRACE_BIT) & ~inside
    const closers = positionsIn(at, CLOSE_BRACE, BRACE_BIT) & ~inside
    const commas = positionsIn(at, COMMA, 0) & ~inside
    const breaks = (positionsIn(at, LF, 0) | positionsIn(at, CR, 0)) & inside
    for (let ahead = valid; ; ) {
      const found = (openers | closers | breaks | (depth === 0 ? commas : 0)) & ahead
      if (found === 0) break
      const bit = found & ~(found - 1)
      const place = at + (ctz(found) as u32)
      ahead &= ~(found ^ (found - 1))
      if ((bit & openers) !== 0) {
        depth++
      } else if ((bit & commas) !== 0) {
        store<u32>(out + 4 * count++, place)
      } else if ((bit & breaks) !== 0 || depth === 0) {
        alsoReturn(count, (depth << 2) | (u32((bit & breaks) !== 0) << 1))
        return place
      } else if (--depth === 0 && !isInArray) {
        store<u32>(out + 4 * count++, place + 1)
        if (opensObject(place + 1, to)) continue
        alsoReturn(count, 0)
        return place + 1
      }
    }
    inString = (inside & last) !== 0 ? ~0 : 0
  }
  alsoReturn(count, (depth << 2) | ((inString as u32) & 2) | u32(startsEscaped))
  return to
}

/** A bit for each of 64 bytes that is `byte`, once the bits of `ignored` are set in it. */
function positionsIn(at: usize, byte: u8, ignored: u8): u64 {
  const wanted = i8x16.splat(byte)
  const set = i8x16.splat(ignored)
  return highBitsOf(
    i8x16.eq(v128.or(v128.load(at), set), wanted),
    i8x16.eq(v128.or(v128.load(at, 16), set), wanted),
    i8x16.eq(v128.or(v128.load(at, 32), set), wanted),
    i8x16.eq(v128.or(v128.load(at, 48), set), wanted),
  )
}

/** The bytes of a step that a backslash escapes. `last` is the bit of its last byte. */
function escapedBy(backslashes: u64, last: u64): u64 {
  let escaped = u64(startsEscaped)
  startsEscaped = false
  for (let left = backslashes & ~escaped; left !== 0; left &= (left - 1) & ~escaped) {
    const bit = left & ~(left - 1)
    escaped |= bit << 1
    startsEscaped = bit === last
  }
  return escaped
}

/** Sets each bit at which an odd number of bits have been set so far. */
function runningXor(bits: u64): u64 {
  bits ^= bits << 1
  bits ^= bits << 2
  bits ^= bits << 4
  bits ^= bits << 8
  bits ^= bits << 16
  return bits ^ (bits << 32)
}

function opensObject(at: usize, to: usize): bool {
  for (; at < to; at++) {
    const byte = load<u8>(at)
    if (byte !== LF && byte !== SPACE && byte !== CR && byte !== TAB) return byte === OPEN_BRACE
  }
  return false
}
