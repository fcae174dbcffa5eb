// Brace expansion, as bash does it before it looks at any file. Backslashes stay, for the glob that follows.

import { UsageError } from '../base/errors.js'
import { formatCount } from '../base/text.js'

const MAX_WORDS = 1_000_000
const NUMBERS = /^([-+]?\d{1,15})\.\.([-+]?\d{1,15})(?:\.\.([-+]?\d+))?$/
const LETTERS = /^([a-z])\.\.([a-z])(?:\.\.([-+]?\d+))?$/i
const ZERO_PADDED = /^-?0\d/

/** The words that `{a,b}`, `{1..10}`, `{01..10..3}` and `{a..f}` stand for, in order. Other braces are text. */
export function expandBraces(text: string): string[] {
  for (let open = 0; open < text.length; open += text[open] === '\\' ? 2 : 1) {
    const group = text[open] === '{' && groupAt(text, open)
    if (!group) continue
    const { choices, close } = group
    const middles = choices.length > 1 ? choices.flatMap(expandBraces) : sequenceOf(choices[0])
    if (!middles) continue
    const ends = expandBraces(text.slice(close + 1))
    checkWordCount(middles.length * ends.length)
    return middles.flatMap((middle) => ends.map((end) => text.slice(0, open) + middle + end))
  }
  return [text]
}

/** The text between a brace and its matching one, split at the commas outside any inner braces. */
function groupAt(text: string, open: number): { choices: string[]; close: number } | undefined {
  const choices: string[] = []
  for (let at = open + 1, start = at, depth = 0; at < text.length; at += text[at] === '\\' ? 2 : 1) {
    const char = text[at]
    if (depth === 0 && (char === ',' || char === '}')) {
      choices.push(text.slice(start, at))
      if (char === '}') return { choices, close: at }
      start = at + 1
    } else if (char === '{' || char === '}') {
      depth += char === '{' ? 1 : -1
    }
  }
  return undefined
}

function sequenceOf(text: string): string[] | undefined {
  const letters = LETTERS.exec(text)
  const [, first, last, step] = letters ?? NUMBERS.exec(text) ?? []
  if (!first) return undefined
  if (letters)
    return range(first.charCodeAt(0), last.charCodeAt(0), step).map((code) => String.fromCharCode(code))
  const width = ZERO_PADDED.test(first) || ZERO_PADDED.test(last) ? Math.max(first.length, last.length) : 0
  return range(Number(first), Number(last), step).map((number) =>
    number < 0 ? `-${String(-number).padStart(width - 1, '0')}` : String(number).padStart(width, '0'),
  )
}

function range(first: number, last: number, step: string | undefined): number[] {
  const stride = (Math.abs(Number(step)) || 1) * (last < first ? -1 : 1)
  const length = Math.floor((last - first) / stride) + 1
  checkWordCount(length)
  return Array.from({ length }, (_, index) => first + index * stride)
}

function checkWordCount(words: number): void {
  if (words > MAX_WORDS)
    throw new UsageError(
      `The braces in an input stand for over ${formatCount(MAX_WORDS)} names. Use * or [0-9].`,
    )
}
