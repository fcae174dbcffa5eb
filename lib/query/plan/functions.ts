// The functions that an expression can call: JavaScript's own, and the query language's.

import { TimeFormat } from '../../formats/time/strftime.js'
import { bucketInterval } from '../runtime/clock.js'
import { unitNs } from '../runtime/duration.js'
import { TEXT_TESTS, type TextTestName } from '../runtime/text-test.js'
import { isAggregate } from './aggregates.js'
import { call, constant, type Expression, isAsWritten, read, script } from './expression.js'
import { METHOD_SPELLINGS, SPELLINGS } from './habits.js'
import { asText } from './operators.js'

/** The JavaScript globals that an expression can use. */
export const GLOBALS = new Set(
  (
    'Array BigInt Boolean Buffer Date JSON Map Math Number Object RegExp Set String URL URLSearchParams ' +
    'decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat parseInt'
  ).split(' '),
)
const OWN_FUNCTIONS = ['bucket', 'date', 'duration', 'number', 'pattern']
const PARSERS = ['Number', 'parseFloat', 'parseInt']
const NUMBER_METHOD = /^to(?:Fixed|Precision|Exponential)$/
const LOCAL_GETTER = /^get(FullYear|Month|Date|Day|Hours|Minutes|Seconds)$/
/** These give one of their operands, but for its sign. */
const KEEPS_DIGITS = ['abs', 'min', 'max']

const named = (global: string) => script([global], 'any', global)

/** Arguments between brackets. */
export function argumentParts(args: readonly Expression[]): (string | Expression)[] {
  return ['(', ...args.flatMap((argument, at) => (at > 0 ? [', ', argument] : [argument])), ')']
}

/** A call of a function by its bare name. `name` is the text of the call. */
export function functionCall(
  callee: string,
  argsOf: () => Expression[],
  name: string,
  refuse: (problem: string) => never,
): Expression {
  if (!GLOBALS.has(callee) && !OWN_FUNCTIONS.includes(callee))
    refuse(unknownFunction(callee.toLowerCase(), name))
  const args = argsOf()
  if (PARSERS.includes(callee)) return call('parsed', [named(callee), ...args], 'number', name)
  if (callee === 'String' && args.length === 1) return { ...asText(args[0]), name }
  if (GLOBALS.has(callee)) return script([callee, ...argumentParts(args)], 'any', name)
  if (callee === 'number' && args.length === 1) return { ...read('number', args[0]), name }
  if (callee === 'date' && args.length === 1) return { ...read('time', args[0]), name }
  if (callee === 'pattern' && args.length === 1) return call('pattern', [asText(args[0])], 'string', name)
  if (callee === 'date') return formattedTime(args, name, refuse)
  if (callee === 'duration') return durationCall(args, name, refuse)
  if (callee !== 'bucket') refuse(`${callee} takes one value`)
  const width = args.length === 2 && args[1].node === 'constant' ? args[1].value : undefined
  if (typeof width === 'number' && width > 0)
    return call('multipleBelow', [read('number', args[0]), args[1]], 'number', name)
  if (typeof width !== 'string')
    refuse('bucket takes a value and a width, as in bucket(time, "1h") or bucket(ms, 100)')
  bucketInterval(width)
  return { node: 'bucket', time: read('time', args[0]), width, type: 'time', name }
}

/** The text of a call's second and last argument, if that is in quotes. */
function quotedSecond([, second, ...rest]: readonly Expression[]): string | undefined {
  return second?.node === 'constant' && typeof second.value === 'string' && rest.length === 0
    ? second.value
    : undefined
}

function formattedTime(args: Expression[], name: string, refuse: (problem: string) => never): Expression {
  const format = quotedSecond(args)
  if (format === undefined)
    refuse('date takes a value and perhaps a format in quotes, as in date(at, "%d.%m.%Y %H:%M")')
  if (args[0].type === 'time')
    refuse(
      `${args[0].name} is a time already, and a format only reads one. To round it, write bucket(${args[0].name}, "1d")`,
    )
  const { problem, parts } = new TimeFormat(format)
  if (problem) refuse(`the format ${args[1].name} ${problem}`)
  if (!parts.some((part) => part === 'year' || part === 'month' || part === 'epoch'))
    refuse(
      `the format ${args[1].name} has no date. Join one to the text, as in date(day + " " + clock, "%F %T")`,
    )
  return { node: 'formatted', text: args[0], format, type: 'time', name }
}

