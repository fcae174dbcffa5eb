// The one reader of times: lines, fields, tables and options all go through it.
// Invariant: a time is read whole or refused. What it leaves out comes from an option, or else from its file.

import { CHOICE, type Kinds, TEXT } from '../../base/arguments.js'
import { UsageError } from '../../base/errors.js'
import { formatOption, message } from '../../base/message.js'
import { describe } from '../../base/text.js'
import { Refusal } from '../refusal.js'
import { DAY_MS, midnightMs, offsetMs, type Zone, zoneNamed } from './calendar.js'
import { DATE_ORDERS, type DateOrder, type Day, type TimeParts, timeAt } from './grammar.js'
import { offsetOfName } from './zone-names.js'

/** What a time may leave out. */
export interface TimeOptions {
  /** Of times with no offset: an IANA name such as `Europe/Paris`, or an offset such as `+02:00`. UTC by default. */
  timeZone?: string
  /** What `01/02/2024` and `24/01/02` mean. By default, what the file's first lines show. */
  dateOrder?: DateOrder
  /** Of times with no year. By default, the latest in which they are not newer than their file. */
  year?: number
}

export const TIME_OPTIONS: Kinds<TimeOptions> = { timeZone: TEXT, dateOrder: CHOICE, year: CHOICE }

/** What a file tells of the times in it. Each is asked only if a time needs it. */
export interface TimeHints {
  dateOrder?(): DateOrder | undefined
  /** Of a file that the reader's own options do not speak for. */
  readonly ownDateOrder?: DateOrder
  /** When the file's last line was written. */
  writtenMs?(): number
  /** Told that a year would be the same for any time of writing in this range. */
  sameIfWrittenWithin?(fromMs: number, beforeMs: number): void
}

export const NOT_A_TIME = new Refusal(
  'is not a date such as 2024-01-31, 31 Jan 2024 or 2024-01-31T09:30:00+01:00',
)
export const NO_DATE = new Refusal('is a time of day with no date')
const NO_YEAR = new Refusal('has no year')

/** A writer's clock may be ahead of the file's, by its zone and by drift. */
const CLOCK_LEAD_MS = 2 * DAY_MS
const MAX_YEARS_BETWEEN_LEAP_DAYS = 8
const LEAP_YEAR = 2000
const MAX_CACHED_ZONES = 256
const FIRST_PARTS = { dmy: 'day', mdy: 'month', ymd: 'year' }

const DIGITS_OF_DATE = /^((?:19|20)\d\d[01]\d[0-3]\d)(?:(\d{4})(?:(\d\d)(?:\.?(\d{3})|\.(\d+))?)?)?$/
const SINCE_EPOCH = /^\d{9,19}(?:\.\d+)?$/

const exists = ({ year = LEAP_YEAR, month, day }: Day) => !Number.isNaN(midnightMs(year, month, day))
const ordersOf = (days: NonNullable<TimeParts['days']>) =>
  DATE_ORDERS.filter((order) => days[order] && exists(days[order]))

/** Seconds since 1970, or milli-, micro- or nanoseconds: whichever falls before the year 5138. */
export function epochMs(count: number): number {
  if (Math.abs(count) < 1e11) return Math.round(count * 1000)
  return Math.floor(count / (count < 1e14 ? 1 : count < 1e17 ? 1e3 : 1e6))
}

/** The order that some dates settle: the only one in which they all exist. Dates that exist in none say nothing. */
export function dateOrderOf(times: Iterable<TimeParts | undefined>): DateOrder | undefined {
  let possible: readonly DateOrder[] = DATE_ORDERS
  for (const time of times) {
    const orders = time?.days ? ordersOf(time.days) : []
    if (orders.length > 0) possible = orders.filter((order) => possible.includes(order))
  }
  return possible.length === 1 ? possible[0] : undefined
}

export class TimeReader {
  /** The instant of a local time that was read as UTC. */
  readonly instantOf: Zone
  private readonly zones = new Map<string, Zone | Refusal>()

  constructor(private readonly options: TimeOptions = {}) {
    const { timeZone, dateOrder, year } = options
    if (year !== undefined && !(Number.isInteger(year) && year >= 1000 && year <= 9999))
      throw new UsageError(`The year must be a number of four digits, not ${describe(year)}.`)
    if (dateOrder !== undefined && !DATE_ORDERS.includes(dateOrder))
      throw new UsageError(`The order of a date must be 'dmy', 'mdy' or 'ymd', not ${describe(dateOrder)}.`)
    this.instantOf = zoneNamed(timeZone)
  }

  /** The milliseconds since 1970 of text that is all a date, perhaps with a time of day. */
  read(text: string, hints?: TimeHints): number | Refusal {
    const time = timeAt(text, 0)
    return time?.end === text.length ? this.instant(time, hints) : (this.ofDigits(text) ?? NOT_A_TIME)
  }

