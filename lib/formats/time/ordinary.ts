// The fast path for the time format that nearly all senders of syslog use.
// Its pattern matches only times that exist, so its reader checks nothing. 29 February takes the plain path.

import { DAY_MS, daysSinceEpoch, MINUTE_MS } from './calendar.js'

const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d`
const EVERY_MONTH_HAS = '(?:[12][0-8]|0[1-9]|19)'

/** `2000-10-10T13:55:36-07:00`, perhaps with a fraction or `Z`. */
export const ORDINARY_ISO =
  String.raw`[12]\d\d\d-(?:(?:0[1-9]|1[0-2])-${EVERY_MONTH_HAS}|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)` +
  String.raw`T${CLOCK}(?:\.\d{3,9})?(?:Z|[+-][01]\d:[0-5]\d)`

const ZERO = 0x30
const MINUS = 0x2d
const DOT = 0x2e
const Z = 0x5a

function twoDigits(text: string, at: number): number {
  return 10 * text.charCodeAt(at) + text.charCodeAt(at + 1) - 11 * ZERO
}

function clockMs(text: string, at: number): number {
  return 1000 * (3600 * twoDigits(text, at) + 60 * twoDigits(text, at + 3) + twoDigits(text, at + 6))
}

function trailingOffsetMs(text: string, signAt: number): number {
  const minutes = 60 * twoDigits(text, signAt + 1) + twoDigits(text, text.length - 2)
  return (text.charCodeAt(signAt) === MINUS ? -MINUTE_MS : MINUTE_MS) * minutes
}

/** The instant of text that is an `ORDINARY_ISO`. */
export function ordinaryIsoMs(text: string): number {
  const year = 100 * twoDigits(text, 0) + twoDigits(text, 2)
  const days = daysSinceEpoch(year, twoDigits(text, 5), twoDigits(text, 8))
  const fraction = text.charCodeAt(19) === DOT ? 10 * twoDigits(text, 20) + text.charCodeAt(22) - ZERO : 0
  const offset = text.charCodeAt(text.length - 1) === Z ? 0 : trailingOffsetMs(text, text.length - 6)
  return days * DAY_MS + clockMs(text, 11) + fraction - offset
}
