// Times in a query's zone. Nothing here reads the machine's zone or the current time.

import { partsOf, UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { converterFor } from '../../formats/csv/types.js'
import { DAY_MS, MINUTE_MS, zoneNamed, zoneOffsets } from '../../formats/time/calendar.js'
import { TIMESTAMP, timestampMs } from '../../formats/time/parse.js'
import { parsersOf } from './columns.js'
import { absent, badValue, number } from './values.js'

const UNIT_MS = { ms: 1, s: 1000, m: MINUTE_MS, h: 60 * MINUTE_MS, d: DAY_MS, w: 7 * DAY_MS }
const UNIT_MONTHS = { mo: 1, y: 12 }
const FIRST_MONDAY_MS = 4 * DAY_MS
const EPOCH = /^\d{9,19}(?:\.\d+)?$/
const ENDS_IN_OFFSET = /:\d\d(?:[.,]\d+)?\s*(?:[ap]m\s*)?(?:z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)$/i

/** The time of a line of text, as group 1. */
export const FIRST_TIMESTAMP = new RegExp(`^.{0,80}?(${TIMESTAMP})`)

/** Months are counted separately, because their length varies. */
type Interval = { readonly ms: number; readonly months?: never } | { readonly months: number }

/** Parses an interval such as `15m`, `1d` or `3mo`. */
export function intervalOf(text: string): Interval | undefined {
  const [, amount, unit] = /^([1-9]\d{0,8})(ms|mo|[smhdwy])$/.exec(text) ?? []
  if (unit === 'mo' || unit === 'y') return { months: +amount * UNIT_MONTHS[unit] }
  return unit ? { ms: +amount * UNIT_MS[unit as keyof typeof UNIT_MS] } : undefined
}

export function bucketInterval(text: string): Interval {
  const interval = intervalOf(text)
  if (interval) return interval
  throw new UsageError(
    `bucket takes a number, or a time such as "5m", "1h", "1d", "1w" or "1mo", not ${describe(text)}.`,
  )
}

/** Seconds since 1970, or milli-, micro- or nanoseconds: whichever falls before the year 5138. */
function epochMs(count: number): number {
  if (Math.abs(count) < 1e11) return Math.round(count * 1000)
  return Math.floor(count / (count < 1e14 ? 1 : count < 1e17 ? 1e3 : 1e6))
}

const floorTo = (value: number, step: number) => Math.floor(value / step) * step

/** The functions of a query that depend on its time zone. */
export function clock(timeZone?: string) {
  const instantOf = zoneNamed(timeZone)
  const offsetAt = zoneOffsets(timeZone)
  const anyDate = converterFor('date', { separator: '', examples: [] })
  const intervals = new Map<string, Interval>()

  function textMs(text: string, name: string, record?: object): number {
    const ms = EPOCH.test(text) ? epochMs(+text) : timestampMs(text, instantOf)
    if (!Number.isNaN(ms)) return ms
    try {
      const asUtc = Number(parsersOf(record)?.read('date', name, text) ?? anyDate(text))
      return ENDS_IN_OFFSET.test(text) ? asUtc : instantOf(asUtc)
    } catch (error) {
      throw badValue(text, name, partsOf(error))
    }
  }

  /** A value as a time, or undefined if it is absent. */
  function date(value: unknown, name: string, record?: object): Date | undefined {
    if (absent(value)) return undefined
    let time = value
    if (typeof value === 'string') time = new Date(textMs(value.trim(), name, record))
    else if (typeof value === 'number' || typeof value === 'bigint') time = new Date(epochMs(Number(value)))
    if (time instanceof Date && !Number.isNaN(time.getTime())) return time
    throw badValue(value, name, 'is not a time')
  }

  function bucketStart(ms: number, interval: Interval): number {
    const offset = offsetAt(ms)
    if (interval.months !== undefined) {
      const wall = new Date(ms + offset)
      const months = floorTo(12 * wall.getUTCFullYear() + wall.getUTCMonth(), interval.months)
      return instantOf(Date.UTC(Math.floor(months / 12), months % 12))
    }
    const origin = interval.ms % UNIT_MS.w === 0 ? FIRST_MONDAY_MS : 0
    const wallStart = floorTo(ms + offset - origin, interval.ms) + origin
    // An hour that repeats when the clocks go back is two buckets, but its day is one.
    return interval.ms <= UNIT_MS.h ? wallStart - offset : instantOf(wallStart)
  }

  return {
    date,
    /** The start of the interval of time, or of the range of numbers, that a value falls in. */
    bucket(value: unknown, width: string | number): Date | number | undefined {
      if (value === undefined) return undefined
      if (typeof width === 'number') {
        // Rounding keeps 0.3 out of the bucket of 0.2, and its name from being 0.30000000000000004.
        const steps = Math.floor(Number((Number(value) / width).toPrecision(15)))
        return Number((steps * width).toPrecision(15))
      }
      const interval =
        intervals.get(width) ?? (intervals.set(width, bucketInterval(width)).get(width) as Interval)
      return new Date(bucketStart((value as Date).getTime(), interval))
    },
    /** Whether a time is in `[fromMs, toMs)`. */
    within: (time: Date | undefined, fromMs: number, toMs: number) =>
      time !== undefined && time.getTime() >= fromMs && time.getTime() < toMs,
    /** A Date whose UTC methods give the local time in the zone. */
    wall: (time?: Date) => time && new Date(time.getTime() + offsetAt(time.getTime())),
    /** The first timestamp near the start of a line. */
    timeIn: (line: string) => date(FIRST_TIMESTAMP.exec(line)?.[1], 'time'),
    /** What `min` and `max` take: a number or a time. */
    measure(value: unknown, name: string, record?: object): unknown {
      if (value instanceof Date) return date(value, name)
      const isTime = typeof value === 'string' && /\d[-/:]\d|^\d+\.\d+\.\d{4}\b|[a-z]{3}.*\d{4}/i.test(value)
      return isTime ? date(value, name, record) : number(value, name, record)
    },
    /** Negative, zero or positive, or NaN if either is absent. Text is converted to the other's type. */
    compare(a: unknown, b: unknown, nameOfA: string, nameOfB: string): number {
      if (absent(a) || absent(b)) return absent(a) && absent(b) ? 0 : Number.NaN
      const either = (type: string) => typeof a === type || typeof b === type
      let read: (value: unknown, name: string) => unknown = (value) => value
      if (a instanceof Date || b instanceof Date) read = date
      else if (either('boolean')) read = (value) => String(value).toLowerCase()
      else if (either('number') || either('bigint')) read = number
      const [x, y] = [read(a, nameOfA), read(b, nameOfB)] as number[]
      return x < y ? -1 : x > y ? 1 : 0
    },
    /** A time in ISO 8601, with the zone's offset. */
    iso(time: Date): string {
      const offset = offsetAt(time.getTime())
      if (offset === 0) return time.toISOString()
      const hours = new Date(Math.abs(offset)).toISOString().slice(11, 16)
      return new Date(time.getTime() + offset).toISOString().replace('Z', (offset < 0 ? '-' : '+') + hours)
    },
  }
}
