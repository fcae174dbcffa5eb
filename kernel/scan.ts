// Finds the ends of lines. Each step makes masks of 64 bytes, so that a line of a log costs few branches.
//
//   bounds   = start:u32  (end:u32  nextStart:u32)*      a pair for each terminator
//   nonAscii = line:u32*                                the lines that may hold a byte above 127

import { highBitsOf, sharedLength, VECTOR_BYTES } from './bytes'
import { alsoReturn } from './results'

const LF: u8 = 0x0a
const CR: u8 = 0x0d
const STEP_BYTES: u32 = 4 * VECTOR_BYTES

/**
 * Finds the whole terminators in `[from, to)`, and returns how many, and then how many lines are not ASCII.
 * A terminator is the delimiter or, if that is empty, LF, CRLF or CR.
 * Positions are given as if `from` were at `offset`. The first line starts at `firstStart`, which may be before that.
 */
export function scanLines(
  from: usize,
  to: usize,
  delimiter: usize,
  delimiterBytes: u32,
  firstStart: u32,
  offset: u32,
  bounds: usize,
  nonAscii: usize,
): u32 {
  // The bytes that could open a terminator.
  const one = i8x16.splat(delimiterBytes === 0 ? LF : load<u8>(delimiter))
  const other = delimiterBytes === 0 ? i8x16.splat(CR) : one
  let lines: u32 = 0
  let nonAsciiLines: u32 = 0
  let lineStart = from
  let highBytesBefore = u64(firstStart < offset)
  store<u32>(bounds, firstStart)

  for (let at = from; at < to; at += STEP_BYTES) {
    const a = v128.load(at)
    const b = v128.load(at, 16)
    const c = v128.load(at, 32)
    const d = v128.load(at, 48)
    let highBytes = highBitsOf(a, b, c, d)
    let found = highBitsOf(
      either(a, one, other),
      either(b, one, other),
      either(c, one, other),
      either(d, one, other),
    )
    for (; found !== 0; found &= found - 1) {
      const end = at + (ctz(found) as u32)
      const length = end < lineStart ? 0 : terminatorLength(end, to, delimiter, delimiterBytes)
      if (length === 0) continue
      const withinLine = ~found & (found - 1)
      if ((highBytesBefore | (highBytes & withinLine)) !== 0)
        store<u32>(nonAscii + 4 * nonAsciiLines++, lines)
      highBytesBefore = 0
      highBytes &= ~withinLine
      lineStart = end + length
      store<u32>(bounds + 8 * lines, end - from + offset, 4)
      store<u32>(bounds + 8 * lines, lineStart - from + offset, 8)
      lines++
    }
    highBytesBefore |= highBytes
  }
  alsoReturn(nonAsciiLines)
  return lines
}

function either(bytes: v128, one: v128, other: v128): v128 {
  return v128.or(i8x16.eq(bytes, one), i8x16.eq(bytes, other))
}

/** For a byte that could open a terminator: the length of the one that it opens before `to`, or 0. */
function terminatorLength(at: usize, to: usize, delimiter: usize, delimiterBytes: u32): u32 {
  if (delimiterBytes > 0) {
    const fits = at + delimiterBytes <= to
    return fits && sharedLength(at, delimiter, delimiterBytes) === delimiterBytes ? delimiterBytes : 0
  }
  if (at >= to) return 0
  return load<u8>(at) === CR && at + 1 < to && load<u8>(at, 1) === LF ? 2 : 1
}
