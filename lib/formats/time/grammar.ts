// How times are spelled. This finds a time's parts in text, and reader.ts decides which instant they mean.
//
//   time = [weekday] date [joint clock [zone] [year [zone]]]  |  clock [zone]
//
// Each part takes all that belongs to it, so a time is never read up to its PM or its zone.
// Every repetition is bounded, so a failed match is quick. Long lists of names are sets, since a query would take
// milliseconds to compile them as patterns.

import { matchAt } from '../log-text.js'
import { MONTHS, monthNumber } from './calendar.js'
import { ZONE_NAMES } from './zone-names.js'

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const
export type DateOrder = (typeof DATE_ORDERS)[number]

/** It need not exist. */
export interface Day {
  readonly year?: number
  readonly month: number
  readonly day: number
}

/** A time as it is written. With neither `day` nor `days`, it has no date. */
export interface TimeParts {
  day?: Day
  /** For a date whose numbers could be in several orders: what it is in each. */
  days?: Partial<Record<DateOrder, Day>>
  /** The order that its punctuation stands for, unless there is evidence of another. */
  usualOrder?: DateOrder
  /** Since midnight. NaN if no clock shows this. */
  clockMs?: number
  /** An offset, one of `ZONE_NAMES`, or a zone of the tz database. */
  zone?: string
  /** In place of all the rest: a count since 1970. */
  epochMs?: number
}

/** A time, and the place in its text after it. */
export interface FoundTime extends TimeParts {
  end: number
}

/** Words in title case, capitals or small letters. The `i` flag would make zones of "west" and "cat". */
const inAnyCase = (words: string) => [words, words.toUpperCase(), words.toLowerCase()]

/** A word, which must then be among `MONTH_WORDS`. */
const MONTH = '[A-Za-z]{3,9}'
const MONTH_WORDS = new Set([...MONTHS, ...MONTHS.map((name) => name.slice(0, 3)), 'Sept'].flatMap(inAnyCase))
const WEEKDAY = `(?:${inAnyCase('(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs?)?|Fri|Sat(?:ur)?|Sun)(?:day)?').join('|')})\\.?,? {1,2}`
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`

interface DateForm {
  readonly pattern: string
  /** What its groups are: year, month and day, or `?` for a number that could be any of them. */
  readonly groups: string
  /** Without a clock, it is as likely to be a number, a version or a word. */
  readonly needsClock?: boolean
}

const numbersWith = (mark: string) => ({
  pattern: String.raw`(\d\d?)${mark}(\d\d?)${mark}(\d{4}|\d\d)`,
  groups: '???',
})

const DAY_OR_MONTH_FIRST: readonly DateForm[] = [
  { pattern: String.raw`${DAY}\.?[-/ ]?(${MONTH})\.?,?[-/ ]?(\d{4})`, groups: 'dmy' },
  ...['/', '-', String.raw`\.`].map(numbersWith),
  { pattern: String.raw`(\d\d?)[-/.](\d\d?)`, groups: '??', needsClock: true },
  { pattern: String.raw`(\d\d?)[-/ ](${MONTH})[-/ ](\d\d)(?!:\d\d:\d\d(?!:)|:\d\d(?!:))`, groups: '?m?' },
  { pattern: String.raw`(\d\d?)[-/ ](${MONTH})`, groups: 'dm', needsClock: true },
]

/** By the number of digits with which they begin. The first that matches is the date. */
const DATE_FORMS: Record<number, readonly DateForm[]> = {
  0: [
    { pattern: String.raw`(${MONTH})\.? {1,2}${DAY}`, groups: 'md', needsClock: true },
    { pattern: String.raw`(${MONTH})\.?[-/ ] ?${DAY},?[-/ ](\d{4})`, groups: 'mdy' },
    { pattern: String.raw`(${MONTH})[-/]?(\d\d)`, groups: 'md', needsClock: true },
  ],
  1: DAY_OR_MONTH_FIRST,
  2: DAY_OR_MONTH_FIRST,
  4: [
    { pattern: String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`, groups: 'ymd' },
    { pattern: String.raw`(\d{4})[-/. ](${MONTH})[-/. ]{1,2}(\d\d?)`, groups: 'ymd' },
  ],
  6: [{ pattern: String.raw`(\d\d)([01]\d)([0-3]\d)`, groups: 'ymd', needsClock: true }],
  8: [{ pattern: String.raw`((?:19|20)\d\d)([01]\d)([0-3]\d)`, groups: 'ymd' }],
}

const JOINT = '(?:,? (?:at|[-@]) |,? {1,3}|[Tt:_\\u00a0\\u202f-])'
const FRACTION = String.raw`(?:[.,](\d{1,30})|:(\d{1,3})(?!\d))?`
const HALF_OF_DAY = String.raw`[ \u00a0\u202f]?([AaPp])(?:[Mm]|\.[Mm]\.?)(?![A-Za-z\d])`

