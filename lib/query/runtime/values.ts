// Values as numbers and conditions. A field that is missing, null or empty is absent, and stays so.
// Any other value of the wrong kind throws, which makes its record a bad one.

import { RiffleError } from '../../base/errors.js'
import { type Message, message } from '../../base/message.js'
import { INTEGER, numberOfNumeral } from '../../base/numerals.js'
import { describe } from '../../base/text.js'
import type { Key } from '../../bytes/keys.js'
import { Spelled } from '../../bytes/spelled.js'
import type { Notation } from '../../formats/csv/types.js'
import { Refusal } from '../../formats/refusal.js'
import type { TimeHints } from '../../formats/time/reader.js'
import { cellText } from '../../output/cells.js'

export const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i
const ABSENT_MARK = /^(?:--?|[–—?]|#?n\/a|na|nan|null|nil|none|undefined|\\n)$/i
const NOT_A_NUMBER = new Refusal('is not a number')

export type Numeric = number | bigint

export const CONTEXT = Symbol('context')

/** What is known about where a value came from. */
export interface ValueContext {
  /** For a table's column. */
  notation(name: string): Notation | undefined
  /** Without it, a mark such as `N/A` is refused, since it could not be reported. */
  countMark?(name: string): void
  /** Whether the value is a field's own. A NaN there is a mark, and not a sum gone wrong. */
  readonly isField?: boolean
  /** What its file says of a time that leaves something out. */
  timeHints?(name: string): TimeHints | undefined
  /** The field of its record that holds the date of this time of day. */
  dateBeside?(name: string): { readonly name: string; readonly text: string } | undefined
}

/** A field, or a record. */
export interface ValueSource {
  readonly [CONTEXT]?: ValueContext
}

/** Of a group's key and totals. A mark there is absent too, and is not counted, since it is in no one record. */
export const GROUP_SOURCE: ValueSource = { [CONTEXT]: { notation: () => undefined, countMark() {} } }

/** Whether a record has nothing for a field. */
export function absent(value: unknown): boolean {
  return value === undefined || value === null || value === ''
}

/** Whether text stands for no value, as `-` and `N/A` do. */
export const isMark = (text: string) => ABSENT_MARK.test(text.trim())

/** As `900ms` and `1m2s` do. */
export const looksLikeDuration = (text: string) => /^\d[\d.]* ?(?:[nuµμm]?s|m|h)(?:\d|$)/.test(text)

/** Whether trimmed text is empty or a mark. A mark is counted. */
export function takenAsAbsent(text: string, name: string, source?: ValueSource): boolean {
  const context = source?.[CONTEXT]
  if (!context?.countMark || !ABSENT_MARK.test(text)) return text === ''
  context.countMark(name)
  return true
}

/** A NaN that a field holds as the mark that text would have for it. Any other value stays as it is. */
export function markIfNaN(value: unknown, source?: ValueSource): unknown {
  return Number.isNaN(value) && source?.[CONTEXT]?.isField ? 'NaN' : value
}

/** The error for a value of the wrong kind. `name` is the field or expression that gave it. */
export function badValue(value: unknown, name: string, problem: Message): RiffleError {
  return new RiffleError(message`${name} is ${describe(value)}, which ${problem}.`)
}

/** The number that trimmed text spells, in JavaScript's notation. */
export function numeralIn(text: string, name: string, source?: ValueSource): string | Refusal {
  if (INTEGER.test(text)) return text
  if (/[a-df-z]/i.test(text) || !/\d/.test(text)) return NOT_A_NUMBER
  const numeral =
    source?.[CONTEXT]?.notation(name)?.numeral(text) ?? (DECIMAL.test(text) ? text : NOT_A_NUMBER)
  return typeof numeral === 'string' && !Number.isFinite(+numeral) ? NOT_A_NUMBER : numeral
}

/** A value as a number, or undefined if it is absent. */
export function number(value: unknown, name: string, source?: ValueSource): Numeric | undefined {
  if (typeof value === 'number' ? !Number.isNaN(value) : typeof value === 'bigint') return value as Numeric
  if (typeof value === 'string') {
    const text = value.trim()
    const numeral = numeralIn(text, name, source)
    if (typeof numeral === 'string') return numberOfNumeral(numeral)
    if (takenAsAbsent(text, name, source)) return undefined
    const advice = looksLikeDuration(text) ? `. For its milliseconds, write duration(${name})` : ''
    throw badValue(value, name, message`${numeral.reason}${advice}`)
  }
  if (value instanceof Spelled) return value.order
  if (typeof value === 'boolean' || value instanceof Date) return Number(value)
  if (absent(value) || (markIfNaN(value, source) === 'NaN' && takenAsAbsent('NaN', name, source)))
    return undefined
  throw badValue(value, name, NOT_A_NUMBER.reason)
}

/** Text that spells a number as that number, and anything else as it is. */
export function natural(value: unknown, name: string, source?: ValueSource): unknown {
  if (typeof value !== 'string') return value
  const numeral = numeralIn(value.trim(), name, source)
  return typeof numeral === 'string' ? numberOfNumeral(numeral) : value
}

/** A value as a number, or undefined if it is anything else. */
export function numberIfAny(value: unknown, name: string, source?: ValueSource): Numeric | undefined {
  if (value instanceof Spelled) return value.isTime ? undefined : value.order
  const found = typeof value === 'boolean' ? Number(value) : natural(value, name, source)
  return typeof found === 'number' || typeof found === 'bigint' ? found : undefined
}

/** A value as a key, with text left as text. Objects and arrays become their JSON, and bytes their text. */
export function key(value: unknown, name: string): Key {
  if (absent(value)) return null
  if (typeof value === 'string') return value
  if (Number.isNaN(value)) throw badValue(value, name, NOT_A_NUMBER.reason)
  const isCompound = typeof value === 'object' && !(value instanceof Date || value instanceof Spelled)
  return isCompound ? cellText(value) : (value as Key)
}

/** A record's own field, for names such as `constructor` that every object seems to have. A Map's are its keys. */
export function own(record: unknown, name: string): unknown {
  if (Object.hasOwn(Object(record), name)) return (record as Record<string, unknown>)[name]
  return record instanceof Map ? entryOf(record, name) : undefined
}

function entryOf(map: Map<unknown, unknown>, name: string): unknown {
  const found = map.get(name)
  if (found !== undefined) return found
  for (const [key, value] of map) {
    if (typeof key === 'string') break
    if (String(key) === name) return value
  }
  return undefined
}

/** `value?.[name]`, but a Map gives its entries, and its size for `length`. */
export function at(value: unknown, name: string | number): unknown {
  if (!(value instanceof Map)) return (value as Record<string, unknown> | undefined)?.[name]
  return name === 'length' ? value.size : own(value, String(name))
}

/** The member of this name at any depth. Each dot may stand between two keys or within one. */
export function member(record: unknown, name: string): unknown {
  if (typeof record !== 'object' || record === null || Array.isArray(record)) return undefined
  let found: unknown
  for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
    const inner = member(own(record, name.slice(0, dot)), name.slice(dot + 1))
    if (inner === null) found = inner
    else if (inner !== undefined) return inner
  }
  const whole = own(record, name)
  return whole === undefined ? found : whole
}

/** A value, or undefined if it is absent. */
export function present(value: unknown): unknown {
  return absent(value) ? undefined : value
}

/** A field of text as a condition: the texts `false` and `0` are falsy. */
export function truth(value: unknown): unknown {
  if (typeof value !== 'string') return value
  return /^false$/i.test(value) ? false : /^0(?:\.0+)?$/.test(value) ? 0 : value
}

/** For a method of text. A number or a boolean is the text that it is written as. */
export function textual(value: unknown): unknown {
  const isScalar = typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean'
  return isScalar ? String(value) : value
}

/** What `count(value)` adds: 1, unless the value is absent or false. */
export function counts(value: unknown): number {
  return absent(value) || value === false ? 0 : 1
}

/** A result, with null in place of NaN and the infinities. */
export function finite(value: unknown): unknown {
  return typeof value === 'number' && !Number.isFinite(value) ? null : value
}

/** A result as JavaScript can work with it: a number or a Date in place of text that spells one. */
export function plain(value: unknown): unknown {
  if (!(value instanceof Spelled)) return value
  return value.isTime ? new Date(value.order) : value.order
}
