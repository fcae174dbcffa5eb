// Inputs whose keys have no type in common can never be joined: CSV's "5" is not JSON's 5.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import { plainKey } from '../bytes/keys.js'
import type { EmitterSink } from './emitter.js'

/** Enough for any real job. Past it, a task stops looking. */
const MAX_TYPES = 64
const SMALL_BIGINT = 'small bigint'

function typeOf(key: unknown): string {
  if (key === null) return 'null'
  if (typeof key !== 'object') return typeof key
  if (Array.isArray(key)) return `[${key.map(typeOf).join(', ')}]`
  return key instanceof Date ? 'Date' : 'bytes'
}

/** Adds the type of a key to `types`. A null is ignored, because any input may have some. */
export function addKeyType(types: Set<string>, key: unknown): void {
  if (key === null || types.size >= MAX_TYPES) return
  const plain = plainKey(key)
  types.add(typeOf(plain))
  if (typeof plain === 'bigint' && Number.isSafeInteger(Number(plain))) types.add(SMALL_BIGINT)
}

/** A sink that passes pairs on, and adds the types of their keys to `types`. */
export function trackingKeyTypes(sink: EmitterSink, types: Set<string>): EmitterSink {
  return {
    check: (key, value) => sink.check?.(key, value),
    emit(key, value) {
      sink.emit(key, value)
      addKeyType(types, key)
    },
  }
}

/** `ndjson()` makes only a large integer a bigint, so inputs can share that type and still not join 5 with 5n. */
function mixesIntegers(all: readonly ReadonlySet<string>[]): boolean {
  const hasOnly = (one: string, other: string) => all.some((types) => types.has(one) && !types.has(other))
  return hasOnly('number', SMALL_BIGINT) && hasOnly(SMALL_BIGINT, 'number')
}

/** Throws if an input emitted keys, but none of a type that another input emitted. */
export function assertKeysCanJoin(typesByInput: ReadonlyMap<string, ReadonlySet<string>>): void {
  const emitting = [...typesByInput].filter(([, types]) => types.size > 0)
  if (emitting.length < 2 || emitting.some(([, types]) => types.size >= MAX_TYPES)) return
  const meetsAnother = ([name, types]: (typeof emitting)[number]) =>
    emitting.some(([other, theirs]) => other !== name && [...types].some((type) => theirs.has(type)))
  const allMeet = emitting.every(meetsAnother)
  if (allMeet && !mixesIntegers(emitting.map(([, types]) => types))) return
  const problem = allMeet
    ? "The inputs' small integer keys would not be joined, because 5 is not 5n"
    : "The inputs' keys have no type in common, so nothing would be joined"
  const summary = emitting.map(([name, types]) => {
    const shown = [...types].filter((type) => type !== SMALL_BIGINT).slice(0, 4)
    return `${describe(name)} emits ${shown.join(' or ')}`
  })
  throw new RiffleError(
    `${problem}: ${summary.join(', ')}. ` +
      'Convert the key in one of the map functions, with Number(), BigInt() or String().',
  )
}
