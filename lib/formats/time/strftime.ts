// Times whose spelling is given by strftime's conversions, as in `%d/%b/%Y:%T %z`.
// Invariant: text is read whole or not at all. reader.ts decides which instant its parts mean.

import { DAY_MS, midnightMs, monthNumber } from './calendar.js'
import { type Day, fullYear, type TimeParts } from './grammar.js'
import { ZONE_NAMES } from './zone-names.js'

/** What a conversion tells. */
export type TimePart =
  | 'year'
  | 'month'
  | 'day'
  | 'dayOfYear'
  | 'weekday'
  | 'hour'
  | 'hourOfHalf'
  | 'half'
  | 'minute'
  | 'second'
  | 'fraction'
  | 'offset'
  | 'zone'
  | 'epoch'

type Texts = Partial<Record<TimePart, string>>

const ABBREVIATIONS: Record<string, string> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
}
const CHARACTERS: Record<string, string> = { '%': '%', n: '\n', t: '\t' }

const NAME = '[A-Za-z]{3,9}'
const OFFSET = String.raw`[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?`

/** The longer choices come first, so that `%Y%m%d` is cut as it was written. */
const CONVERSIONS: [letters: string, part: TimePart, pattern: string][] = [
  ['Y', 'year', String.raw`\d{4}`],
  ['y', 'year', String.raw`\d\d`],
  ['m', 'month', '1[0-2]|[0 ]?[1-9]'],
  ['bBh', 'month', NAME],
  ['de', 'day', String.raw`3[01]|[12]\d|[0 ]?[1-9]`],
  ['j', 'dayOfYear', String.raw`\d{1,3}`],
  ['aA', 'weekday', NAME],
  ['Hk', 'hour', String.raw`2[0-3]|[01 ]?\d`],
  ['Il', 'hourOfHalf', '1[0-2]|[0 ]?[1-9]'],
  ['pP', 'half', '[AaPp][Mm]'],
  ['M', 'minute', String.raw`[0-5]?\d`],
  ['S', 'second', String.raw`60|[0-5]?\d`],
  ['fN', 'fraction', String.raw`\d{1,9}`],
  ['L', 'fraction', String.raw`\d{3}`],
  ['z', 'offset', `Z|${OFFSET}`],
  ['Z', 'zone', String.raw`[A-Z][a-z]{1,16}(?:/[\w+-]{1,24}){1,2}|[A-Za-z]{1,5}|${OFFSET}`],
  ['s', 'epoch', String.raw`-?\d{1,11}`],
]

/** A flag for padding, a width, a colon for `%:z`, and a letter. */
const CONVERSION = /(%[-_0^#]?\d?:?[EO]?.?)/s
const UNKNOWN = String.raw` ?[\w:/]{1,24}`
/** Writers of ISO 8601 and HTTP dates put the zone in as fixed text. */
const FIXED_UTC = /%[SfLNM](?:Z|\s?(?:UTC|GMT))(?![A-Za-z])/
const WEEKDAY = /^(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?$/i

/** Spaces may be padding too, as in `Mar  1`. */
function fixedPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/-]/g, '\\$&').replace(/ +/g, ({ length }) => ` {1,${length + 1}}`)
}

/** A format without the conversions that stand for several, such as `%T`. */
export function expanded(format: string): string {
  return format.replace(/%(.)/gs, (conversion, letter) => ABBREVIATIONS[letter] ?? conversion)
}

/** One format, ready for reading. */
export class TimeFormat {
  /** What its conversions tell, in order. */
  readonly parts: TimePart[] = []
  /** A pattern, without groups, for the text that it writes. */
  readonly pattern: string
  /** Why no text can be read by it, if that is so. It completes a sentence about the format. */
  readonly problem?: string
  private readonly whole: RegExp
  private readonly isUtc: boolean

