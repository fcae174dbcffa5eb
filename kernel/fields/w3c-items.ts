// The items of a W3C log. Their stop is a space in the logs of IIS, and a tab in those of CloudFront.

import {
  AGENT_ITEM,
  DATE_AND_TIME_ITEM,
  ESCAPED_ITEM,
  MILLISECONDS_TAKEN_ITEM,
  NUMBER_CELL,
  TEXT_CELL,
} from '../../lib/kernel/constants'
import { afterDigits, COLON, digitAt, firstOf, MINUS, PERCENT, PLUS, QUOTE, SPACE } from './ascii'
import { cellOf, DECLINED } from './cell'
import { afterFraction, COLUMNS, KIND, note, noteNumber, noteTime, STOP } from './item'
import { readIsoTime, timeMs } from './time'
import { unescapeSpaces, writeThousandths } from './unescape'

const DATE_BYTES: u32 = 10

export function w3cScanner(kind: i32): (from: usize, to: usize, item: usize, row: usize) => usize {
  if (kind === ESCAPED_ITEM || kind === AGENT_ITEM) return escapedEnd
  return kind === DATE_AND_TIME_ITEM ? dateAndTimeEnd : timeTakenEnd
}

/** The value of two digits, or more than 99. */
function pairAt(at: usize): u32 {
  return max(digitAt(at), digitAt(at + 1)) > 9 ? 100 : 10 * digitAt(at) + digitAt(at + 1)
}

/** `2000-10-10`, the stop and `13:55:36`, in UTC. */
function dateAndTimeEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  const gap = readIsoTime(from, from + DATE_BYTES)
  if (gap === DECLINED || load<u8>(gap) !== load<u8>(item, STOP)) return DECLINED
  const hours = pairAt(gap + 1)
  const minutes = pairAt(gap + 4)
  const seconds = pairAt(gap + 7)
  if (load<u8>(gap, 3) !== COLON || load<u8>(gap, 6) !== COLON || hours > 23 || max(minutes, seconds) > 59)
    return DECLINED
  return noteTime(row, item, (timeMs + 1000 * (3600 * hours + 60 * minutes + seconds)) as f64, gap + 9)
}

/** Text that fills two parts. Only an agent's spaces are unescaped here: other wanted text with escapes is declined. */
function escapedEnd(from: usize, to: usize, item: usize, row: usize): usize {
  const stop = load<u8>(item, STOP)
  const end = firstOf(from, to, stop, stop)
  if (load<u64>(item, COLUMNS) === 0) return end
  const mark = stop === SPACE ? PLUS : PERCENT
  if (firstOf(from, end, mark, QUOTE) < end) {
    const cell = cellOf(row, load<u32>(item, COLUMNS))
    return load<i32>(item, KIND) === AGENT_ITEM && unescapeSpaces(cell, from, end, mark) ? end : DECLINED
  }
  const start = from + u32(end === from + 1 && load<u8>(from) === MINUS)
  note(row, item, 0, TEXT_CELL, start, end)
  note(row, item, 1, TEXT_CELL, start, end)
  return end
}

/** Its parts are the number as it is written, and in seconds. */
function timeTakenEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  const point = afterDigits(from)
  const end = noteNumber(from, point, afterFraction(point), item, row, 0)
  const column = load<u32>(item + 4, COLUMNS)
  if (end === DECLINED || column === 0) return end
  if (end > point) note(row, item, 1, NUMBER_CELL, from, end)
  else if (load<i32>(item, KIND) === MILLISECONDS_TAKEN_ITEM) writeThousandths(cellOf(row, column), from, end)
  else return DECLINED
  return end
}
