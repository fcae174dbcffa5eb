// Checks that a line is `key=value key="quoted value"`, and notes its wanted values. Its program is a list of keys.

import { TEXT_CELL } from '../../lib/kernel/constants'
import { positionsOf, positionsUpTo, VECTOR_BYTES } from '../bytes'
import { BACKSLASH, EQUALS, firstOf, QUOTE, SPACE } from './ascii'
import { cellOf, setCell } from './cell'
import { columnOfKey, findKey } from './keys'
import { unescapeJson } from './unescape'

export function scanLogfmt(from: usize, to: usize, keys: usize, row: usize): bool {
  let hasPair = false
  for (let at = from; at < to; ) {
    if (load<u8>(at) <= SPACE) {
      at++
      continue
    }
    const quotes = u32(load<u8>(at) === QUOTE)
    const nameEnd = quotes !== 0 ? quotedKeyEnd(at, to) : wordEnd(at, EQUALS, QUOTE)
    if (nameEnd === at || load<u8>(nameEnd) === QUOTE) return false
    const key = findKey(keys, at + quotes, nameEnd - at - 2 * quotes)
    const hasValue = load<u8>(nameEnd) === EQUALS
    const isQuoted = hasValue && load<u8>(nameEnd, 1) === QUOTE
    const start = nameEnd + u32(hasValue) + u32(isQuoted)
    let end = isQuoted ? firstOf(start, to, QUOTE, BACKSLASH) : wordEnd(start, SPACE, SPACE)
    const hasEscapes = load<u8>(end) === BACKSLASH
    while (load<u8>(end) === BACKSLASH) end = firstOf(end + 2, to, QUOTE, BACKSLASH)
    if (isQuoted && end === to) return false

    if (key !== 0) {
      const cell = cellOf(row, columnOfKey(key))
      setCell(cell, TEXT_CELL, start, end)
      if (hasEscapes && !unescapeJson(cell, start, end)) return false
    }
    hasPair = hasPair || hasValue
    at = end + u32(isQuoted)
  }
  return hasPair
}

/** The `=` after a key in quotes. Returns `at` if there is none, or if the key is empty or has escapes. */
function quotedKeyEnd(at: usize, to: usize): usize {
  const close = firstOf(at + 1, to, QUOTE, BACKSLASH)
  const isPlain = close > at + 1 && close < to && load<u8>(close) === QUOTE
  return isPlain && load<u8>(close, 1) === EQUALS ? close + 1 : at
}

/** The first white space, which may be the line's terminator, or one of two more bytes. */
function wordEnd(at: usize, one: u8, other: u8): usize {
  while (true) {
    const bytes = v128.load(at)
    const found = positionsUpTo(bytes, SPACE) | positionsOf(bytes, one) | positionsOf(bytes, other)
    if (found !== 0) return at + ctz(found)
    at += VECTOR_BYTES
  }
}
