// The grammar of CSV, twice over: in bytes, to find where rows end, and in text, to cut them into fields.
// Both follow one rule. A quote opens only at the start of a field, and elsewhere is an ordinary character.
// Within quotes, "" is a quote and a lone quote closes.

import { lineBreak } from '../terminators.js'

const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
const QUOTE = 0x22

/** How one file is punctuated. */
export interface Dialect {
  /** One ASCII character. */
  readonly separator: string
  readonly quotes: boolean
  /** Whether a quoted field may hold a line break. */
  readonly multiline: boolean
  /** Whether spaces at the start of a field are only padding. */
  readonly padded: boolean
}

/** Follows the quotes through successive blocks of whole lines. */
export class QuoteTracker {
  /** Whether any quoted field so far has held a line break. */
  sawQuotedBreak = false
  private open = false

  constructor(private readonly dialect: Dialect) {}

  /** Where the last row that ends in this block does so, or 0 if none does. */
  wholeRowsEnd(bytes: Buffer): number {
    if (!this.dialect.quotes || !this.dialect.multiline) return bytes.length
    let firstQuote = 0
    let at = this.open ? this.restOfRow(bytes, 0) : 0
    while (!this.open) {
      firstQuote = bytes[at] === QUOTE ? at : bytes.indexOf(QUOTE, at)
      if (firstQuote < 0) return bytes.length
      at = this.restOfRow(bytes, firstQuote)
    }
    return Math.max(0, lineBreak.lastEnd(bytes.subarray(0, firstQuote), 0))
  }

  private restOfRow(bytes: Buffer, from: number): number {
    let { open } = this
    let at = from
    while (at < bytes.length) {
      const byte = bytes[at++]
      if (byte > QUOTE) continue
      if (byte === QUOTE) {
        if (!open) open = this.startsField(bytes, at - 1)
        else if (at < bytes.length && bytes[at] === QUOTE) at++
        else open = false
      } else if (byte === LF || byte === CR) {
        if (!open) break
        this.sawQuotedBreak = true
      }
    }
    this.open = open
    return at
  }

  private startsField(bytes: Buffer, at: number): boolean {
    let before = at - 1
    if (this.dialect.padded) while (before >= 0 && bytes[before] === SPACE) before--
    if (before < 0) return true
    const byte = bytes[before]
    return byte === this.dialect.separator.charCodeAt(0) || byte === LF || byte === CR
  }
}

/** Steps through the rows of a text. The fields describe the current row until the next step. */
export class RowCursor {
  /** Only the first `width` belong to this row. */
  readonly fields: string[] = []
  width = 0
  start = 0
  /** Before the row's line break. */
  end = 0
  /** How many lines stand before the row. */
  line = 0
  /** Where the next row starts, and how many lines stand before it. */
  next = 0
  nextLine = 0
  fault?: 'unclosed quote' | 'text after quote'

  // Each search is remembered until it is passed, so a character that is rare is not sought again and again.
  private separatorAt = -1
  private lfAt = -1
  private crAt = -1
  private lineEnd = 0
  private afterQuote = 0

  constructor(
    private readonly text: string,
    private readonly dialect: Dialect,
  ) {}

  /** Moves to the next row. False when none is left. */
  step(): boolean {
    const { text, fields } = this
    const { separator, quotes, padded } = this.dialect
    let at = this.next
    if (at >= text.length) return false
    this.start = at
    this.line = this.nextLine++
    this.fault = undefined
    this.findLineEnd(at)

    let width = 0
    for (let end = -1; end < this.lineEnd; at = end + 1) {
      if (padded) while (at < this.lineEnd && text.charCodeAt(at) === SPACE) at++
      const quoted = quotes && at < this.lineEnd && text.charCodeAt(at) === QUOTE
      if (quoted) {
        fields[width++] = this.unquote(at + 1)
        at = this.afterQuote
      }
      if (this.separatorAt < at) this.separatorAt = this.find(separator, at)
      end = Math.min(this.separatorAt, this.lineEnd)
      if (!quoted) fields[width++] = text.slice(at, end)
      else if (end > at && /[^ ]/.test(text.slice(at, end))) this.fault ??= 'text after quote'
    }
    this.width = width
    this.end = this.lineEnd
    this.next = this.afterLineEnd()
    return true
  }

  /** Whether the row has nothing but separators and white space. `""` is something. */
  isBlank(): boolean {
    for (let at = this.start; at < this.end; at++) {
      const char = this.text[at]
      if (char !== this.dialect.separator && char !== ' ' && char !== '\t') return false
    }
    return true
  }

  private unquote(start: number): string {
    const { text } = this
    let close = this.find('"', start)
    const first = close
    while (close + 1 < text.length && text.charCodeAt(close + 1) === QUOTE) close = this.find('"', close + 2)
    for (; close > this.lineEnd && this.dialect.multiline; this.nextLine++)
      this.findLineEnd(this.afterLineEnd())
    if (close >= this.lineEnd) this.fault = 'unclosed quote'
    this.afterQuote = Math.min(close + 1, this.lineEnd)
    const value = text.slice(start, close)
    return close === first ? value : value.replaceAll('""', '"')
  }

  private findLineEnd(from: number): void {
    if (this.lfAt < from) this.lfAt = this.find('\n', from)
    if (this.crAt < from) this.crAt = this.find('\r', from)
    this.lineEnd = Math.min(this.lfAt, this.crAt)
  }

  private afterLineEnd(): number {
    const isCrLf = this.crAt === this.lineEnd && this.lfAt === this.lineEnd + 1
    return Math.min(this.text.length, this.lineEnd + (isCrLf ? 2 : 1))
  }

  private find(char: string, from: number): number {
    const at = this.text.indexOf(char, from)
    return at < 0 ? this.text.length : at
  }
}
