// Takes off what CRI, Docker, Compose or kubectl put around a message. The message is scanned first, so that the
// wrapper's fields replace its own.
//
//   program = isRuntimeFile  dockerTimeAsText  column{7}  (text:u32 length:u32){3}  keys:u32  that of app-log.ts
//
// The columns are those below. The texts are the container, pod and namespace that the file's path gives.

import { NO_CELL, OBJECT_CELL, TEXT_CELL, TIME_CELL } from '../../lib/kernel/constants'
import {
  afterDigits,
  BAR,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  DOT,
  digitAt,
  LF,
  MINUS,
  OPEN_BRACKET,
  opensWith,
  QUOTE,
  SEMICOLON,
  SLASH,
  SPACE,
  TAB,
  UPPER_T,
  UPPER_Z,
} from './ascii'
import { cellOf, DECLINED, kindOf, setCell, setCellNumber } from './cell'
import { isWordAt, scanMessage } from './container-message'
import { jsonMemberEnd } from './json'
import { findKey } from './keys'
import { markSpecials } from './specials'
import { isLocalTime, readIsoTime, timeMs } from './time'
import { unescapedEnd, unescapedStart, unescapeToQuote } from './unescape'

const IS_RUNTIME_FILE = 0
const DOCKER_TIME_AS_TEXT = 4
const TIME = 8
const STREAM = 12
const LOG = 16
const MESSAGE = 20
const CONTAINER = 24
const POD = 28
const NAMESPACE = 32
const PATH_TEXTS = 36
const KEYS = 60
const APP_LOG = 64
const LEVEL = APP_LOG + 12

const ESCAPE: u8 = 0x1b
const AT_SIGN: u8 = 0x40
const UPPER_F: u8 = 0x46
const UPPER_P: u8 = 0x50
const LOWER_M: u8 = 0x6d
const MAX_COLOUR_BYTES: u32 = 16

/** Eight characters as a word. They are in halves, since TypeScript would round them. */
function wordOf(low: u32, high: u32): u64 {
  return ((high as u64) << 32) | low
}

const STDOUT = wordOf(0x64747320, 0x2074756f) // ` stdout `
const STDERR = wordOf(0x64747320, 0x20727265) // ` stderr `
const LOG_KEY = wordOf(0x6f6c227b, 0x223a2267) // `{"log":"`
const STREAM_KEY = wordOf(0x73222c22, 0x61657274) // `","strea`
const STREAM_KEY_END: u32 = 0x223a226d // `m":"`
const STDOUT_VALUE = wordOf(0x6f647473, 0x2c227475) // `stdout",`
const STDERR_VALUE = wordOf(0x65647473, 0x2c227272) // `stderr",`
const ATTRS_KEY = wordOf(0x74746122, 0x3a227372) // `"attrs":`
const TIME_KEY = wordOf(0x6d697422, 0x223a2265) // `"time":"`
const POD_PREFIX = wordOf(0x646f705b, 0x2f) // `[pod/`
const RESET: u32 = 0x6d305b1b // ESC `[0m`

export function scanContainer(from: usize, to: usize, program: usize, row: usize): bool {
  if (load<u64>(from) === LOG_KEY) return scanDocker(from, to, program, row)
  const end = timeEnd(from, to)
  if (end !== DECLINED && end < to && (load<u64>(end) === STDOUT || load<u64>(end) === STDERR))
    return scanCri(from, end, to, program, row)
  if (load<u32>(program, IS_RUNTIME_FILE) !== 0) return false
  if (opensWith(from, POD_PREFIX, 5)) return scanKubectl(from, to, program, row)
  return scanCompose(from, to, program, row)
}

/** `TIME stdout F message`. `end` is where the time that was just read ends. */
function scanCri(from: usize, end: usize, to: usize, program: usize, row: usize): bool {
  const ms = timeMs
  const tag = load<u8>(end, 8)
  if ((tag !== UPPER_F && tag !== UPPER_P) || load<u8>(end, 9) !== SPACE) return false
  return (
    noteMessage(end + 10, to, to - from, program, row, true) &&
    noteTime(program, row, ms) &&
    note(program + STREAM, row, end + 1, end + 7)
  )
}

/** `{"log":"message\n","stream":"stdout","attrs":{…},"time":"TIME"}`, perhaps with no `attrs`. */
function scanDocker(from: usize, to: usize, program: usize, row: usize): bool {
  const close = unescapeToQuote(from + 8)
  if (close === DECLINED || load<u64>(close) !== STREAM_KEY || load<u32>(close, 8) !== STREAM_KEY_END)
    return false
  const stream = close + 12
  if (load<u64>(stream) !== STDOUT_VALUE && load<u64>(stream) !== STDERR_VALUE) return false
  const log = unescapedStart
  const logEnd = unescapedEnd
  let end = logEnd
  if (end > log && load<u8>(end - 1) === LF) end -= end - 1 > log && load<u8>(end - 2) === CR ? 2 : 1
  return (
    noteMessage(log, end, to - from, program, row, true) &&
    note(program + LOG, row, log, logEnd) &&
    note(program + STREAM, row, stream, stream + 6) &&
    scanDockerTail(stream + 8, to, program, row)
  )
}

function scanDockerTail(at: usize, to: usize, program: usize, row: usize): bool {
  if (load<u64>(at) === ATTRS_KEY) {
    markSpecials(at, to)
    at = jsonMemberEnd(at + 8, findKey(load<u32>(program, KEYS), at + 1, 5), row)
    if (at === DECLINED || load<u8>(at++) !== COMMA) return false
  }
  if (load<u64>(at) !== TIME_KEY) return false
  const end = timeEnd(at + 8, to)
  if (end + 2 !== to || load<u8>(end) !== QUOTE || load<u8>(end, 1) !== CLOSE_BRACE) return false
  const isText = load<u32>(program, DOCKER_TIME_AS_TEXT) !== 0
  return isText ? note(program + TIME, row, at + 8, end) : noteTime(program, row, timeMs)
}

