// Habits from SQL and Python that are valid JavaScript with another meaning.

import type { BinaryExpression, LogicalExpression, Node } from 'acorn'
import { EQUALITY, ORDER } from './operators.js'
import { type SyntaxNode, withoutParentheses } from './syntax.js'

const UNQUOTED_DATE = /^(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2(?:19|20)\d\d)$/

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

type TextOf = (node: Node) => string

const isText = (node: SyntaxNode) => node.type === 'Literal' && typeof node.value === 'string'
const isComparison = (node: SyntaxNode, operators = [...EQUALITY, ...ORDER]): node is BinaryExpression =>
  node.type === 'BinaryExpression' && operators.includes(node.operator)

/** What is wrong with a node that cannot mean what its writer did, and how to write that. */
export function mistakeIn(node: SyntaxNode, textOf: TextOf): string | undefined {
  const text = textOf(node)
  switch (node.type) {
    case 'LogicalExpression':
      return deadAlternative(node, textOf) ?? uncomparedValue(node, textOf)
    case 'BinaryExpression':
      if (isComparison(node)) return futileComparison(node, textOf)
      return operatorMistake(node, textOf)
    case 'UnaryExpression':
      return node.operator === '~' && isComparison(withoutParentheses(node.argument))
        ? `${text} is always true. For "not", write !${textOf(node.argument)}`
        : undefined
    case 'MemberExpression':
      return node.computed && /^-\d+$/.test(textOf(node.property))
        ? `${text} is always absent. Write ${textOf(node.object)}.at(${textOf(node.property)})`
        : undefined
  }
  return undefined
}

/** `x == 1 | 2` and `!x in [1]`. */
function operatorMistake(node: BinaryExpression, textOf: TextOf): string | undefined {
  const { operator, left, right } = node
  const text = textOf(node)
  if (operator === '|') return uncomparedValue(node, textOf)
  if (operator === 'in' && left.type === 'UnaryExpression' && left.operator === '!')
    return `in ${text}, ! applies only to ${textOf(left.argument)}. Write !(${textOf(left.argument)} in ${textOf(right)})`
  return undefined
}

/** `a == b == 3`, `x == [1, 2]`, `x == /a/`, `"city" == "Paris"` and `time > 2024-12-31`. */
function futileComparison(node: BinaryExpression, textOf: TextOf): string | undefined {
  const { left, right } = node
  const [text, subject] = [textOf(node), textOf(left)]
  if (isText(left) && isText(right)) return `${text} compares two texts. For the field, write r[${subject}]`
  const date = [subject, textOf(right)].find((side) => UNQUOTED_DATE.test(side))
  if (date) return `${date} is arithmetic. For a date, write "${date}"`
  if (!EQUALITY.includes(node.operator)) return undefined
  if (isComparison(left, EQUALITY) && !/^(?:true|false)$/.test(textOf(right)))
    return `${text} compares true or false with ${textOf(right)}. Join two comparisons with &&`
  const other = withoutParentheses(right)
  if (other.type === 'Literal' && other.regex)
    return `${text} compares with a pattern. Write ${textOf(other)}.test(${subject})`
  if (other.type !== 'ArrayExpression' && other.type !== 'SequenceExpression') return undefined
  const meant =
    listedValues(other)?.length === 0 ? `${subject}.length == 0` : `${subject} in ${textOf(right)}`
  return `${text} compares with a list. Write ${node.operator.startsWith('!') ? `!(${meant})` : meant}`
}

/** `x == (1 || 2)`, and SQL's `a || " " || b`. */
function deadAlternative(node: LogicalExpression, textOf: TextOf): string | undefined {
  const { operator, left, right } = node
  if (operator !== '||') return undefined
  if (isValue(left) && isValue(right))
    return `${textOf(node)} is always ${textOf(left)}. For one of several values, write x in [${textOf(left)}, ${textOf(right)}]`
  const last = left.type === 'LogicalExpression' && left.operator === '||' ? left.right : left
  // In `x == "a" || "b" || "c"`, the mistake is an earlier one.
  if (!isText(last) || (left.type === 'LogicalExpression' && isValue(right))) return undefined
  return `in ${textOf(node)}, || means "or". To join texts, write +`
}

/** `x == 1 || 2` and `x != 1 && 2`. */
function uncomparedValue(node: LogicalExpression | BinaryExpression, textOf: TextOf): string | undefined {
  const { operator, left, right } = node
  if (operator === '??' || !isValue(right)) return undefined
  let last: SyntaxNode = withoutParentheses(left)
  while (last.type === 'LogicalExpression') last = last.right
  if (!isComparison(last, EQUALITY)) return undefined
  const isNegative = last.operator.startsWith('!')
  if (operator === '&&' && !isNegative) return undefined
  const list = `${textOf(last.left)} in [${textOf(last.right)}, ${textOf(right)}]`
  return `in ${textOf(node)}, ${textOf(right)} is compared with nothing. Write ${isNegative ? `!(${list})` : list}`
}

/** How JavaScript spells a method of Python or pandas. */
export const METHOD_SPELLINGS: Readonly<Record<string, string>> = {
  contains: 'x.includes(y)',
  endswith: 'x.endsWith(y)',
  isin: 'x in [1, 2]',
  lower: 'x.toLowerCase()',
  startswith: 'x.startsWith(y)',
  strip: 'x.trim()',
  upper: 'x.toUpperCase()',
}

/** How JavaScript spells a function of SQL or Python. */
export const SPELLINGS: Readonly<Record<string, string>> = {
  abs: 'Math.abs(x)',
  any_value: 'first(x)',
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
  strptime: 'date(x, "%d.%m.%Y")',
  to_timestamp: 'date(x), or date(x, "%d.%m.%Y")',
  trim: 'x.trim()',
  upper: 'x.toUpperCase()',
}
