// Checks on what a program passes to the library, for mistakes that would silently give a wrong result.

import { UsageError } from './errors.js'
import { describe } from './text.js'

/** Refuses anything but an object of the known options. A misspelt one would otherwise be a silent default. */
export function checkOptions<Options extends object>(
  owner: string,
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  const choices = known.length > 0 ? `Its options are ${known.join(', ')}.` : 'It takes none.'
  if (Object.prototype.toString.call(options) !== '[object Object]')
    throw new UsageError(`${owner}() takes its options in an object, not ${describe(options)}. ${choices}`)
  const unknown = Object.keys(options).find((name) => !(known as readonly string[]).includes(name))
  if (unknown !== undefined) throw new UsageError(`${owner}() has no option ${describe(unknown)}. ${choices}`)
}

/** Refuses a comparator, as `Array.sort` takes. Called with one record, it would give them all the same key. */
export function checkKeyOf(owner: string, keyOf: unknown): void {
  if (typeof keyOf === 'function' && keyOf.length < 2) return
  const given = typeof keyOf === 'function' ? 'one that compares two' : describe(keyOf)
  throw new UsageError(
    `${owner} takes a function from one item to its key, such as (row) => row.id, not ${given}.`,
  )
}
