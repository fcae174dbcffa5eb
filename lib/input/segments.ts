// An input that cannot be split is shared out all the same. One reader decompresses it into segments, and each
// segment is mapped as the split with the same span of a plain file would be: it passes over a partial first
// record, and reads on into the next segment to finish its last.
//
// A segment lies in one or more pieces. A piece is a slot of the memory that the workers share or, while no slot
// is free, a file in scratch.
//
//   reader ─ reports ─► runner ─ answers ─► map tasks          This file is what they tell each other.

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

/** What holds `[start, end)` of one segment. It may still be growing. */
export interface Piece {
  readonly segment: SegmentStart
  readonly start: number
  readonly end: number
  /** The number of a slot, or a file. */
  readonly place: number | BlockFile
}

/** Why an input ends early: a `FormatError`, or a `DamageError`. It is thrown by the task that gets that far. */
export interface InputFault {
  readonly message: string
  readonly isDamage: boolean
}

/** What the reader is to read. */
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

/** The reader's report of a piece. It waits for the answer to the first report of each segment. */
export interface PieceReport {
  readonly ask: 'report'
  readonly piece: Piece
  /** How much of the file has been read, as it is stored. */
  readonly storedBytes: number
}

/** A map task's request for the piece that holds a byte. */
export interface PieceRequest {
  readonly ask: 'piece'
  readonly at: number
}

/** The reader's request for a place for its next piece. */
export interface SlotRequest {
  readonly ask: 'slot'
}

export type SharingQuestion = PieceReport | PieceRequest | SlotRequest

/** What the runner says to any of them. */
export interface SharingAnswer {
  /** With none, the input has ended. */
  readonly piece?: Piece
  /** Set if the piece's slot has been lost, so that its bytes must be taken from the input again. */
  readonly isLost?: boolean
  readonly fault?: InputFault
  /** With none, the piece must be a file. */
  readonly slot?: number
}

/** What the reader and the tasks work with. */
export interface Sharing {
  readonly store: BlockStore
  readonly slots: readonly Uint8Array[]
  askRunner(question: SharingQuestion): Promise<SharingAnswer | undefined>
}
