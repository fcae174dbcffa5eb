// The text of an option as JavaScript: cut at its commas, and parsed.

import * as acorn from 'acorn'
import { messageOf, UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'

export type SyntaxNode = acorn.AnyNode

const OPTIONS: acorn.Options = {
  ecmaVersion: 2023,
  sourceType: 'module',
  preserveParens: true,
  allowAwaitOutsideFunction: false,
}

/** Words that JavaScript reserves, and that logs have as fields. */
const RESERVED = new Set(
  (
    'break case catch class continue default enum export extends function implements import interface ' +
    'package private protected public return static super switch with yield'
  ).split(' '),
)

/** How to write what SQL or Python has at the place of an error. */
const HINTS: [RegExp, string][] = [
  [/^not\s+in\b/i, 'Write !(x in [1, 2]).'],
  [/^between\b/i, 'Write 1 <= x <= 2.'],
  [/^is\b/i, 'Write x == null, or x != null.'],
  [/^\*$/, 'For whole records, leave out --select. For all the fields as one value, write r.'],
  [/^~/, 'For a pattern, write /pattern/.test(x).'],
  [/^>/, 'For "is not", write !=.'],
  [/^(?:if|when)\b/i, 'Write condition ? a : b.'],
  [/^(?:and|or|not|i?like)\b/i, 'Expressions are JavaScript: use &&, ||, ! and includes().'],
]
/** The same for other mistakes, by the parser's words and what stands at the place. */
const PROBLEM_HINTS: [RegExp, RegExp, string][] = [
  [/^Assigning to rvalue/, /[^=!<>]=[^=>]/, 'To compare, write ==.'],
  [
    /^Identifier directly after number/,
    /^(?:[nuµm]?s|[mhdw])\b/,
    'Write a span in quotes, as in duration("1s") or bucket(time, "1h").',
  ],
]
const OTHER_HINT = 'Put text in quotes, and write a field whose name is not a plain word as r["its name"].'

function syntaxError(flag: string, text: string, at: number, problem: string): UsageError {
  const rest = text.slice(/\bnot\s*\(?\s*$/i.exec(text.slice(0, at))?.index ?? at).trim()
  const hint =
    PROBLEM_HINTS.find(([words, place]) => words.test(problem) && place.test(rest))?.[2] ??
    HINTS.find(([pattern]) => pattern.test(rest))?.[1] ??
    OTHER_HINT
  const pointer = `${' '.repeat(printable(text.slice(0, at)).length)}^`
  return new UsageError(`${flag}: ${printable(problem)}.\n  ${printable(text)}\n  ${pointer}\n${hint}`)
}

function parsing<T>(flag: string, text: string, parse: () => T): T {
  try {
    return parse()
  } catch (error) {
    const { pos = 0 } = error as { pos?: number }
    throw syntaxError(flag, text, pos, messageOf(error).replace(/ \(\d+:\d+\)$/, ''))
  }
}

/** Parses `text` with its reserved words treated as names. */
function parseWithReserved(text: string): SyntaxNode {
  let masked = text
  for (const { start, end } of acorn.tokenizer(text, OPTIONS)) {
    if (RESERVED.has(text.slice(start, end))) masked = `${masked.slice(0, start)}_${masked.slice(start + 1)}`
  }
  function unmask(node: SyntaxNode): SyntaxNode {
    if (node.type === 'Identifier' && masked[node.start] !== text[node.start])
      Object.assign(node, { name: text.slice(node.start, node.end) })
    childrenOf(node).forEach(unmask)
    return node
  }
  return unmask(acorn.parseExpressionAt(masked, 0, OPTIONS))
}

/** The one expression that `text` is. */
export function parseExpression(flag: string, text: string): SyntaxNode {
  if (text.trim() === '') throw new UsageError(`${flag} has an empty expression.`)
  const node = parsing(flag, text, () => {
    try {
      return acorn.parseExpressionAt(text, 0, OPTIONS)
    } catch {
      return parseWithReserved(text)
    }
  })
  const extra = text.slice(node.end).search(/\S/)
  if (extra >= 0) throw syntaxError(flag, text, node.end + extra, 'Unexpected token')
  if (node.type === 'SequenceExpression')
    throw new UsageError(`${flag} takes one expression. Join conditions with && or ||.`)
  return node
}

export const unquoted = (text: string) => /^(["'])(.*)\1$/s.exec(text)?.[2] ?? text

/** The items of lists such as `a, f(b, c)`. */
export function listItems(flag: string, lists: readonly string[] = []): string[] {
  return lists.flatMap((text) => {
    const cuts = [-1]
    let depth = 0
    for (const { type, start } of parsing(flag, text, () => [...acorn.tokenizer(text, OPTIONS)])) {
      if (['(', '[', '{', '${'].includes(type.label)) depth++
      else if ([')', ']', '}'].includes(type.label)) depth--
      else if (type.label === ',' && depth === 0) cuts.push(start)
    }
    return cuts.map((cut, at) => text.slice(cut + 1, cuts[at + 1]).trim())
  })
}

/** SQL's `count(*)` and `count(distinct x)` as JavaScript can parse them. */
export function withoutSqlCounts(flag: string, text: string): string {
  const tokens = parsing(flag, text, () => [...acorn.tokenizer(text, OPTIONS)])
  const wordAt = (at: number) =>
    tokens[at] ? text.slice(tokens[at].start, tokens[at].end).toLowerCase() : ''
  return tokens.reduceRight((rewritten, { start }, at) => {
    if (wordAt(at) !== 'count' || wordAt(at + 1) !== '(') return rewritten
    const isDistinct =
      wordAt(at + 2) === 'distinct' && /^[\w("]/.test(wordAt(at + 3)) && wordAt(at + 3) !== 'in'
    if (!isDistinct && wordAt(at + 2) !== '*') return rewritten
    return `${rewritten.slice(0, start)}${isDistinct ? 'distinct' : 'count'}(${rewritten.slice(tokens[at + 2].end)}`
  }, text)
}

export function withoutParentheses(node: SyntaxNode): SyntaxNode {
  return node.type === 'ParenthesizedExpression' ? withoutParentheses(node.expression) : node
}

/** A node's children, in the order of the text. */
export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children = Object.values(node).flatMap((value) => [value].flat().filter((child) => child?.type))
  return children.sort((a, b) => a.start - b.start)
}

function namesIn(pattern: SyntaxNode): string[] {
  if (pattern.type === 'Identifier') return [pattern.name]
  if (pattern.type === 'Property') return namesIn(pattern.value)
  return pattern.type === 'AssignmentPattern' ? namesIn(pattern.left) : childrenOf(pattern).flatMap(namesIn)
}

/** The names that a statement declares, outside the functions in it. */
function variablesIn(node: SyntaxNode): string[] {
  if ('params' in node) return node.type === 'FunctionDeclaration' && node.id ? [node.id.name] : []
  const pattern = node.type === 'VariableDeclarator' ? node.id : node.type === 'CatchClause' && node.param
  return [...(pattern ? namesIn(pattern) : []), ...childrenOf(node).flatMap(variablesIn)]
}

/** If a node is a function: its name, parameters and variables, which hide fields only within it. */
export function declaredBy(node: SyntaxNode): string[] {
  if (!('params' in node)) return []
  return [...[node.id ?? [], node.params].flat().flatMap(namesIn), ...variablesIn(node.body)]
}
