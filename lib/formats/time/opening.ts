// The time that opens a line of a log. Other parts of a header may stand before it, but no part of the message.

import { levelNamed } from '../levels.js'
import { matchAt } from '../log-text.js'
import { DAY_MS, MONTHS, midnightMs } from './calendar.js'
import { type FoundTime, timeAt } from './grammar.js'

/** A time at `[start, end)` of its line. */
export interface OpeningTime extends FoundTime {
  readonly start: number
  /** As a field would spell it, where the line does not. */
  readonly spelling?: string
  /** klog writes it as part of the time. */
  readonly levelLetter?: string
}

const MAX_HEADER_CHARS = 80

/** A terminal colour, a syslog priority, a bracket or quote. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour starts with ESC.
const MARKS = /(?:\x1b\[[\d;]{0,16}m){0,3}(?:<\d{1,3}>(?:1 )?)?[[("]?/y
const KLOG = /[IWEF]((?:19|20)\d\d)?(0[1-9]|1[0-2])([0-3]\d) (\d\d:\d\d:\d\d(?:\.\d{1,9})?)/y
/** Seconds or milliseconds since 1970, from 2001 to 2033. */
const SINCE_EPOCH = /(1\d{9})(\.\d{1,9}|\d{3})?(?!\w)/y
/** The same seconds as zap prints them. */
const WITH_EXPONENT = /1\.(\d{1,20})e\+09(?!\w)/y
/** A cluster's events: an id, a node, a component and a state, and after the time a flag. */
const BEFORE_EVENT_TIME = /^\d{1,9} \S{1,40} [a-z]\S{0,40} [a-z]\S{0,40} (?=1\d{9} -?[01] )/
const DAY_AFTER_COUNT = / (\d{4})\.(\d\d)\.(\d\d) /y
/** Not within a word, a path or a file's name. */
const MAY_START_TIME = /(?<![\w./-])(?:\d|[A-Z][A-Za-z]{2})/g
const TIME_KEY = /(?:\bts?|time(?:stamp)?|date)"?[=:] ?"?$/i

function klogTime(line: string, start: number): OpeningTime | undefined {
  const match = matchAt(KLOG, line, start)
  if (!match) return undefined
  const [text, year, month, day, clock] = match
  const spelling = year ? `${year}-${month}-${day} ${clock}` : `${MONTHS[+month - 1]} ${day} ${clock}`
  const time = timeAt(spelling, 0)
  return (
    time &&
    Object.assign(time, { start: start + 1, end: start + text.length, spelling, levelLetter: text[0] })
  )
}

function countedTime(line: string, start: number): OpeningTime | undefined {
  const [text, seconds, rest = ''] = matchAt(SINCE_EPOCH, line, start) ?? []
  if (!text) return undefined
  const millis = rest.replace('.', '').slice(0, 3).padEnd(3, '0')
  return { epochMs: +(seconds + millis), start, end: start + text.length }
}

function timeWithExponent(line: string, start: number): OpeningTime | undefined {
  const [text, digits] = matchAt(WITH_EXPONENT, line, start) ?? []
  if (!text) return undefined
  const spelling = `1${digits}`.padEnd(13, '0').slice(0, 13)
  return { epochMs: +spelling, start, end: start + text.length, spelling }
}

/** Beyond a line's start, ten digits are a time only if the next field is their day. */
function confirmedCount(line: string, start: number): OpeningTime | undefined {
  const time = countedTime(line, start)
  const [, year, month, day] = (time && matchAt(DAY_AFTER_COUNT, line, time.end)) ?? []
  return Math.abs(Number(time?.epochMs) - midnightMs(+year, +month, +day)) < 2 * DAY_MS ? time : undefined
}

function writtenTime(line: string, start: number): OpeningTime | undefined {
  const time = timeAt(line, start)
  if (time?.clockMs === undefined) return undefined
  // With no date, hours and minutes could be a score or a verse.
  const isEnough = time.day || time.days || time.end - start >= '0:00:00'.length
  return isEnough ? Object.assign(time, { start }) : undefined
}

/** The time with which a line begins. It may have no date, and may not exist. */
export function leadingTime(line: string): OpeningTime | undefined {
  const start = matchAt(MARKS, line, 0)?.[0].length ?? 0
  const time = klogTime(line, start) ?? writtenTime(line, start)
  if (time) return time
  const counted = countedTime(line, start) ?? timeWithExponent(line, start)
  // A number before a time is an id.
  return counted && writtenTime(line, counted.end + 1)?.day ? undefined : counted
}

export function opensWithTime(line: string): boolean {
  // klog's time is slow to spell out.
  return matchAt(KLOG, line, 0) !== null || leadingTime(line) !== undefined
}

/** Whether what stands before a time is names, numbers and a level, and not the first words of a message. */
function isHeader(text: string): boolean {
  const isBracketed = text.endsWith('[')
  let hasLevel = false
  for (const [at, token] of text.split(/\s+/).entries()) {
    const [, word, rest] = /^\W?([A-Za-z]*)(.*)/s.exec(token) as RegExpExecArray
    const isLevel =
      levelNamed(word) !== undefined && (at === 0 || word === word.toUpperCase() || token[0] === '[')
    const isProse = /^[A-Za-z]{2,}[:,.]?$/.test(token) && !isLevel
    if (isProse && (hasLevel || (at > 0 && !isBracketed))) return false
    // Python writes `ERROR:logger:message`.
    if (isLevel && /^:[^:]*:./.test(rest)) return false
    hasLevel ||= isLevel
  }
  return !hasLevel || !text.endsWith('=') || TIME_KEY.test(text)
}

/** A line's own time: one that begins it or follows a header, and never a date in its message. */
export function openingTime(line: string): OpeningTime | undefined {
  const leading = leadingTime(line)
  if (leading) return leading
  const event = BEFORE_EVENT_TIME.exec(line)
  if (event) return countedTime(line, event[0].length)
  const [head] = line.slice(0, MAX_HEADER_CHARS + 3).split('\n', 1)
  if (!/\d\d/.test(head)) return undefined
  for (const { index } of head.matchAll(MAY_START_TIME)) {
    const time = confirmedCount(line, index) ?? writtenTime(line, index)
    const isDated = time && (time.day ?? time.epochMs ?? time.days?.dmy?.year) !== undefined
    if (isDated) return isHeader(line.slice(0, index)) ? time : undefined
  }
  return undefined
}

/** The text of a line's time, if that has a date. */
export function openingTimeText(line: string): string | undefined {
  const time = openingTime(line)
  if (!time || (time.day ?? time.days ?? time.epochMs) === undefined) return undefined
  return time.spelling ?? line.slice(time.start, time.end)
}
