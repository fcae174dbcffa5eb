// Failures that Riffle explains. Their messages say where, what, and what to do next.

import { type Message, spell } from './message.js'

/** A failure that its message fully explains, so it is shown without a stack. */
export class RiffleError extends Error {
  override name = 'RiffleError'

  /** `message` spells the options in `parts` as a program gives them. */
  constructor(
    readonly parts: Message = '',
    options?: ErrorOptions,
  ) {
    super(spell(parts, 'api'), options)
  }
}

/** The job could not start as asked: a wrong option, path or definition. */
export class UsageError extends RiffleError {
  override name = 'UsageError'
}

/** A file or record cannot be read. */
export class InputError extends RiffleError {
  override name = 'InputError'
}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown)
}

/** The same, with any options that it names still as data. */
export function partsOf(thrown: unknown): Message {
  // Job code may have caught the error, and added to its message.
  const isIntact = thrown instanceof RiffleError && thrown.message === spell(thrown.parts, 'api')
  return isIntact ? thrown.parts : messageOf(thrown)
}

/** The system's code for a failure, such as `ENOENT`, looking through its causes. */
export function codeOf(thrown: unknown): string | undefined {
  if (!(thrown instanceof Error)) return undefined
  return 'code' in thrown && typeof thrown.code === 'string' ? thrown.code : codeOf(thrown.cause)
}
