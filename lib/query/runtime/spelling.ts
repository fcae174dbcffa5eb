// What text means where it is grouped, ordered or compared: the number or the time that it spells, or else itself.
// kernel/fields/forms.ts finds the common cases first, and must agree.

import { excessOver, numberOfNumeral } from '../../base/numerals.js'
import type { Key } from '../../bytes/keys.js'
import { amongSpelled, Spelled } from '../../bytes/spelled.js'
import type { Refusal } from '../../formats/refusal.js'
import type { Clock } from './clock.js'
import {
  absent,
  badValue,
  key,
  looksLikeDuration,
  markIfNaN,
  type Numeric,
  number,
  numberIfAny,
  numeralIn,
  own,
  takenAsAbsent,
  type ValueSource,
} from './values.js'

/** It has a year in full or a clock, or is as spreadsheets write a day. `1.10.12` is more often a version. */
const MAY_BE_DATE =
  /^(?=.{6,96}$) *(?:(?=.*(?:\d{4}|\d:\d))(?:\d{1,4}[-/. ]|[a-z]{3,9}[ ,.])|\d\d?(?:\/\d\d?\/|-[a-z]{3}-)\d\d *$)/i
/** A date in digits, or a count since 1970. */
const HAS_DATE = /^ *(?:\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}(?:[ T:]|$)|1\d{9}[\d.]*$)/
const TIME_OF_DAY = /^ *\d\d?:\d\d/
/** Where points group digits, some addresses would be numbers. */
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$/
/** The marks for no value that cannot be words or names, as `NA` and `None` can. */
const SORTED_AS_ABSENT = new Set(['-', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', '\\N'])

export type Ordered = Key | Spelled

/** What has a size: a number or a time. */
export type Quantity = Numeric | Date | Spelled

export const isTime = (value: unknown) => value instanceof Date || (value instanceof Spelled && value.isTime)

/** A quantity as a number. A time is its milliseconds since 1970. */
export function sizeOf(value: Quantity | undefined): Numeric | undefined {
  return value instanceof Spelled ? value.order : value instanceof Date ? value.getTime() : value
}

/** An ordered value as `--sort` takes it, so that `N/A` does not rank above every number. */
export function ranked(value: Ordered): Ordered {
  return typeof value === 'string' && SORTED_AS_ABSENT.has(value) ? null : value
}

/** Compares two values as text. NaN if either is absent. */
export function compareTexts(a: unknown, b: unknown): number {
  if (absent(a) || absent(b)) return Number.NaN
  const [x, y] = [String(a), String(b)]
  return x < y ? -1 : x > y ? 1 : 0
}

export const FULL_TIME = 'Write a time in full, as in "2024-01-31 09:30"'

/** A value that is about to be compared as text with `14:00` or `1s`, unless that would give a meaningless answer. */
export function comparableAsText(value: unknown, name: string, other: string): unknown {
  const text = String(value)
  if (isTime(value) || HAS_DATE.test(text))
    throw badValue(value, name, `has a date, but is compared with "${other}". ${FULL_TIME}`)
  if (looksLikeDuration(text) && looksLikeDuration(other))
    throw badValue(value, name, `would be compared as text. Write duration(${name}) and duration("${other}")`)
  return value
}

export class Spelling {
  constructor(readonly clock: Clock) {}

  /** A value as a key, which is the same for `200` and `"200"`, or `true` and `"true"`. */
  readonly ordered = (value: unknown, name: string, source?: ValueSource): Ordered => {
    if (typeof value === 'string' && value !== '') return this.spelledBy(value, name, source)
    if (typeof value === 'boolean') return String(value)
    const isWhole = typeof value === 'bigint' || Number.isInteger(value)
    // One whole number is one key, whether it came as a float or as a bigint.
    return isWhole && Math.abs(Number(value)) < 1e21
      ? wholeKey(value as Numeric)
      : amongSpelled(key(markIfNaN(value, source), name))
  }

  /** A value as a number or a time, or undefined if it is absent. */
  readonly quantity = (value: unknown, name: string, source?: ValueSource): Quantity | undefined => {
    if (value instanceof Spelled) return value
    if (value instanceof Date) return new Date(this.clock.time(value, name) as number)
    if (typeof value !== 'string') return number(value, name, source)
    const spelled = value === '' ? value : this.spelledBy(value, name, source)
    if (typeof spelled !== 'string') return spelled
    if (takenAsAbsent(value.trim(), name, source)) return undefined
    if (!MAY_BE_DATE.test(value) && !TIME_OF_DAY.test(value)) return number(value, name, source)
    return new Date(this.clock.time(value, name, source) as number)
  }

  /** Compares two ordered values. NaN if either is absent or a mark. Beside a number, other text is a bad record. */
  readonly difference = (a: Ordered, b: Ordered, nameOfA: string, nameOfB: string, source?: ValueSource) => {
    const hasText = typeof a === 'string' || typeof b === 'string'
    const isTextual = (one: Ordered) => typeof one === 'string' || (one instanceof Spelled && one.isTime)
    if (a === null || b === null) return Number.NaN
    if (hasText && isTextual(a) && isTextual(b)) {
      if (ranked(a) !== null && ranked(b) !== null) return compareTexts(a, b)
      if (ranked(a) === null) takenAsAbsent(a as string, nameOfA, source)
      else takenAsAbsent(b as string, nameOfB, source)
      return Number.NaN
    }
    const read = isTime(a) || isTime(b) ? this.clock.time : number
    const [x, y] = [read(a, nameOfA, source), read(b, nameOfB, source)]
    if (x === undefined || y === undefined) return Number.NaN
    const mayBeRounded =
      read === number && Number(x) === Number(y) && (a instanceof Spelled || b instanceof Spelled)
    return mayBeRounded ? Math.sign(Number(excessOver(String(a), String(b)))) : x < y ? -1 : x > y ? 1 : 0
  }

  /** Two texts are equal only as texts. Beside anything else, text is what it spells. */
  readonly equals = (a: unknown, b: unknown): boolean => {
    if (absent(a) || absent(b)) return absent(a) && absent(b)
    if (typeof a === typeof b && typeof a !== 'object') return a === b
    if (Buffer.isBuffer(a) || Buffer.isBuffer(b)) return isSameBytes(a, b)
    if (a instanceof Date || b instanceof Date)
      return this.clock.time(a, 'a time') === this.clock.time(b, 'a time')
    const either = (type: string) => typeof a === type || typeof b === type
    if (either('boolean') && either('string')) return String(a).toLowerCase() === String(b).toLowerCase()
    const [x, y] = [numberIfAny(a, ''), numberIfAny(b, '')]
    return x === undefined || y === undefined ? a === b : x <= y && x >= y
  }

  /** `value in whole`: an element of a list, a part of a text, or a key of an object. */
  readonly isIn = (value: unknown, whole: unknown): boolean => {
    if (absent(value) || absent(whole)) return false
    if (Array.isArray(whole) || whole instanceof Set) return [...whole].some((one) => this.equals(value, one))
    if (whole instanceof Map) return own(whole, String(value)) !== undefined
    if (typeof whole === 'object') return Object.hasOwn(whole as object, String(value))
    return String(whole).includes(String(value))
  }

  private spelledBy(value: string, name: string, source?: ValueSource): Numeric | Spelled | string {
    const unlessAmbiguous = ({ isAmbiguous, reason }: Refusal) => {
      if (isAmbiguous) throw badValue(value, name, reason)
    }
    const text = value.trim()
    const numeral = numeralIn(text, name, source)
    if (typeof numeral === 'string' && !IPV4.test(text)) {
      const found = numberOfNumeral(numeral)
      return String(found) === value ? found : new Spelled(Number(found), value)
    }
    if (typeof numeral !== 'string') unlessAmbiguous(numeral)
    if (!MAY_BE_DATE.test(value)) return value
    const ms = this.clock.timeIn(text, name, source)
    if (typeof ms === 'number') return new Spelled(ms, value, true)
    unlessAmbiguous(ms)
    return value
  }
}

/** Bytes equal the text that they spell, since early writers of Parquet did not mark text as such. */
function isSameBytes(a: unknown, b: unknown): boolean {
  const [x, y] = [a, b].map((one) => (Buffer.isBuffer(one) ? one : Buffer.from(String(one))))
  return x.equals(y)
}

function wholeKey(whole: Numeric): Numeric {
  return Number.isSafeInteger(Number(whole)) ? Number(whole) : BigInt(String(whole))
}
