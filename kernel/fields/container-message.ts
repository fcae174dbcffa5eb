// A container's message: JSON, logfmt or plain text, as lib/formats/container/message.ts tells them apart.

import { NO_CELL, TEXT_CELL } from '../../lib/kernel/constants'
import {
  BACKSLASH,
  DOT,
  digitAt,
  EQUALS,
  firstOf,
  isLetterAt,
  MINUS,
  OPEN_BRACE,
  QUOTE,
  SLASH,
  SPACE,
  TAB,
} from './ascii'
import { cellOf, DECLINED, kindOf, setCell } from './cell'
import { scanJson } from './json'
import { scanLogfmt } from './logfmt'
import { markSpecials } from './specials'

const AT_SIGN: u8 = 0x40
const UNDERSCORE: u8 = 0x5f

/** A line break must follow it. `message` and `level` are those fields' columns. */
export function scanMessage(from: usize, to: usize, keys: usize, row: usize, message: u32, level: u32): bool {
  let first = from
  while (load<u8>(first) === SPACE || load<u8>(first) === TAB) first++
  if (load<u8>(first) === OPEN_BRACE) {
    markSpecials(first, to)
    if (!scanJson(first, to, keys, row)) return false
  } else if (afterKey(from) !== DECLINED) {
    if (!opensWithTwoPairs(from, to) || !scanLogfmt(from, to, keys, row)) return false
  } else if (level !== 0) {
    return false
  }
  const cell = cellOf(row, message)
  if (kindOf(cell) === NO_CELL) setCell(cell, TEXT_CELL, from, to)
  return true
}

/** A letter, a digit or `_`. */
export function isWordAt(at: usize): bool {
  return isLetterAt(at) || digitAt(at) <= 9 || load<u8>(at) === UNDERSCORE
}

/** After a key and its `=`. */
function afterKey(at: usize): usize {
  if (!isLetterAt(at) && load<u8>(at) !== UNDERSCORE && load<u8>(at) !== AT_SIGN) return DECLINED
  while (isWordAt(at) || isKeyMark(load<u8>(at))) at++
  return load<u8>(at) === EQUALS ? at + 1 : DECLINED
}

function isKeyMark(char: u8): bool {
  return char === DOT || char === MINUS || char === SLASH || char === AT_SIGN
}

function opensWithTwoPairs(from: usize, to: usize): bool {
  let at = afterKey(from)
  if (load<u8>(at) === QUOTE) {
    at = firstOf(at + 1, to, QUOTE, BACKSLASH)
    while (load<u8>(at) === BACKSLASH) at = firstOf(at + 2, to, QUOTE, BACKSLASH)
    if (at++ === to) return false
  } else {
    while (load<u8>(at) > SPACE) at++
  }
  return load<u8>(at) === SPACE && afterKey(at + 1) !== DECLINED
}
