// Fields into the types that a job declares. Where a value is ambiguous, the job's option decides,
// or else the column's first values do, or else the field is refused.

import { InputError } from '../../base/errors.js'
import { formatOption, type Message, message } from '../../base/message.js'
import { dateFrom, plainNumber } from './numbers-and-dates.js'
import type { ColumnType, CsvOptions } from './options.js'

/** Converts one field, or throws an error such as "is not a number". */
export type Converter = (field: string) => unknown

/** Why a field cannot be read. It is returned, not thrown, since a query tries text that is often no number. */
export class Refusal {
  constructor(
    readonly reason: Message,
    /** Whether it could be read in two ways. */
    readonly isAmbiguous = false,
  ) {}
}

/** How one column of one file writes its numbers and dates. Both functions take trimmed text. */
export interface Notation {
  /** Empty if neither mark can be assumed. */
  readonly decimalMark: string
  /** The number in JavaScript's notation. */
  numeral(text: string): string | Refusal
  date(text: string): Date | Refusal
}

/** What is known of a column's notation before its fields are read. */
export interface ColumnHints extends Pick<CsvOptions, 'decimal' | 'dateOrder'> {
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
  const { numeral, date } = notationOf(hints)
  if (type === 'date') return (text) => accepted(date(text))
  return (text) => {
    const plain = accepted(numeral(text))
    if (type === 'bigint') return /^-?\d+$/.test(plain) ? BigInt(plain) : refuse('is not a whole number')
    const value = Number(plain)
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && (type === 'integer' || !/[.e]/i.test(plain)))
      refuse("is too large to be exact. Declare the type 'bigint'")
    if (type === 'integer' && !Number.isInteger(value)) refuse('is not a whole number')
    return Number.isFinite(value) ? value : refuse('is too large for a number')
  }
}

const accepted = <T>(read: T | Refusal) => (read instanceof Refusal ? refuse(read.reason) : read)

export function notationOf(hints: ColumnHints): Notation {
  const mark = hints.decimal ?? conventionIn(hints.examples, ['.', ','], plainNumber)
  // Semicolons suggest a locale in which the point separates thousands.
  const decimalMark = mark ?? (hints.separator === ';' ? '' : '.')
  const notNumber = new Refusal(
    mark ? `is not a number with '${mark}' as its decimal mark` : 'is not a number',
  )
  function numeral(text: string): string | Refusal {
    if (SHORT_INTEGER.test(text) || (decimalMark === '.' && SHORT_DECIMAL.test(text))) return text
    if (mark) return plainNumber(text, mark) ?? notNumber
    const [point, comma] = [plainNumber(text, '.'), plainNumber(text, ',')]
    if (point && comma && point !== comma && (text.includes(',') || decimalMark !== '.')) {
      const advice = message`Pass ${formatOption('decimal', '.')} or ${formatOption('decimal', ',')}`
      return new Refusal(message`could be ${point} or ${comma}. ${advice}`, true)
    }
    return point ?? comma ?? notNumber
  }
  let readDate: Notation['date'] | undefined
  function date(text: string): Date | Refusal {
    readDate ??= dateReader(hints)
    return readDate(text)
  }
  return { decimalMark, numeral, date }
}

function dateReader({ dateOrder, examples }: ColumnHints): Notation['date'] {
  const order = dateOrder ?? conventionIn(examples, ['dmy', 'mdy'], dateFrom)
  const unreadable = 'is not a date such as 2024-01-31, 31 Jan 2024 or 2024-01-31T09:30:00+01:00'
  return (text) => {
    if (order) return dateFrom(text, order) ?? new Refusal(`${unreadable}, or one in the order ${order}`)
    const dayFirst = dateFrom(text, 'dmy')
    // Nobody puts the month first with dots.
    if (dayFirst && /^(\d{4}|\d+\.)/.test(text)) return dayFirst
    const monthFirst = dateFrom(text, 'mdy')
    if (dayFirst && monthFirst && dayFirst.getTime() !== monthFirst.getTime()) {
      const advice = message`Pass ${formatOption('dateOrder', 'dmy')} or ${formatOption('dateOrder', 'mdy')}`
      return new Refusal(message`could have the day or the month first. ${advice}`, true)
    }
    return dayFirst ?? monthFirst ?? new Refusal(unreadable)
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
