// Timestamps as servers write them. Every repetition is bounded, so a failed match is quick.

import { midnightMs, monthNumber, offsetMs, type Zone } from './calendar.js'

const YEAR_FIRST = String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`
const DAY_FIRST = String.raw`(\d\d?)[-/ ]([A-Za-z]{3,9})[-/ ](\d{4})`
const CLOCK = String.raw`(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,9}))?`
const OFFSET = String.raw`(?: ?([Zz]|UTC|GMT|[+-]\d\d(?::?\d\d)?)(?![A-Za-z\d]))?`
const PARTS = `(?:${YEAR_FIRST}|${DAY_FIRST})[Tt :_]${CLOCK}${OFFSET}`
const WHOLE = new RegExp(`^${PARTS}$`)

/** A pattern, without groups, for a date and time whose order of day and month is unambiguous. */
export const TIMESTAMP = PARTS.replace(/\((?!\?)/g, '(?:')

/** Milliseconds since midnight, or NaN. A leap second runs into the next minute. */
export function timeOfDayMs(hours: string, minutes: string, seconds: string, fraction = ''): number {
  if (+hours > 23 || +minutes > 59 || +seconds > 60) return Number.NaN
  const millis = fraction === '' ? 0 : +fraction.slice(0, 3).padEnd(3, '0')
  return 1000 * (3600 * +hours + 60 * +minutes + +seconds) + millis
}

/** The instant of a `TIMESTAMP`, or NaN. `zone` applies if the text has no offset of its own. */
export function timestampMs(text: string, zone: Zone): number {
  const match = WHOLE.exec(text)
  if (!match) return Number.NaN
  const [, year, month, day, dayFirst, monthName, yearLast, hours, minutes, seconds, fraction, offset] = match
  const midnight = year
    ? midnightMs(+year, +month, +day)
    : midnightMs(+yearLast, monthNumber(monthName), +dayFirst)
  const clockMs = midnight + timeOfDayMs(hours, minutes, seconds, fraction)
  return offset ? clockMs - offsetMs(offset) : zone(clockMs)
}
