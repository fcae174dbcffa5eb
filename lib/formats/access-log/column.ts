import type { Binding } from './variables.js'

/** One variable's place in a line. */
export interface LogColumn extends Binding {
  /** What messages call it. */
  readonly name: string
  /** The fixed text in front of it. */
  readonly before: string
  /** The value cannot end inside a match of this at its start. */
  readonly shape?: string
  /** The character at which it can end. Empty if it takes the rest of the line. */
  readonly stop: string
  /** A pattern for what follows the value. */
  readonly end: string
  /** Whether it ends where the next column starts. */
  readonly endsAtNext: boolean
  /** Otherwise: the fixed text that closes it, if there is any. */
  readonly closer: string
  /** Whether `stop` may also stand between the items of its value. */
  readonly isInList: boolean
  /** Whether a line may stop before it. */
  readonly isOptional: boolean
  /** For the last piece of a time: the columns of the others. */
  readonly earlierPieces?: readonly number[]
  /** Set if the kernel could end its value elsewhere, and not notice. */
  readonly isPlainOnly?: boolean
}
