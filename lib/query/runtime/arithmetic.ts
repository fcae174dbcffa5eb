// Arithmetic on fields, which is absent if an operand is. An integer past 2^53, such as an id or a time in
// nanoseconds, is read as a bigint, which JavaScript's own operators refuse to mix with a number.

import { max, min } from '../../shuffle/combiner.js'
import type { Field } from './field.js'
import { absent, isMark, type Numeric } from './values.js'

/** These give an integer for integers, so they are exact on bigints. */
const WHOLE_OPERATORS = ['+', '-', '*', '%', '&', '|', '^', '<<', '>>']
export const OPERATORS = [...WHOLE_OPERATORS, '/', '**', '>>>']

/** A switch, because V8 folds it away where the operator is a constant. */
function operate(a: number, operator: string, b: number): number {
  switch (operator) {
    case '+':
      return a + b
    case '-':
      return a - b
    case '*':
      return a * b
    case '/':
      return a / b
    case '%':
      return b ? a % b : Number.NaN
    case '**':
      return a ** b
    case '&':
      return a & b
    case '|':
      return a | b
    case '^':
      return a ^ b
    case '<<':
      return a << b
    case '>>':
      return a >> b
    default:
      return a >>> b
  }
}

const isWhole = (value: unknown) => typeof value === 'bigint' || Number.isInteger(value)
const shortest = (whole: bigint) => (Number.isSafeInteger(Number(whole)) ? Number(whole) : whole)

/** `a operator b`. A sum, difference or product of integers is exact at any size. */
export function compute(a: unknown, operator: string, b: unknown): Numeric | undefined {
  if (typeof a === 'number' && typeof b === 'number') {
    const result = operate(a, operator, b)
    const mayBeRounded = Math.abs(result) > Number.MAX_SAFE_INTEGER
    if (!mayBeRounded || !Number.isSafeInteger(a) || !Number.isSafeInteger(b)) return result
  }
  if (a === undefined || b === undefined) return undefined
  if (!(WHOLE_OPERATORS.includes(operator) && isWhole(a) && isWhole(b)))
    return operate(Number(a), operator, Number(b))
  const result: Numeric = operate(BigInt(a as number) as never, operator, BigInt(b as number) as never)
  return typeof result === 'number' ? result : shortest(result)
}

const isWord = (value: unknown, field?: Field) => typeof value === 'string' && !(field && isMark(value))

/** `+` between two values of which either may be a number in text. With a word, a field is joined as it was written. */
export function plus(a: unknown, b: unknown, fieldOfA?: Field, fieldOfB?: Field): unknown {
  if (typeof a === 'string' || typeof b === 'string') {
    if (!isWord(a, fieldOfA) && !isWord(b, fieldOfB))
      return compute(fieldOfA?.number(), '+', fieldOfB?.number()) // absent, and counts the mark
    if (a !== '' && b !== '') return `${fieldOfA?.value() ?? a ?? ''}${fieldOfB?.value() ?? b ?? ''}`
  }
  if (absent(a) || absent(b)) return undefined
  const areNumbers = [a, b].every((one) => typeof one === 'number' || typeof one === 'bigint')
  return areNumbers ? compute(a, '+', b) : (a as number) + (b as number)
}

type MathFunction = (...operands: number[]) => number

const unchanged = ([whole]: Numeric[]) => whole
/** The functions that have an exact result for a bigint. */
const EXACT = new Map<MathFunction, (operands: Numeric[]) => Numeric>([
  [Math.abs, ([whole]) => (whole < 0 ? -whole : whole)],
  [Math.min, (operands) => operands.reduce(min)],
  [Math.max, (operands) => operands.reduce(max)],
  ...[Math.floor, Math.ceil, Math.round, Math.trunc].map((rounding) => [rounding, unchanged] as const),
])

/** A call of one of Math's functions. */
export function math(call: MathFunction, ...operands: (Numeric | undefined)[]): Numeric | undefined {
  if (operands.every((operand) => typeof operand === 'number')) return call(...operands)
  if (operands.includes(undefined)) return undefined
  return EXACT.get(call)?.(operands as Numeric[]) ?? call(...operands.map(Number))
}

/** A call of `Number`, `parseFloat` or `parseInt`. */
export function parsed(parse: (...given: unknown[]) => number, value: unknown, ...rest: unknown[]) {
  return absent(value) ? undefined : parse(value, ...rest)
}
