// The order of a record's time, in which hosts may differ in their spellings, offsets and units.

import { Spelled } from '../../bytes/spelled.js'
import type { Clock } from './clock.js'
import type { Field } from './field.js'
import { LEAST_EPOCH } from './record-time.js'
import { type Ordered, ranked } from './spelling.js'

const AFTER_MILLISECONDS = /:\d\d[.,]\d{3}(\d+)/
const COUNT = /^(\d+)(?:\.(\d+))?$/
const FINER_DIGITS = 9

/** Keys order a `Spelled` by its number and then by its text, and a bare number before both. */
function instant(ms: number, finerDigits = ''): Ordered {
  const finer = finerDigits.slice(0, FINER_DIGITS)
  return Number(finer) === 0 ? ms : new Spelled(ms, finer.padEnd(FINER_DIGITS, '0'))
}

/** As `ranked`, but a time is its instant alone, so that equal times stay in input order however they are written. */
export function rankedAsTime(clock: Clock, field: Field): Ordered {
  const value = field.ordered()
  if (typeof value === 'string') {
    // It may be in a rarer spelling, or have its date in another field.
    const ms = clock.timeOfText(value.trim(), field.name, field)
    return typeof ms === 'number' ? instant(ms, AFTER_MILLISECONDS.exec(value)?.[1]) : ranked(value)
  }
  if (value instanceof Date) return value.getTime()
  if (value instanceof Spelled && value.isTime)
    return instant(value.order, AFTER_MILLISECONDS.exec(value.text)?.[1])
  const size = value instanceof Spelled ? value.order : value
  if ((typeof size !== 'number' && typeof size !== 'bigint') || size < LEAST_EPOCH) return value
  const ms = clock.reader.ofNumber(size)
  // That was rounded. Unless the number was a date's digits, its own give the same time exactly.
  const [, whole = '', fraction = ''] = COUNT.exec(String(value).trim()) ?? []
  const point = String(ms).length
  const digits = (whole + fraction).padEnd(point, '0')
  const exactMs = Number(digits.slice(0, point))
  return Math.abs(exactMs - ms) <= 1 ? instant(exactMs, digits.slice(point)) : ms
}
