// Tells names from ids by their letters alone. A word here is a run of ASCII letters and digits.

import { CAPITAL, classAt, DIGIT, endOf, NOT_HEX, SMALL } from './characters.js'
import type { MaskedText } from './masked-text.js'

const SHORTEST_HASH = 6
/** With no digit, a shorter word is too likely to be a word. */
export const SHORTEST_ID_OF_LETTERS = 12

/** Names in which the number is part of the name. In any other, such as `worker3`, it counts something. */
const TERMS = [
  String.raw`(?:utf|ucs|sha|md|crc|aes|rsa|base|u?int|float|latin|cp|iso|rfc|pkcs|fat|ext)\d{1,5}(?:mb[34]|[bl]e)?`,
  String.raw`(?<=\b(?:utf|sha|aes)-)\d{1,3}|(?<=\biso-)8859-\d\d?|(?<=\bhttp/)\d(?:\.\d)?`,
  String.raw`[hre]s(?:256|384|512)|(?:ed|x|curve)25519|(?:secp|prime)\d{3}[krv]1|x509|[hx]26[45]`,
  String.raw`(?:http|ssh|oauth|ipv?|inet|tcp|udp|icmpv?|nfsv?|smb|socks|pop|imap|tlsv?|sslv?|html|css)\d(?:\.\d)?`,
  String.raw`(?:python|sqlite|apache|jinja|urllib|boto|psycopg|bzip|bz|lz|mp|woff|ec|db|log4j|argon|pbkdf)\d`,
  String.raw`(?:amd|arm|aarch|win|lib|system|wow)(?:32|64)|x86(?:[_-]64)?|x64|i[36]86|route53|p(?:50|75|9\d\d?)`,
  String.raw`v\d\d?(?:(?:alpha|beta)\d?)?(?!\.\d)|s3|h[23]|[1-5]xx|2fa|7z`,
]
const TERM = new RegExp(String.raw`(?:${TERMS.join('|')})(?![a-z\d])`, 'iy')

/** Kubernetes ends a pod's name with five of these, which spell no words, after its template's hash or its time. */
const POD_LETTER = '[bcdfghj-np-tv-xz24-9]'
const ACRONYMS = 'http[sd2]|html5|xhtml|(?:tmp|ssh)fs|(?:pg|ms)sql|smtp[sd]|dhcpd|snmpd|nfsv4'
const POD_SUFFIX = new RegExp(
  String.raw`(?:(?:${POD_LETTER}{6,10}|\d{8,10})-|(?!\d{5}|\d{3}ms|${ACRONYMS}))${POD_LETTER}{5}(?![A-Za-z\d])`,
  'y',
)

const FINGERPRINT = /(?<=SHA256):[A-Za-z\d+/]{43}/y
const TOKEN = /eyJ[\w-]{8,}(?:\.[\w-]+){0,4}/y
const BASE64_BEFORE = /(?<=([\w+/-]{0,64}))/y
const BASE64_AFTER = /[\w+/-]{0,256}/y
const BASE64_REST = /[\w+/-]*(?:==?(?![\w"']))?/y
const SURELY_BASE64 = /[\w/-]{0,320}(?:\+|==?(?![\w"']))/y
const PATH_OR_NAME = /^\/|(?:^|[/_-])(?:[A-Z]?[a-z]{2,}|v\d)(?:$|[/_-])/

const letterAt = (text: string, at: number) => (text.charCodeAt(at) | 0x20) - 0x61

/** For each letter from a to z, those that often follow it in English words and programs' names, as bits. */
const FOLLOWERS = (
  'bcdfgiklmnprstuvwxy aeilorsuy acehiklortuy adeiorsu acdefglmnpqrstvwxy aefilortu aeghilnorsu aeiort ' +
  'abcdefglmnoprstvxz aeosu aeis adeilostuy abeilmopsu acdefgiknostuvy abcdfgiklmnoprstuvw aehiloprstu u ' +
  'acdegikmnorstuvy acehiklopstuy acehiloprstuy abcdefgilmnprst aeio aehinor cpt eimnps aeo'
)
  .split(' ')
  .map((letters) => [...letters].reduce((bits, letter) => bits | (1 << letterAt(letter, 0)), 0))

export const termEnd = (text: string, start: number) => endOf(TERM, text, start)

/** Where the fingerprint of an SSH key ends, if this is the colon before one. */
export const fingerprintEnd = (text: string, at: number) => endOf(FINGERPRINT, text, at)

/** Where the generated part of a pod's name ends, if it starts here, after a hyphen. */
export const podSuffixEnd = (text: string, start: number) => endOf(POD_SUFFIX, text, start)

/** Whether a word looks generated. `classes` are those of all its characters. */
export function isId(text: string, start: number, end: number, classes: number): boolean {
  const length = end - start
  if (!(classes & NOT_HEX) && length >= (classes & DIGIT ? SHORTEST_HASH : 8)) return true
  let oddPairs = 0
  let digitEdges = 0
  let digits = classAt(text, start) & DIGIT
  for (let at = start + 1; at < end; at++) {
    const before = classAt(text, at - 1)
    const here = classAt(text, at)
    digits += here & DIGIT
    if ((before ^ here) & DIGIT) digitEdges++
    else if (here & DIGIT) oddPairs += 0.5
    else if (before & SMALL && here & CAPITAL) oddPairs += 0.75
    else if (!(FOLLOWERS[letterAt(text, at - 1)] & (1 << letterAt(text, at)))) oddPairs++
  }
  // About 70% of the pairs of neighbours are odd in a random word, and 15% in a name. A longer word needs less to tell.
  const share = (oddPairs + digitEdges) / (length - 1)
  if (digitEdges < 2 && length - digits < 8) return false
  if (length < 8) return digitEdges >= 3
  return share >= (digitEdges > 0 ? 0.33 : 0.38) + 1.5 / length
}

/** Masks an id, with the rest of the token or the Base64 that it is a part of. Returns where that ends. */
export function maskId(masked: MaskedText, start: number, end: number, classes: number): number {
  const { text } = masked
  if (!(classes & SMALL && classes & CAPITAL)) return masked.mask(start, end, '<id>')
  const tokenEnd = endOf(TOKEN, text, start)
  if (tokenEnd) return masked.mask(start, tokenEnd, '<id>')
  BASE64_BEFORE.lastIndex = start
  const from = start - (BASE64_BEFORE.exec(text)?.[1].length ?? 0)
  const isWhole =
    endOf(SURELY_BASE64, text, from) > 0 ||
    !PATH_OR_NAME.test(text.slice(from, endOf(BASE64_AFTER, text, end)))
  return isWhole ? masked.mask(from, endOf(BASE64_REST, text, end), '<id>') : masked.mask(start, end, '<id>')
}
