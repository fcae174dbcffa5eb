// A piece of a job's code, what is known of its value, and the conversions between such pieces.

import { quote } from './literals.js'

/** `numeric` is a number that may be absent, and `date` may be too. `any` may be a number or a time in text. */
export type TermType = 'number' | 'numeric' | 'string' | 'boolean' | 'date' | 'nothing' | 'any'

/** A compiled expression. */
export interface Term {
  readonly code: string
  readonly type: TermType
  /** What messages call it: the field's name, or the text that the user wrote. */
  readonly name: string
  /** The column of a table that it comes from. It is converted by its file's parsers. */
  readonly column?: string
  /** Of arithmetic: the code of each operand that may be absent, which would make it absent too. */
  readonly operands?: readonly string[]
}

/** Whether a term is a number, unless it is absent. */
export const isNumeric = ({ type }: Term) => type === 'number' || type === 'numeric'

/** A term's code, made undefined where an operand is absent. Otherwise arithmetic would give NaN. */
export function valueCode({ code, operands = [] }: Term): string {
  if (operands.length === 0) return code
  return `(${[...new Set(operands)].map((operand) => `absent(${operand})`).join(' || ')} ? undefined : ${code})`
}

/** A call of one of the kit's conversions. */
export function converted(conversion: string, term: Term): string {
  return `${conversion}(${valueCode(term)}, ${quote(term.column ?? term.name)}${term.column ? ', record' : ''})`
}

export function asOperand(term: Term): Term {
  if (term.type === 'number' || term.operands) return term
  const code = term.type === 'numeric' ? term.code : converted('number', term)
  return { code, type: 'numeric', name: term.name, operands: [term.code] }
}

/** The result of arithmetic on operands. */
export function arithmetic(code: string, name: string, terms: readonly Term[]): Term {
  const operands = terms.flatMap((term) => term.operands ?? [])
  return operands.length > 0 ? { code, name, type: 'numeric', operands } : { code, name, type: 'number' }
}

/** A term whose value is that of one of the `choices`. If that can be a column, it is converted as that column is. */
export function choiceTerm(code: string, name: string, choices: readonly Term[]): Term {
  return { code, name, type: 'any', column: choices.find(({ column }) => column)?.column }
}

/** Code for a term as a number, or undefined. */
export const asNumber = (term: Term) => (isNumeric(term) ? valueCode(term) : converted('number', term))

/** Code for a term as a Date, or undefined. */
export const asDate = (term: Term) => (term.type === 'date' ? term.code : converted('date', term))

/** Code for a term as a number if it holds one, and otherwise as it is. */
export const asNatural = (term: Term) => (term.type === 'any' ? converted('natural', term) : valueCode(term))

/** Code for a term as a condition. `isText` says that the format's fields are all text. */
export const asCondition = (term: Term, isText: boolean) =>
  isText && term.type === 'any' ? `truth(${valueCode(term)})` : valueCode(term)

/** Whether a term is a field, or a literal, whose value is always a valid key. */
export const isPlain = (term: Term) =>
  term.type !== 'any' && term.type !== 'date' && /^[\w.]+$/.test(term.code)

/** Code for a term as a key. */
export function asKey(term: Term, isText: boolean): string {
  if (isPlain(term) && term.type !== 'nothing') return term.code
  return `${isText && term.type === 'any' ? 'textKey' : 'key'}(${valueCode(term)}, ${quote(term.name)})`
}
