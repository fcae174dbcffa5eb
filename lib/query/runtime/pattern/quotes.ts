// Finds quoted values, and tells them from apostrophes and from quoted text that is no value.

import { endOf, LETTERS } from './characters.js'
import type { MaskedText } from './masked-text.js'

/** What may close each opening quote. */
export const CLOSERS: Readonly<Record<string, string>> = {
  '"': '"',
  "'": "'",
  '`': "`'",
  '“': '”',
  '„': '“”',
  '‘': '’',
  '«': '»',
  '»': '«',
  '「': '」',
}

/** Scripts that put no spaces between words have no apostrophes either. */
const LETTER = String.raw`[\d${LETTERS}]`
/** Python writes `b'bytes'`. */
const AFTER_WORD = new RegExp(String.raw`(?<=${LETTER})(?<!\b[bu]).`, 'y')
const BEFORE_WORD = new RegExp(`.${LETTER}`, 'y')
const MESSAGE_KEY = /(?<=\b(?:msg|message|err|error|reason)(?:=|": ?))"/y
const AFTER_BRACE_OR_COMMA = /(?<=[{,]\s{0,16}\\?)./y

/** The quotes of one text, which are met from left to right. */
export class Quotes {
  /** For each quote, a place before which it is not closed. It keeps a line of open quotes linear. */
  private readonly unclosedUntil: Record<string, number> = {}
  /** Of the last quoted text whose words are kept, and of the last such within it. */
  private readonly keptClosers = [-1, -1]

  constructor(private readonly masked: MaskedText) {}

  /** Masks the value that a quote at `at` opens, if it opens one. Returns where to go on. */
  mask(at: number): number {
    const { text } = this.masked
    if (this.keptClosers.includes(at) || endOf(AFTER_WORD, text, at)) return at + 1
    const close = this.closerOf(at)
    if (close < 0) return at + 1
    if (this.holdsWords(at, close)) {
      this.keptClosers[close < this.keptClosers[0] ? 1 : 0] = close
      return at + 1
    }
    this.masked.mask(at + 1, text[at - 1] === '\\' ? close - 1 : close, '<text>')
    return close + 1
  }

  /** Whether it is the whole message, a message within logfmt or JSON, or the name of a member. */
  private holdsWords(open: number, close: number): boolean {
    const { text } = this.masked
    if (open === 0 && close === text.length - 1) return true
    if (text[close + 1] === ':' && endOf(AFTER_BRACE_OR_COMMA, text, open)) return true
    return endOf(MESSAGE_KEY, text, open) > 0
  }

  /** On the same line, or else -1. An escaped quote is closed by another. */
  private closerOf(open: number): number {
    const { text } = this.masked
    const isEscaped = text[open - 1] === '\\'
    const kind = isEscaped ? `\\${text[open]}` : text[open]
    if (open < (this.unclosedUntil[kind] ?? 0)) return -1
    const closers = CLOSERS[text[open]]
    let at = open + 1
    for (; at < text.length && text[at] !== '\n'; at++) {
      const followsBackslash = text[at] === '\\'
      if (followsBackslash) at++
      if (followsBackslash !== isEscaped || !closers.includes(text[at])) continue
      if (text[at] === "'" && text[at + 1] === "'") at++
      else if (text[at] === '"' || !endOf(BEFORE_WORD, text, at)) return at
    }
    this.unclosedUntil[kind] = at
    return -1
  }
}
