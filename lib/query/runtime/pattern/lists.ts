// Leaves out the items of a masked list that repeat an earlier one, so that its length makes no new pattern.

import { endOf } from './characters.js'

/** These bounds keep the comparisons linear. */
const DEEPEST = 8
const MOST_KINDS = 8
const MOST_WORDS = 4

/** In `code <n>, <n> bytes read` the second number opens a clause, but not in `nodes <n>, <n> are down`. */
const COUNTED_THING =
  /(?<=, <n>) (?!(?:a(?:nd|re|s|t)|by|for|from|ha(?:ve|d)|i[ns]|o[fnr]|to|w(?:ere|ith)|\w{1,20}ed)\b)[a-z]/y
const BARE_MASK = /^<[a-z]+>$/
const SPACED_MASKS = /(?<=[[({])(<[a-z]{1,8}>)(?: \1)+(?=[\])}])/g
const MARKS = / ?, ?|[ ;()[\]{}]|[.:](?= |$)|$/g
const OPENERS = /[([{]/
const CLOSERS = /[)\]}]/
const ITEM_START = /[ ,=:([{]/

/** The text within one pair of brackets, or outside all. */
class Level {
  /** Up to and including the last comma's item, once that is known to stay. */
  private kept = ''
  /** The comma and its spaces, while the item after it may yet be left out. */
  private comma = ''
  private item = ''
  private words = 0
  private kinds: string[] = []
  private hasRepeated = false

  add(text: string): void {
    this.item += text
  }

  /** The text of an item may end at `at`. */
  endWord(text: string, at: number): void {
    const { item } = this
    if (!this.comma || item === '') return
    const opensClause = !this.hasRepeated && text[at] === ' ' && endOf(COUNTED_THING, text, at) > 0
    if (item.includes('<') && !opensClause && this.repeats(item)) {
      this.comma = this.item = ''
      this.hasRepeated = true
    } else if (++this.words === MOST_WORDS) {
      this.keep()
    }
  }

  startItem(comma: string): void {
    this.keep()
    this.comma = comma
  }

  toString(): string {
    return this.kept + this.comma + this.item
  }

  /** The first item follows the words that lead up to the list. A bare mask after another kind is a tuple's. */
  private repeats(item: string): boolean {
    return (BARE_MASK.test(item) ? this.kinds.slice(-1) : this.kinds).some(
      (kind) => kind.endsWith(item) && ITEM_START.test(kind.at(-item.length - 1) ?? ' '),
    )
  }

  private keep(): void {
    const { comma, item } = this
    if (item !== '') {
      if (!comma || !item.includes('<') || this.words > 1) {
        this.kinds = []
        this.hasRepeated = false
      }
      if (this.kinds.push(item) > MOST_KINDS) this.kinds.shift()
    }
    this.kept += comma + item
    this.comma = this.item = ''
    this.words = 0
  }
}

function fold(masked: string): string {
  const text = masked.replace(SPACED_MASKS, '$1')
  const outer: Level[] = []
  let level = new Level()
  let copied = 0
  for (const { 0: mark, index: at } of text.matchAll(MARKS)) {
    level.add(text.slice(copied, at))
    copied = at + mark.length
    const opens = OPENERS.test(mark)
    if (!opens) level.endWord(text, at)
    if (mark.includes(',')) {
      level.startItem(mark)
    } else if (opens && outer.length < DEEPEST) {
      level.add(mark)
      outer.push(level)
      level = new Level()
    } else if (CLOSERS.test(mark) && outer.length > 0) {
      const inner = level
      level = outer.pop() as Level
      level.add(inner + mark)
    } else {
      level.add(mark)
    }
  }
  return outer.join('') + level
}

/** Masked texts are few, and come again and again. */
const folded = new Map<string, string>()
const MOST_REMEMBERED = 512
const LONGEST_REMEMBERED = 1024

export function foldLists(masked: string): string {
  if (masked.length > LONGEST_REMEMBERED) return fold(masked)
  let result = folded.get(masked)
  if (result === undefined) {
    if (folded.size === MOST_REMEMBERED) folded.clear()
    // A copy, since a slice would keep its whole batch of text alive.
    const copy = structuredClone(masked)
    result = fold(copy)
    folded.set(copy, result)
  }
  return result
}
