// Recognises a line that opens with a timestamp. It may be too ambiguous to parse.

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}'
const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?'
const THEN_CLOCK = String.raw`(?:[T:_-]|,? {1,2}| - )\d\d?[:.]\d\d`

/** A terminal colour, a syslog priority, a bracket or quote. */
const PREFIX = String.raw`(?:\x1b\[[\d;]{0,16}m){0,3}(?:<\d{1,3}>(?:1 )?)?[[("]?`

const PATTERNS = [
  // 2016-12-20 00:00, 16/12/20 00:00, 20.12.2016 00:00
  String.raw`\d{1,4}[-/.]\d\d?[-/.]\d{1,4}${THEN_CLOCK}`,
  // 20/Dec/2016:00:00, 2016-Dec-20 00:00, Tue, 20 Dec 2016 00:00
  String.raw`${WEEKDAY}\d{1,4}[-/ ]${MONTH}[-/ ]\d{2,4}${THEN_CLOCK}`,
  // Dec 20 00:00, Tue Dec 20 00:00, Dec 20, 2016 1:00
  String.raw`${WEEKDAY}${MONTH} {1,2}\d\d?(?:,? \d{4})?${THEN_CLOCK}`,
  // 00:00:36, 12-20 00:00:36, glog's I1220 00:00:36
  String.raw`(?:\d\d[-/.]\d\d |[IWEF]\d{4}(?:\d{4})? |\d{6}(?:\d\d)?[T -])?\d\d?:\d\d:\d\d(?![:\da-f])`,
  // 20161220T000036, 161220 000036
  String.raw`\d{6}(?:\d\d)?[T _-]\d{6}(?!\d)`,
  // Seconds or milliseconds since 1970, from 2001 to 2033
  String.raw`1\d{9}(?:\d{3})?(?!\w)`,
]

/** Matches a line that opens with a timestamp. */
export const OPENS_WITH_TIMESTAMP = new RegExp(`^${PREFIX}(?:${PATTERNS.join('|')})`, 'i')
