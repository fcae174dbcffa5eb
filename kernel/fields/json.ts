// Checks that a line is one JSON object, wanted or not, and notes its wanted members. Its program is a list of keys.
// Every function takes the address of a token and returns where it ends. The line's terminator stops them all.

import {
  ARRAY_CELL,
  FALSE_CELL,
  NO_CELL,
  NULL_CELL,
  NUMBER_CELL,
  OBJECT_CELL,
  TEXT_CELL,
  TRUE_CELL,
} from '../../lib/kernel/constants'
import {
  afterDigits,
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  DOT,
  digitAt,
  LOWER_E,
  LOWER_U,
  lowerAt,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from './ascii'
import { cellOf, DECLINED, kindOf, setCell } from './cell'
import { columnOfKey, findKey, keysInside } from './keys'
import { expectedBytes, expectFirstName, isExpectedName, learnName, takeName } from './names'
import { specialFrom } from './specials'
import { hexAt, shortEscapeOf, unescapeJson } from './unescape'

const MAX_DEPTH: u32 = 64
const TRUE_WORD: u32 = 0x65757274
const NULL_WORD: u32 = 0x6c6c756e
const FALS_WORD: u32 = 0x736c6166

let sawWantedArray = false

export function scanJson(from: usize, to: usize, keys: usize, row: usize): bool {
  const start = afterSpace(from)
  if (load<u8>(start) !== OPEN_BRACE) return false
  expectFirstName()
  const end = objectEnd(start, keys, row, 1)
  return end !== DECLINED && afterSpace(end) === to
}

export function scanJsonWithoutArrays(from: usize, to: usize, keys: usize, row: usize): bool {
  sawWantedArray = false
  return scanJson(from, to, keys, row) && !sawWantedArray
}

/** Of the value of a top-level member. `key` is its entry among the wanted keys, or 0. */
export function jsonMemberEnd(at: usize, key: usize, row: usize): usize {
  return key === 0 ? otherValueEnd(at, 1) : wantedValueEnd(at, key, row, 1)
}

function objectEnd(start: usize, keys: usize, row: usize, depth: u32): usize {
  let at = afterSpace(start + 1)
  if (load<u8>(at) === CLOSE_BRACE) return at + 1
  if (depth > MAX_DEPTH) return DECLINED
  while (true) {
    let key: usize
    if (isExpectedName(at, keys)) {
      at += expectedBytes()
      key = takeName()
    } else {
      const close = nameEnd(at, keys)
      const colon = afterSpace(close + 1)
      if (close === DECLINED || load<u8>(colon) !== COLON) return DECLINED
      key = keys === 0 ? 0 : findKey(keys, at + 1, close - at - 1)
      learnName(at, colon + 1, keys, key)
      at = colon + 1
    }
    at = afterSpace(at)
    if (key !== 0) at = inline.always(wantedValueEnd(at, key, row, depth))
    else at = load<u8>(at) === QUOTE ? stringEnd(at) : otherValueEnd(at, depth)
    if (at === DECLINED) return DECLINED
    at = afterSpace(at)
    if (load<u8>(at) !== COMMA) return load<u8>(at) === CLOSE_BRACE ? at + 1 : DECLINED
    at = afterSpace(at + 1)
  }
}

/** Returns where its closing quote is. */
function nameEnd(start: usize, keys: usize): usize {
  if (load<u8>(start) !== QUOTE) return DECLINED
  const special = specialFrom(start + 1)
  if (load<u8>(special) === QUOTE) return special
  // A key with escapes could spell a wanted one.
  return keys === 0 ? closingQuoteFrom(special) : DECLINED
}

function arrayEnd(start: usize, depth: u32): usize {
  let at = afterSpace(start + 1)
  if (load<u8>(at) === CLOSE_BRACKET) return at + 1
  if (depth > MAX_DEPTH) return DECLINED
  while (true) {
    at = load<u8>(at) === QUOTE ? stringEnd(at) : otherValueEnd(at, depth)
    if (at === DECLINED) return DECLINED
    at = afterSpace(at)
    if (load<u8>(at) !== COMMA) return load<u8>(at) === CLOSE_BRACKET ? at + 1 : DECLINED
    at = afterSpace(at + 1)
  }
}

function wantedValueEnd(at: usize, key: usize, row: usize, depth: u32): usize {
  const cell = cellOf(row, columnOfKey(key))
  if (kindOf(cell) !== NO_CELL) return DECLINED // the key is repeated
  const first = load<u8>(at)
  if (first === QUOTE) {
    let close = specialFrom(at + 1)
    setCell(cell, TEXT_CELL, at + 1, close)
    if (load<u8>(close) === QUOTE) return close + 1
    close = closingQuoteFrom(close)
    return close !== DECLINED && unescapeJson(cell, at + 1, close) ? close + 1 : DECLINED
  }
  const end = first === OPEN_BRACE ? objectEnd(at, keysInside(key), row, depth + 1) : otherValueEnd(at, depth)
  if (first === OPEN_BRACKET) sawWantedArray = true
  setCell(cell, kindOfValue(first), at, end)
  return end
}

function kindOfValue(first: u8): i32 {
  if (first < OPEN_BRACKET) return NUMBER_CELL
  if (first === OPEN_BRACE) return OBJECT_CELL
  if (first === OPEN_BRACKET) return ARRAY_CELL
  return first === (TRUE_WORD as u8) ? TRUE_CELL : first === (NULL_WORD as u8) ? NULL_CELL : FALSE_CELL
}

/** Of any value but a string. */
function otherValueEnd(at: usize, depth: u32): usize {
  const first = load<u8>(at)
  if (first < OPEN_BRACKET) return numberEnd(at)
  if (first === OPEN_BRACE) return objectEnd(at, 0, 0, depth + 1)
  if (first === OPEN_BRACKET) return arrayEnd(at, depth + 1)
  // With no branch between true and false, which data does not let a processor predict.
  const word = load<u32>(at)
  const isFalse = u32(word === FALS_WORD) & u32(load<u8>(at, 4) === LOWER_E)
  return (u32(word === TRUE_WORD) | u32(word === NULL_WORD) | isFalse) !== 0 ? at + 4 + isFalse : DECLINED
}

function numberEnd(at: usize): usize {
  if (load<u8>(at) === MINUS) at++
  if (digitAt(at) > 9 || (load<u8>(at) === ZERO && digitAt(at + 1) <= 9)) return DECLINED
  at = afterDigits(at)
  if (load<u8>(at) === DOT) {
    if (digitAt(at + 1) > 9) return DECLINED
    at = afterDigits(at + 1)
  }
  if (lowerAt(at) !== LOWER_E) return at
  at += load<u8>(at, 1) === PLUS || load<u8>(at, 1) === MINUS ? 2 : 1
  return digitAt(at) <= 9 ? afterDigits(at) : DECLINED
}

function stringEnd(at: usize): usize {
  const special = specialFrom(at + 1)
  if (load<u8>(special) === QUOTE) return special + 1
  const close = closingQuoteFrom(special)
  return close === DECLINED ? DECLINED : close + 1
}

/** Goes on from a string's first special character. */
function closingQuoteFrom(at: usize): usize {
  while (load<u8>(at) === BACKSLASH) {
    const char = load<u8>(at, 1)
    if (char === LOWER_U ? hexAt(at + 2, 4) < 0 : shortEscapeOf(char) === 0) return DECLINED
    at = specialFrom(at + 2)
  }
  return load<u8>(at) === QUOTE ? at : DECLINED
}

function afterSpace(at: usize): usize {
  if (load<u8>(at) > SPACE) return at
  while (load<u8>(at) === SPACE || load<u8>(at) === TAB) at++
  return at
}
