// Calendar arithmetic and time zones. Nothing here looks at the machine's own zone.

import { UsageError } from '../../base/errors.js'

export const MINUTE_MS = 60_000
export const DAY_MS = 86_400_000

/** Every zone changes its offset on a quarter of an hour. */
const ZONE_STEP_MS = 15 * MINUTE_MS
const MAX_CACHED_STEPS = 1 << 16

export const MONTHS =
  'January February March April May June July August September October November December'.split(' ')

const MONTH_NUMBERS = new Map<string, number>([
  ['sept', 9],
  ...MONTHS.flatMap((name, index) =>
    [name, name.slice(0, 3)].map((spelling) => [spelling.toLowerCase(), index + 1] as const),
  ),
])

/** 1 to 12 for an English month, short or in full and in any case; otherwise NaN. */
export function monthNumber(name: string): number {
  return MONTH_NUMBERS.get(name.toLowerCase()) ?? Number.NaN
}

/** Days since 1970 of a date that exists. Several times as fast as `Date.UTC`. */
export function daysSinceEpoch(year: number, month: number, day: number): number {
  // Years that begin in March end with their leap day.
  const years = month > 2 ? year : year - 1
  const months = month > 2 ? month - 3 : month + 9
  const leapDays = (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0)
  return 365 * years + leapDays + (((153 * months + 2) / 5) | 0) + day - 719_469
}

/** The start of a day in UTC, or NaN if there is no such day. */
export function midnightMs(year: number, month: number, day: number): number {
  if (!(year >= 1 && month >= 1 && month <= 12 && day >= 1)) return Number.NaN
  const days = daysSinceEpoch(year, month, day)
  return days < daysSinceEpoch(year, month + 1, 1) ? days * DAY_MS : Number.NaN
}

/** How far `Z`, `UTC`, `+02`, `+0200` or `+02:00` is ahead of UTC; otherwise NaN. */
export function offsetMs(text: string): number {
  const match = /^(?:Z|UTC|GMT|([+-])([01]\d|2[0-3]|\d(?=:|$))(?::?([0-5]\d)(?::00)?)?)$/i.exec(text)
  if (!match) return Number.NaN
  const [, sign, hours = 0, minutes = 0] = match
  return (sign === '-' ? -MINUTE_MS : MINUTE_MS) * (60 * Number(hours) + Number(minutes))
}

/** Turns a local time, given as if it were UTC, into the instant. */
export type Zone = (clockMs: number) => number

/** The zone of an IANA name or a fixed offset. A local time that occurs twice is taken as the earlier. */
export function zoneNamed(name = 'UTC'): Zone {
  const fixed = offsetMs(name)
  if (!Number.isNaN(fixed)) return (clockMs) => clockMs - fixed

  const offsetAt = offsetsOf(name)
  const offsetOfClock = cachedByStep((clockMs) => {
    const before = offsetAt(clockMs - DAY_MS)
    const after = offsetAt(clockMs + DAY_MS)
    return offsetAt(clockMs - before) !== before && offsetAt(clockMs - after) === after ? after : before
  })
  return (clockMs) => (Number.isNaN(clockMs) ? clockMs : clockMs - offsetOfClock(clockMs))
}

/** How far a zone's clocks are ahead of UTC at an instant. */
export function zoneOffsets(name = 'UTC'): (instantMs: number) => number {
  const fixed = offsetMs(name)
  return Number.isNaN(fixed) ? cachedByStep(offsetsOf(name)) : () => fixed
}

function cachedByStep(offsetAt: (ms: number) => number): (ms: number) => number {
  const offsets = new Map<number, number>()
  return (ms) => {
    const step = Math.floor(ms / ZONE_STEP_MS)
    let offset = offsets.get(step)
    if (offset === undefined) {
      if (offsets.size === MAX_CACHED_STEPS) offsets.clear()
      offset = offsetAt(ms)
      offsets.set(step, offset)
    }
    return offset
  }
}

function offsetsOf(timeZone: string): (instantMs: number) => number {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
    return (instantMs) => offsetMs(/[+-]\d\d:\d\d/.exec(format.format(instantMs))?.[0] ?? 'Z')
  } catch (cause) {
    throw new UsageError(
      `There is no time zone "${timeZone}". Give a name such as Europe/Paris, or an offset such as +02:00.`,
      { cause },
    )
  }
}
