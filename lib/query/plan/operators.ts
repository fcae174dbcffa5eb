// What an operator means, given the types of its operands.

import { LEVELS, levelNamed } from '../../formats/levels.js'
import type { TimeOptions } from '../../formats/time/reader.js'
import { Clock } from '../runtime/clock.js'
import { FULL_TIME, Spelling } from '../runtime/spelling.js'
import { absent, looksLikeDuration, natural } from '../runtime/values.js'
import { call, constant, type Expression, read, script, type ValueType } from './expression.js'
import { parseTime } from './times.js'

export const ORDER = ['<', '<=', '>', '>=']
export const EQUALITY = ['==', '===', '!=', '!==']
/** A time of day, a span or a word. Beside a date it would be compared as text, which is never what is meant. */
const PART_OF_TIME = /^(?:\d\d?:\d\d|-?\d+(?:ms|mo|[smhdwy])(?: ago)?$|(?:now|today|yesterday)$)/i

/** What the operators need to know of a query. */
export interface OperatorContext {
  readonly times: TimeOptions
  readonly flag: string
  /** Whether the format's fields are all text. */
  readonly areText: boolean
  /** Whether the format has a type for decimals, which may have more digits than a float. */
  readonly hasDecimals?: boolean
  refuse(problem: string): never
}

const isTextual = ({ type }: Expression) => type === 'string' || type === 'text'
const textOf = (one: Expression) =>
  one.node === 'constant' && typeof one.value === 'string' ? one.value : undefined

export function not(operand: Expression, name: string): Expression {
  return { node: 'not', operand, type: 'boolean', name }
}

export function logical(operator: string, left: Expression, right: Expression, name: string): Expression {
  return { node: 'logical', operator, left, right, name, ...eitherOf(left, right) }
}

/** What is known of a value that is one of two. */
export function eitherOf(a: Expression, b: Expression): Pick<Expression, 'type' | 'isComputed' | 'isText'> {
  const types = new Set([a.type, b.type].filter((type) => type !== 'nothing'))
  const [type = 'nothing'] = types
  return {
    type: types.size > 1 ? 'any' : type,
    isComputed: a.isComputed || b.isComputed,
    isText: a.isText || b.isText,
  }
}

/** In a format of text, `false` and `0` are false. */
export function condition(operand: Expression, areText: boolean): Expression {
  return ((areText && !operand.isTyped) || operand.isText) && operand.type === 'any'
    ? call('truth', [operand], 'any', operand.name)
    : operand
}

/** As it would be printed, so that an absent value is empty and a time is in the query's zone. */
export function asText(operand: Expression): Expression {
  const isReady = operand.node === 'constant' && operand.type === 'string'
  return isReady ? operand : call('asText', [operand], 'string', operand.name)
}

export function arithmetic(operator: string, left: Expression, right: Expression, name: string): Expression {
  const hasNumber = left.type === 'number' || right.type === 'number'
  if (operator === '+' && (isTextual(left) || isTextual(right)))
    return script([asText(left), ' + ', asText(right)], 'string', name, false)
  if (operator === '+' && !hasNumber) {
    const naturalOf = (one: Expression): Expression =>
      one.type === 'any' ? withSource(call('natural', [one, constant(one.name)], 'any', one.name)) : one
    const handleOf = (field: Expression): Expression =>
      field.node === 'field' ? { node: 'handle', field, type: 'any', name } : constant(undefined)
    const args = [naturalOf(left), naturalOf(right), handleOf(left), handleOf(right)]
    return { ...call('plus', args, 'any', name), isComputed: true }
  }
  // One time less another is the milliseconds between them, also where they are text.
  const operandOf = (one: Expression) =>
    operator === '-' && !hasNumber && one.type !== 'time'
      ? call('sizeOf', [read('quantity', one)], 'number', one.name)
      : read('number', one)
  return {
    ...call('compute', [operandOf(left), constant(operator), operandOf(right)], 'number', name),
    isComputed: true,
  }
}

