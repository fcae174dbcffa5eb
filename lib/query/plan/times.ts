// The times written in a query. Each enters the job as a fixed number of milliseconds.

import { partsOf, UsageError } from '../../base/errors.js'
import { message } from '../../base/message.js'
import { printable } from '../../base/text.js'
import type { TimeOptions } from '../../formats/time/reader.js'
import { Clock, intervalOf } from '../runtime/clock.js'
import { CONTEXT } from '../runtime/values.js'

/** The names of a record's own time, the likeliest first. */
export const TIME_FIELDS = ['time', 'timestamp', '@timestamp', 'ts', 'datetime', 'date', 'created_at']

export const loosely = (name: string) => name.toLowerCase().replace('_', '')

export const isTimeName = (name: string) => TIME_FIELDS.some((usual) => loosely(usual) === loosely(name))

/** A time with no year is the last such time. */
const WRITTEN_NOW = { [CONTEXT]: { notation: () => undefined, timeHints: () => ({ writtenMs: Date.now }) } }

/** The milliseconds since 1970 of a time given in an option. */
export function parseTime(flag: string, given: unknown, options: TimeOptions, orElse = ''): number {
  let cause: unknown
  try {
    const ms = new Clock(options).time(given, 'the time', WRITTEN_NOW)
    if (ms !== undefined) return ms
  } catch (error) {
    cause = error
  }
  const namesOption = [partsOf(cause)].flat().some((part) => typeof part !== 'string')
  const problem = `"${printable(String(given))}" is not a time such as 2024-01-31 or "2024-01-31 09:30"${orElse}.`
  throw new UsageError(message`${flag}: ${namesOption ? partsOf(cause) : problem}`, { cause })
}

/** As `parseTime`, but it also takes `now`, or an interval before now. */
export function parseTimeBound(flag: string, text: string, nowMs: number, options: TimeOptions): number {
  const interval = intervalOf(text.replace(/^-| ago$/, ''))
  if (!interval)
    return text === 'now' ? nowMs : parseTime(flag, text, options, ', or a span such as 90m or 7d')
  return interval.months === undefined
    ? nowMs - interval.ms
    : new Date(nowMs).setUTCMonth(new Date(nowMs).getUTCMonth() - interval.months)
}
