// Inputs whose keys have no type in common can never meet in a reducer: CSV's "5" is not JSON's 5.

import { plainKey } from '../bytes/keys.js'
import { RiffleError } from '../errors.js'
import { describe } from '../text.js'

/** Enough for any real job. Past it, a task stops looking. */
const MAX_TYPES = 64

function typeOf(key: unknown): string {
  if (key === null) return 'null'
  if (typeof key !== 'object') return typeof key
  if (Array.isArray(key)) return `[${key.map(typeOf).join(', ')}]`
  return key instanceof Date ? 'Date' : 'bytes'
}

/** Notes the type of a key. A null says nothing about the keys beside it. */
export function noteKeyType(types: Set<string>, key: unknown): void {
  if (key !== null && types.size < MAX_TYPES) types.add(typeOf(plainKey(key)))
}

/** Throws if an input emitted keys, but none of a type that another input emitted. */
export function assertKeysCanMeet(typesByInput: ReadonlyMap<string, ReadonlySet<string>>): void {
  const emitting = [...typesByInput].filter(([, types]) => types.size > 0)
  if (emitting.length < 2 || emitting.some(([, types]) => types.size >= MAX_TYPES)) return
  const meetsAnother = ([name, types]: (typeof emitting)[number]) =>
    emitting.some(([other, theirs]) => other !== name && [...types].some((type) => theirs.has(type)))
  if (emitting.every(meetsAnother)) return
  const summary = emitting.map(
    ([name, types]) => `${describe(name)} emits ${[...types].slice(0, 4).join(' or ')}`,
  )
  throw new RiffleError(
    `The inputs' keys have no type in common, so nothing would be joined: ${summary.join(', ')}. ` +
      'Convert the key in one of the map functions, with Number(), BigInt() or String().',
  )
}
