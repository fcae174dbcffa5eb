// The commonest headers of applications' logs: a time with its year first, a few tokens, and a level; or klog's.
// lib/formats/app-log/header.ts decides what a header is, so this takes one only where that would surely agree.
// A line here is a whole record, and may have line breaks within it.
//
//   program = that of opening-time.ts  level's column:u32  message's column:u32  words:text  their levels:text
//
// The words are in capitals. They and their levels take eight bytes each, and a doubtful or longer word has no level.

import { TEXT_CELL } from '../../lib/kernel/constants'
import { positionsOf, VECTOR_BYTES } from '../bytes'
import {
  afterDigits,
  BAR,
  CLOSE_BRACKET,
  COLON,
  DOT,
  digitAt,
  digitsIn,
  firstOf,
  isLetterAt,
  LF,
  MINUS,
  OPEN_BRACKET,
  SPACE,
  TAB,
} from './ascii'
import { cellOf, DECLINED, setCell } from './cell'
import { mayBePartOfTime, readOpeningTime } from './opening-time'

const ESCAPE: u8 = 0x1b
const HASH: u8 = 0x23
const CLOSE_PARENTHESIS: u8 = 0x29
const GREATER_THAN: u8 = 0x3e
const UNDERSCORE: u8 = 0x5f
const WORD_BYTES: u32 = 8
const MAX_TOKENS = 4
const MAX_TOKEN_BYTES: u32 = 100
const MAX_GAP_BYTES: u32 = 8
/** The bit of each byte that makes a letter small. */
const SMALL_BITS = (u64.MAX_VALUE / 0xff) << 5
const NOT_LISTED: usize = 0
/** "[pid", as a word. */
const PID_WORD: u32 = 0x6469705b
/** "IWEF", and INFO, WARN, ERROR and FATAL in eight bytes each. */
const KLOG_LETTERS = memory.data<u8>([0x49, 0x57, 0x45, 0x46])
const KLOG_LEVELS = memory.data<u32>([0x4f464e49, 0, 0x4e524157, 0, 0x4f525245, 0x52, 0x41544146, 0x4c])
/** The places of the digits in `I0131 09:30:00`, the first at the right. */
const KLOG_DIGITS = 0b11_0110_1101_1110
const KLOG_TIME_BYTES = 14

/** The address of the level that the last token named, or NOT_LISTED. */
let level: usize = NOT_LISTED

export function scanAppLog(from: usize, to: usize, program: usize, row: usize): bool {
  if (isLetterAt(from)) return load<u32>(program) === 0 && scanKlog(from, to, program, row)
  const timeEnd = readOpeningTime(from, to, program, row)
  const isBracketed = load<u8>(from) === OPEN_BRACKET
  if (timeEnd === DECLINED || isBracketed !== (load<u8>(timeEnd) === CLOSE_BRACKET)) return false
  let at = timeEnd + u32(isBracketed)
  for (let tokens = 0; tokens < MAX_TOKENS; tokens++) {
    const start = afterSeparators(at)
    at = load<u8>(start) === OPEN_BRACKET ? readBracketed(start, to, program) : readBare(start, program)
    if (at === DECLINED) return false
    // No level is the name of a zone, so the usual line saves that search.
    const isLevelNext = level !== NOT_LISTED && start === timeEnd + 1
    if (tokens === 0 && !isBracketed && !isLevelNext && mayBePartOfTime(timeEnd + 1, program)) return false
    if (level === NOT_LISTED) continue
    setLevel(cellOf(row, load<u32>(program, 12)), level)
    return load<u32>(program, 16) === 0 || readMessage(at, to, cellOf(row, load<u32>(program, 16)))
  }
  return false
}

/** `I0131 09:30:00.123456    7 main.go:10] message`. Its time has no year, so only the plain parser can give that. */
export function scanKlog(from: usize, to: usize, program: usize, row: usize): bool {
  const bytes = v128.load(from)
  const place = ctz(positionsOf(v128.load32_splat(KLOG_LETTERS), load<u8>(from)))
  const month = 10 * digitAt(from + 1) + digitAt(from + 2)
  const hasMarks = load<u8>(from, 5) === SPACE && load<u8>(from, 8) === COLON && load<u8>(from, 11) === COLON
  const isTime =
    (digitsIn(bytes) & ((1 << KLOG_TIME_BYTES) - 1)) === KLOG_DIGITS &&
    month - 1 < 12 &&
    digitAt(from + 3) <= 3
  if (place > 3 || !hasMarks || !isTime) return false
  setLevel(cellOf(row, load<u32>(program, 12)), KLOG_LEVELS + WORD_BYTES * place)
  if (load<u32>(program, 16) === 0) return true

  const timeEnd = afterDigits(from + KLOG_TIME_BYTES + 1)
  if (load<u8>(from + KLOG_TIME_BYTES) !== DOT || timeEnd !== from + KLOG_TIME_BYTES + 7) return false
  let thread = timeEnd
  while (load<u8>(thread) === SPACE) thread++
  const source = afterDigits(thread) + 1
  const end = firstOf(source, min(to, source + MAX_TOKEN_BYTES), SPACE, SPACE)
  let colon = end - 2
  while (digitAt(colon) <= 9) colon--
  const isThread = thread - timeEnd - 1 < 8 && source - thread - 2 < 16 && load<u8>(source - 1) === SPACE
  const isLine = colon > source && load<u8>(colon) === COLON && end - colon - 3 < 9
  if (!isThread || !isLine || load<u8>(end - 1) !== CLOSE_BRACKET || load<u8>(end) !== SPACE) return false
  setCell(cellOf(row, load<u32>(program, 16)), TEXT_CELL, end + 1, to)
  return isPrintable(source, end) && firstOf(end, to, ESCAPE, ESCAPE) === to
}

