// Decimals and times as ASCII. They are written as bytes, so that a query's cells need no string for each row.
// Each function returns where its text ends.

import { DAY_MS } from '../time/calendar.js'

const [ZERO, MINUS, PLUS, POINT, COLON, T, Z] = Buffer.from('0-+.:TZ')
const INT_DIGITS = 9
const DAY_SECONDS = 86_400
const MAX_DATE_MS = 8.64e15
const ERA_DAYS = 146_097
/** From 1 March of the year 0. Counting from March puts the leap day last. */
const EPOCH_DAY = 719_468

function digitCount(whole: number): number {
  let count = 1
  for (let limit = 10; whole >= limit; limit *= 10) count++
  return count
}

/** Integer arithmetic is far quicker, so a long number is printed in two parts. */
function printDigits(out: Buffer, at: number, whole: number, count: number): number {
  if (count > INT_DIGITS) {
    const high = Math.floor(whole / 1e9)
    return printDigits(out, printDigits(out, at, high, count - INT_DIGITS), whole - high * 1e9, INT_DIGITS)
  }
  for (let place = at + count - 1, rest = whole | 0; place >= at; place--) {
    const tens = (rest / 10) | 0
    out[place] = ZERO + rest - 10 * tens
    rest = tens
  }
  return at + count
}

/** A mark, and two digits. */
function printPair(mark: number, out: Buffer, at: number, whole: number): number {
  const tens = (whole / 10) | 0
  out[at] = mark
  out[at + 1] = ZERO + tens
  out[at + 2] = ZERO + whole - 10 * tens
  return at + 3
}

function printAfter(mark: number, out: Buffer, at: number, whole: number, count: number): number {
  out[at] = mark
  return printDigits(out, at + 1, whole, count)
}

/** `units` is a safe integer or a bigint, and the last `scale` of its digits follow the point. */
export function printDecimal(out: Buffer, start: number, units: number | bigint, scale: number): number {
  out[start] = MINUS
  const at = units < 0 ? start + 1 : start
  const size = units < 0 ? -units : units
  const end =
    typeof size === 'number'
      ? printDigits(out, at, size, Math.max(scale + 1, digitCount(size)))
      : at + out.write(String(size).padStart(scale + 1, '0'), at, 'latin1')
  if (scale === 0) return end
  for (let place = end; place > end - scale; place--) out[place] = out[place - 1]
  out[end - scale] = POINT
  return end + 1
}

/** A day since 1970, as `Date` would write it, but in any year. */
export function printDay(out: Buffer, start: number, days: number): number {
  const era = Math.floor((days + EPOCH_DAY) / ERA_DAYS)
  const ofEra = (days + EPOCH_DAY - era * ERA_DAYS) | 0
  const years = ((ofEra - ((ofEra / 1460) | 0) + ((ofEra / 36_524) | 0) - ((ofEra / 146_096) | 0)) / 365) | 0
  const ofYear = ofEra - (365 * years + (years >> 2) - ((years / 100) | 0))
  const months = ((5 * ofYear + 2) / 153) | 0
  const year = 400 * era + years + (months < 10 ? 0 : 1)
  const size = Math.abs(year)
  let at =
    year >= 0 && year <= 9999
      ? printDigits(out, start, year, 4)
      : printAfter(year < 0 ? MINUS : PLUS, out, start, size, Math.max(6, digitCount(size)))
  at = printPair(MINUS, out, at, ((months + 2) % 12) + 1)
  return printPair(MINUS, out, at, ofYear - (((153 * months + 2) / 5) | 0) + 1)
}

/** A time since 1970, or since midnight, that is too exact for one float. It is used again for each value. */
export class Moment {
  days = 0
  private second = 0
  private fraction = 0
  private readonly perSecond: number
  private readonly perMs: number

  /** `digits` are those after the second's point: 3, 6 or 9. */
  constructor(private readonly digits: number) {
    this.perSecond = (10 ** digits) | 0
    this.perMs = (this.perSecond / 1000) | 0
  }

  /** Takes a count of its units, as the two halves of a 64-bit integer. */
  set(high: number, low: number): this {
    const { perSecond } = this
    // The float's quotient is nearly right, and what it leaves over is exact in the low 32 bits.
    const seconds = Math.floor((high * 2 ** 32 + (low >>> 0)) / perSecond)
    const over = (low - Math.imul(seconds, perSecond)) | 0
    const carried = Math.floor(over / perSecond)
    this.fraction = (over - carried * perSecond) | 0
    this.days = Math.floor(seconds / DAY_SECONDS)
    this.second = (seconds - this.days * DAY_SECONDS) | 0
    return carried === 0 && this.second >= 0 && this.second < DAY_SECONDS ? this : this.later(carried)
  }

  later(seconds: number): this {
    const days = Math.floor((this.second + seconds) / DAY_SECONDS)
    this.second = (this.second + seconds - days * DAY_SECONDS) | 0
    this.days += days
    return this
  }

  /** Rounded down. */
  get ms(): number {
    return this.days * DAY_MS + this.second * 1000 + ((this.fraction / this.perMs) | 0)
  }

  /** Whether a Date can hold it exactly. */
  get isDate(): boolean {
    return this.fraction % this.perMs === 0 && Math.abs(this.ms) <= MAX_DATE_MS
  }

  /** As ISO 8601 has it. */
  print(out: Buffer, start: number): number {
    const at = printDay(out, start, this.days)
    out[at] = T
    const end = this.printClock(out, at + 1, this.second)
    out[end] = Z
    return end + 1
  }

  /** As a time of day, which may be 24:00. */
  printTime(out: Buffer, start: number): number {
    return this.printClock(out, start, this.days * DAY_SECONDS + this.second)
  }

  private printClock(out: Buffer, start: number, second: number): number {
    let at = printDigits(out, start, (second / 3600) | 0, 2)
    at = printPair(COLON, out, at, ((second / 60) | 0) % 60)
    at = printPair(COLON, out, at, (second | 0) % 60)
    return printAfter(POINT, out, at, this.fraction, this.digits)
  }
}
