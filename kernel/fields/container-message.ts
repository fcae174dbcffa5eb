// A container's message: JSON, logfmt or plain text, as lib/formats/structure.ts tells them apart.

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
import { DECLINED } from './cell'
import { scanText } from './container-text'
import { scanJson } from './json'
import { scanLogfmt } from './logfmt'
import { markSpecials } from './specials'

const AT_SIGN: u8 = 0x40
const UNDERSCORE: u8 = 0x5f

/** A line break must follow it. `appLog` and `hasTime` are for `scanText`. */
export function scanMessage(
  from: usize,
  to: usize,
  keys: usize,
  appLog: usize,
  row: usize,
  hasTime: bool,
): bool {
  let first = from
  while (load<u8>(first) === SPACE || load<u8>(first) === TAB) first++
  if (load<u8>(first) === OPEN_BRACE) {
    markSpecials(first, to)
    return scanJson(first, to, keys, row)
  }
  if (afterKey(from) === DECLINED) return scanText(from, to, appLog, row, hasTime)
  return opensWithTwoPairs(from, to) && scanLogfmt(from, to, keys, row)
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
