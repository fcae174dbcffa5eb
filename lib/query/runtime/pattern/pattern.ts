// pattern(): a message with its variable parts masked. It goes through the text once, a word at a time. Most words
// are only letters, and cost a look-up for each; the rules run only where a digit or a mark calls for them.

import { CAPITAL, classAt, DIGIT, endOf, LETTER, NOT_HEX } from './characters.js'
import { foldLists } from './lists.js'
import { MaskedText } from './masked-text.js'
import { CLOSERS, Quotes } from './quotes.js'
import {
  maskEmail,
  maskHexPairs,
  maskIpv4,
  maskIpv6,
  maskLoneInteger,
  maskNumber,
  maskQuantity,
  maskTimeFromName,
  maskTimeFromNumber,
  maskUuid,
} from './values.js'
import { fingerprintEnd, isId, maskId, podSuffixEnd, SHORTEST_ID_OF_LETTERS, termEnd } from './words.js'

const [SPACE, HYPHEN, DOT, COLON] = [...' -.:'].map((mark) => mark.charCodeAt(0))

/** A frame of Java, JavaScript or .NET; those that Java leaves out; or one of Python, with its source. */
const STACK_FRAME =
  /\n(?:[ \t]{1,16}(?:at |\.\.\. \d{1,9} (?:more|common))[^\n]*| {2}File "[^\n]*(?:\n {4}[^\n]*){0,16})/y
const BLANKS = /[^\S\n]*/y
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour starts with ESC.
const COLOUR = /\x1b\[[\d;]{0,24}m/y
const HEX_NUMBER = /0x[\da-f]+/iy
const ESCAPE = /%[\dA-Fa-f]{2}/y
/** The marks that end it belong to the sentence. */
const QUERY_STRING = /\?(?<=\/[^\s/?]{0,256}\?)(?:[^\s"]*[^\s"',.:;)\]>])?/y
/** After the name of an object's class, Java writes its hash. */
const OBJECT_HASH = /(?<=[\w;])@[\da-f]{5,8}(?![\w-]|\.\w)/y
/** sshd writes, with no quotes, every name that a scanner tries. */
const LOGIN_NAME =
  /(?<=(?:[Ii]nvalid|[Ii]llegal|authenticating|from) user |(?:password|publickey|none|pam) for )(?!invalid user )\S{1,64}(?= (?:from )?<ip>)/

class Scan {
  private readonly masked: MaskedText
  private quotes?: Quotes
  private mayHaveList = false

  constructor(private readonly text: string) {
    this.masked = new MaskedText(text)
  }

  pattern(): string {
    const { text } = this
    for (let at = 0; at < text.length; ) {
      let classes = 0
      let end = at
      for (let here = classAt(text, end); here !== 0; here = classAt(text, ++end)) classes |= here
      if (end > at) at = this.word(at, end, classes) || end
      else if (text.charCodeAt(at) === SPACE && classAt(text, at + 1) !== 0) at++
      else at = this.mark(at) || at + 1
    }
    let result = this.masked.toString().trim()
    if (result.includes('<ip>')) result = result.replace(LOGIN_NAME, '<name>')
    return this.mayHaveList ? foldLists(result) : result
  }

  /** Each rule returns where to go on, or 0 if it does not apply. */
  private word(start: number, end: number, classes: number): number {
    const { text, masked } = this
    const length = end - start
    const found = classes & NOT_HEX ? 0 : this.hexGroups(start, end)
    if (found) return found
    if (length >= 5 && start > 1 && text.charCodeAt(start - 1) === HYPHEN && classAt(text, start - 2) !== 0) {
      const suffixEnd = podSuffixEnd(text, start)
      if (suffixEnd) return masked.mask(start, suffixEnd, '<id>')
    }
    if (classes & DIGIT) return this.wordWithDigits(start, end, classes)
    const mayBeId = classes & NOT_HEX ? length >= SHORTEST_ID_OF_LETTERS && classes & CAPITAL : length >= 8
    if (mayBeId && isId(text, start, end, classes)) return maskId(masked, start, end, classes)
    return classes & CAPITAL && length >= 3 ? maskTimeFromName(masked, start) : 0
  }

  /** The values that start with hexadecimal digits and a mark. */
  private hexGroups(start: number, end: number): number {
    const { text, masked } = this
    const length = end - start
    const next = end < text.length ? text.charCodeAt(end) : 0
    if (next === DOT) return length <= 3 ? maskIpv4(masked, start) : 0
    if (next === HYPHEN && length === 8) return maskUuid(masked, start)
    if (next !== HYPHEN && next !== COLON) return 0
    return (length === 2 && maskHexPairs(masked, start)) || (length <= 4 ? maskIpv6(masked, start) : 0)
  }

  private wordWithDigits(start: number, end: number, classes: number): number {
    const { text, masked } = this
    const hasLetters = classes & LETTER
    const mayBeTerm =
      hasLetters || (text.charCodeAt(start - 1) !== SPACE && classAt(text, start - 2) & LETTER)
    const keptEnd = mayBeTerm && termEnd(text, start)
    if (keptEnd) return keptEnd
    if (classAt(text, start) & DIGIT) {
      const isHash = hasLetters && !(classes & NOT_HEX) && end - start >= 6
      const found =
        !isHash &&
        (maskLoneInteger(masked, start) || maskTimeFromNumber(masked, start) || maskQuantity(masked, start))
      if (found) return found
      if (!hasLetters || endOf(HEX_NUMBER, text, start) === end) return maskNumber(masked, start)
    }
    if (isId(text, start, end, classes)) return maskId(masked, start, end, classes)
    // Digits within a word, as in log4j, are part of its name.
    let number = end
    while (classAt(text, number - 1) & DIGIT) number--
    const numberEnd = classAt(text, start) & DIGIT ? maskNumber(masked, start) : 0
    return number < end && number >= numberEnd ? maskNumber(masked, number) : Math.max(end, numberEnd)
  }

  private mark(at: number): number {
    const { text, masked } = this
    switch (text[at]) {
      case '.':
      case '/':
      case '_':
      case '-':
      case '=':
      case ')':
      case ']':
        return 0
      case ',':
        this.mayHaveList = true
        return 0
      case '[':
      case '(':
      case '{':
        this.mayHaveList ||= (classAt(text, at + 1) & DIGIT) !== 0
        return 0
      case ' ':
      case '\t':
      case '\r':
      case '\n':
        return this.blanks(at)
      case ':': {
        if (text[at + 1] === ':' && classAt(text, at - 1) === 0) return maskIpv6(masked, at)
        const end = classAt(text, at - 1) & DIGIT && fingerprintEnd(text, at)
        return end && masked.mask(at + 1, end, '<id>')
      }
      case '@': {
        const hashEnd = endOf(OBJECT_HASH, text, at)
        return hashEnd ? masked.mask(at + 1, hashEnd, '<id>') : maskEmail(masked, at)
      }
      case '%':
        return endOf(ESCAPE, text, at)
      case '?':
        return this.leaveOut(QUERY_STRING, at)
      case '\x1b':
        return this.leaveOut(COLOUR, at)
      default:
        if (!(text[at] in CLOSERS)) return 0
        this.quotes ??= new Quotes(masked)
        return this.quotes.mask(at)
    }
  }

  /** Padding, line ends and the frames of a stack trace become one space. */
  private blanks(start: number): number {
    const { text } = this
    let end = endOf(BLANKS, text, start)
    while (text[end] === '\n') end = endOf(STACK_FRAME, text, end) || endOf(BLANKS, text, end + 1)
    return end === start + 1 && text[start] === ' ' ? end : this.masked.mask(start, end, ' ')
  }

  private leaveOut(regex: RegExp, at: number): number {
    const end = endOf(regex, this.text, at)
    return end && this.masked.mask(at, end, '')
  }
}

/** A text with its numbers, ids, addresses, times and quoted values masked, on one line. */
export function pattern(text: string): string {
  return new Scan(text).pattern()
}
