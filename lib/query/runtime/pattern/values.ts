// Values that are known by their spelling: addresses, times and numbers. Each function masks the value that starts
// at a place and returns its end, or returns 0. A match that can fail is bounded, so trying one at each word is linear.

import { MONTHS } from '../../../formats/time/calendar.js'
import { timeAt } from '../../../formats/time/grammar.js'
import { endOf, LETTERS } from './characters.js'
import type { MaskedText } from './masked-text.js'

const sticky = (pattern: string, flags = '') => new RegExp(pattern, `y${flags}`)
const WORD_END = String.raw`(?![A-Za-z\d])`

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/iy
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`
const DOTTED = String.raw`${OCTET}(?:\.${OCTET}){3}(?!\d)`
const IPV4 = sticky(DOTTED)
const GROUP = String.raw`[\da-f]{1,4}`
const GROUPS = `${GROUP}(?::${GROUP}){0,6}`
const IPV6 = sticky(
  String.raw`(?:(?:${GROUP}:){7}${GROUP}|::(?:ffff:)?${DOTTED}|::(?=\]| port)|(?=[:a-f]{0,38}\d)(?:${GROUPS}::(?:${GROUPS})?|::${GROUPS}))(?:%\w{1,16})?${WORD_END}`,
  'i',
)
/** Six pairs are a hardware address, and more a key's fingerprint. */
const HEX_PAIRS = sticky(
  String.raw`[\da-f]{2}(?:(?::[\da-f]{2}){5,63}|(?:-[\da-f]{2}){5}(?<!-\d\d-\d\d-\d\d-\d\d))${WORD_END}`,
  'i',
)
const MAC_LENGTH = 17
const PORT_AFTER_BRACKET = /\]:\d/y

const MAILBOX = sticky(String.raw`(?<=([\w${LETTERS}][\w${LETTERS}.%+-]{0,63}))@`)
/** Not a unit of systemd, nor an image for dense screens. */
const MAIL_DOMAIN = sticky(
  String.raw`@(?!\dx\.)(?:[\d${LETTERS}-]{1,63}\.){1,8}(?!service\b)[${LETTERS}]{2,24}${WORD_END}`,
)

const NAMES_IN_DATES = [...MONTHS, 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun']
const threeLetters = (text: string, at: number) =>
  (text.charCodeAt(at) << 16) | (text.charCodeAt(at + 1) << 8) | text.charCodeAt(at + 2) | 0x2020
const DATE_OPENINGS = new Set(NAMES_IN_DATES.map((name) => threeLetters(name, 0)))
/** The numbers that are worth asking the grammar about. It would also take versions, positions and steps of paths. */
const MAY_BE_TIME = sticky(
  [
    String.raw`(?:19|20)\d\d(?:-\d\d?-\d|\.\d\d\.\d\d|\d{4}[T_-]\d{6})`,
    String.raw`(?<!/)(?:(?:19|20)\d\d/\d\d?/\d|\d\d?/\d\d?/(?:19|20)\d\d|\d\d/\d\d/\d\d)`,
    String.raw`\d\d?[-.]\d\d?[-.](?:19|20)\d\d|\d\d?[-./]\d\d?(?:[-./]\d\d)?,? \d\d?:\d\d`,
    String.raw`(?<![:.])\d\d?:\d\d`,
    String.raw`\d{1,4}(?:st|nd|rd|th)?\.?[-/ ]?(?:${MONTHS.map((name) => name.slice(0, 3)).join('|')})`,
  ].join('|'),
  'i',
)

const DECIMAL = String.raw`\d{1,20}(?:[.,]\d{1,20}){0,4}`
const UNIT_END = String.raw`(?![\d${LETTERS}=']|-[${LETTERS}])`
/** A lone `m` may be minutes, megabytes or thousandths. */
const DURATION = sticky(
  `(?:(?:${DECIMAL}[dhm]){0,3}${DECIMAL}(?:[nuµμm]?s|[dh]|min|m?sec)|(?:${DECIMAL}[dh]){1,2}${DECIMAL}m|${DECIMAL} [nuµμm]?s)${UNIT_END}`,
)
const SIZE = sticky(`${DECIMAL}(?: ?(?:[kKMGTP]i?)?B|[kmgKMG]b|[KMGT]i?)${UNIT_END}`)
/** Nothing follows that could make it a time, a quantity or a decimal. Most numbers are such. */
const LONE_INTEGER = /\d+(?![A-Za-z\dµμ]|[-/.:,]\d|[-/.][A-Za-z]{3}[-/.]|\.? (?:[nuµμm]?s\b|kB|[A-Z]))/y
const NUMBER = sticky(
  String.raw`0[xX][\da-fA-F]+|\d+(?:\.\d+)*(?:(?:[eE][-+]?\d{1,3}|st|nd|rd|th)${WORD_END})?`,
)
const BEFORE_SIGN = ' \t=:,([{'

function maskMatch(masked: MaskedText, start: number, regex: RegExp, mask: string): number {
  const end = endOf(regex, masked.text, start)
  return end && masked.mask(start, end, mask)
}

export const maskUuid = (masked: MaskedText, start: number) => maskMatch(masked, start, UUID, '<id>')

export const maskIpv4 = (masked: MaskedText, start: number) => maskMatch(masked, start, IPV4, '<ip>')

/** Its brackets go too where a port follows, so that it has the pattern of an IPv4 address. */
export function maskIpv6(masked: MaskedText, start: number): number {
  const { text } = masked
  const end = endOf(IPV6, text, start)
  if (!end) return 0
  const brackets = text[start - 1] === '[' && endOf(PORT_AFTER_BRACKET, text, end) ? 1 : 0
  return masked.mask(start - brackets, end + brackets, '<ip>')
}

export function maskHexPairs(masked: MaskedText, start: number): number {
  const end = endOf(HEX_PAIRS, masked.text, start)
  return end && masked.mask(start, end, end - start === MAC_LENGTH ? '<mac>' : '<id>')
}

/** `at` is the place of its `@`. */
export function maskEmail(masked: MaskedText, at: number): number {
  const end = endOf(MAIL_DOMAIN, masked.text, at)
  MAILBOX.lastIndex = at
  const mailbox = end ? MAILBOX.exec(masked.text)?.[1] : undefined
  return mailbox ? masked.mask(at - mailbox.length, end, '<email>') : 0
}

function maskTime(masked: MaskedText, start: number): number {
  const time = timeAt(masked.text, start)
  return time ? masked.mask(start, time.end, '<time>') : 0
}

export function maskTimeFromName(masked: MaskedText, start: number): number {
  return DATE_OPENINGS.has(threeLetters(masked.text, start)) ? maskTime(masked, start) : 0
}

export function maskTimeFromNumber(masked: MaskedText, start: number): number {
  return endOf(MAY_BE_TIME, masked.text, start) && maskTime(masked, start)
}

/** Where a number's sign is, if it has one. After a word or a bracket, `-` is a hyphen. */
function signedStart(text: string, start: number): number {
  const sign = text[start - 1]
  if (sign !== '-' && sign !== '+') return start
  return start === 1 || BEFORE_SIGN.includes(text[start - 2]) ? start - 1 : start
}

/** The unit goes too, since programs choose it by the value: `900ms`, then `1.5s`. */
export function maskQuantity(masked: MaskedText, start: number): number {
  const { text } = masked
  if (text[start - 1] === '_') return 0
  const durationEnd = endOf(DURATION, text, start)
  const end = durationEnd || endOf(SIZE, text, start)
  return end && masked.mask(signedStart(text, start), end, durationEnd ? '<duration>' : '<size>')
}

export function maskLoneInteger(masked: MaskedText, start: number): number {
  const end = endOf(LONE_INTEGER, masked.text, start)
  return end && masked.mask(signedStart(masked.text, start), end, '<n>')
}

/** There must be a digit at `start`. */
export function maskNumber(masked: MaskedText, start: number): number {
  return masked.mask(signedStart(masked.text, start), endOf(NUMBER, masked.text, start), '<n>')
}
