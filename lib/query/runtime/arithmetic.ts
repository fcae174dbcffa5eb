// Arithmetic on fields. An integer past 2^53, such as an id or a time in nanoseconds, is read as a bigint,
// which JavaScript's own operators refuse to mix with a number.

import { absent } from './values.js'

type Operation = (a: number, b: number) => number

/** These give an integer for integers, so they are exact on bigints. */
const WHOLE: Record<string, Operation> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '%': (a, b) => (b ? a % b : Number.NaN),
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
}

export const OPERATIONS: Record<string, Operation> = {
  ...WHOLE,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
  '>>>': (a, b) => a >>> b,
}

const isWhole = (value: unknown) => typeof value === 'bigint' || Number.isInteger(value)

/** `a operator b`, where either may be a bigint. */
export function compute(a: unknown, operator: string, b: unknown): number | bigint {
  const operation = OPERATIONS[operator]
  if (typeof a === 'number' && typeof b === 'number') return operation(a, b)
  if (!(operator in WHOLE && isWhole(a) && isWhole(b))) return operation(Number(a), Number(b))
  const result = operation(BigInt(a as number) as never, BigInt(b as number) as never)
  return Number.isSafeInteger(Number(result)) ? Number(result) : result
}

/** `+` between two values of which either may be a number in text. */
export function plus(a: unknown, b: unknown): unknown {
  if (typeof a === 'string' || typeof b === 'string') {
    if (a !== '' && b !== '') return `${a ?? ''}${b ?? ''}`
  }
  if (absent(a) || absent(b)) return undefined
  return typeof a === 'bigint' || typeof b === 'bigint' ? compute(a, '+', b) : (a as number) + (b as number)
}