/** The groups are hours, minutes, seconds, a fraction, and a count of milliseconds. */
const WITH_COLONS = String.raw`(\d\d?):(\d\d?):(\d\d?)${FRACTION}`
const CLOCK_FORMS = [
  WITH_COLONS,
  String.raw`(\d\d?):(\d\d)(?!:\d)`,
  String.raw`(\d\d?)\.(\d\d)\.(\d\d)${FRACTION}(?!\.\d)`,
  String.raw`(\d\d)-(\d\d)-(\d\d)${FRACTION}`,
  String.raw`(\d\d?)(?=${HALF_OF_DAY.replace('(', '(?:')})`,
]
/** It goes only with a date that has no marks either. */
const COMPACT_CLOCK = String.raw`(\d\d)(\d\d)(\d\d)${FRACTION}`

const HOURS = String.raw`[+-](?:[01]\d|2[0-3])`
const OFFSET = String.raw`${HOURS}(?::?[0-5]\d(?::00)?)?|[+-]\d:[0-5]\d`
/** After a space, other numbers with a sign belong to the message. */
const SPACED_OFFSET = String.raw`(?:${HOURS}:?[0-5]\d|[+-](?:0\d|1[0-4])|[+-]\d:[0-5]\d)(?![.:]\d)`
const REGION = '(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)'
const ZONE_ID = String.raw`${REGION}(?:/[A-Z][\w+-]{1,24}){1,2}`
const NAME = ZONE_NAMES.join('|')
const NAMES = new Set(ZONE_NAMES)
const WORD_END = String.raw`(?![A-Za-z\d_=])`

/** Go, JavaScript and Java follow an offset with its zone's name, and Go that with a monotonic clock. */
const AFTER_OFFSET = String.raw`(?: (?:${NAME}|${HOURS}(?:\d\d)?)${WORD_END}| \((?:${NAME}|[A-Z][\w -]{1,48} Time)\)|\[(?:${ZONE_ID}|UTC|GMT)\])?(?: m=[+-]\d{1,12}\.\d{1,9})?`
/** As in `10:00:00-4711-INFO`, where dashes part the fields. */
const NUMBERED_FIELD = String.raw`-\d\d(?:(?!00|30|45)\d\d)?-`
const ZONE_OFFSET = String.raw`(?!${NUMBERED_FIELD})(?: ?(?:UTC|GMT) ?(${OFFSET}|[+-]\d)|(${OFFSET}| ?[Zz])| (${SPACED_OFFSET}))${WORD_END}`
/** The second group must be among `NAMES`. */
const ZONE_WORD = ` ?(?:(${ZONE_ID})|([A-Za-z]{3,4}))${WORD_END}`
const LATE_YEAR = String.raw` ((?:19|20)\d\d)(?![\w.:-]\w|\w)`

const ZERO = 0x30
const MAX_DATE_DIGITS = 8
const sticky = (pattern: string) => new RegExp(pattern, 'y')
const DATES = Array.from({ length: MAX_DATE_DIGITS + 2 }, (_, digits) =>
  (DATE_FORMS[digits] ?? []).map(({ pattern, groups, needsClock = false }) => ({
    regex: sticky(String.raw`${pattern}(?!\d)`),
    groups,
    needsClock,
    monthWordAt: pattern.includes(MONTH) ? groups.indexOf('m') + 1 : 0,
  })),
)
const CLOCKS = CLOCK_FORMS.map((form) => sticky(String.raw`${JOINT}${form}(?!\d)`))
const CLOCKS_OR_COMPACT = [...CLOCKS, sticky(String.raw`[Tt _-]${COMPACT_CLOCK}(?!\d)`)]
/** Hardware and IPv6 addresses go on. */
const LONE_CLOCK = sticky(String.raw`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?!:?[\da-fA-F])`)
const [WEEKDAY_AT, HALF_OF_DAY_AT, LATE_YEAR_AT] = [WEEKDAY, HALF_OF_DAY, LATE_YEAR].map(sticky)
const [OFFSET_AT, AFTER_OFFSET_AT, NAME_AT] = [ZONE_OFFSET, AFTER_OFFSET, ZONE_WORD].map(sticky)

/** The longest time that starts at `at`. */
export function timeAt(text: string, at: number): FoundTime | undefined {
  const time: FoundTime = {
    day: undefined,
    days: undefined,
    usualOrder: undefined,
    clockMs: undefined,
    zone: undefined,
    epochMs: undefined,
    end: at,
  }
  if (takeDate(time, text)) return time
  if (take(time, text, WEEKDAY_AT)) return takeDate(time, text) ? time : undefined
  const clock = take(time, text, LONE_CLOCK)
  if (clock) takeRestOf(time, text, clock)
  return clock ? time : undefined
}

