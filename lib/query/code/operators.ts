// JavaScript's binary operators, given operands that may be numbers or times in text.

import { OPERATIONS } from '../runtime/arithmetic.js'
import { quote } from './literals.js'
import {
  arithmetic,
  asDate,
  asNatural,
  asNumber,
  asOperand,
  isNumeric,
  isPlain,
  type Term,
  valueCode,
} from './terms.js'

const ORDER = ['<', '<=', '>', '>=']
const EQUALITY = ['==', '===', '!=', '!==']

/** `isText` says that the format's fields are all text. */
export function binary(operator: string, left: Term, right: Term, name: string, isText: boolean): Term {
  const either = (type: Term['type']) => left.type === type || right.type === type
  const hasNumber = isNumeric(left) || isNumeric(right)
  const asWritten = `${valueCode(left)} ${operator} ${valueCode(right)}`

  if (operator === '+' ? hasNumber && !either('string') : operator in OPERATIONS) {
    const [a, b] = [left, right].map(asOperand)
    const isSmall = (term: Term) =>
      isPlain(term) && exact(term.code) === term.code && !/^\d+n$/.test(term.code)
    const code = [a, b].every(isSmall)
      ? `${a.code} ${operator} ${b.code}`
      : `compute(${exact(a.code)}, '${operator}', ${exact(b.code)})`
    return arithmetic(code, name, [a, b])
  }
  if (operator === '+') {
    if (either('string')) return { code: asWritten, type: 'string', name }
    return { code: `plus(${asNatural(left)}, ${asNatural(right)})`, type: 'any', name }
  }

  const test = (code: string): Term => ({ code, type: 'boolean', name })
  const isEquality = EQUALITY.includes(operator)
  if (!isEquality && !ORDER.includes(operator)) return test(asWritten)
  // A number and a bigint are equal only under ==.
  const loose = operator.slice(0, 2)
  if (either('nothing')) {
    const other = left.type === 'nothing' ? right : left
    return test(isEquality && isText ? `${loose === '==' ? '' : '!'}absent(${valueCode(other)})` : asWritten)
  }
  if (either('date')) return test(`${asDate(left)} - ${asDate(right)} ${operator} 0`)
  if (hasNumber && (isText || !isEquality || !either('any')))
    return test(`${exact(asNumber(left))} ${loose} ${exact(asNumber(right))}`)
  if (isEquality && (!isText || either('string')))
    return test(`${exact(valueCode(left))} ${operator} ${exact(valueCode(right))}`)
  if (left.type === right.type && left.type !== 'any') return test(asWritten)
  const names = `${quote(left.name)}, ${quote(right.name)}`
  return test(`compare(${asNatural(left)}, ${asNatural(right)}, ${names}) ${operator} 0`)
}

/** An integer literal that a double would round, as a bigint. */
function exact(code: string): string {
  return /^\d+$/.test(code) && !Number.isSafeInteger(Number(code)) ? `${code}n` : code
}