  /** As `read`, for text that is known to be a time, and so may be a count since 1970. */
  readOrCount(text: string, hints?: TimeHints): number | Refusal {
    return SINCE_EPOCH.test(text) ? (this.ofDigits(text) ?? epochMs(+text)) : this.read(text, hints)
  }

  /** A number as a time: a date's digits, as in 20240131093000, or else a count since 1970. */
  ofNumber(count: number | bigint): number {
    const size = Number(count)
    const mayBeDigits = (size >= 19e6 && size < 21e6) || (size >= 19e10 && size < 21e10) || size >= 19e12
    return (mayBeDigits && size < 21e15 ? this.ofDigits(String(count)) : undefined) ?? epochMs(size)
  }

  instant(time: TimeParts, hints?: TimeHints): number | Refusal {
    if (time.epochMs !== undefined) return time.epochMs
    const day = time.days ? this.dayInOrder(time.days, time.usualOrder, hints) : (time.day ?? NO_DATE)
    if (day instanceof Refusal) return day
    const year = day.year ?? this.options.year
    const midnight = year === undefined ? latestMidnightMs(day, hints) : midnightMs(year, day.month, day.day)
    if (midnight instanceof Refusal) return midnight
    const clockMs = midnight + (time.clockMs ?? 0)
    if (Number.isNaN(clockMs))
      return year === day.year ? NOT_A_TIME : new Refusal(`is not a time in the year ${year}`)
    const zone = time.zone === undefined ? this.instantOf : this.zoneOf(time.zone)
    return zone instanceof Refusal ? zone : zone(clockMs)
  }

  private ofDigits(text: string): number | undefined {
    const [, date, minutes = '0000', seconds = '00', millis, fraction = '0'] = DIGITS_OF_DATE.exec(text) ?? []
    const time = date && timeAt(`${date}T${minutes}${seconds}.${millis ?? fraction}`, 0)
    const ms = time ? this.instant(time) : undefined
    return typeof ms === 'number' ? ms : undefined
  }

  private dayInOrder(
    days: NonNullable<TimeParts['days']>,
    usual?: DateOrder,
    hints?: TimeHints,
  ): Day | Refusal {
    const given = hints?.ownDateOrder ?? this.options.dateOrder ?? hints?.dateOrder?.()
    // Where there is no year to put first, the month is.
    const inOrder = given && (days[given] ?? (given === 'ymd' && days.mdy?.year === undefined && days.mdy))
    if (inOrder)
      return exists(inOrder) ? inOrder : new Refusal(`${NOT_A_TIME.reason}, or one in the order ${given}`)
    const orders = ordersOf(days)
    const first = days[usual && orders.includes(usual) ? usual : orders[0]]
    if (!first) return NOT_A_TIME
    const isFirst = (day?: Day) =>
      day?.year === first.year && day?.month === first.month && day.day === first.day
    if ((usual && orders.includes(usual)) || orders.every((order) => isFirst(days[order]))) return first
    const parts = orders.map((order) => `the ${FIRST_PARTS[order]}`).join(' or ')
    const advice = orders
      .map((order) => formatOption('dateOrder', order))
      .reduce((a, b) => message`${a} or ${b}`)
    return new Refusal(message`could have ${parts} first. Pass ${advice}`, true)
  }

  private zoneOf(name: string): Zone | Refusal {
    let zone = this.zones.get(name)
    if (!zone) {
      if (this.zones.size === MAX_CACHED_ZONES) this.zones.clear()
      zone = this.findZone(name)
      this.zones.set(name, zone)
    }
    return zone
  }

  private findZone(name: string): Zone | Refusal {
    if (name.includes('/') || !Number.isNaN(offsetMs(name))) {
      try {
        return zoneNamed(name)
      } catch {
        return new Refusal(`is in an unknown time zone, ${name}`)
      }
    }
    const { timeZone = 'UTC' } = this.options
    const offset = offsetOfName(name, timeZone, offsetMs(timeZone))
    if (offset !== undefined) return (clockMs) => clockMs - offset
    const tz = [{ option: 'timeZone', flag: 'tz', ofFormat: true }]
    const advice = message`Give the name or the offset of the one that is meant with ${tz}`
    return new Refusal(message`is in ${name}, the name of several time zones. ${advice}`, true)
  }
}

/** Syslog's rule: the last such day that is not after the file was written. */
function latestMidnightMs({ month, day }: Day, hints?: TimeHints): number | Refusal {
  if (!hints?.writtenMs) return NO_YEAR
  const latestMs = hints.writtenMs() + CLOCK_LEAD_MS
  const latestYear = new Date(latestMs).getUTCFullYear()
  for (let back = 0; back <= MAX_YEARS_BETWEEN_LEAP_DAYS; back++) {
    const midnight = midnightMs(latestYear - back, month, day)
    if (!(midnight <= latestMs)) continue
    // The same day comes round again in 365 days at the soonest.
    hints.sameIfWrittenWithin?.(midnight - CLOCK_LEAD_MS, midnight + 365 * DAY_MS - CLOCK_LEAD_MS)
    return midnight
  }
  return Number.NaN
}
