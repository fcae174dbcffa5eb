// Checks on what a program passes to the library, for mistakes that would silently give a wrong result, or a
// TypeError from deep inside. They tell only an argument's kind. Its owner judges the value.

import { UsageError } from './errors.js'
import { describe } from './text.js'

/** A test, and what passes it, to follow "must be". The advice is for a stream that was given instead. */
export type Kind = readonly [isValid: (value: unknown) => boolean, expected: string, ifStream?: string]

/** The kind of every option. Any of them may also be undefined. */
export type Kinds<Options> = { readonly [Name in keyof Required<Options>]: Kind }

export const isText = (value: unknown) => typeof value === 'string'
export const isListOf = (value: unknown, isValid: Kind[0]) =>
  Array.isArray(value) && [...value].every(isValid)
export const hasMethods = (value: unknown, ...names: PropertyKey[]) =>
  typeof value === 'object' && names.every((name) => typeof Object(value)[name] === 'function')

/** Whether it is an object of names and values, and not an array, a Map, a stream or the like. */
export const isRecordOf = (value: unknown, isValid: Kind[0] = () => true) =>
  Object.prototype.toString.call(value) === '[object Object]' &&
  !isStream(value) &&
  Object.values(value as object).every(isValid)

const isStream = (value: unknown) => ['pipe', 'pipeTo', 'getWriter'].some((name) => hasMethods(value, name))
const isNumberOrText = (value: unknown) => ['number', 'bigint', 'string'].includes(typeof value)
/** Whether `String` gives its content, as it does for a URL, and not `[object Object]`. */
const hasText = (value: unknown): boolean =>
  Object(value) !== value || value instanceof URL || value instanceof Date || isListOf(value, hasText)
const isCodec = (value: unknown) =>
  hasMethods(value, 'decompress') && isText(Object(value).name) && Array.isArray(Object(value).extensions)

export const FLAG: Kind = [(value) => typeof value === 'boolean', 'true or false']
export const TEXT: Kind = [isText, 'a string']
export const TEXTS: Kind = [(value) => isListOf(value, isText), 'an array of strings']
export const PATH: Kind = [isText, 'a path, as a string']
export const COUNT: Kind = [isNumberOrText, 'a whole number']
export const SKIP_LIMIT: Kind = [isNumberOrText, "a whole number, or 'all'"]
export const SIZE: Kind = [isNumberOrText, "a number of bytes, or a size such as '512m'"]
export const DURATION: Kind = [isNumberOrText, "a number of seconds, or a time such as '10m'"]
export const FUNCTION: Kind = [(value) => typeof value === 'function', 'a function']
export const TEXTS_BY_NAME: Kind = [(value) => isRecordOf(value, isText), 'an object of strings']
export const PARAMS: Kind = [
  (value) => isRecordOf(value, hasText),
  'an object of strings, numbers and booleans',
]
export const CODECS: Kind = [
  (value) => isListOf(value, isCodec),
  'a list of codecs, each with a name, extensions and decompress',
]
/** By its shape, since a test runner may have a class of its own. */
export const SIGNAL: Kind = [
  (value) => hasMethods(value, 'addEventListener') && 'aborted' in Object(value),
  "an AbortSignal, such as a controller's signal",
]
/** For an option whose owner refuses every value but a few. */
export const CHOICE: Kind = [() => true, 'one of its choices']

/** An argument in a few words. A stream's fields would only fill the line. */
export function describeArgument(value: unknown): string {
  if (isStream(value)) return 'a stream'
  if (value instanceof URL) return `the URL ${describe(value.href)}`
  return hasMethods(value, 'then') ? 'a promise' : describe(value)
}

/** `name` is the subject of the message. */
export function checkKind(name: string, value: unknown, [isValid, expected, ifStream]: Kind): void {
  if (isValid(value)) return
  const advice = ifStream && isStream(value) ? ` ${ifStream}` : ''
  throw new UsageError(`${name} must be ${expected}, not ${describeArgument(value)}.${advice}`)
}

/** Refuses anything but an object of the known options. A misspelt one would otherwise be a silent default. */
export function checkOptions<Options extends object>(
  owner: string,
  options: Options,
  kinds: NoInfer<Kinds<Options>>,
): void {
  const known = Object.keys(kinds) as (keyof Options & string)[]
  const choices = known.length > 0 ? `Its options are ${known.join(', ')}.` : 'It takes none.'
  if (!isRecordOf(options))
    throw new UsageError(
      `${owner}() takes its options in an object, not ${describeArgument(options)}. ${choices}`,
    )
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(kinds, name))
  if (unknown !== undefined) throw new UsageError(`${owner}() has no option ${describe(unknown)}. ${choices}`)
  for (const name of known)
    if (options[name] !== undefined) checkKind(`${owner}()'s option ${name}`, options[name], kinds[name])
}

/** For a function that takes nothing, but might be expected to. */
export function checkNoOptions(owner: string, [options = {}]: readonly object[]): void {
  checkOptions(owner, options, {})
}

/** Refuses a comparator, as `Array.sort` takes. Called with one record, it would give them all the same key. */
export function checkKeyOf(owner: string, keyOf: unknown): void {
  if (typeof keyOf === 'function' && keyOf.length < 2) return
  const given = typeof keyOf === 'function' ? 'one that compares two' : describeArgument(keyOf)
  throw new UsageError(
    `${owner} takes a function from one item to its key, such as (row) => row.id, not ${given}.`,
  )
}
