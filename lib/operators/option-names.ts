// The engine's advice names the command's flags. To a stream's caller, they are options in camel case.

import { RiffleError } from '../base/errors.js'

/** A flag, or else an indented line, which quotes the user's own record. */
const FLAG = /^ {2}.*|(?<=^| )--(skip-bad|salvage|encoding|max-record|compress|spill-codec|tmp)\b(?: N\b)?/gm

function reworded(text: string): string {
  return text.replace(FLAG, (whole, flag?: string) =>
    flag ? `{ ${flag.replace(/-(.)/, (_, letter) => letter.toUpperCase())} }` : whole,
  )
}

/** Rewords one of Riffle's own failures, in place. Any other is left alone. */
export function withOptionNames<T>(error: T): T {
  if (error instanceof RiffleError) {
    const { message, stack } = error
    error.message = reworded(message)
    error.stack = stack?.replace(message, () => error.message)
  }
  return error
}

/** Calls a parser that the command shares. */
export function namingOptions<T>(parse: () => T): T {
  try {
    return parse()
  } catch (error) {
    throw withOptionNames(error)
  }
}
