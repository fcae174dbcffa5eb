// An expression of the plan: a typed tree, in which every conversion is a node.

import type { KitName } from '../runtime/kit.js'
import type { TextTestName } from '../runtime/text-test.js'

/**
 * What is known of a value before any record is read. It may still be absent. `text` comes from a record, and is
 * ordered as the number or time that it spells. A `string` was made by the query, and is only text.
 */
export type ValueType = 'number' | 'time' | 'boolean' | 'text' | 'string' | 'nothing' | 'any'

/** A way to read a value. A `time` is in milliseconds, a `quantity` is a number or a time, and `ordered` is a key. */
export type Reading = 'number' | 'numberIfAny' | 'time' | 'quantity' | 'ordered'

/** A field by its name, the record's text, the whole record, the element of an `--unnest`, or a lookup's column. */
export type FieldPlace =
  | { readonly name: string }
  | 'line'
  | 'whole'
  | { readonly unnest: number }
  | { readonly table: string; readonly column: number }

export type ExpressionNode =
  | { readonly node: 'constant'; readonly value: unknown }
  | { readonly node: 'field'; readonly place: FieldPlace }
  /** A field unread, for a function of the kit that reads it only if it must. */
  | { readonly node: 'handle'; readonly field: Expression }
  /** A part of the group's key, and the result of an aggregate, which may be one of a list or a record's value. */
  | { readonly node: 'key'; readonly index?: number }
  | { readonly node: 'total'; readonly index: number; readonly part?: number; readonly isPicked?: boolean }
  /** `beside` is the constant that a field's number is about to be compared with, to its last digit. */
  | {
      readonly node: 'read'
      readonly as: Reading
      readonly operand: Expression
      readonly beside?: { readonly value: unknown; readonly numeral: string }
    }
  /** JavaScript's own operator, on operands that are ready for it. A comparison takes times as numbers. */
  | {
      readonly node: 'compare' | 'logical'
      readonly operator: string
      readonly left: Expression
      readonly right: Expression
    }
  | { readonly node: 'not'; readonly operand: Expression }
  | { readonly node: 'choice'; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
  | {
      readonly node: 'textTest'
      readonly test: TextTestName
      readonly field: Expression
      readonly text: string
    }
  | { readonly node: 'split'; readonly field: Expression; readonly separator: string }
  | { readonly node: 'bucket'; readonly time: Expression; readonly width: string }
  /** A time that is written in a format of strftime's. */
  | { readonly node: 'formatted'; readonly text: Expression; readonly format: string }
  /** A function of the kit. With `takesSource`, its last argument says where its operands came from. */
  | {
      readonly node: 'call'
      readonly callee: KitName
      readonly args: readonly Expression[]
      readonly takesSource?: boolean
    }
  /** Any other JavaScript: the user's text around the expressions inside it. */
  | { readonly node: 'script'; readonly parts: readonly (string | Expression)[]; readonly isAtom: boolean }

export type Expression = ExpressionNode & {
  readonly type: ValueType
  /** Whether it is one of the six levels, or empty. */
  readonly isLevel?: boolean
  /** What messages call it: a field's name, or the text that the user wrote. */
  readonly name: string
  /** Whether it is a result of arithmetic, and so a float, not a decimal that somebody wrote. */
  readonly isComputed?: boolean
  /** Whether it may come from a file's path, which is text in any format. */
  readonly isText?: boolean
  /** Whether it comes from a lookup's table of typed values, whatever the input's format. */
  readonly isTyped?: boolean
}

const TYPES_OF_VALUES: Record<string, ValueType> = {
  bigint: 'number',
  number: 'number',
  string: 'string',
  boolean: 'boolean',
}

export function constant(value: unknown, name = String(value)): Expression {
  const type = value === null || value === undefined ? 'nothing' : (TYPES_OF_VALUES[typeof value] ?? 'any')
  return { node: 'constant', value, type, name }
}

export function call(
  callee: KitName,
  args: readonly Expression[],
  type: ValueType,
  name: string,
): Expression {
  return { node: 'call', callee, args, type, name }
}

export function script(
  parts: readonly (string | Expression)[],
  type: ValueType,
  name: string,
  isAtom = true,
): Expression {
  return { node: 'script', parts, isAtom, type, name }
}

/** An expression read in some way, unless it is of that type already. */
export function read(as: Reading, operand: Expression): Expression {
  const type = as === 'numberIfAny' ? 'number' : as === 'number' || as === 'time' ? as : 'any'
  const isReady = type !== 'any' && operand.type === type && operand.node !== 'field'
  return isReady ? operand : { node: 'read', as, operand, type, name: operand.name }
}

/** The field that an expression only reads as a number or a time, or else the expression. */
export function underlying(expression: Expression): Expression {
  return expression.node === 'read' && expression.operand.node === 'field' ? expression.operand : expression
}

/** If it is a field of the record, its name. */
export function fieldNameOf(expression: Expression): string | undefined {
  const place = expression.node === 'field' ? expression.place : undefined
  return typeof place === 'object' && 'name' in place ? place.name : undefined
}

/** Whether it is a record's value that has come through the shuffle, so that text is still to be taken as text. */
export function isAsWritten(expression: Expression): boolean {
  return expression.node === 'key' || (expression.node === 'total' && expression.isPicked === true)
}

/** The same for two expressions that mean the same, however they were written. */
export function signatureOf(expression: unknown): string {
  return JSON.stringify(expression, function (key, value) {
    if (key === 'name' && 'node' in this) return undefined
    return key === 'value' ? `${typeof value} ${value}` : value
  })
}
