// Recognises a table whose fields are separated by spaces. Any text has spaces, so every line must bear it out:
// a row of names, and under it rows of as many values, which are aligned or hold numbers.

import type { Evidence } from '../descriptor.js'

/** Fields of Amazon's VPC flow logs, whose owner chooses which to have and in what order. */
const FLOW_LOG_NAME =
  /^(?:(?:account|interface|vpc|subnet|instance|tgw|tgw-attachment)-id|(?:pkt-)?(?:src|dst)addr|(?:src|dst)port|log-status|tcp-flags|flow-direction)$/
const NAME = /^[\p{L}_%@](?:[\p{L}\d_%./()[\]-]{0,62}[\p{L}\d_%)\]])?$/u
/** Words of a sentence or of a line of a log, which are no names of columns. */
const PROSE = /^(?:the|an|is|are|was|of|on|for|with|and|not|at|trace|debug|info|warn(?:ing)?|fatal)$/i
const OPENS_SENTENCE = /^[a-z]{3,}(?:ing|[^e]ed)$/i
const NUMBER = /^(?:[-+]?[\d.,]*\d%?|-)$/
export const TIME_NAME = /^@?(?:time|timestamp|ts|date|date[-_]?time)$/i
const STYLES = [/^\P{Ll}+$/u, /^\P{Lu}/u, /^\P{Ll}/u]

/** A line's words, each with where it starts. */
const wordsOf = (line: string) => [...line.matchAll(/[^ ]+/g)]

/** Whether these names are those of a VPC flow log. */
export function isFlowLog(names: readonly string[]): boolean {
  return (
    names.every((name) => /^[a-z][a-z\d-]*$/.test(name)) &&
    names.filter((name) => FLOW_LOG_NAME.test(name)).length >= 2
  )
}

/** The evidence that a file's first lines are such a table. */
export function spacedEvidence([first, ...rest]: readonly string[]): Evidence | undefined {
  const names = first.trim().split(/ +/)
  if (isFlowLog(names)) return 'signature'
  const style =
    names.length > 1 && areNames(names) && STYLES.find((one) => names.every((name) => one.test(name)))
  if (!style || rest.length === 0) return undefined
  const rows = rest.map(wordsOf)
  if (rows.some((row) => row.length !== names.length)) return undefined
  const columns = names.map((_, at) => rows.map((row) => row[at][0]))
  if (columns.some((values, at) => values.includes(names[at]))) return undefined

  const hasNumbers = columns.some((values) => values.every((value) => NUMBER.test(value)))
  const isTable = first.trim().includes('  ')
    ? areAligned(wordsOf(first), rows) && (hasNumbers || columns.flat().some((value) => !style.test(value)))
    : hasNumbers && areValues(columns)
  if (!isTable) return undefined
  // Its rows may open with times, as the lines of a log do.
  return TIME_NAME.test(names[0]) ? 'signature' : 'structure'
}

/** Whether the lines of a file could be such a table, where other files have shown that they are. */
export function mayBeSpaced(lines: readonly string[]): boolean {
  const [names, ...rows] = lines.map((line) => line.trim().split(/ +/))
  return names.length > 1 && areNames(names) && rows.every((row) => row.length === names.length)
}

function areNames(names: readonly string[]): boolean {
  return (
    new Set(names).size === names.length &&
    !OPENS_SENTENCE.test(names[0]) &&
    names.every((name) => NAME.test(name) && !PROSE.test(name))
  )
}

/** Whether each value stands under its name. If not, an empty field may hide one that has a space in it. */
function areAligned(names: readonly RegExpExecArray[], rows: readonly RegExpExecArray[][]): boolean {
  const endOf = (word: RegExpExecArray) => word.index + word[0].length
  return rows.every((row) =>
    row.every((word, at) => word.index < endOf(names[at]) && endOf(word) > names[at].index),
  )
}

/** Whether columns are values, and not the fixed words of a message with a number among them. */
function areValues(columns: readonly (readonly string[])[]): boolean {
  const words = columns.filter((values) => !values.every((value) => /\d|^-$/.test(value)))
  return 3 * words.length <= columns.length || words.every((values) => new Set(values).size > 1)
}
