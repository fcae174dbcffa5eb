// Which serialiser can bring a value back exactly as it was.
// msgpackr is the fast one, but it silently changes -0, lone surrogates, `__proto__` and more.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'

/** Deeper than this may be a cycle, which V8's serialiser keeps. */
const MAX_PACKED_DEPTH = 32
const MAX_PACKED_FIELDS = 0xffff

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}

function textPacksExactly(text: string): boolean {
  return text.isWellFormed() && (text.length === 0 || text.charCodeAt(0) !== 0xfeff)
}

export function packsExactly(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return textPacksExactly(value)
  if (typeof value === 'number') return !Object.is(value, -0)
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value
  if (typeof value !== 'object') return typeof value === 'boolean' || value === undefined
  if (value === null) return true
  if (depth === MAX_PACKED_DEPTH) return false
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      if (!packsExactly(value[index], depth + 1)) return false
    }
    // Holes and named fields both make the counts differ.
    return value.constructor === Array && Object.values(value).length === value.length
  }
  if (isPlainObject(value)) {
    let fields = 0
    for (const name in value) {
      if (name === '__proto__' || name === 'constructor' || name === 'toJSON') return false
      if (!textPacksExactly(name) || !packsExactly(value[name], depth + 1)) return false
      fields++
    }
    return fields <= MAX_PACKED_FIELDS
  }
  return value.constructor === Date ? !Number.isNaN((value as Date).getTime()) : Buffer.isBuffer(value)
}

/** Throws if a value holds anything that would come back as something else. */
export function assertValue(value: unknown, seen = new Set<object>()): void {
  if (typeof value === 'function' || typeof value === 'symbol') throw notAValue(value)
  if (typeof value !== 'object' || value === null || seen.has(value) || ArrayBuffer.isView(value)) return
  seen.add(value)
  let parts: Iterable<unknown>
  if (isPlainObject(value) || value.constructor === Array) parts = Object.values(value)
  else if (value.constructor === Set) parts = value as Set<unknown>
  else if (value.constructor === Map) parts = [...(value as Map<unknown, unknown>)].flat()
  else if (value.constructor === Date) parts = []
  else throw notAValue(value)
  for (const part of parts) assertValue(part, seen)
}

function notAValue(value: unknown): RiffleError {
  return new RiffleError(
    `${describe(value)} cannot be part of a value, because it would not come back the same. ` +
      'Use plain objects, arrays, Map, Set, Date, typed arrays and primitives.',
  )
}

/** An upper estimate of the memory that a value takes. */
export function sizeOf(value: unknown, depth = 0, seen?: Set<object>): number {
  if (typeof value === 'string') return 24 + 2 * value.length
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint' ? 32 : 16
  if (ArrayBuffer.isView(value)) return 200 + value.byteLength
  // Only a deep value pays for the set that stops a cycle.
  const visited = seen ?? (depth < 3 ? undefined : new Set<object>())
  if (visited?.has(value)) return 8
  visited?.add(value)
  let bytes = 56
  if (Array.isArray(value)) {
    for (const element of value) bytes += sizeOf(element, depth + 1, visited)
  } else if (value instanceof Set || value instanceof Map) {
    bytes += 160
    for (const entry of value) bytes += 24 + sizeOf(entry, depth + 1, visited)
  } else {
    for (const name in value)
      bytes += 16 + sizeOf((value as Record<string, unknown>)[name], depth + 1, visited)
  }
  return bytes
}