function durationCall(args: Expression[], name: string, refuse: (problem: string) => never): Expression {
  const unit = quotedSecond(args)
  if (args.length !== 1 && (unit === undefined || !unitNs(unit)))
    refuse(
      'duration takes a value and perhaps the unit of a bare number: "ns", "us", "ms", "s", "m", "h" or "d"',
    )
  if (args[0].type === 'number' && unit === undefined)
    refuse(`${args[0].name} is a number, so it needs a unit, as in duration(${args[0].name}, "s")`)
  const given = [args[0], constant(args[0].name), constant(unit)]
  return { node: 'call', callee: 'duration', args: given, takesSource: true, type: 'number', name }
}

function unknownFunction(callee: string, name: string): string {
  if (isAggregate(callee)) {
    const advice = callee in Math ? `. For one record's values, write Math.${callee}(a, b)` : ''
    return `${name} is an aggregate, which can be only in --agg or --having, and not within another${advice}`
  }
  if (Object.hasOwn(SPELLINGS, callee)) return `${name} is not a known function. Write ${SPELLINGS[callee]}`
  return (
    `${name} is not a known function. Besides JavaScript's own, there are bucket(value, width), date(value), ` +
    'duration(value), number(value) and pattern(text); and in --agg, count(), sum, min, max, first, last, ' +
    'mean, median, p95 and the like, distinct, approxDistinct and approxPercentile'
  )
}

export function mathCall(method: string, args: Expression[], name: string): Expression {
  const operands = args.map((argument) => read('number', argument))
  const isComputed = !KEEPS_DIGITS.includes(method) || args.some((argument) => argument.isComputed)
  return { ...call('math', [named(`Math.${method}`), ...operands], 'number', name), isComputed }
}

/** What is wrong with a method that would fail for every record, or do nothing. */
export function methodMistake(object: Expression, method: string, args: Expression[], name: string) {
  if (Object.hasOwn(METHOD_SPELLINGS, method))
    return `${name} is not a known method. Write ${METHOD_SPELLINGS[method]}`
  if (method === 'split' && args.length === 0) return `${name} needs a separator, such as " " or /\\s+/`
  if (object.type === 'time' && method in String.prototype && !(method in Date.prototype))
    return `${object.name} is a time. For its text, write String(${object.name}).${method}(…)`
  return undefined
}

/** A method that depends on what its object holds, or that works on a field's bytes. Undefined for any other. */
export function methodCall(
  object: Expression,
  method: string,
  args: Expression[],
  name: string,
): Expression | undefined {
  if (LOCAL_GETTER.test(method))
    return script(
      [call('wall', [read('time', object)], 'any', name), `?.${method.replace('get', 'getUTC')}()`],
      'number',
      name,
    )
  if (NUMBER_METHOD.test(method)) {
    const number = call('math', [named('Number'), read('number', object)], 'number', name)
    return script([number, `?.${method}`, ...argumentParts(args)], 'any', name)
  }
  // A key that spells a number has become one.
  if (isAsWritten(object) && Object.hasOwn(String.prototype, method))
    return script(
      [call('textual', [object], 'any', name), `?.${method}`, ...argumentParts(args)],
      'any',
      name,
    )
  const [text = constant(undefined)] = args
  if (
    object.node !== 'field' ||
    args.length > 1 ||
    text.node !== 'constant' ||
    typeof text.value !== 'string'
  )
    return undefined
  if (method === 'split') return { node: 'split', field: object, separator: text.value, type: 'any', name }
  if (method === 'equals' || !Object.hasOwn(TEXT_TESTS, method)) return undefined
  return {
    node: 'textTest',
    test: method as TextTestName,
    field: object,
    text: text.value,
    type: 'boolean',
    name,
  }
}
