// The times written in a query. Each enters the job as a fixed number of milliseconds.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { clock, intervalOf } from '../runtime/clock.js'

/** The milliseconds since 1970 of a time given in an option. */
export function parseTime(flag: string, text: string, timeZone?: string, orElse = ''): number {
  const { date } = clock(timeZone)
  try {
    return (date(text, flag) as Date).getTime()
  } catch (cause) {
    throw new UsageError(
      `${flag}: "${printable(text)}" is not a time such as 2024-01-31 or "2024-01-31 09:30"${orElse}.`,
      { cause },
    )
  }
}

/** As `parseTime`, but it also takes `now`, or an interval before now. */
export function parseTimeBound(flag: string, text: string, nowMs: number, timeZone?: string): number {
  const interval = intervalOf(text.replace(/^-| ago$/, ''))
  if (!interval)
    return text === 'now' ? nowMs : parseTime(flag, text, timeZone, ', or a span such as 90m or 7d')
  return interval.months === undefined
    ? nowMs - interval.ms
    : new Date(nowMs).setUTCMonth(new Date(nowMs).getUTCMonth() - interval.months)
}