  constructor(format: string) {
    let [pattern, withGroups] = ['', '']
    for (const [at, piece] of expanded(format).split(CONVERSION).entries()) {
      const letter = at % 2 === 1 && piece.length > 1 ? piece.slice(-1) : undefined
      const [, part, usual] = CONVERSIONS.find(([letters]) => letter && letters.includes(letter)) ?? []
      const fixed = at % 2 === 0 ? piece : CHARACTERS[letter ?? '']
      const width = part === 'fraction' ? /[1-9]/.exec(piece)?.[0] : undefined
      const own = width
        ? String.raw`\d{${width}}`
        : (usual ?? (fixed === undefined ? UNKNOWN : fixedPattern(fixed)))
      pattern += part ? `(?:${own})` : own
      withGroups += part ? `(${own})` : own
      if (part) this.parts.push(part)
      else if (fixed === undefined) this.problem ??= `has ${piece}, which cannot be read`
    }
    this.pattern = pattern
    this.whole = new RegExp(`^${withGroups}$`)
    this.isUtc = FIXED_UTC.test(expanded(format).replace(/%\d/g, '%'))
    this.problem ??= this.gap()
  }

  has(part: TimePart): boolean {
    return this.parts.includes(part)
  }

  /** Whether it gives a date with its year, and a time of day. */
  get isComplete(): boolean {
    const hasDate = this.has('year') && (this.has('day') || this.has('dayOfYear'))
    return !this.problem && (this.has('epoch') || (hasDate && this.has('minute')))
  }

  /** Undefined unless all of the text fits. A month or a year alone is its first day. */
  read(text: string): TimeParts | undefined {
    const match = this.problem ? null : this.whole.exec(text)
    if (!match) return undefined
    const texts: Texts = {}
    for (const [at, part] of this.parts.entries()) texts[part] ??= match[at + 1].trim()
    if (texts.weekday && !WEEKDAY.test(texts.weekday)) return undefined
    const millis = Number((texts.fraction ?? '').slice(0, 3).padEnd(3, '0'))
    if (texts.epoch) return partsAt(1000 * Number(texts.epoch) + (texts.epoch[0] === '-' ? -millis : millis))

    const zone = texts.offset ?? texts.zone ?? (this.isUtc ? 'UTC' : undefined)
    const day = dayOf(texts)
    if ((zone && !isZone(zone)) || Number.isNaN(day?.month)) return undefined
    const { hour = 0, hourOfHalf, half = '', minute = 0, second = 0 } = texts
    const hours = hourOfHalf && half ? (+hourOfHalf % 12) + (/^p/i.test(half) ? 12 : 0) : +hour
    return { day, clockMs: 1000 * (3600 * hours + 60 * +minute + +second) + millis, zone }
  }

  /** A part that means nothing without another. */
  private gap(): string | undefined {
    const hasHour = this.has('hour') || this.has('hourOfHalf')
    if (this.has('epoch')) return undefined
    if (this.has('hourOfHalf') && !this.has('half') && !this.has('hour'))
      return 'has %I, but no %p to tell AM from PM'
    if (this.has('half') && !this.has('hourOfHalf')) return 'has %p, which goes with %I and not with %H'
    if (this.has('minute') && !hasHour) return 'has minutes (%M), but no hour. A month is %m'
    if (this.has('day') && !this.has('month')) return 'has a day, but no month (%m or %b)'
    if (this.has('dayOfYear') && !this.has('year')) return 'has %j, but no year'
    return this.parts.length === 0 ? 'has no conversion, such as %Y' : undefined
  }
}

function isZone(name: string): boolean {
  return /^(?:Z|UTC|GMT)$|^[+-]|\//i.test(name) || ZONE_NAMES.includes(name)
}

function partsAt(ms: number): TimeParts {
  const date = new Date(ms)
  const day = { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, day: date.getUTCDate() }
  return { day, clockMs: ms - DAY_MS * Math.floor(ms / DAY_MS), zone: 'UTC' }
}

/** Its month is NaN if there is no such month, or no such day of the year. */
function dayOf(texts: Texts): Day | undefined {
  const year = texts.year === undefined ? undefined : fullYear(texts.year)
  const { month = '1', day = 1, dayOfYear } = texts
  if (year !== undefined && dayOfYear && !texts.day) {
    const found = partsAt(midnightMs(year, 1, 1) + DAY_MS * (+dayOfYear - 1)).day
    return found?.year === year ? found : { year, month: Number.NaN, day: 1 }
  }
  if (year === undefined && !texts.month) return undefined
  return { year, month: month.length > 2 ? monthNumber(month) : +month, day: +day }
}
