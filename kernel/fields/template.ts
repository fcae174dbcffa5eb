// Checks a line against fixed text and typed values, as an access log's format gives them, and notes its wanted
// values. It takes only ordinary lines, which lib/formats/access-log/plain-path.ts would read in the same way.
//
//   program = escaping:u32  count:u32  item*
//   item    = before:u32  beforeBytes:u32  closer:u32  closerBytes:u32  kind:u32  stop:u32  ending:u32
//             isList:u32  isOptional:u32  column:u32[4]

import {
  COUNT_ITEM,
  DECIMAL_ITEM,
  ENDS_AT_CLOSER,
  ENDS_AT_STOP,
  JSON_ESCAPES,
  MAX_DIGITS,
  MILLISECONDS_ITEM,
  NO_ESCAPES,
  NULL_CELL,
  NUMBER_CELL,
  QUERY_ITEM,
  REQUEST_ITEM,
  SECONDS_ITEM,
  TARGET_ITEM,
  TEXT_CELL,
  TIME_CELL,
  TIME_ITEM,
  WORD_ITEM,
} from '../../lib/kernel/constants'
import { areSame } from '../bytes'
import {
  afterDigits,
  BACKSLASH,
  BAR,
  COLON,
  COMMA,
  DOT,
  digitAt,
  firstOf,
  MINUS,
  opensWith,
  QUESTION_MARK,
  QUOTE,
  SEMICOLON,
  SLASH,
  SPACE,
  UPPER_A,
  ZERO,
} from './ascii'
import { cellOf, DECLINED, lengthOf, setCell, setCellNumber, startOf } from './cell'
import { decimalIn } from './decimal'
import { isLocalTime, readClfTime, readIsoTime, timeMs } from './time'
import { unescapeBytes, unescapeJson } from './unescape'

const ITEM_BYTES: u32 = 52
const BEFORE_BYTES = 4
const CLOSER = 8
const CLOSER_BYTES = 12
const KIND = 16
const STOP = 20
const ENDING = 24
const IS_LIST = 28
const IS_OPTIONAL = 32
const COLUMNS = 36

/** " HTTP/" */
const BEFORE_VERSION: u64 = 0x2f5054544820
const A_ZERO = memory.data<u8>([ZERO, SPACE])

export function scanTemplate(from: usize, to: usize, program: usize, row: usize): bool {
  if (load<i8>(from) <= (SPACE as i8)) return false // it may be blank
  const escaping = load<i32>(program)
  const itemsEnd = program + 8 + ITEM_BYTES * load<u32>(program, 4)
  let at = from
  for (let item = program + 8; item < itemsEnd; item += ITEM_BYTES) {
    if (at === to && load<u32>(item, IS_OPTIONAL) !== 0) {
      note(row, item, 0, TEXT_CELL, at, at)
      continue
    }
    const start = at + load<u32>(item, BEFORE_BYTES)
    if (start > to || !areSame(at, load<u32>(item), start - at)) return false
    at = valueEnd(start, to, item, row, escaping)
    if (at === DECLINED || at > to || !mayEndAt(at, to, item)) return false
  }
  return true
}

function valueEnd(at: usize, to: usize, item: usize, row: usize, escaping: i32): usize {
  const kind = load<i32>(item, KIND)
  if (kind <= QUERY_ITEM) return textEnd(at, to, item, row, escaping)
  if (kind === REQUEST_ITEM) return requestEnd(at, to, item, row)
  if (kind === TARGET_ITEM)
    return load<u8>(at) === SLASH ? targetEnd(at, to, load<u8>(item, STOP), item, row, 0) : DECLINED
  if (kind === COUNT_ITEM || kind === DECIMAL_ITEM) return numberEnd(at, item, row)
  return kind === TIME_ITEM ? timeEnd(at, to, item, row) : epochEnd(at, item, row)
}

function mayEndAt(at: usize, to: usize, item: usize): bool {
  const stop = load<u8>(item, STOP)
  if (load<u32>(item, IS_LIST) !== 0) {
    // A list goes on past ", " and " : ".
    const last = load<u8>(at - 1)
    const next = load<u8>(at, 1)
    if (stop === SPACE ? last === COMMA || last === COLON || next === COLON : next === SPACE) return false
  }
  const ending = load<i32>(item, ENDING)
  if (ending === ENDS_AT_STOP) return at === to || load<u8>(at) === stop
  if (ending !== ENDS_AT_CLOSER) return true
  const end = at + load<u32>(item, CLOSER_BYTES)
  if (end > to || !areSame(at, load<u32>(item, CLOSER), end - at)) return false
  const next = load<u8>(end)
  return next <= SPACE || next === COMMA || next === SEMICOLON || next === BAR
}

function note(row: usize, item: usize, part: u32, kind: i32, from: usize, to: usize): void {
  const column = load<u32>(item + 4 * part, COLUMNS)
  if (column !== 0) setCell(cellOf(row, column), kind, from, to)
}

