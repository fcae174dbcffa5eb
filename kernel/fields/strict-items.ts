// Items that take one spelling only: those of a load balancer's log, and those by which the end of their
// neighbour is known. The combined format has none of them.

import {
  DASHED_TARGET_ITEM,
  HOST_ITEM,
  INSTANT_ITEM,
  LABEL_ITEM,
  MEASURE_ITEM,
  NULL_CELL,
  PROTOCOL_ITEM,
  SOCKET_ITEM,
  STATUS_ITEM,
  TEXT_CELL,
  TLS_ITEM,
} from '../../lib/kernel/constants'
import {
  afterDigits,
  COLON,
  DOT,
  digitAt,
  firstOf,
  isLetterAt,
  MINUS,
  opensWith,
  QUESTION_MARK,
  SLASH,
  SPACE,
  UPPER_T,
} from './ascii'
import { DECLINED } from './cell'
import {
  afterFraction,
  methodEnd,
  note,
  noteNumber,
  noteTime,
  protocolEnd,
  restOfRequest,
  STOP,
  targetEnd,
} from './item'
import { isLocalTime, readIsoTime, timeMs } from './time'
import { hexAt } from './unescape'

/** "://", "TLSv" and "-1" */
const AFTER_SCHEME: u64 = 0x2f2f3a
const TLS_VERSION: u64 = 0x76534c54
const MINUS_ONE: u64 = 0x312d
const MAX_PORT_DIGITS: u32 = 5

export function strictScanner(kind: i32): (from: usize, to: usize, item: usize, row: usize) => usize {
  if (kind === MEASURE_ITEM) return measureEnd
  if (kind === SOCKET_ITEM) return socketEnd
  if (kind === INSTANT_ITEM) return instantEnd
  if (kind === LABEL_ITEM) return labelEnd
  if (kind === TLS_ITEM) return tlsEnd
  if (kind === DASHED_TARGET_ITEM) return dashedTargetEnd
  if (kind === HOST_ITEM) return hostEnd
  if (kind === STATUS_ITEM) return statusEnd
  return kind === PROTOCOL_ITEM ? loneProtocolEnd : urlRequestEnd
}

function afterName(at: usize): usize {
  while (isLetterAt(at) || digitAt(at) <= 9 || load<u8>(at) === DOT || load<u8>(at) === MINUS) at++
  return at
}

function noteText(from: usize, end: usize, item: usize, row: usize): usize {
  note(row, item, 0, TEXT_CELL, from, end)
  return end
}

/** `example.com`, perhaps with `:443`. */
function hostEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  const name = afterName(from)
  if (load<u8>(from) === MINUS) return DECLINED
  return noteText(from, load<u8>(name) === COLON ? afterDigits(name + 1) : name, item, row)
}

/** `/path?query`, or `/path-` if there is no query. */
function dashedTargetEnd(from: usize, to: usize, item: usize, row: usize): usize {
  const end = load<u8>(from) === SLASH ? targetEnd(from, to, load<u8>(item, STOP), item, row, 0) : DECLINED
  if (
    end !== DECLINED &&
    load<u8>(end - 1) === MINUS &&
    firstOf(from, end, QUESTION_MARK, QUESTION_MARK) === end
  )
    noteText(from, end - 1, item, row)
  return end
}

function statusEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  const end = afterDigits(from)
  return end === from + 3 ? noteNumber(from, end, end, item, row, 0) : DECLINED
}

function loneProtocolEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  return protocolEnd(from, item, row, 0)
}

/** `TLSv1.2` or `-` */
function tlsEnd(from: usize, to: usize, item: usize, row: usize): usize {
  if (load<u8>(from) === MINUS) return noteText(from + 1, from + 1, item, row)
  return opensWith(from, TLS_VERSION, 4) ? noteText(from, min(to, afterName(from)), item, row) : DECLINED
}

/** A word and the space after it, or nothing if no letter is there. */
function labelEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  if (!isLetterAt(from)) return noteText(from, from, item, row)
  const end = noteText(from, afterName(from), item, row)
  return load<u8>(end) === SPACE ? end + 1 : DECLINED
}

/** `10.0.0.1:80`, `2001:db8::1:80` or `-` */
function socketEnd(from: usize, to: usize, item: usize, row: usize): usize {
  if (load<u8>(from) === MINUS) {
    note(row, item, 1, NULL_CELL, from, from)
    return noteText(from + 1, from + 1, item, row)
  }
  const end = firstOf(from, to, SPACE, SPACE)
  let colon = from
  for (let at = from; at < end; at++) {
    if (load<u8>(at) === COLON) colon = at
    else if (load<u8>(at) !== DOT && hexAt(at, 1) < 0) return DECLINED
  }
  noteText(from, colon, item, row)
  return colon > from ? portEnd(colon, item, row, 1) : DECLINED
}

/** `2000-10-10T13:55:36.123456Z` */
function instantEnd(from: usize, to: usize, item: usize, row: usize): usize {
  const end = readIsoTime(from, to)
  return isLocalTime || load<u8>(from, 10) !== UPPER_T ? DECLINED : noteTime(row, item, timeMs as f64, end)
}

function portEnd(colon: usize, item: usize, row: usize, part: u32): usize {
  const end = afterDigits(colon + 1)
  return end - colon > 1 + MAX_PORT_DIGITS ? DECLINED : noteNumber(colon + 1, end, end, item, row, part)
}

/** A number, which is absent if it is `-` or `-1`. */
function measureEnd(from: usize, _to: usize, item: usize, row: usize): usize {
  if (load<u8>(from) === MINUS) {
    note(row, item, 0, NULL_CELL, from, from)
    return from + 1 + u32(opensWith(from, MINUS_ONE, 2))
  }
  const point = afterDigits(from)
  return noteNumber(from, point, afterFraction(point), item, row, 0)
}

/** `GET https://example.com:443/path?query HTTP/1.1`. The scheme, host and port are its last three parts. */
function urlRequestEnd(from: usize, to: usize, item: usize, row: usize): usize {
  const space = methodEnd(from, item, row)
  if (space === DECLINED) return DECLINED
  const scheme = afterName(space + 1)
  if (scheme === space + 1 || !opensWith(scheme, AFTER_SCHEME, 3)) return DECLINED
  const colon = afterName(scheme + 3)
  note(row, item, 4, TEXT_CELL, space + 1, scheme)
  note(row, item, 5, TEXT_CELL, scheme + 3, colon)
  const path =
    load<u8>(colon) === COLON && load<u8>(scheme, 3) !== MINUS ? portEnd(colon, item, row, 6) : DECLINED
  return path !== DECLINED && load<u8>(path) === SLASH ? restOfRequest(path, to, item, row) : DECLINED
}
