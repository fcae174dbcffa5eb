// Fields into the types that a job declares. Where a value is ambiguous, the job's option decides,
// or else the column's first values do, or else the field is refused.

import { InputError } from '../../base/errors.js'
import { formatOption, type Message, message } from '../../base/message.js'
import { once } from '../../base/once.js'
import { Refusal } from '../refusal.js'
import { type DateOrder, timeAt } from '../time/grammar.js'
import { dateOrderOf, TimeReader } from '../time/reader.js'
import { plainNumber } from './numbers.js'
import type { ColumnType, CsvOptions } from './options.js'

/** Converts one field, or throws an error such as "is not a number". */
export type Converter = (field: string) => unknown

/** How one column of one file writes its numbers and dates. */
export interface Notation {
  /** Empty if neither mark can be assumed. */
  readonly decimalMark: string
  /** The number in trimmed text, in JavaScript's notation. */
  numeral(text: string): string | Refusal
  dateOrder(): DateOrder | undefined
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
  const notation = notationOf(hints)
  if (type === 'date') {
    const times = new TimeReader()
    return (text) => new Date(accepted(times.read(text, notation)))
  }
  return (text) => {
    const plain = accepted(notation.numeral(text))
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
  const mark = hints.decimal ?? decimalMarkIn(hints.examples)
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
  const dateOrder = once(
    () => hints.dateOrder ?? dateOrderOf(hints.examples.map((text) => timeAt(text.trim(), 0))),
  )
  return { decimalMark, numeral, dateOrder }
}

/** The decimal mark that some example needs, if no example needs the other. */
function decimalMarkIn(examples: string[]): '.' | ',' | undefined {
  const needs = (mark: '.' | ',', other: '.' | ',') =>
    examples.some((text) => plainNumber(text.trim(), mark) && !plainNumber(text.trim(), other))
  const needsPoint = needs('.', ',')
  if (needsPoint === needs(',', '.')) return undefined
  return needsPoint ? '.' : ','
}
