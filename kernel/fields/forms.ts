// Finds what the cells of a column spell: a number, a time, or neither. lib/query/runtime/spelling.ts decides that,
// so a cell gets a form here only where that would surely agree.

import {
  CLF_FORM,
  ISO_FORM,
  KEY_ESCAPE,
  LOCAL_ISO_FORM,
  NUMBER_CELL,
  PLAIN_FORM,
  SHORTEST_FORM,
  TEXT_CELL,
  UNKNOWN_FORM,
} from '../../lib/kernel/constants'
import { positionsUpTo, VECTOR_BYTES } from '../bytes'
import {
  afterDigits,
  COLON,
  COMMA,
  DOT,
  digitAt,
  digitsIn,
  isLetterAt,
  LOWER_E,
  lowerAt,
  MINUS,
  SLASH,
  SPACE,
  ZERO,
} from './ascii'
import { kindOf, lengthOf, setCellNumber, setForm, startOf } from './cell'
import { decimalIn, shortDecimalIn, upToEightIn } from './decimal'
import { isLocalTime, readClfTime, readIsoTime, timeMs } from './time'

const MIN_DATE_BYTES: u32 = 6
const MAX_DATE_BYTES: u32 = 100
/** As in `31-Jan-24`. */
const SHORT_DATE_BYTES: u32 = 9
/** JavaScript prints anything smaller with an exponent. */
const LEAST_PLAIN_NUMBER = 1e-6

/**
 * Reads the first `count` cells, or else those of the `count` rows that are listed at `rows`. `decimalMark` is 0 if
 * that is not known. `hasGroups` says that digits may be grouped, as in a table.
 */
export function readForms(
  first: usize,
  count: u32,
  stride: u32,
  rows: usize,
  decimalMark: u8,
  hasGroups: bool,
): void {
  for (let at: u32 = 0; at < count; at++)
    readForm(first + stride * (rows === 0 ? at : load<u32>(rows + 4 * at)), decimalMark, hasGroups)
}

/** The commonest cells come first: a short number, and a short text with no digit. */
export function readForm(cell: usize, decimalMark: u8, hasGroups: bool): void {
  if (kindOf(cell) !== TEXT_CELL && kindOf(cell) !== NUMBER_CELL) return
  const from = startOf(cell)
  const length = lengthOf(cell)
  const bytes = v128.load(from)
  const digits = digitsIn(bytes)
  const whole: u32 = ctz(~digits)
  const isShort = (u32(length - 1 < 8) & u32(digitAt(from) - 1 < 9)) !== 0
  const mark = kindOf(cell) === TEXT_CELL ? decimalMark : DOT
  if (isShort && whole >= length) {
    setCellNumber(cell, upToEightIn(from, length) as i32 as f64)
    setForm(cell, SHORTEST_FORM)
  } else if (
    isShort &&
    isMarkAt(from + whole, mark) &&
    whole + 1 < length &&
    endsInDigits(digits, whole, length)
  ) {
    setCellNumber(cell, shortDecimalIn(from, whole, length))
    const isPadded = u32(load<u8>(from + length - 1) === ZERO) | u32(mark !== DOT)
    setForm(cell, (SHORTEST_FORM << isPadded) | (length - whole - 1))
  } else if (length - 1 < VECTOR_BYTES && (ctz(digits | positionsUpTo(bytes, SPACE - 1)) as u32) >= length) {
    setForm(cell, PLAIN_FORM)
  } else {
    setForm(cell, kindOf(cell) === TEXT_CELL ? formOfText(cell, mark, hasGroups) : formOfNumber(cell, mark))
  }
}

function isMarkAt(at: usize, decimalMark: u8): bool {
  return load<u8>(at) === decimalMark && decimalMark !== 0
}

/** Whether all that follows a mark is digits. `digits` has a bit for each. */
function endsInDigits(digits: i32, markAt: u32, length: u32): bool {
  return (ctz(~(digits | (1 << markAt))) as u32) >= length
}

function formOfText(cell: usize, decimalMark: u8, hasGroups: bool): i32 {
  const from = startOf(cell)
  const to = from + lengthOf(cell)
  if (from === to || load<u8>(from) <= SPACE || load<u8>(to - 1) <= SPACE) return UNKNOWN_FORM
  if (load<u8>(from) !== SLASH && !isLetterAt(from)) {
    let form = load<u8>(from, 4) === MINUS && to > from + 4 ? UNKNOWN_FORM : formOfNumber(cell, decimalMark)
    if (form === UNKNOWN_FORM) form = formOfTime(cell, from, to)
    if (form !== UNKNOWN_FORM || mayBeNumber(from, to, hasGroups)) return form
  }
  return mayBeDate(from, to) || hasKeyEscape(from, to) ? UNKNOWN_FORM : PLAIN_FORM
}

