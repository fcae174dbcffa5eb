// The text of an option as JavaScript: cut at its commas, and parsed.

import * as acorn from 'acorn'
import { messageOf, UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'

/** An ESTree node. */
export interface SyntaxNode {
  readonly type: string
  readonly start: number
  readonly end: number
  // biome-ignore lint/suspicious/noExplicitAny: the tree is walked by the type of each node
  readonly [property: string]: any
}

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

function syntaxError(flag: string, text: string, at: number, problem: string): UsageError {
  const hint = /^(?:and|or|not|like)\b/i.test(text.slice(at).trim())
    ? 'Expressions are JavaScript: use &&, ||, ! and includes().'
    : 'Put text in quotes, and write a field whose name is not a plain word as r["its name"].'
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

/** A node's children, in the order of the text. */
export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children = Object.values(node).flatMap((value) => [value].flat().filter((child) => child?.type))
  return children.sort((a, b) => a.start - b.start)
}

/** The names that functions inside an expression declare. */
export function declaredIn(node: SyntaxNode): string[] {
  const namesIn = (pattern: SyntaxNode): string[] => {
    if (pattern.type === 'Identifier') return [pattern.name]
    const target = pattern.value ?? pattern.left
    return (target ? [target] : childrenOf(pattern)).flatMap(namesIn)
  }
  const patterns: SyntaxNode[] = node.params ?? (node.type === 'VariableDeclarator' ? [node.id] : [])
  return [...patterns.flatMap(namesIn), ...childrenOf(node).flatMap(declaredIn)]
}
