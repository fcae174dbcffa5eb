// The two spellings of time that nearly all programs use. Each reader returns where the time ends, or DECLINED,
// and leaves its milliseconds since 1970 in `timeMs`. It takes only times that exist.

import { afterDigits, COLON, COMMA, DOT, digitAt, MINUS, PLUS, SLASH, SPACE, UPPER_T, UPPER_Z } from './ascii'
import { DECLINED } from './cell'

export let timeMs: i64 = 0
/** Whether the time had no offset, so that `timeMs` is its clock read as UTC. */
export let isLocalTime = false

const DAY_MS: i64 = 86400000
const MAX_FRACTION_DIGITS: u32 = 9
const MONTH_DAYS = memory.data<u8>([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
/** "Jan/" to "Dec/", as words. */
const MONTH_NAMES = memory.data<u32>([
  0x2f6e614a, 0x2f626546, 0x2f72614d, 0x2f727041, 0x2f79614d, 0x2f6e754a, 0x2f6c754a, 0x2f677541, 0x2f706553,
  0x2f74634f, 0x2f766f4e, 0x2f636544,
])

/** "00:00:00" and "29:59:59", as words. They are in halves, since TypeScript would round them. */
const LEAST_CLOCK = ((0x30303a30 as u64) << 32) | 0x303a3030
const GREATEST_CLOCK = ((0x39353a39 as u64) << 32) | 0x353a3932
/** "0000" and "9999" */
const LEAST_FOUR: u64 = 0x30303030
const GREATEST_FOUR: u64 = 0x39393939
const HIGH_BITS = (u64.MAX_VALUE / 0xff) << 7

/** `2000-10-10`, then perhaps `T13:55:36`, a fraction, and `Z` or an offset. Slashes and a space will do too. */
export function readIsoTime(at: usize, to: usize): usize {
  const mark = load<u8>(at, 4)
  if ((mark !== MINUS && mark !== SLASH) || load<u8>(at, 7) !== mark) return DECLINED
  const monthAndDay = twoPairsAt(at + 5, at + 8)
  if (!readDay(at, monthAndDay & 0xff, monthAndDay >> 16)) return DECLINED
  isLocalTime = true
  const hasClock = at + 19 <= to && (load<u8>(at, 10) === UPPER_T || load<u8>(at, 10) === SPACE)
  if (!hasClock || !addClock(at + 11)) return at + 10

  let end = at + 19
  if (end + 1 < to && (load<u8>(end) === DOT || load<u8>(end) === COMMA) && digitAt(end + 1) <= 9) {
    const first = ++end
    end = min(to, afterDigits(first))
    if (end - first > MAX_FRACTION_DIGITS) return DECLINED
    timeMs += 100 * digitAt(first) + 10 * digitAt(first + 1) * u32(end > first + 1)
    timeMs += digitAt(first + 2) * u32(end > first + 2)
  }
  if (end === to) return end
  if (load<u8>(end) === UPPER_Z) {
    isLocalTime = false
    return end + 1
  }
  const minutes = end + 3 + u32(load<u8>(end, 3) === COLON)
  isLocalTime = !subtractOffset(end, minutes)
  return isLocalTime ? end : minutes + 2
}

/** `10/Oct/2000:13:55:36 -0700` */
export function readClfTime(at: usize): usize {
  if (load<u8>(at, 2) !== SLASH || load<u8>(at, 11) !== COLON || load<u8>(at, 20) !== SPACE) return DECLINED
  isLocalTime = false
  const isTime = readDay(at + 7, monthNamed(at + 3), twoPairsAt(at, at) & 0xff) && addClock(at + 12)
  return isTime && subtractOffset(at + 21, at + 24) ? at + 26 : DECLINED
}

/**
 * Turns each two digits of a word into their value, in the first one's byte.
 * Every byte is 255 unless all of the word's lie between those of `least` and `greatest`.
 */
function pairsIn(word: u64, least: u64, greatest: u64): u64 {
  const digits = word - least
  return ((digits | (greatest - word)) & HIGH_BITS) !== 0 ? u64.MAX_VALUE : 10 * digits + (digits >> 8)
}

/** The values of two pairs of digits, in the low bytes of a word's halves. Otherwise 255 in both. */
function twoPairsAt(first: usize, second: usize): u32 {
  const word = (load<u16>(first) as u32) | ((load<u16>(second) as u32) << 16)
  return (pairsIn(word, LEAST_FOUR, GREATEST_FOUR) as u32) & 0xff00ff
}

/** From 1, or more than 12. */
function monthNamed(at: usize): u32 {
  const name = v128.load32_splat(at)
  return 1 + ctz(quarterOf(name, 0) | quarterOf(name, 4) | quarterOf(name, 8))
}

function quarterOf(name: v128, first: u32): i32 {
  return i32x4.bitmask(i32x4.eq(name, v128.load(MONTH_NAMES + 4 * first))) << first
}

function readDay(yearAt: usize, month: u32, day: u32): bool {
  const pairs = pairsIn(load<u32>(yearAt), LEAST_FOUR, GREATEST_FOUR) as u32
  const century = pairs & 0xff
  const inCentury = (pairs >> 16) & 0xff
  if (century - 10 > 89 || month - 1 > 11) return false
  if (day - 1 >= (load<u8>(MONTH_DAYS + month) as u32)) {
    const isLeap = (inCentury === 0 ? century : inCentury) % 4 === 0
    if (!isLeap || month !== 2 || day !== 29) return false
  }
  // Years that begin in March end with their leap day.
  const years = 100 * century + inCentury - u32(month <= 2)
  const months = month > 2 ? month - 3 : month + 9
  const days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day
  timeMs = ((days as i64) - 719469) * DAY_MS
  return true
}

function addClock(at: usize): bool {
  const pairs = pairsIn(load<u64>(at), LEAST_CLOCK, GREATEST_CLOCK)
  const hours = pairs & 0xff
  if (hours > 23) return false
  timeMs += 1000 * (3600 * hours + 60 * ((pairs >> 24) & 0xff) + ((pairs >> 48) & 0xff))
  return true
}

function subtractOffset(signAt: usize, minutesAt: usize): bool {
  const sign = load<u8>(signAt)
  const pairs = twoPairsAt(signAt + 1, minutesAt)
  const hours = pairs & 0xff
  const minutes = pairs >> 16
  if ((sign !== PLUS && sign !== MINUS) || hours > 23 || minutes > 59) return false
  const offset = (60000 * (60 * hours + minutes)) as i64
  timeMs += sign === MINUS ? offset : -offset
  return true
}
