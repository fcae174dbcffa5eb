// Fields as numbers and keys. A field that is missing, null or empty is absent, and stays so.
// Any other value of the wrong type throws, which makes its record a bad one.

import { partsOf, RiffleError } from '../../base/errors.js'
import { type Message, message } from '../../base/message.js'
import { describe } from '../../base/text.js'
import type { Key } from '../../bytes/keys.js'
import { jsonText } from '../../output/cells.js'
import { parsersOf } from './columns.js'

const INTEGER = /^[-+]?\d+$/
const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i
const LOOKS_NUMERIC = /^[^a-df-z]*\d[^a-df-z]*$/i

type Numeric = number | bigint

/** Whether a record has nothing for a field. */
export function absent(value: unknown): boolean {
  return value === undefined || value === null || value === ''
}

/** The error for a value of the wrong type. `name` is the field or expression that gave it. */
export function badValue(value: unknown, name: string, problem: Message): RiffleError {
  return new RiffleError(message`${name} is ${describe(value)}, which ${problem}.`)
}

const isNumeric = (found: Numeric | Message) => typeof found === 'number' || typeof found === 'bigint'

/** Text as a number, or else the reason why it is not one. */
function numberIn(text: string, name: string, record?: object): Numeric | Message {
  if (INTEGER.test(text)) return Number.isSafeInteger(+text) ? +text : BigInt(text)
  const parsers = parsersOf(record)
  if (!parsers) return DECIMAL.test(text) && Number.isFinite(+text) ? +text : 'is not a number'
  try {
    return LOOKS_NUMERIC.test(text) ? (parsers.read('number', name, text) as number) : 'is not a number'
  } catch (error) {
    return partsOf(error)
  }
}

/** A value as a number, or undefined if it is absent. A table's `record` knows its file's decimal mark. */
export function number(value: unknown, name: string, record?: object): Numeric | undefined {
  if (typeof value === 'number' ? !Number.isNaN(value) : typeof value === 'bigint') return value as Numeric
  if (typeof value === 'string') {
    const text = value.trim()
    const found = text === '' ? undefined : numberIn(text, name, record)
    if (found === undefined || isNumeric(found)) return found
    throw badValue(value, name, found)
  }
  if (typeof value === 'boolean' || value instanceof Date) return Number(value)
  if (absent(value)) return undefined
  throw badValue(value, name, 'is not a number')
}

/** Text that holds a number as that number, and anything else as it is. */
export function natural(value: unknown, name: string, record?: object): unknown {
  if (typeof value !== 'string') return value
  const found = numberIn(value.trim(), name, record)
  return isNumeric(found) ? found : value
}

/** A value as a key to group or sort by. Objects and arrays become their JSON. */
export function key(value: unknown, name: string): Key {
  if (absent(value)) return null
  if (typeof value === 'string') return value
  if (Number.isNaN(value)) throw badValue(value, name, 'is not a number')
  return typeof value === 'object' && !(value instanceof Date) ? jsonText(value) : (value as Key)
}

/** As `key`, where all fields are text: `9` sorts before `10`, but `007` stays apart from `7`. */
export function textKey(value: unknown, name: string): Key {
  if (typeof value !== 'string') return key(value, name)
  if (value === '') return null
  return value.charCodeAt(0) <= 0x39 && Number.isFinite(+value) && String(+value) === value ? +value : value
}

/** A record's own field, for names such as `constructor` that every object seems to have. */
export function own(record: unknown, name: string): unknown {
  return Object.hasOwn(Object(record), name) ? (record as Record<string, unknown>)[name] : undefined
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

/** What `count(value)` adds: 1, unless the value is absent or false. */
export function counts(value: unknown): number {
  return absent(value) || value === false ? 0 : 1
}

/** A result, with null in place of NaN and the infinities. */
export function finite(value: unknown): unknown {
  return typeof value === 'number' && !Number.isFinite(value) ? null : value
}
