// What can be wrong with a file. The decoders say only what they met, and their caller adds where.

import { MissingAddOn } from '../../../codecs/add-ons.js'
import { messageOf, RiffleError } from '../../base/errors.js'
import { message } from '../../base/message.js'
import { printable } from '../../base/text.js'
import { DamageError, FormatError, RAISE_MAX_RECORD } from '../../input/format.js'

/** Bytes that break the format's rules. The message is a clause, as in "a page is cut short". */
export class Malformed extends Error {}

/** The bytes at hand end too soon. That is no fault if there are more to fetch. */
export class Overrun extends Malformed {
  constructor() {
    super('it has fewer bytes than it says')
  }
}

/** A part of the format that is not read. The message names it, as in "the codec LZO". */
export class Unsupported extends Error {}

export class Oversized extends Error {
  constructor(limitBytes: number) {
    super(`has a value that is longer than the limit of ${limitBytes} bytes`)
  }
}

/** A fault as the user sees it. `where` is the sentence's subject. The store's own errors pass unchanged. */
export function faultIn(where: string, cause: unknown): Error {
  if (cause instanceof RiffleError) return cause
  const fault = (Kind: typeof FormatError, problem: ConstructorParameters<typeof FormatError>[0]) =>
    new Kind(problem, undefined, { cause })
  const what = printable(messageOf(cause))
  if (cause instanceof MissingAddOn) return fault(FormatError, what)
  if (cause instanceof Oversized) return fault(FormatError, message`${where} ${what}. ${RAISE_MAX_RECORD}.`)
  if (cause instanceof Unsupported)
    return fault(FormatError, `${where} has ${what}, which Riffle does not read. Write the file without it.`)
  return fault(DamageError, `${where} is damaged: ${what}.`)
}
