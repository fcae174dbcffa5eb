// Text with escapes is rewritten into spare memory, so that every cell of text holds plain UTF-8.
// It never grows by that. Each function returns false for text that it leaves to the format's own parser.

import { NUMBER_CELL, TEXT_CELL } from '../../lib/kernel/constants'
import { writePoint } from '../utf8'
import {
  BACKSLASH,
  CR,
  DOT,
  digitAt,
  LF,
  LOWER_A,
  LOWER_U,
  LOWER_X,
  lowerAt,
  OPEN_PARENTHESIS,
  PLUS,
  QUOTE,
  SLASH,
  SPACE,
  TAB,
  ZERO,
} from './ascii'
import { DECLINED, setCell } from './cell'
import { specialsIn } from './specials'

const ESCAPED_QUOTE: u16 = 0x225c
/** "http" */
const LINK_WORD: u32 = 0x70747468

let spare: usize = 0
/** The text that `unescapeToQuote` last wrote. A line break follows it. */
export let unescapedStart: usize = 0
export let unescapedEnd: usize = 0

export function useSpare(at: usize): void {
  spare = at
}

/** The value of `count` hexadecimal digits, or -1. */
export function hexAt(at: usize, count: u32): i32 {
  let value = 0
  for (const end = at + count; at < end; at++) {
    const letter = (lowerAt(at) as u32) - LOWER_A
    if (digitAt(at) > 9 && letter > 5) return -1
    value = 16 * value + (digitAt(at) <= 9 ? digitAt(at) : 10 + letter)
  }
  return value
}

/** What a backslash and this character stand for in JSON, or 0. */
export function shortEscapeOf(char: u8): u8 {
  if (char === QUOTE || char === BACKSLASH || char === SLASH) return char
  // n, t, r, b and f
  return char === 0x6e
    ? LF
    : char === 0x74
      ? TAB
      : char === 0x72
        ? CR
        : char === 0x62
          ? 8
          : char === 0x66
            ? 12
            : 0
}

/** JSON's escapes, but for half of a surrogate pair. */
export function unescapeJson(cell: usize, from: usize, to: usize): bool {
  let out = spare
  while (from < to) {
    const byte = load<u8>(from++)
    if (byte !== BACKSLASH) {
      store<u8>(out++, byte)
    } else if (load<u8>(from) !== LOWER_U) {
      const char = shortEscapeOf(load<u8>(from++))
      if (char === 0) return false
      store<u8>(out++, char)
    } else {
      let point = hexAt(from + 1, 4)
      from += 5
      if (point >> 11 === 0xd800 >> 11) {
        const low = load<u8>(from) === BACKSLASH && load<u8>(from, 1) === LOWER_U ? hexAt(from + 2, 4) : -1
        point =
          point < 0xdc00 && low >> 10 === 0xdc00 >> 10
            ? 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff)
            : -1
        from += 6
      }
      if (point < 0) return false
      out = writePoint(out, point)
    }
  }
  return from === to && keep(cell, out)
}

/**
 * A JSON string in which quotes are many, as when it holds JSON itself. Returns where its closing quote is,
 * or DECLINED, as for any surrogate.
 */
export function unescapeToQuote(at: usize): usize {
  let out = spare
  while (true) {
    const window = at
    let found = specialsIn(v128.load(at)) | (specialsIn(v128.load(at, 16)) << 16)
    // Each turn copies up to the next special character, and takes the two bits of an escaped quote.
    while (true) {
      v128.store(out, v128.load(at))
      v128.store(out, v128.load(at, 16), 16)
      const next = max(at, window + ctz(found))
      out += next - at
      at = next
      if (found === 0 || load<u16>(at) !== ESCAPED_QUOTE) break
      store<u8>(out++, QUOTE)
      at += 2
      found &= found - 1
      found &= found - 1
    }
    if (found === 0) continue
    if (load<u8>(at) !== BACKSLASH) break
    const isPoint = load<u8>(at, 1) === LOWER_U
    const point = isPoint ? hexAt(at + 2, 4) : (shortEscapeOf(load<u8>(at, 1)) as i32)
    if (point <= 0 || point >> 11 === 0xd800 >> 11) return DECLINED
    out = writePoint(out, point)
    at += isPoint ? 6 : 2
  }
  if (load<u8>(at) !== QUOTE) return DECLINED
  store<u8>(out, LF)
  unescapedStart = spare
  unescapedEnd = out
  spare = out + 1
  return at
}

/** A web server's `\"`, `\\` and `\xHH`, the last only for printable ASCII. */
export function unescapeBytes(cell: usize, from: usize, to: usize): bool {
  let out = spare
  while (from < to) {
    let byte = load<u8>(from++) as i32
    if (byte === BACKSLASH) {
      byte = load<u8>(from++)
      if (byte === LOWER_X) {
        byte = hexAt(from, 2)
        from += 2
        if (byte < 0x20 || byte >= 0x7f) return false
      } else if (byte !== QUOTE && byte !== BACKSLASH) return false
    }
    store<u8>(out++, byte)
  }
  return from === to && keep(cell, out)
}

/** A table's `""`. */
export function undoubleQuotes(cell: usize, from: usize, to: usize): void {
  let out = spare
  while (from < to) {
    const byte = load<u8>(from)
    store<u8>(out++, byte)
    from += byte === QUOTE ? 2 : 1
  }
  keep(cell, out)
}

/** An agent whose spaces are written `+`, as by IIS, or `%20`. `mark` is the first byte of that. */
export function unescapeSpaces(cell: usize, from: usize, to: usize, mark: u8): bool {
  let out = spare
  for (let at = from; at < to; at++) {
    let byte = load<u8>(at)
    if (byte === QUOTE) return false
    if (byte === mark && mark === PLUS) {
      const before = load<u8>(at - 1)
      const opensLink = load<u32>(at, 1) === LINK_WORD && (before === PLUS || before === OPEN_PARENTHESIS)
      if (!opensLink) byte = SPACE
    } else if (byte === mark) {
      if (hexAt(at + 1, 2) !== SPACE) return false
      byte = SPACE
      at += 2
    }
    store<u8>(out++, byte)
  }
  return keep(cell, out)
}

/** Digits as the number that is a thousandth of them. It takes up to four bytes more, which its line must spare. */
export function writeThousandths(cell: usize, from: usize, to: usize): void {
  const first = spare
  for (let left = max<u32>(4, to - from); left > 0; left--) {
    if (left === 3) store<u8>(spare++, DOT)
    store<u8>(spare++, left > to - from ? ZERO : load<u8>(to - left))
  }
  setCell(cell, NUMBER_CELL, first, spare)
}

function keep(cell: usize, end: usize): bool {
  setCell(cell, TEXT_CELL, spare, end)
  spare = end
  return true
}
