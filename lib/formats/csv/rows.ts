// The grammar of CSV, which kernel/fields/ follows too.
// A quote opens only at the start of a field, and elsewhere is an ordinary character.
// Within quotes, "" is a quote and a lone quote closes.

import { unguarded } from './formula-guard.js'

const SPACE = 0x20
const QUOTE = 0x22

/** How one file is punctuated. */
export interface Dialect {
  /** One ASCII character. */
  readonly separator: string
  readonly quotes: boolean
  /** Whether a quoted field may hold a line break. */
  readonly multiline: boolean
  /**
   * Whether spaces at the start of a field are only padding. If they separate fields too, no field can be left out,
   * so `-` is an empty one.
   */
  readonly padded: boolean
  /** Whether an apostrophe before a formula is only its guard. */
  readonly guarded: boolean
}

function find(text: string, char: string, from: number): number {
  const at = text.indexOf(char, from)
  return at < 0 ? text.length : at
}

/** Finds line ends, front to back. A search is remembered until passed, so a rare CR is not sought again. */
class LineEnds {
  private lfAt = -1
  private crAt = -1

  constructor(private readonly text: string) {}

  from(at: number): number {
    if (this.lfAt < at) this.lfAt = find(this.text, '\n', at)
    if (this.crAt < at) this.crAt = find(this.text, '\r', at)
    return Math.min(this.lfAt, this.crAt)
  }

  /** Where the line starts that follows the end last found. */
  nextStart(): number {
    const end = this.lfAt === this.crAt + 1 ? this.lfAt : Math.min(this.lfAt, this.crAt)
    return Math.min(this.text.length, end + 1)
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

  private readonly lineEnds: LineEnds
  private separatorAt = -1
  private apostropheAt = -1
  private lineEnd = 0
  private afterQuote = 0

  constructor(
    private readonly text: string,
    private readonly dialect: Dialect,
  ) {
    this.lineEnds = new LineEnds(text)
  }

  /** Moves to the next row. False when none is left. */
  step(): boolean {
    const { text, fields } = this
    const { separator, quotes, padded } = this.dialect
    let at = this.next
    if (at >= text.length) return false
    this.start = at
    this.line = this.nextLine++
    this.fault = undefined
    this.lineEnd = this.lineEnds.from(at)

    const isSpaced = padded && separator === ' '
    let width = 0
    for (let end = -1; end < this.lineEnd; at = end + 1) {
      if (padded) while (at < this.lineEnd && text.charCodeAt(at) === SPACE) at++
      if (isSpaced && at === this.lineEnd && width > 0) break
      const quoted = quotes && at < this.lineEnd && text.charCodeAt(at) === QUOTE
      if (quoted) {
        fields[width++] = this.unquote(at + 1)
        at = this.afterQuote
      }
      if (this.separatorAt < at) this.separatorAt = find(text, separator, at)
      end = Math.min(this.separatorAt, this.lineEnd)
      if (!quoted) fields[width++] = isSpaced && end === at + 1 && text[at] === '-' ? '' : text.slice(at, end)
      else if (end > at && /[^ ]/.test(text.slice(at, end))) this.fault ??= 'text after quote'
    }
    this.width = width
    this.end = this.lineEnd
    this.next = this.lineEnds.nextStart()
    if (this.dialect.guarded && this.apostropheAt < this.end) this.unguard()
    return true
  }

  /** Whether the row has nothing but separators and white space. `""` is not blank. */
  isBlank(): boolean {
    for (let at = this.start; at < this.end; at++) {
      const char = this.text[at]
      if (char !== this.dialect.separator && char !== ' ' && char !== '\t') return false
    }
    return true
  }

  private unguard(): void {
    const { fields, text } = this
    if (this.apostropheAt < this.start) this.apostropheAt = find(text, "'", this.start)
    if (this.apostropheAt >= this.end) return
    for (let at = 0; at < this.width; at++) fields[at] = unguarded(fields[at])
  }

  private unquote(start: number): string {
    const { text } = this
    let close = find(text, '"', start)
    const first = close
    while (close + 1 < text.length && text.charCodeAt(close + 1) === QUOTE) close = find(text, '"', close + 2)
    for (; close > this.lineEnd && this.dialect.multiline; this.nextLine++)
      this.lineEnd = this.lineEnds.from(this.lineEnds.nextStart())
    if (close >= this.lineEnd) this.fault = 'unclosed quote'
    this.afterQuote = Math.min(close + 1, this.lineEnd)
    const value = text.slice(start, close)
    return close === first ? value : value.replaceAll('""', '"')
  }
}
