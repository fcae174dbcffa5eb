// Times in a query's zone. Nothing here reads the machine's zone or the current time.

import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { Spelled } from '../../bytes/spelled.js'
import { Refusal } from '../../formats/refusal.js'
import { DAY_MS, MINUTE_MS, type Zone, zoneOffsets } from '../../formats/time/calendar.js'
import {
  epochMs,
  NO_DATE,
  NOT_A_TIME,
  type TimeHints,
  type TimeOptions,
  TimeReader,
} from '../../formats/time/reader.js'
import { TimeFormat } from '../../formats/time/strftime.js'
import { absent, badValue, CONTEXT, takenAsAbsent, type ValueSource } from './values.js'

const UNIT_MS = { ms: 1, s: 1000, m: MINUTE_MS, h: 60 * MINUTE_MS, d: DAY_MS, w: 7 * DAY_MS }
const UNIT_MONTHS = { mo: 1, y: 12 }
const FIRST_MONDAY_MS = 4 * DAY_MS
const MAX_DATE_MS = 8.64e15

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

const floorTo = (value: number, step: number) => Math.floor(value / step) * step

/** Reads, rounds and prints times. A time is its milliseconds since 1970. */
export class Clock {
  /** The instant of a local time that was read as UTC. */
  readonly instantOf: Zone
  readonly isUtc: boolean
  private readonly offsetAt: (ms: number) => number
  readonly reader: TimeReader

  constructor(options: TimeOptions = {}) {
    this.reader = new TimeReader(options)
    this.instantOf = this.reader.instantOf
    this.isUtc = options.timeZone === undefined
    this.offsetAt = zoneOffsets(options.timeZone)
  }

  /** The time that trimmed text spells with a date. */
  timeIn(text: string, name = '', source?: ValueSource): number | Refusal {
    return this.reader.read(text, hintsOf(name, source))
  }

  /** As `timeIn`, for text that must be a time. It may be a count since 1970, or have its date in another field. */
  timeOfText(text: string, name: string, source?: ValueSource): number | Refusal {
    const ms = this.reader.readOrCount(text, hintsOf(name, source))
    const date = ms === NO_DATE ? source?.[CONTEXT]?.dateBeside?.(name) : undefined
    return date ? this.timeIn(`${date.text} ${text}`, date.name, source) : ms
  }

  /** A value as a time, or undefined if it is absent. */
  readonly time = (value: unknown, name: string, source?: ValueSource): number | undefined => {
    let ms: number | Refusal = Number.NaN
    if (typeof value === 'string') {
      const text = value.trim()
      ms = this.timeOfText(text, name, source)
      if (ms instanceof Refusal && takenAsAbsent(text, name, source)) return undefined
    } else if (value instanceof Spelled) {
      ms = value.isTime ? value.order : this.reader.ofNumber(value.order)
    } else if (typeof value === 'number' || typeof value === 'bigint') {
      ms = this.reader.ofNumber(value)
    } else if (value instanceof Date) {
      ms = value.getTime()
    } else if (absent(value)) {
      return undefined
    }
    if (typeof ms === 'number' && Math.abs(ms) <= MAX_DATE_MS) return ms
    throw badValue(value, name, ms instanceof Refusal ? ms.reason : 'is not a time')
  }

  /** A function like `time`, for values that are written as strftime writes this format. */
  readonly timesIn = (source: string): Clock['time'] => {
    const format = new TimeFormat(source)
    const misfit = new Refusal(`does not fit ${describe(source)}`)
    return (value, name, from) => {
      if (absent(value) || value instanceof Date) return this.time(value, name)
      const text = String(value)
      const parts = format.read(text.trim()) ?? format.read(text)
      const ms = parts ? this.reader.instant(parts, hintsOf(name, from)) : misfit
      if (typeof ms === 'number') return ms
      if (takenAsAbsent(text.trim(), name, from)) return undefined
      throw badValue(value, name, ms === NOT_A_TIME ? 'is a day that does not exist' : ms.reason)
    }
  }

  /** A function from a time to the start of its span of this width. */
  readonly buckets = (width: string): ((ms?: number) => number | undefined) => {
    const interval = bucketInterval(width)
    const { instantOf, offsetAt } = this
    if (interval.months !== undefined)
      return (ms) => (ms === undefined ? ms : this.monthsStart(ms, interval.months))
    const origin = interval.ms % UNIT_MS.w === 0 ? FIRST_MONDAY_MS : 0
    return (ms) => {
      if (ms === undefined) return undefined
      const offset = offsetAt(ms)
      const wallStart = floorTo(ms + offset - origin, interval.ms) + origin
      // An hour that repeats when the clocks go back is two buckets, but its day is one.
      return interval.ms <= UNIT_MS.h ? wallStart - offset : instantOf(wallStart)
    }
  }

  /** A Date whose UTC methods give the local time in the zone. */
  readonly wall = (time?: Date | number) =>
    time === undefined ? time : new Date(+time + this.offsetAt(+time))

  /** Whether the zone's clocks jump over a local time that was read as UTC. */
  skips(localMs: number): boolean {
    const ms = this.instantOf(localMs)
    return ms + this.offsetAt(ms) !== localMs
  }

  /** A time in ISO 8601, with the zone's offset. */
  iso(time: Date): string {
    const offset = this.offsetAt(time.getTime())
    if (offset === 0) return time.toISOString()
    const hours = new Date(Math.abs(offset)).toISOString().slice(11, 16)
    return new Date(time.getTime() + offset).toISOString().replace('Z', (offset < 0 ? '-' : '+') + hours)
  }

  private monthsStart(ms: number, width: number): number {
    const wall = new Date(ms + this.offsetAt(ms))
    const months = floorTo(12 * wall.getUTCFullYear() + wall.getUTCMonth(), width)
    return this.instantOf(new Date(0).setUTCFullYear(Math.floor(months / 12), months % 12))
  }
}

function hintsOf(name: string, source?: ValueSource): TimeHints | undefined {
  const context = source?.[CONTEXT]
  return context?.timeHints?.(name) ?? context?.notation(name)
}

export function dateAt(ms?: number): Date | undefined {
  return ms === undefined ? undefined : new Date(ms)
}

/** A number rounded down to a multiple of `width`. */
export function multipleBelow(value: number | bigint | undefined, width: number): number | undefined {
  if (value === undefined) return undefined
  if (Number.isInteger(width) && Number.isSafeInteger(value)) return floorTo(value as number, width)
  // Rounding keeps 0.3 out of the bucket of 0.2, and its name from being 0.30000000000000004.
  const steps = Math.floor(Number((Number(value) / width).toPrecision(15)))
  return Number((steps * width).toPrecision(15))
}

const [FIRST_USUAL_MS, LAST_USUAL_MS] = [Date.UTC(2001, 8, 9), Date.UTC(2100, 0)]

/** A result of a field that is named as a time. A number is one if that falls in this century. */
export function asTime(value: unknown): unknown {
  const count = value instanceof Spelled && !value.isTime ? value.order : value
  if (typeof count !== 'number' && typeof count !== 'bigint') return value
  const ms = epochMs(Number(count))
  return ms >= FIRST_USUAL_MS && ms < LAST_USUAL_MS ? new Date(ms) : value
}
