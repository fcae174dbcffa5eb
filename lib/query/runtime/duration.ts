// Durations in milliseconds. Their parts are added as decimals and rounded once, so that their sums are exact.

import { Refusal } from '../../formats/refusal.js'
import { absent, badValue, DECIMAL, takenAsAbsent, type ValueSource } from './values.js'

const SECOND_NS = 1e9
const MINUTE_NS = 60 * SECOND_NS
const HOUR_NS = 60 * MINUTE_NS
const DAY_NS = 24 * HOUR_NS
const WEEK_NS = 7 * DAY_NS
const MS_DIGITS = 6
const MAX_CHARS = 128

const UNITS: [names: string, ns: number][] = [
  ['ns nsec nsecs nanos nanosecond nanoseconds', 1],
  // The micro sign, and the Greek letter.
  ['us \u00b5s \u03bcs usec usecs micros microsecond microseconds', 1e3],
  ['ms msec msecs millis millisecond milliseconds', 1e6],
  ['s sec secs second seconds', SECOND_NS],
  ['m min mins minute minutes', MINUTE_NS],
  ['h hr hrs hour hours', HOUR_NS],
  ['d day days', DAY_NS],
  ['w week weeks', WEEK_NS],
]
const UNIT_NS = new Map(UNITS.flatMap(([names, ns]) => names.split(' ').map((name) => [name, ns])))

const NUMERAL = String.raw`(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d\d?)?`
const TERM = new RegExp(String.raw`(${NUMERAL})\s*([a-z\u00b5\u03bc]+)(?:,?\s+(?:and )?)?`, 'iy')
const isoTerm = (letter: string) => String.raw`(?:(-?\d+(?:[.,]\d+)?)${letter})?`
const ISO = new RegExp(
  `^P(?!$)${[...'YMWD'].map(isoTerm).join('')}(?:T(?!$)${[...'HMS'].map(isoTerm).join('')})?$`,
  'i',
)
const ISO_UNITS = [WEEK_NS, DAY_NS, HOUR_NS, MINUTE_NS, SECOND_NS]
/** Days come before the clock as `2.` in .NET, `2-` in ps, and `2 days` in Python and PostgreSQL. */
const CLOCK = /^(?:(\d+)([.-]| days?,? ))?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$/

const NOT_A_DURATION = new Refusal('is not a duration such as 900ms, 1m2.5s, PT1S or 00:01:02.5')
const NO_UNIT = new Refusal(
  'has no unit. Say what a bare number means, as in duration(x, "ms") or duration(x, "s")',
)
const NO_FIXED_LENGTH = new Refusal('has months or years, whose length varies')
const TWO_PARTS = new Refusal(
  'could be hours and minutes, or minutes and seconds. Write duration(x + ":00") or duration("0:" + x)',
)

type Term = readonly [numeral: string, unitNs: number]

/** `M` alone is more often months than minutes. */
export const unitNs = (name: string) => (name === 'M' ? undefined : UNIT_NS.get(name.toLowerCase()))

function totalMs(terms: readonly Term[]): number {
  // Moving the point is exact, and is all that most durations need.
  const [[first, firstNs]] = terms
  if (terms.length === 1 && firstNs <= SECOND_NS && !/e/i.test(first))
    return Number(`${first}e${Math.log10(firstNs) - MS_DIGITS}`)
  const parts = terms.map(([numeral, ns]) => {
    const [digits, exponent = 0] = numeral.split(/e/i)
    const [whole, fraction = ''] = digits.split('.')
    return { units: BigInt(whole + fraction) * BigInt(ns), power: +exponent - fraction.length }
  })
  const least = Math.min(...parts.map(({ power }) => power))
  const total = parts.reduce((sum, { units, power }) => sum + units * 10n ** BigInt(power - least), 0n)
  return Number(`${total}e${least - MS_DIGITS}`)
}

/** As in `1m2s` and `1 hour, 30 min`. */
function termsWithUnits(text: string): Term[] | undefined {
  const terms: Term[] = []
  for (TERM.lastIndex = 0; TERM.lastIndex < text.length; ) {
    const match = TERM.exec(text)
    const ns = match && unitNs(match[2])
    if (!ns) return undefined
    terms.push([match[1], ns])
  }
  return terms.length > 0 ? terms : undefined
}

function isoTerms(text: string): Term[] | Refusal | undefined {
  const [whole, years = 0, months = 0, ...rest] = ISO.exec(text) ?? []
  if (!whole) return undefined
  if (+years !== 0 || +months !== 0) return NO_FIXED_LENGTH
  return rest.map((numeral = '0', at) => [numeral.replace(',', '.'), ISO_UNITS[at]])
}

function clockTerms(text: string, isNegative: boolean): Term[] | undefined {
  const [whole, days = '0', separator = '', hours, minutes, seconds] = CLOCK.exec(text) ?? []
  if (!whole) return undefined
  // In `-1 day, 23:59:59`, only the days are negative.
  const sign = isNegative && separator.includes('day') ? '-' : ''
  return [
    [days, DAY_NS],
    [sign + hours, HOUR_NS],
    [sign + minutes, MINUTE_NS],
    [sign + seconds.replace(',', '.'), SECOND_NS],
  ]
}

function durationIn(text: string, bareNs?: number): number | Refusal {
  if (text.length > MAX_CHARS) return NOT_A_DURATION
  const isNegative = text[0] === '-'
  const rest = isNegative || text[0] === '+' ? text.slice(1) : text
  const terms =
    termsWithUnits(rest) ?? clockTerms(rest, isNegative) ?? isoTerms(rest) ?? bareTerms(text, bareNs)
  if (terms instanceof Refusal) return terms
  const ms = totalMs(terms)
  return !Number.isFinite(ms) ? NOT_A_DURATION : isNegative ? 0 - ms : ms
}

/** Zero is the same in any unit. */
function bareTerms(text: string, bareNs?: number): Term[] | Refusal {
  if (!DECIMAL.test(text) || /e[-+]?\d{4}/i.test(text))
    return /^\d+:[0-5]\d(?:\.\d+)?$/.test(text) ? TWO_PARTS : NOT_A_DURATION
  return bareNs === undefined && +text !== 0 ? NO_UNIT : [[text.replace(/^[-+]/, ''), bareNs ?? 1]]
}

/** A value as milliseconds, or undefined if it is absent. `unit` is that of a bare number. */
export function duration(
  value: unknown,
  name: string,
  unit?: string,
  source?: ValueSource,
): number | undefined {
  if (absent(value)) return undefined
  const text = Array.isArray(value) ? '[]' : String(value).trim()
  const ms = durationIn(text, unit === undefined ? undefined : unitNs(unit))
  if (typeof ms === 'number') return ms
  if (takenAsAbsent(text, name, source)) return undefined
  throw badValue(value, name, ms.reason)
}