function formOfNumber(cell: usize, decimalMark: u8): i32 {
  const isNegative = load<u8>(startOf(cell)) === MINUS
  const from = startOf(cell) + u32(isNegative)
  const to = startOf(cell) + lengthOf(cell)
  const markAt = min(to, afterDigits(from))
  if (markAt === from) return UNKNOWN_FORM
  if (markAt < to) {
    if (!isMarkAt(markAt, decimalMark) || markAt + 1 === to || afterDigits(markAt + 1) < to)
      return UNKNOWN_FORM
  }
  const size = decimalIn(from, markAt, to)
  if (Number.isNaN(size)) return UNKNOWN_FORM
  setCellNumber(cell, isNegative ? -size : size)

  // These are joined without branches, which data would not let a processor predict.
  const hasLeadingZero = u32(load<u8>(from) === ZERO) & u32(markAt > from + 1)
  if (markAt === to) return SHORTEST_FORM << (hasLeadingZero | (u32(isNegative) & u32(size === 0)))
  const isPadded = hasLeadingZero | u32(load<u8>(to - 1) === ZERO) | u32(size < LEAST_PLAIN_NUMBER)
  return (SHORTEST_FORM << (isPadded | u32(decimalMark !== DOT))) | (to - markAt - 1)
}

function formOfTime(cell: usize, from: usize, to: usize): i32 {
  const isIso = readIsoTime(from, to) === to
  if (!isIso && readClfTime(from) !== to) return UNKNOWN_FORM
  setCellNumber(cell, timeMs as f64)
  return !isIso ? CLF_FORM : isLocalTime ? LOCAL_ISO_FORM : ISO_FORM
}

/** False if it has no digit, or has a letter other than E, a slash, a colon, or points that cannot group digits. */
function mayBeNumber(from: usize, to: usize, hasGroups: bool): bool {
  let hasDigit = false
  let lastPoint: usize = 0
  for (let at = from; at < to; at++) {
    const byte = load<u8>(at)
    if (digitAt(at) <= 9) hasDigit = true
    else if (byte >= SLASH && byte < 0x80 && lowerAt(at) !== LOWER_E) return false
    else if (byte === DOT) {
      // A table's groups may also be parted by white space or apostrophes, but always hold three digits.
      if (lastPoint !== 0 && (!hasGroups || at - lastPoint < 4)) return false
      lastPoint = at
    }
  }
  return hasDigit
}

/** A date opens with a short number or a name, which a separator ends. Unless it is short, it has a year or a clock. */
function mayBeDate(from: usize, to: usize): bool {
  if (to - from < MIN_DATE_BYTES || load<u8>(from) === SLASH) return false
  // What is not ASCII may be white space around a date.
  if (to - from > MAX_DATE_BYTES) return (load<u8>(from) | load<u8>(to - 1)) >= 0x80
  let end = afterDigits(from)
  const isNumbered = end > from
  if (isNumbered && (end - from > 4 || load<u8>(end) > SLASH)) return false
  if (isNumbered && to - from <= SHORT_DATE_BYTES && load<u8>(end) !== DOT) return true
  if (!isNumbered && load<u8>(from) < 0x80) {
    while (isLetterAt(end)) end++
    if (load<u8>(end) !== SPACE && load<u8>(end) !== COMMA && load<u8>(end) !== DOT) return false
  }
  return hasYearOrClock(from, to)
}

function hasYearOrClock(from: usize, to: usize): bool {
  // Each step leaves out the places at which four bytes would pass the vector's end.
  for (let at = from; at < to; at += VECTOR_BYTES - 3) {
    const bytes = v128.load(at)
    const digits = digitsIn(bytes) & ((1 << (min<u32>(to - at, VECTOR_BYTES) as i32)) - 1)
    const colons = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(COLON)))
    if ((digits & (digits >> 2) & ((colons >> 1) | ((digits >> 1) & (digits >> 3)))) !== 0) return true
  }
  return false
}

function hasKeyEscape(from: usize, to: usize): bool {
  for (let at = from; at < to; at += 2 * VECTOR_BYTES) {
    const found =
      positionsUpTo(v128.load(at), KEY_ESCAPE as u8) |
      (positionsUpTo(v128.load(at, 16), KEY_ESCAPE as u8) << 16)
    if (found !== 0) return at + ctz(found) < to
  }
  return false
}
