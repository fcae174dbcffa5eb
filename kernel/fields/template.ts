// Checks a line against fixed text and typed values, as an access log's format gives them, and notes its wanted
// values. It takes only ordinary lines, which lib/formats/access-log/plain-path.ts would read in the same way.

import {
  COUNT_ITEM,
  DATE_AND_TIME_ITEM,
  DECIMAL_ITEM,
  ENDS_AT_CLOSER,
  ENDS_AT_NEXT,
  ENDS_AT_STOP,
  INSTANT_ITEM,
  JSON_ESCAPES,
  MEASURE_ITEM,
  MICROSECONDS_ITEM,
  MILLISECONDS_ITEM,
  NO_ESCAPES,
  NULL_CELL,
  NUMBER_CELL,
  QUERY_ITEM,
  REQUEST_ITEM,
  SECONDS_ITEM,
  TARGET_ITEM,
  TEXT_CELL,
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
  digitAt,
  firstOf,
  MINUS,
  QUESTION_MARK,
  QUOTE,
  SEMICOLON,
  SLASH,
  SPACE,
  ZERO,
} from './ascii'
import { cellOf, DECLINED, lengthOf, setCell, startOf } from './cell'
import { decimalIn } from './decimal'
import {
  afterFraction,
  BEFORE_BYTES,
  CLOSER,
  CLOSER_BYTES,
  COLUMNS,
  ENDING,
  IS_LIST,
  IS_OPTIONAL,
  ITEM_BYTES,
  KIND,
  methodEnd,
  note,
  noteNumber,
  noteTime,
  restOfRequest,
  STOP,
  targetEnd,
} from './item'
import { strictScanner } from './strict-items'
import { isLocalTime, readClfTime, readIsoTime, timeMs } from './time'
import { unescapeBytes, unescapeJson } from './unescape'
import { w3cScanner } from './w3c-items'

const HTTP_WORD: u32 = 0x50545448
const A_ZERO = memory.data<u8>([ZERO, SPACE])

export function scanTemplate(from: usize, to: usize, program: usize, row: usize): bool {
  if (load<i8>(from) <= (SPACE as i8)) return false // it may be blank
  const escaping = load<i32>(program)
  const last = program + 8 + ITEM_BYTES * (load<u32>(program, 4) - 1)
  let item = program + 8
  let at = from
  while (true) {
    const start = at + load<u32>(item, BEFORE_BYTES)
    if (start > to || !areSame(at, load<u32>(item), start - at)) return false
    at = valueEnd(start, to, item, row, escaping)
    if (at === DECLINED || at > to || !mayEndAt(at, to, item)) return false
    if (item === last || (at + 1 >= to && mayStopAfter(item, at, to))) {
      if (item < last) noteMissing(item + ITEM_BYTES, last, row, to)
      // Text that nothing closes may have run on into a second entry.
      const closerBytes = load<u32>(item, CLOSER_BYTES)
      const tail = closerBytes === 0 && load<i32>(item, KIND) <= TARGET_ITEM ? start : at
      return tail + closerBytes === to || !mayHoldEntry(tail, to)
    }
    item += ITEM_BYTES
  }
}

function mayStopAfter(item: usize, at: usize, to: usize): bool {
  return at + load<u32>(item, CLOSER_BYTES) === to && load<u32>(item + ITEM_BYTES, IS_OPTIONAL) !== 0
}

function noteMissing(first: usize, last: usize, row: usize, at: usize): void {
  for (let item = first; item <= last; item += ITEM_BYTES) {
    const kind = load<i32>(item, KIND)
    note(row, item, 0, kind === MEASURE_ITEM || kind === INSTANT_ITEM ? NULL_CELL : TEXT_CELL, at, at)
  }
}

/** Whether there is a clock or a protocol, either of which may be that of a second entry. */
function mayHoldEntry(from: usize, to: usize): bool {
  for (let at = firstOf(from, to, COLON, SLASH); at < to; at = firstOf(at + 1, to, COLON, SLASH)) {
    const isClock = load<u8>(at, 3) === COLON && max(digitAt(at + 1), digitAt(at + 2)) <= 9
    if (isClock || (at >= from + 4 && load<u32>(at - 4) === HTTP_WORD)) return true
  }
  return false
}

function valueEnd(at: usize, to: usize, item: usize, row: usize, escaping: i32): usize {
  const kind = load<i32>(item, KIND)
  if (kind <= QUERY_ITEM) return textEnd(at, to, item, row, escaping)
  if (kind === REQUEST_ITEM) return requestEnd(at, to, item, row)
  if (kind === TARGET_ITEM)
    return load<u8>(at) === SLASH ? targetEnd(at, to, load<u8>(item, STOP), item, row, 0) : DECLINED
  if (kind === COUNT_ITEM || kind === DECIMAL_ITEM) return numberEnd(at, item, row)
  if (kind === TIME_ITEM) return timeEnd(at, to, item, row)
  if (kind <= MICROSECONDS_ITEM) return epochEnd(at, item, row)
  // Called by reference, which keeps them out of the loop that scans the combined format.
  const scanItem = kind < DATE_AND_TIME_ITEM ? strictScanner(kind) : w3cScanner(kind)
  return scanItem(at, to, item, row)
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
  if (ending !== ENDS_AT_CLOSER) return ending === ENDS_AT_NEXT || (at === to && load<u8>(at - 1) !== SPACE)
  const end = at + load<u32>(item, CLOSER_BYTES)
  if (end > to || !areSame(at, load<u32>(item, CLOSER), end - at)) return false
  const next = load<u8>(end)
  return next <= SPACE || next === COMMA || next === SEMICOLON || next === BAR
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
  const at = methodEnd(from, item, row)
  if (at === DECLINED || load<u8>(at, 1) === SPACE || load<u8>(at, 1) === QUESTION_MARK) return DECLINED
  return restOfRequest(at + 1, to, item, row)
}

function numberEnd(from: usize, item: usize, row: usize): usize {
  const isCount = load<i32>(item, KIND) === COUNT_ITEM
  if (load<u8>(from) === MINUS) {
    note(row, item, 0, isCount ? NUMBER_CELL : NULL_CELL, A_ZERO, A_ZERO + 1)
    return from + 1
  }
  const point = afterDigits(from)
  return noteNumber(from, point, isCount ? point : afterFraction(point), item, row, 0)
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