export function comparison(
  operator: string,
  left: Expression,
  right: Expression,
  name: string,
  context: OperatorContext,
): Expression {
  const either = (type: ValueType) => left.type === type || right.type === type
  const areText = context.areText && !left.isTyped && !right.isTyped
  const isEquality = EQUALITY.includes(operator)
  // A number and a bigint are equal only under ==.
  const compare = (a: Expression, b: Expression): Expression => ({
    node: 'compare',
    operator: operator.slice(0, 2),
    left: a,
    right: b,
    type: 'boolean',
    name,
  })
  const both = (convert: (one: Expression) => Expression) => compare(convert(left), convert(right))
  const signed = (test: Expression) => (operator.startsWith('!') ? not(test, name) : test)

  if (either('nothing')) {
    if (!isEquality) return constant(false, name)
    const other = left.type === 'nothing' ? right : left
    // Only JSON can tell null from missing and from empty, and only `===` asks it to.
    if (areText || other.isText || operator.length === 2 || other.type === 'text')
      return signed(call('absent', [other], 'boolean', name))
    return script([left, ` ${operator} `, right], 'boolean', name, false)
  }
  const byLevel = levelComparison(operator, left, right, name)
  if (byLevel) return signed(byLevel)
  const spelled = [left, right].map((one) => spelledBy(one, context))
  const mayBeTime = !isEquality && either('any') && spelled.includes('time')
  if (either('time') || mayBeTime) return both((one) => timeOf(one, context))
  if (either('number')) {
    const isLenient = isEquality && !areText
    const [a, b] = [left, right].map((one) => numberOf(one, isLenient, context))
    return context.hasDecimals ? compare(exactlyBeside(a, b), exactlyBeside(b, a)) : compare(a, b)
  }
  if (isEquality) return signed(equality(left, right, name))
  if (spelled.includes('text') || (left.type === 'string' && right.type === 'string')) {
    const texts = [besideText(left, right, context), besideText(right, left, context)]
    return compare(call('compareTexts', texts, 'number', name), constant(0))
  }
  const operands = [read('ordered', left), read('ordered', right), constant(left.name), constant(right.name)]
  return compare(withSource(call('difference', operands, 'number', name)), constant(0))
}

function exactlyBeside(one: Expression, other: Expression): Expression {
  if (one.node !== 'read' || one.operand.node !== 'field' || other.node !== 'constant') return one
  const { value, name } = other
  const numeral = /^-?\d+\.\d+$/.test(name) ? name : String(value)
  return value === undefined ? one : { ...one, beside: { value, numeral } }
}

/** A level is compared by its rank with any spelling of one, as in `level >= "warning"`. `!=` is left to the caller. */
function levelComparison(
  operator: string,
  left: Expression,
  right: Expression,
  name: string,
): Expression | undefined {
  const [field, other] = left.isLevel ? [left, right] : [right, left]
  const given = field.isLevel && levelNamed(textOf(other) ?? '')
  if (!given) return undefined
  const rank = LEVELS.indexOf(given)
  const [above, below] = left.isLevel ? '><' : '<>'
  const tests = LEVELS.filter((_, at) =>
    operator.includes(at === rank ? '=' : at > rank ? above : below),
  ).map((level) => equality(field, constant(level), name))
  return tests.length > 0 ? tests.reduce((a, b) => logical('||', a, b, name)) : constant(false, name)
}

/** One side of a comparison of texts. Where the other is in quotes, this one must be text that it can be compared with. */
function besideText(one: Expression, other: Expression, context: OperatorContext): Expression {
  const text = textOf(other)
  if (text === undefined || one.type !== 'any') return one
  if (isQuantity(one))
    context.refuse(`${one.name} is a number or a time, and ${other.name} is neither. ${FULL_TIME}`)
  return PART_OF_TIME.test(text) || looksLikeDuration(text)
    ? call('comparableAsText', [one, constant(one.name), other], 'any', one.name)
    : one
}

/** Whether it is a total such as `min(x)`, which text never is. */
function isQuantity(one: Expression): boolean {
  if (one.node === 'call' && one.callee === 'asTime') return isQuantity(one.args[0])
  return one.node === 'total' && !one.isPicked
}

function equality(left: Expression, right: Expression, name: string): Expression {
  const [field, other] = left.node === 'field' ? [left, right] : [right, left]
  const text = textOf(other)
  if (field.node !== 'field' || text === undefined) return call('equals', [left, right], 'boolean', name)
  return { node: 'textTest', test: 'equals', field, text, type: 'boolean', name }
}

function withSource(called: Expression): Expression {
  return called.node === 'call' ? { ...called, takesSource: true } : called
}

/** What a text in quotes spells. */
function spelledBy(
  expression: Expression,
  { times }: OperatorContext,
): 'time' | 'number' | 'text' | undefined {
  const text = textOf(expression)
  if (text === undefined) return undefined
  if (typeof natural(text, '') !== 'string') return 'number'
  if (/^\d{4}-\d\d-\d\d|^\d\d?[-/.]\d\d?[-/.]\d{4}\b/.test(text)) return 'time'
  return typeof new Spelling(new Clock(times)).ordered(text, text) === 'string' || absent(text)
    ? 'text'
    : 'time'
}

/** A constant is parsed here, not for each record. */
function timeOf(expression: Expression, context: OperatorContext): Expression {
  if (expression.node !== 'constant') return read('time', expression)
  return {
    ...constant(parseTime(context.flag, expression.value, context.times), expression.name),
    type: 'time',
  }
}

function numberOf(expression: Expression, isLenient: boolean, context: OperatorContext): Expression {
  const text = textOf(expression)
  if (text === undefined)
    return read(isLenient && expression.type !== 'number' ? 'numberIfAny' : 'number', expression)
  const value = text === '' ? undefined : natural(text, '')
  if (typeof value !== 'string') return constant(value)
  const advice = looksLikeDuration(value) ? `. For its milliseconds, write duration(${expression.name})` : ''
  return context.refuse(`${expression.name} is compared with a number, but is not one${advice}`)
}
