// An input that cannot be split is shared out all the same. One reader decompresses it into segments, which are
// files in scratch, and each segment is mapped as the split with the same span of a plain file would be: it
// passes over a partial first record, and reads on into the next segment to finish its last.
//
//   reader ─ reports ─► runner ─ answers ─► map tasks          This file is what they tell each other.

import type { BlockFile } from '../scratch/blocks.js'
import type { FileAccount, InputFile } from './split.js'

/** Where a segment starts in the decompressed input. */
export interface SegmentStart {
  /** Counted from 0. */
  readonly number: number
  readonly start: number
  /** How many lines end before that. */
  readonly linesBefore: number
}

/** A file that holds `[start, end)` of one segment. It may still be growing. A segment is one, unless its reader failed. */
export interface Piece extends BlockFile {
  readonly segment: SegmentStart
  readonly start: number
  readonly end: number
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

/** With no piece, the input has ended. */
export interface PieceAnswer {
  readonly piece?: Piece
  readonly fault?: InputFault
}
