// Habits from SQL and Python that are valid JavaScript with another meaning.

import type { BinaryExpression, LogicalExpression, Node } from 'acorn'
import { EQUALITY, ORDER } from './operators.js'
import { type SyntaxNode, withoutParentheses } from './syntax.js'

const isValue = (node: SyntaxNode): boolean =>
  node.type === 'UnaryExpression'
    ? node.operator === '-' && isValue(node.argument)
    : node.type === 'Literal' && ['number', 'string'].includes(typeof node.value)

/** The values after `in`, if they are listed: `[1, 2]`, `(1, 2)` or `(1)`. */
export function listedValues(node: SyntaxNode): SyntaxNode[] | undefined {
  const inner = withoutParentheses(node)
  if (inner.type === 'SequenceExpression') return inner.expressions
  if (inner.type !== 'ArrayExpression') return inner !== node && isValue(inner) ? [inner] : undefined
  const values = inner.elements.filter((element) => element !== null && element.type !== 'SpreadElement')
  return values.length === inner.elements.length ? values : undefined
}

/** For `a <= x < b`: the comparison on the left, whose last operand is also this one's first. */
export function chainedComparison({ operator, left }: BinaryExpression): BinaryExpression | undefined {
  return ORDER.includes(operator) && left.type === 'BinaryExpression' && ORDER.includes(left.operator)
    ? left
    : undefined
}

/** What is wrong with `x == 1 || 2`, `x != 1 && 2`, `x == (1 || 2)` or `a == b == 3`. */
export function misplacedValue(
  node: LogicalExpression | BinaryExpression,
  textOf: (node: Node) => string,
): string | undefined {
  const { operator, left, right } = node
  if (node.type === 'BinaryExpression') {
    const isChain =
      EQUALITY.includes(operator) && left.type === 'BinaryExpression' && EQUALITY.includes(left.operator)
    if (isChain && !/^(?:true|false)$/.test(textOf(right)))
      return `${textOf(node)} compares true or false with ${textOf(right)}. Join two comparisons with &&`
    if (operator !== '|') return undefined
  }
  if (operator === '??' || !isValue(right)) return undefined
  if (operator === '||' && isValue(left))
    return `${textOf(node)} is always ${textOf(left)}. For one of several values, write x in [${textOf(left)}, ${textOf(right)}]`
  let last: SyntaxNode = withoutParentheses(left)
  while (last.type === 'LogicalExpression') last = last.right
  if (last.type !== 'BinaryExpression' || !EQUALITY.includes(last.operator)) return undefined
  const isNegative = last.operator.startsWith('!')
  if (operator === '&&' && !isNegative) return undefined
  const list = `${textOf(last.left)} in [${textOf(last.right)}, ${textOf(right)}]`
  return `in ${textOf(node)}, ${textOf(right)} is compared with nothing. Write ${isNegative ? `!(${list})` : list}`
}

/** How JavaScript spells a function of SQL or Python. */
export const SPELLINGS: Readonly<Record<string, string>> = {
  abs: 'Math.abs(x)',
  ceil: 'Math.ceil(x)',
  coalesce: 'x ?? y',
  float: 'number(x)',
  floor: 'Math.floor(x)',
  int: 'Math.trunc(x)',
  len: 'x.length',
  length: 'x.length',
  lower: 'x.toLowerCase()',
  round: 'Math.round(x), or x.toFixed(2)',
  str: 'String(x)',
  trim: 'x.trim()',
  upper: 'x.toUpperCase()',
}
