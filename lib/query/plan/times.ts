// The times that a query's own text spells. Each enters the job as a fixed number of milliseconds.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { clock, spanOf } from '../runtime/clock.js'

/** The milliseconds since 1970 of a time that an option spells. */
export function instantOf(flag: string, text: string, timeZone?: string, orElse = ''): number {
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

/** As `instantOf`, but it also takes `now`, or a span before now. */
export function boundOf(flag: string, text: string, nowMs: number, timeZone?: string): number {
  const span = spanOf(text.replace(/^-| ago$/, ''))
  if (!span) return text === 'now' ? nowMs : instantOf(flag, text, timeZone, ', or a span such as 90m or 7d')
  return span.months === undefined
    ? nowMs - span.ms
    : new Date(nowMs).setUTCMonth(new Date(nowMs).getUTCMonth() - span.months)
}
