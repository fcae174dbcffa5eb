// Numbers and dates in local notations. Each function returns undefined for text that it cannot read.

import { MONTHS } from '../time/calendar.js'

const GROUPED = {
  '.': /^(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[-+]?\d+)?$/i,
  ',': /^(\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d*))?(e[-+]?\d+)?$/i,
}

/** A number rewritten in JavaScript's notation: `(1.234,50)` is `-1234.5`. */
export function plainNumber(text: string, decimal: '.' | ','): string | undefined {
  const negative = /^[-−](.*)$|^\((.*)\)$|^(.*)-$/.exec(text)
  const unsigned = negative ? (negative[1] ?? negative[2] ?? negative[3]) : text.replace(/^\+/, '')
  const [, whole, fraction = '', exponent = ''] = GROUPED[decimal].exec(unsigned) ?? []
  if (!whole && !fraction) return undefined
  const point = /[1-9]/.test(fraction) ? `.${fraction}` : ''
  return `${negative ? '-' : ''}${whole.replace(/\D/g, '') || '0'}${point}${exponent}`
}

const MAX_DATE_CHARS = 64
const ISO_IN_UTC = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{3})?Z)?$/
const TIME =
  /(?:T|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([ap]m)?\s*(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$/i

/** A date, with or without a time. With no zone it is in UTC, so that every machine reads it alike. */
export function dateFrom(text: string, order: 'dmy' | 'mdy'): Date | undefined {
  if (ISO_IN_UTC.test(text)) {
    const date = new Date(text)
    // Date would carry 30 February into March.
    return date.getUTCDate() === Number(text.slice(8, 10)) ? date : undefined
  }
  if (text.length > MAX_DATE_CHARS) return undefined
  const time = TIME.exec(text)
  const parts = dayParts(time ? text.slice(0, time.index) : text, order)
  const sinceMidnight = time ? millisecondsOf(time) : 0
  if (!parts || sinceMidnight === undefined) return undefined
  const [year, month, day] = parts.map(Number)
  const date = new Date(0)
  date.setUTCFullYear(year, month - 1, day)
  if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) return undefined
  return new Date(date.getTime() + sinceMidnight)
}

function dayParts(text: string, order: 'dmy' | 'mdy'): (string | number)[] | undefined {
  let match = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text)
  if (match) return match.slice(1)
  match = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})$/.exec(text)
  if (match) return order === 'dmy' ? [match[4], match[3], match[1]] : [match[4], match[1], match[3]]
  match = /^(?:[a-z]{3,9},? )?(\d\d?)\.?[-/ ]([a-z]{3,9})\.?[-/ ](\d{4})$/i.exec(text)
  if (match) return [match[3], monthNamed(match[2]), match[1]]
  match = /^(?:[a-z]{3,9},? )?([a-z]{3,9})\.? (\d\d?),? (\d{4})$/i.exec(text)
  return match ? [match[3], monthNamed(match[1]), match[2]] : undefined
}

function monthNamed(name: string): number {
  return MONTHS.findIndex((month) => month.toLowerCase().startsWith(name.toLowerCase())) + 1
}

function millisecondsOf(time: RegExpExecArray): number | undefined {
  const [, hours, minutes, seconds = 0, fraction = '', half, sign, zoneHours = 0, zoneMinutes = 0] = time
  if (+hours > (half ? 12 : 23) || +minutes > 59 || +seconds > 59 || +zoneHours > 23 || +zoneMinutes > 59)
    return undefined
  const hour = half ? (+hours % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : +hours
  const zone = (sign === '-' ? -1 : 1) * (+zoneHours * 60 + +zoneMinutes)
  return ((hour * 60 + +minutes - zone) * 60 + +seconds) * 1000 + +fraction.slice(0, 3).padEnd(3, '0')
}
