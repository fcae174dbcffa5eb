// An expression of the plan as code. It reads `fields` and `record`, or in a reducer `group` and `totals`.

import {
  constant,
  type Expression,
  type FieldPlace,
  isAsWritten,
  type Reading,
  read,
} from '../plan/expression.js'
import { IDENTIFIER, literal, quote } from './literals.js'
import type { Module } from './module.js'

function fieldCode(place: FieldPlace): string {
  if (typeof place === 'string') return `record.${place}`
  if ('unnest' in place) return `record.unnested[${place.unnest}]`
  if ('table' in place) return `record.joined.${place.table}.columns[${place.column}]`
  return IDENTIFIER.test(place.name) ? `fields.${place.name}` : `fields[${quote(place.name)}]`
}

/** The field whose value an expression may pass on unchanged. A table's column has a notation of its own. */
function fieldBehind(expression: Expression): FieldPlace | undefined {
  switch (expression.node) {
    case 'field':
      return expression.place
    case 'logical':
      return fieldBehind(expression.left) ?? fieldBehind(expression.right)
    case 'choice':
      return fieldBehind(expression.yes) ?? fieldBehind(expression.no)
    case 'call':
      return ['present', 'truth'].includes(expression.callee) ? fieldBehind(expression.args[0]) : undefined
    default:
      return undefined
  }
}

function needsBrackets(expression: Expression): boolean {
  if (expression.node === 'script') return !expression.isAtom
  if (expression.node === 'constant') return typeof expression.value === 'number' && !(expression.value >= 0)
  return ['compare', 'logical', 'choice', 'not'].includes(expression.node)
}

export class ExpressionCode {
  /** `hasRecord` is false in a reducer. */
  constructor(
    private readonly module: Module,
    private readonly hasRecord: boolean,
  ) {}

  /** As JavaScript can work with it. A time is a Date. */
  readonly value = (expression: Expression): string => {
    const { module } = this
    switch (expression.node) {
      case 'constant':
        return expression.type === 'time' ? this.date(expression) : literal(expression.value)
      case 'field':
        return `${fieldCode(expression.place)}.value()`
      case 'handle':
        return this.field(expression.field)
      case 'key':
      case 'total':
        return expression.type === 'string'
          ? this.stored(expression)
          : `${module.kit(isAsWritten(expression) ? 'cell' : 'plain')}(${this.stored(expression)})`
      case 'read': {
        const { as, operand, beside } = expression
        if (as === 'time') return this.date(expression)
        const code = this.reading(as, operand)
        return beside
          ? `${this.field(operand)}.beside(${code}, ${literal(beside.value)}, ${quote(beside.numeral)})`
          : code
      }
      case 'compare': {
        const [left, right] = [expression.left, expression.right].map((one) =>
          one.type === 'time' ? this.time(one) : this.atom(one),
        )
        return `${left} ${expression.operator} ${right}`
      }
      case 'logical': {
        const { operator } = expression
        const side = (one: Expression) =>
          (one.node === 'logical' && one.operator === operator) ||
          one.node === 'compare' ||
          one.node === 'not'
            ? this.value(one)
            : this.atom(one)
        return `${side(expression.left)} ${operator} ${side(expression.right)}`
      }
      case 'not':
        return `!${this.atom(expression.operand)}`
      case 'choice':
        return `${this.atom(expression.test)} ? ${this.atom(expression.yes)} : ${this.atom(expression.no)}`
      case 'textTest': {
        const { test, text, field } = expression
        return `${module.constant(test, `${module.kit('textTest')}(${quote(test)}, ${quote(text)})`)}(${this.field(field)})`
      }
      case 'split':
        return `${this.field(expression.field)}.text()?.split(${quote(expression.separator)})`
      case 'bucket':
      case 'formatted':
        return this.date(expression)
      case 'call': {
        const { callee, args, takesSource } = expression
        const given = args.map(callee === 'asTime' || callee === 'asText' ? this.stored : this.value)
        return `${module.kit(callee)}(${[...given, ...(takesSource ? this.source(args[0]) : [])].join(', ')})`
      }
      case 'script':
        return expression.parts.map((part) => (typeof part === 'string' ? part : this.atom(part))).join('')
    }
  }

  /** As `value`, but text that spells a number or a time stays as it was written, in a group's key or total. */
  readonly stored = (expression: Expression): string => {
    if (expression.node === 'key')
      return expression.index === undefined ? 'group' : `group[${expression.index}]`
    if (expression.node !== 'total') return this.value(expression)
    return `totals[${expression.index}]${expression.part === undefined ? '' : `[${expression.part}]`}`
  }

  /** After `=>`, where an object would be taken for a block. */
  arrowBody(expression: Expression): string {
    return expression.node === 'script' ? `(${this.value(expression)})` : this.value(expression)
  }

  /** In milliseconds, with no Date. */
  time(expression: Expression): string {
    if (expression.node === 'constant' && expression.type === 'time')
      return timeLiteral(expression.value as number)
    if (expression.node === 'read' && expression.as === 'time')
      return this.reading('time', expression.operand)
    if (expression.node === 'formatted') {
      const time = this.module.constant('time', `${this.module.kit('timesIn')}(${quote(expression.format)})`)
      return `${time}(${this.conversionArgs(expression.text)})`
    }
    if (expression.node !== 'bucket') return this.reading('time', expression)
    const bucket = this.module.constant('bucket', `${this.module.kit('buckets')}(${quote(expression.width)})`)
    return `${bucket}(${this.time(expression.time)})`
  }

  /** As a key to group or sort by. */
  ordered(expression: Expression): string {
    const { type, name } = expression
    if (expression.node === 'key') return this.stored(expression)
    if (type === 'string' || type === 'boolean' || type === 'time')
      return `${this.module.kit('key')}(${this.value(expression)}, ${quote(name)})`
    return this.value(read('ordered', expression))
  }

  field(expression: Expression): string {
    return fieldCode((expression as Expression & { node: 'field' }).place)
  }

  /** A value, its name and its source, as the kit's conversions take them. */
  conversionArgs(expression: Expression): string {
    const name = fieldBehind(expression)
    const named = constant(typeof name === 'object' && 'name' in name ? name.name : expression.name)
    return [this.stored(expression), this.value(named), ...this.source(expression)].join(', ')
  }

  private source(expression: Expression): string[] {
    if (!this.hasRecord) return [this.module.kit('GROUP_SOURCE')]
    const place = fieldBehind(expression.node === 'read' ? expression.operand : expression)
    return [place ? fieldCode(place) : 'record']
  }

  private reading(as: Reading, operand: Expression): string {
    if (operand.node === 'field') return `${fieldCode(operand.place)}.${as}()`
    if (as === 'number' && operand.type === 'time') return this.time(operand)
    return `${this.module.kit(as)}(${this.conversionArgs(operand)})`
  }

  private date(expression: Expression): string {
    return `${this.module.kit('dateAt')}(${this.time(expression)})`
  }

  private atom(expression: Expression): string {
    return needsBrackets(expression) ? `(${this.value(expression)})` : this.value(expression)
  }
}

export function timeLiteral(ms: number): string {
  return Number.isFinite(ms) ? `${ms} /* ${new Date(ms).toISOString()} */` : String(ms)
}