/** Matches at the end of what has been found of a time, and moves that on. */
function take(time: FoundTime, text: string, regex: RegExp): RegExpExecArray | null {
  const match = matchAt(regex, text, time.end)
  if (match) time.end = regex.lastIndex
  return match
}

/** With its clock, if it has one. */
function takeDate(time: FoundTime, text: string): boolean {
  const start = time.end
  let digits = 0
  while (digits <= MAX_DATE_DIGITS && (text.charCodeAt(start + digits) ^ ZERO) <= 9) digits++
  for (const { regex, groups, needsClock, monthWordAt } of DATES[digits]) {
    const date = matchAt(regex, text, start)
    if (!date || (monthWordAt > 0 && !MONTH_WORDS.has(date[monthWordAt]))) continue
    time.end = regex.lastIndex
    let clock: RegExpExecArray | null = null
    for (const form of digits > 4 ? CLOCKS_OR_COMPACT : CLOCKS) clock ??= take(time, text, form)
    if (clock) takeRestOf(time, text, clock)
    else if (needsClock) {
      time.end = start
      continue
    }
    const lateYear = groups.length === 2 ? take(time, text, LATE_YEAR_AT)?.[1] : undefined
    if (lateYear && !time.zone) takeZone(time, text)
    setDate(time, date, groups, lateYear)
    return true
  }
  return false
}

function takeRestOf(time: FoundTime, text: string, clock: RegExpExecArray): void {
  time.clockMs = clockMsOf(clock, take(time, text, HALF_OF_DAY_AT)?.[1])
  takeZone(time, text)
}

function takeZone(time: FoundTime, text: string): void {
  if (time.end === text.length) return
  const offset = take(time, text, OFFSET_AT)
  if (offset) {
    time.zone = (offset[1] ?? offset[2] ?? offset[3]).trimStart()
    if (time.end < text.length) take(time, text, AFTER_OFFSET_AT)
    return
  }
  const word = matchAt(NAME_AT, text, time.end)
  if (!word || !(word[1] || NAMES.has(word[2]))) return
  time.zone = word[1] ?? word[2]
  time.end = NAME_AT.lastIndex
}

/** A leap second runs into the next minute. */
function clockMsOf(clock: RegExpExecArray, half?: string): number {
  const hours = numberOf(clock[1])
  const minutes = numberOf(clock[2])
  const seconds = numberOf(clock[3])
  if (hours > (half ? 12 : 23) || minutes > 59 || seconds > 60) return Number.NaN
  const hour = half ? (hours % 12) + ('Pp'.includes(half) ? 12 : 0) : hours
  const ms = clock[4] ? numberOf(clock[4], 3) : numberOf(clock[5])
  return 1000 * (3600 * hour + 60 * minutes + seconds) + ms
}

/** The first `count` digits, with zeros after any fewer. It is several times as fast as `Number` on a new string. */
function numberOf(digits = '', count = digits.length): number {
  let number = 0
  for (let at = 0; at < count; at++)
    number = 10 * number + (at < digits.length ? digits.charCodeAt(at) - ZERO : 0)
  return number
}

/** Two digits are a year from 1969 to 2068, as in POSIX. One digit is none. */
export function fullYear(digits: string): number {
  if (digits.length !== 2) return digits.length === 4 ? numberOf(digits) : Number.NaN
  return +digits + (+digits < 69 ? 2000 : 1900)
}

function dayOf(numbers: readonly string[], order: string, lateYear?: string): Day {
  const month = numbers[order.indexOf('m') + 1]
  return {
    year:
      order.length === 3
        ? fullYear(numbers[order.indexOf('y') + 1])
        : lateYear === undefined
          ? undefined
          : +lateYear,
    month: month.length > 2 ? monthNumber(month) : numberOf(month),
    day: numberOf(numbers[order.indexOf('d') + 1]),
  }
}

function setDate(time: TimeParts, date: RegExpExecArray, groups: string, lateYear?: string): void {
  const as = (order: string) => dayOf(date, order, lateYear)
  if (groups === '??') {
    time.days = { dmy: as('dm'), mdy: as('md') }
    // As in ISO 8601 and Android's logs.
    if (date[0].includes('-')) time.usualOrder = 'mdy'
  } else if (groups === '?m?') {
    time.days = { dmy: as('dmy'), ymd: as('ymd') }
    time.usualOrder = 'dmy'
  } else if (groups === '???') {
    time.days = { dmy: as('dmy'), mdy: as('mdy'), ...(date[3].length === 2 && { ymd: as('ymd') }) }
    // Nobody puts the month first with dots.
    if (date[0].includes('.')) time.usualOrder = 'dmy'
  } else {
    time.day = as(groups)
  }
}