/** `[pod/POD/CONTAINER] message` */
function scanKubectl(from: usize, to: usize, program: usize, row: usize): bool {
  const pod = from + 5
  const slash = nameEnd(pod, DOT)
  if (slash === pod || load<u8>(slash) !== SLASH) return false
  const end = nameEnd(slash + 1, DOT)
  if (end === slash + 1 || load<u8>(end) !== CLOSE_BRACKET || load<u8>(end, 1) !== SPACE) return false
  return (
    scanAfterPrefix(end + 2, to, to - from, program, row) &&
    note(program + POD, row, pod, slash) &&
    note(program + CONTAINER, row, slash + 1, end)
  )
}

/** `NAME  | message`, perhaps in colour, or else a line with no prefix. */
function scanCompose(from: usize, to: usize, program: usize, row: usize): bool {
  const name = afterColour(from)
  const end = isWordAt(name) ? nameEnd(name, AT_SIGN) : name
  let at = end
  while (load<u8>(at) === SPACE) at++
  if (end === name || at === end || load<u8>(at) !== BAR) {
    // What may be blank, coloured or a hook's is left to the parser.
    let first = from
    while (load<u8>(first) === SPACE || load<u8>(first) === TAB) first++
    if (load<i8>(first) <= (SPACE as i8) || (at > end && load<u8>(at) === MINUS)) return false
    return scanAfterPrefix(from, to, to - from, program, row)
  }
  at = afterReset(at + 1)
  if (at < to && load<u8>(at) !== SPACE) return false
  if (at < to) at = afterReset(at + 1)
  return scanAfterPrefix(at, to, to - from, program, row) && note(program + CONTAINER, row, name, end)
}

/** A message, perhaps after the time of `--timestamps`. */
function scanAfterPrefix(from: usize, to: usize, lineBytes: u32, program: usize, row: usize): bool {
  const end = timeEnd(from, to)
  if (end === DECLINED) return !mayBeTime(from) && noteMessage(from, to, lineBytes, program, row, false)
  const ms = timeMs
  if (load<u8>(end) !== SPACE || !noteMessage(end + 1, to, lineBytes, program, row, true)) return false
  // A time with fewer digits may be the program's own, and so part of a header that gives a level.
  const level = load<u32>(program, LEVEL)
  const lacksLevel = level !== 0 && kindOf(cellOf(row, level)) === NO_CELL
  const hasNanoseconds = load<u8>(from, 19) === DOT && afterDigits(from + 20) === from + 29
  return (hasNanoseconds || !lacksLevel) && noteTime(program, row, ms)
}

/** Notes the message's fields, and then those of the file's path. */
function noteMessage(
  from: usize,
  to: usize,
  lineBytes: u32,
  program: usize,
  row: usize,
  hasTime: bool,
): bool {
  if (!scanMessage(from, to, load<u32>(program, KEYS), program + APP_LOG, row, hasTime)) return false
  const message = cellOf(row, load<u32>(program, MESSAGE))
  if (kindOf(message) === NO_CELL) setCell(message, TEXT_CELL, from, to)
  for (let name: u32 = 0; name <= u32(NAMESPACE - CONTAINER); name += 4) {
    const length = load<u32>(program + 2 * name, PATH_TEXTS + 4)
    if (length === 0 || load<u32>(program + name, CONTAINER) === 0) continue
    const text = load<u32>(program + 2 * name, PATH_TEXTS)
    // The texts of a column must take no more room than their lines.
    if (length > lineBytes || !note(program + CONTAINER + name, row, text, text + length)) return false
  }
  return true
}

/** Gives a text to the column whose number is at `column`. An object there would leave its members behind. */
function note(column: usize, row: usize, from: usize, to: usize): bool {
  const cell = cellOf(row, load<u32>(column))
  if (kindOf(cell) === OBJECT_CELL) return false
  setCell(cell, TEXT_CELL, from, to)
  return true
}

function noteTime(program: usize, row: usize, ms: i64): bool {
  const cell = cellOf(row, load<u32>(program, TIME))
  if (kindOf(cell) === OBJECT_CELL) return false
  setCell(cell, TIME_CELL, 0, 0)
  setCellNumber(cell, ms as f64)
  return true
}

function mayBeTime(at: usize): bool {
  return load<u8>(at, 4) === MINUS && load<u8>(at, 10) === UPPER_T
}

/** Of a time as Go's RFC 3339 has it. */
function timeEnd(at: usize, to: usize): usize {
  if (at + 20 > to || !mayBeTime(at) || load<u8>(at, 19) === COMMA) return DECLINED
  const end = readIsoTime(at, to)
  if (end === DECLINED || isLocalTime) return DECLINED
  return load<u8>(end - 1) === UPPER_Z || load<u8>(end - 3) === COLON ? end : DECLINED
}

/** After letters, digits, `_`, `.`, `-` and one more character. */
function nameEnd(at: usize, other: u8): usize {
  while (isWordAt(at) || load<u8>(at) === MINUS || load<u8>(at) === DOT || load<u8>(at) === other) at++
  return at
}

function afterColour(from: usize): usize {
  if (load<u8>(from) !== ESCAPE || load<u8>(from, 1) !== OPEN_BRACKET) return from
  let at = from + 2
  while (digitAt(at) <= 9 || load<u8>(at) === SEMICOLON) at++
  return load<u8>(at) === LOWER_M && at - from <= MAX_COLOUR_BYTES ? at + 1 : from
}

function afterReset(at: usize): usize {
  return load<u32>(at) === RESET ? at + 4 : at
}