function textEnd(from: usize, to: usize, item: usize, row: usize, escaping: i32): usize {
  const kind = load<i32>(item, KIND)
  const stop = load<u8>(item, STOP)
  let end = firstOf(from, to, stop, BACKSLASH)
  const hasEscapes = load<u8>(end) === BACKSLASH
  const escapeBytes: u32 = stop === QUOTE && escaping !== NO_ESCAPES ? 2 : 1
  while (load<u8>(end) === BACKSLASH) end = firstOf(end + escapeBytes, to, stop, BACKSLASH)
  if (kind === WORD_ITEM && (hasEscapes || (stop !== SPACE && firstOf(from, end, SPACE, SPACE) < end)))
    return DECLINED

  const column = load<u32>(item, COLUMNS)
  if (column === 0) return end
  const cell = cellOf(row, column)
  if (hasEscapes && escaping !== NO_ESCAPES) {
    const isUnescaped =
      escaping === JSON_ESCAPES ? unescapeJson(cell, from, end) : unescapeBytes(cell, from, end)
    if (!isUnescaped) return DECLINED
    setBareText(cell, kind, startOf(cell), startOf(cell) + lengthOf(cell))
  } else {
    setBareText(cell, kind, from, end)
  }
  return end
}

/** Without the dash that stands for no text, or a query's question mark. */
function setBareText(cell: usize, kind: i32, from: usize, to: usize): void {
  const first = load<u8>(from)
  const dropsFirst = first === MINUS ? to === from + 1 : kind === QUERY_ITEM && first === QUESTION_MARK
  setCell(cell, TEXT_CELL, from + u32(dropsFirst), to)
}

/** `GET /path?query HTTP/1.1` */
function requestEnd(from: usize, to: usize, item: usize, row: usize): usize {
  let at = from
  while ((load<u8>(at) as u32) - UPPER_A < 26) at++
  if (at === from || load<u8>(at) !== SPACE || load<u8>(at, 1) === SPACE || load<u8>(at, 1) === QUESTION_MARK)
    return DECLINED
  note(row, item, 0, TEXT_CELL, from, at)
  at = targetEnd(at + 1, to, SPACE, item, row, 1)
  if (at === DECLINED || !opensWith(at, BEFORE_VERSION, 6) || digitAt(at + 6) > 9) return DECLINED
  const end = at + (load<u8>(at, 7) === DOT && digitAt(at + 8) <= 9 ? 9 : 7)
  note(row, item, 3, TEXT_CELL, at + 1, end)
  return end
}

/** A path and its query, which are the item's parts from `part` on. */
function targetEnd(from: usize, to: usize, stop: u8, item: usize, row: usize, part: u32): usize {
  const end = firstOf(from, to, stop, BACKSLASH)
  if (load<u8>(end) === BACKSLASH) return DECLINED
  if (load<u64>(item + 4 * part, COLUMNS) === 0) return end
  const mark = firstOf(from, end, QUESTION_MARK, QUESTION_MARK)
  note(row, item, part, TEXT_CELL, from, mark)
  note(row, item, part + 1, TEXT_CELL, min(end, mark + 1), end)
  return end
}

function numberEnd(from: usize, item: usize, row: usize): usize {
  const isCount = load<i32>(item, KIND) === COUNT_ITEM
  if (load<u8>(from) === MINUS) {
    note(row, item, 0, isCount ? NUMBER_CELL : NULL_CELL, A_ZERO, A_ZERO + 1)
    return from + 1
  }
  const point = afterDigits(from)
  const end = isCount ? point : afterFraction(point)
  if (point === from || point - from > (MAX_DIGITS as u32) || end - point > 10) return DECLINED
  note(row, item, 0, NUMBER_CELL, from, end)
  return end
}

function timeEnd(from: usize, to: usize, item: usize, row: usize): usize {
  const end = load<u8>(from, 2) === SLASH ? readClfTime(from) : readIsoTime(from, to)
  return isLocalTime ? DECLINED : noteTime(row, item, timeMs as f64, end)
}

function epochEnd(from: usize, item: usize, row: usize): usize {
  const kind = load<i32>(item, KIND)
  const point = afterDigits(from)
  if (point === from) return DECLINED
  if (kind === SECONDS_ITEM) {
    const end = afterFraction(point)
    const ms = floor(1000 * decimalIn(from, point, end) + 0.5)
    return point - from > 11 || end - point > 7 ? DECLINED : noteTime(row, item, ms, end)
  }
  const msEnd = kind === MILLISECONDS_ITEM ? point : point - 3
  // A float would round more than twelve digits of milliseconds, and three more, unless they begin with a 1.
  const isExact = msEnd > from && (msEnd - from < 13 || (msEnd - from === 13 && digitAt(from) === 1))
  return isExact ? noteTime(row, item, decimalIn(from, msEnd, msEnd), point) : DECLINED
}

function afterFraction(at: usize): usize {
  return load<u8>(at) === DOT && digitAt(at + 1) <= 9 ? afterDigits(at + 1) : at
}

function noteTime(row: usize, item: usize, ms: f64, end: usize): usize {
  const column = load<u32>(item, COLUMNS)
  if (column !== 0) {
    setCell(cellOf(row, column), TIME_CELL, 0, 0)
    setCellNumber(cellOf(row, column), ms)
  }
  return Number.isNaN(ms) ? DECLINED : end
}
