// Finds what a structured clone would lose. A copy has the fields that `Object.keys` lists and the contents
// of the built-in containers. It has no private fields, no symbols, and nothing that a class keeps elsewhere.

import { isDeepStrictEqual, types } from 'node:util'
import { RiffleError } from '../base/errors.js'
import { describe, printable } from '../base/text.js'

/** Only a deeper value pays for the set that stops a cycle. */
const CYCLE_CHECK_DEPTH = 3
const PRIVATE_FIELD = /\bthis\.#[\w$]+(?![\w$(])/
const CONVERSIONS = ['toJSON', 'toString', 'valueOf']
const ERROR_FIELDS: readonly PropertyKey[] = ['stack', 'message', 'cause']

interface Loss {
  readonly value: unknown
  readonly path: string[]
}

/** What a class says about where its instances keep their content. */
interface Traits {
  hasPrivateFields: boolean
  hasMembers: boolean
  /** Its getters, and its methods from `CONVERSIONS`. */
  readonly readers: (() => unknown)[]
}

const traitsByPrototype = new WeakMap<object, Traits>()

/** Throws, naming the field, if a copy of a record would lack any of its content. */
export function assertCopiesWhole(record: unknown): void {
  const loss = lossIn(record, 0)
  if (!loss) return
  const { value, path } = loss
  const where = path.length > 0 ? `the field ${printable(path.join('.'))}` : 'it'
  const what =
    typeof value === 'object' ? `this ${printable(value?.constructor?.name || 'object')}` : describe(value)
  throw new RiffleError(
    `${where} cannot be copied, because ${what} has content outside its ordinary fields. ` +
      'First turn it into a string or a plain object.',
  )
}

function lossIn(value: unknown, depth: number, seen?: Set<object>): Loss | undefined {
  if (typeof value === 'function' || typeof value === 'symbol') return { value, path: [] }
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return undefined
  const visited = seen ?? (depth < CYCLE_CHECK_DEPTH ? undefined : new Set<object>())
  if (visited?.has(value)) return undefined
  visited?.add(value)

  const prototype = Object.getPrototypeOf(value)
  const isPlain = prototype === Object.prototype || prototype === Array.prototype || prototype === null
  if (isPlain ? hasSymbolField(value) : hidesContent(value, prototype)) return { value, path: [] }
  if (prototype === Object.prototype && hasOnlyScalars(value)) return undefined
  const parts = isPlain ? value : childrenOf(value)
  const values = Object.values(parts)
  for (let at = 0; at < values.length; at++) {
    const loss = lossIn(values[at], depth + 1, visited)
    loss?.path.unshift(Object.keys(parts)[at])
    if (loss) return loss
  }
  return undefined
}

/** A fast path for the commonest record, which builds no list of its values. */
function hasOnlyScalars(value: object): boolean {
  for (const name in value) {
    const field = (value as Record<string, unknown>)[name]
    if (typeof field !== 'string' && typeof field !== 'number' && typeof field !== 'boolean') return false
  }
  return true
}

function hasSymbolField(value: object): boolean {
  const symbols = Object.getOwnPropertySymbols(value)
  return symbols.length > 0 && symbols.some((name) => Object.prototype.propertyIsEnumerable.call(value, name))
}

function childrenOf(value: object): object {
  if (types.isMap(value) || types.isSet(value)) return [...value]
  return types.isNativeError(value) ? { cause: value.cause } : value
}

function hidesContent(value: object, prototype: object): boolean {
  const { hasPrivateFields, hasMembers, readers } = traitsOf(prototype)
  if (hasPrivateFields) return true
  if (Array.isArray(value) || types.isStringObject(value)) return hasSymbolField(value)
  const names = Reflect.ownKeys(value)
  if (types.isNativeError(value)) return names.some((name) => !ERROR_FIELDS.includes(name))
  if (isBuiltInContainer(value)) return names.some((name) => name !== 'lastIndex')
  if (names.length > Object.keys(value).length) return true
  if (names.length === 0) return hasMembers
  if (readers.length === 0) return false
  // The copy has the same class and fields, so if a getter differs, it reads from elsewhere, such as a WeakMap.
  const copy = Object.setPrototypeOf({ ...value }, prototype)
  return readers.some((reader) => {
    const [before, ofCopy, after] = [value, copy, value].map((one) => tryRead(reader, one))
    return !isDeepStrictEqual(before, ofCopy) && isDeepStrictEqual(before, after)
  })
}

function isBuiltInContainer(value: object): boolean {
  const { isDate, isMap, isSet, isRegExp, isArrayBuffer, isBoxedPrimitive } = types
  return [isDate, isMap, isSet, isRegExp, isArrayBuffer, isBoxedPrimitive].some((is) => is(value))
}

function tryRead(reader: () => unknown, instance: object): unknown {
  try {
    return [reader.call(instance)]
  } catch {
    return undefined
  }
}

function traitsOf(prototype: object): Traits {
  const known = traitsByPrototype.get(prototype)
  if (known) return known
  const traits: Traits = { hasPrivateFields: false, hasMembers: false, readers: [] }
  for (let level = prototype; Object.getPrototypeOf(level); level = Object.getPrototypeOf(level)) {
    // Nothing but its source shows that a class has private fields.
    traits.hasPrivateFields ||= PRIVATE_FIELD.test(String(level.constructor))
    traits.hasMembers ||= Reflect.ownKeys(level).some((name) => name !== 'constructor')
    for (const [name, { get, value }] of Object.entries(Object.getOwnPropertyDescriptors(level)))
      if (get || CONVERSIONS.includes(name)) traits.readers.push(get ?? value)
  }
  traitsByPrototype.set(prototype, traits)
  return traits
}
