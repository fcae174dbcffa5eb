// The functions that an expression can call by name: JavaScript's own, and bucket, date and number.

import type { SyntaxNode } from '../plan/syntax.js'
import { bucketInterval } from '../runtime/clock.js'
import { asDate, asNumber, converted, type Term, type TermType, valueCode } from './terms.js'

/** The JavaScript globals that an expression can use. */
export const GLOBALS = new Set(
  (
    'Array BigInt Boolean Buffer Date JSON Map Math Number Object RegExp Set String URL URLSearchParams ' +
    'decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat parseInt'
  ).split(' '),
)
const RESULTS: Record<string, TermType> = {
  String: 'string',
  Number: 'number',
  parseFloat: 'number',
  parseInt: 'number',
}

/** A call of a function by its bare name. `name` is the text of the call. */
export function functionCall(
  node: SyntaxNode,
  name: string,
  args: Term[],
  refuse: (problem: string) => never,
): Term {
  const callee: string = node.callee.name
  if (GLOBALS.has(callee)) {
    const code = `${callee}(${args.map(valueCode).join(', ')})`
    const type = RESULTS[callee] ?? 'any'
    if (type !== 'number' || args[0]?.type !== 'any') return { code, type, name }
    return { code, type: 'numeric', name, operands: [args[0].code] }
  }
  if (callee === 'number' && args.length === 1)
    return { code: converted('number', args[0]), type: 'numeric', name }
  if (callee === 'date' && args.length === 1) return { code: asDate(args[0]), type: 'date', name }
  if (callee !== 'bucket') {
    refuse(
      `${name} is not a known function. Besides JavaScript's own, there are bucket(value, width), date(value) ` +
        'and number(value); and in --agg, count(), sum, min, max, mean, median, p95 and the like, distinct and approxDistinct',
    )
  }
  const width = node.arguments[1]?.value
  if (width > 0 && typeof width === 'number')
    return { code: `bucket(${asNumber(args[0])}, ${width})`, type: 'numeric', name }
  if (typeof width !== 'string')
    refuse('bucket takes a value and a width, as in bucket(time, "1h") or bucket(ms, 100)')
  bucketInterval(width)
  return { code: `bucket(${asDate(args[0])}, ${args[1].code})`, type: 'date', name }
}
