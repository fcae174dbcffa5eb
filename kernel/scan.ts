// Finds the ends of lines, 16 bytes at a time.
//
//   bounds   = start:u32  (end:u32  nextStart:u32)*      a pair for each terminator
//   nonAscii = line:u32*                                the lines that may hold a byte above 127

import { positionsOf, sharedLength, VECTOR_BYTES } from './bytes'
import { alsoReturn } from './results'

const LF: u8 = 0x0a
const CR: u8 = 0x0d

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
  const opener = delimiterBytes === 0 ? LF : load<u8>(delimiter)
  const otherOpener = delimiterBytes === 0 ? CR : opener
  let lines: u32 = 0
  let nonAsciiLines: u32 = 0
  let lineStart = from
  let highBytesBefore = i32(firstStart < offset)
  store<u32>(bounds, firstStart)

  for (let at = from; at < to; at += VECTOR_BYTES) {
    const bytes = v128.load(at)
    let highBytes = i8x16.bitmask(bytes)
    for (
      let found = positionsOf(bytes, opener) | positionsOf(bytes, otherOpener);
      found;
      found &= found - 1
    ) {
      const end = at + ctz(found)
      const length = end < lineStart ? 0 : terminatorLength(end, to, delimiter, delimiterBytes)
      if (length === 0) continue
      const withinLine = (found & -found) - 1
      if (highBytesBefore | (highBytes & withinLine)) store<u32>(nonAscii + 4 * nonAsciiLines++, lines)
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

/** For a byte that could open a terminator: the length of the one that it opens before `to`, or 0. */
function terminatorLength(at: usize, to: usize, delimiter: usize, delimiterBytes: u32): u32 {
  if (delimiterBytes > 0) {
    const fits = at + delimiterBytes <= to
    return fits && sharedLength(at, delimiter, delimiterBytes) === delimiterBytes ? delimiterBytes : 0
  }
  if (at >= to) return 0
  return load<u8>(at) === CR && at + 1 < to && load<u8>(at, 1) === LF ? 2 : 1
}
