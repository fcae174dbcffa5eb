import type { Message } from '../base/message.js'

/** Why a value cannot be read. It is returned, not thrown, since a query tries text that is often no number or time. */
export class Refusal {
  constructor(
    /** Completes a sentence about the value, as in "is not a number". */
    readonly reason: Message,
    /** Whether it could be read in two ways. */
    readonly isAmbiguous = false,
  ) {}
}