function setLevel(cell: usize, name: usize): void {
  setCell(cell, TEXT_CELL, name, name + 4 + u32(load<u8>(name, 4) !== 0))
}

function afterSeparators(from: usize): usize {
  let at = from
  for (; at < from + MAX_GAP_BYTES; at++) {
    const byte = load<u8>(at)
    if (byte !== SPACE && byte !== MINUS && byte !== BAR && byte !== TAB) break
  }
  return at
}

/** A level in capitals, a number, or a name that a dash follows. */
function readBare(from: usize, program: usize): usize {
  let end = from
  while (isLetterAt(end)) end++
  level = levelOf(from, end, program)
  const next = load<u8>(end)
  if (level !== NOT_LISTED) {
    const isCapitals = end - from <= WORD_BYTES && (wordOf(from, end) & SMALL_BITS) === 0
    const isParted = next === SPACE || next === TAB || next === BAR || next === COLON
    return isCapitals && isParted && load<u8>(level) !== 0 ? end : DECLINED
  }
  if (end === from) {
    end = afterDigits(from)
    return end > from && end - from <= MAX_GAP_BYTES && load<u8>(end) === SPACE ? end : DECLINED
  }
  while (isLetterAt(end) || digitAt(end) <= 9 || load<u8>(end) === DOT || load<u8>(end) === UNDERSCORE) end++
  const isName = end - from > 1 && end - from <= MAX_TOKEN_BYTES
  return isName && load<u8>(end) === SPACE && load<u8>(end, 1) === MINUS ? end : DECLINED
}

/** A level in any letter case, or anything that does not end like one. */
function readBracketed(from: usize, to: usize, program: usize): usize {
  const close = firstOf(from + 1, min(to, from + MAX_TOKEN_BYTES), CLOSE_BRACKET, OPEN_BRACKET)
  if (load<u8>(close) !== CLOSE_BRACKET || !isPrintable(from, close)) return DECLINED
  let end = close
  while (load<u8>(end - 1) === SPACE) end--
  const isNumbered = digitAt(end - 1) <= 9
  let start = end - u32(isNumbered)
  while (isLetterAt(start - 1)) start--
  level = levelOf(start, end - u32(isNumbered), program)
  const isAll = start === from + 1 && !isNumbered && close - end <= 2 && end - start <= WORD_BYTES
  const mayHoldOther = firstOf(from, close, CLOSE_PARENTHESIS, GREATER_THAN) < close
  if (mayHoldOther || (level !== NOT_LISTED && (!isAll || load<u8>(level) === 0))) return DECLINED
  return close + 1
}

/** Whether it is ASCII with no control characters. */
function isPrintable(from: usize, to: usize): bool {
  for (let at = from; at < to; at += VECTOR_BYTES) {
    const found = i8x16.bitmask(i8x16.lt_s(v128.load(at), i8x16.splat(SPACE)))
    if (found !== 0) return at + ctz(found) >= to
  }
  return true
}

/** Up to eight of the letters in `[from, to)`. */
function wordOf(from: usize, to: usize): u64 {
  return load<u64>(from) & (u64.MAX_VALUE >> (64 - 8 * min<u32>(to - from, WORD_BYTES)))
}

/** Whether the letters in `[from, to)` may name a level. */
export function isLevelWord(from: usize, to: usize, program: usize): bool {
  return levelOf(from, to, program) !== NOT_LISTED
}

function levelOf(from: usize, to: usize, program: usize): usize {
  if (to === from) return NOT_LISTED
  const word = i64x2.splat(wordOf(from, to) & ~SMALL_BITS)
  const words = load<u32>(program, 20)
  const length = load<u32>(program, 24)
  for (let offset: u32 = 0; offset < length; offset += VECTOR_BYTES) {
    const found = i64x2.bitmask(i64x2.eq(word, v128.load(words + offset)))
    const at = offset + WORD_BYTES * ctz(found)
    if (found !== 0 && at < length) return load<u32>(program, 28) + at
  }
  return NOT_LISTED
}

function readMessage(from: usize, to: usize, cell: usize): bool {
  let at = from
  const next = load<u8>(at, 1)
  if (load<u8>(at) === CLOSE_BRACKET || (load<u8>(at) === COLON && next !== SPACE && next !== LF))
    return false
  while (load<u8>(at) === SPACE) at++
  if (load<u8>(at) === MINUS && load<u8>(at, 1) === MINUS) return false
  if (load<u8>(at) === COLON || load<u8>(at) === BAR || (load<u8>(at) === MINUS && load<u8>(at, 1) === SPACE))
    at++
  while (load<u8>(at) === SPACE || load<u8>(at) === TAB) at++
  if (load<u32>(at) === PID_WORD || load<u8>(afterDigits(at)) === HASH) return false
  setCell(cell, TEXT_CELL, at, to)
  return firstOf(from, to, ESCAPE, ESCAPE) === to
}
