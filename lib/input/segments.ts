// An input that cannot be split is still mapped in parallel. One reader decompresses it into segments, and each
// segment is mapped as the split with the same span of a plain file would be: it skips a partial first
// record, and reads on into the next segment to finish its last.
//
// A segment lies in one or more pieces. A piece is a slot of the memory that the workers share or, while no slot
// is free, a file in scratch.
//
//   reader ─ reports ─► runner ─ answers ─► map tasks          This file defines their messages.

import type { Message } from '../base/message.js'
import type { BlockFile, BlockStore } from '../scratch/blocks.js'
import type { FileAccount, InputFile } from './split.js'

/** Where a segment starts in the decompressed input. */
export interface SegmentStart {
  /** Counted from 0. */
  readonly number: number
  readonly start: number
  /** How many lines end before that. */
  readonly linesBefore: number
  /** Where the next one will start, unless the format must find that. */
  readonly end?: number
}

/** How the workers' shared memory is divided. */
export interface SlotPlan {
  readonly count: number
  readonly bytes: number
}

/** Where the bytes `[start, end)` of one segment are stored. It may still be growing. */
export interface Piece {
  readonly segment: SegmentStart
  readonly start: number
  readonly end: number
  /** The number of a slot, or a file. */
  readonly place: number | BlockFile
}

/** Why an input ends early: a `FormatError`, or a `DamageError`. It is thrown by the task that gets that far. */
interface InputFault {
  readonly message: Message
  readonly isDamage: boolean
}

/** The reader's task. */
export interface SharingSpec {
  readonly id: string
  readonly input: number
  readonly file: InputFile
  /** The size of the first segments. */
  readonly segmentBytes: number
  /** The last piece that an earlier attempt reported, after which this one goes on. */
  readonly after?: Piece
}

/** How the reader ended. */
export interface SharingResult {
  readonly account: FileAccount
  readonly fault?: InputFault
}

/** What the reader and the map tasks ask the runner. */
export type SharingQuestion =
  /** The reader has written a piece, from `storedBytes` of the file. It waits only at the start of a segment. */
  | { readonly ask: 'report'; readonly piece: Piece; readonly storedBytes: number }
  /** The reader needs a place for its next piece. */
  | { readonly ask: 'slot' }
  /** A map task needs the piece that holds a byte. */
  | { readonly ask: 'piece'; readonly at: number }

/** The runner's reply to any of those questions. */
export interface SharingAnswer {
  /** Absent if the input has ended. */
  readonly piece?: Piece
  /** Set if the piece's slot has been lost, so that its bytes must be taken from the input again. */
  readonly isLost?: boolean
  readonly fault?: InputFault
  /** Absent if no slot is free, so that the piece must be a file. */
  readonly slot?: number
}

/** A worker's access to the pieces and to the runner. */
export interface Sharing {
  readonly store: BlockStore
  readonly slots: readonly Uint8Array[]
  askRunner(question: SharingQuestion): Promise<SharingAnswer | undefined>
}
