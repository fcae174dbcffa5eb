// Fields into the types that a job declares. Where a value is ambiguous, the job's option decides,
// or else the column's first values do, or else the field is refused.

import { InputError } from '../../base/errors.js'
import { formatOption, type Message, message } from '../../base/message.js'
import { dateFrom, plainNumber } from './numbers-and-dates.js'
import type { ColumnType, CsvOptions } from './options.js'

/** Converts one field, or throws an error such as "is not a number". */
export type Converter = (field: string) => unknown

/** What is known of a column's notation before its fields are read. */
interface ColumnHints extends Pick<CsvOptions, 'decimal' | 'dateOrder'> {
  readonly separator: string
  readonly examples: string[]
}

const SHORT_INTEGER = /^-?\d{1,15}$/
const SHORT_DECIMAL = /^-?\d{1,15}\.\d+$/
const BOOLEANS = new Map<string, boolean>([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
])

/** The converter of one column of one file. */
export function converterFor(type: ColumnType, hints: ColumnHints): Converter {
  if (type === 'string') return (field) => field
  if (type === 'string?') return (field) => field || null
  const optional = type.endsWith('?')
  const convert = filledConverter(optional ? type.slice(0, -1) : type, hints)
  return (field) => {
    const text = field.trim()
    if (text !== '') return convert(text)
    return optional ? null : refuse(`is empty. To read that as null, declare the type '${type}?'`)
  }
}

function refuse(reason: Message): never {
  throw new InputError(reason)
}

function filledConverter(type: string, hints: ColumnHints): Converter {
  if (type === 'boolean') return (text) => BOOLEANS.get(text.toLowerCase()) ?? refuse('is not true or false')
  if (type === 'date') return dateConverter(hints)

  const mark = hints.decimal ?? conventionIn(hints.examples, ['.', ','], plainNumber)
  // Semicolons suggest a locale in which the point separates thousands.
  const pointIsDecimal = mark ? mark === '.' : hints.separator !== ';'
  function normalise(text: string): string {
    if (SHORT_INTEGER.test(text) || (pointIsDecimal && SHORT_DECIMAL.test(text))) return text
    if (mark) return plainNumber(text, mark) ?? refuse(`is not a number with '${mark}' as its decimal mark`)
    const [point, comma] = [plainNumber(text, '.'), plainNumber(text, ',')]
    if (point && comma && point !== comma && (text.includes(',') || !pointIsDecimal))
      refuse(
        message`could be ${point} or ${comma}. Pass ${formatOption('decimal', '.')} or ${formatOption('decimal', ',')}`,
      )
    return point ?? comma ?? refuse('is not a number')
  }

  return (text) => {
    const plain = normalise(text)
    if (type === 'bigint') return /^-?\d+$/.test(plain) ? BigInt(plain) : refuse('is not a whole number')
    const value = Number(plain)
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && (type === 'integer' || !/[.e]/i.test(plain)))
      refuse("is too large to be exact. Declare the type 'bigint'")
    if (type === 'integer' && !Number.isInteger(value)) refuse('is not a whole number')
    return Number.isFinite(value) ? value : refuse('is too large for a number')
  }
}

function dateConverter({ dateOrder, examples }: ColumnHints): Converter {
  const order = dateOrder ?? conventionIn(examples, ['dmy', 'mdy'], dateFrom)
  const unreadable = 'is not a date such as 2024-01-31, 31 Jan 2024 or 2024-01-31T09:30:00+01:00'
  return (text) => {
    if (order) return dateFrom(text, order) ?? refuse(`${unreadable}, or one in the order ${order}`)
    const dayFirst = dateFrom(text, 'dmy')
    // Nobody puts the month first with dots.
    if (dayFirst && /^(\d{4}|\d+\.)/.test(text)) return dayFirst
    const monthFirst = dateFrom(text, 'mdy')
    if (dayFirst && monthFirst && dayFirst.getTime() !== monthFirst.getTime())
      refuse(
        message`could have the day or the month first. Pass ${formatOption('dateOrder', 'dmy')} or ${formatOption('dateOrder', 'mdy')}`,
      )
    return dayFirst ?? monthFirst ?? refuse(unreadable)
  }
}

/** The one of two conventions that some example needs, if no example needs the other. */
function conventionIn<const C>(
  examples: string[],
  [one, other]: [C, C],
  read: (text: string, convention: C) => unknown,
): C | undefined {
  const needs = (convention: C, alternative: C) =>
    examples.some((text) => read(text.trim(), convention) && !read(text.trim(), alternative))
  const needsOne = needs(one, other)
  if (needsOne === needs(other, one)) return undefined
  return needsOne ? one : other
}
