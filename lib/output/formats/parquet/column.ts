// The entries of one column that are in no page yet. An entry has two levels, as in the Dremel paper: at which
// list it repeats, and how many steps of its path are there. Only one whose whole path is there has a value.

import { ByteWriter } from '../../../bytes/byte-writer.js'
import type { Physical } from './physical.js'

/** Small, since a table may have thousands of columns, and an output thousands of files. */
const FIRST_BYTES = 64

export class Column {
  /** Plain. */
  readonly values = new ByteWriter(FIRST_BYTES)
  /** A byte for each entry. A column that is in no list has no repetitions. */
  readonly definitions = new ByteWriter(FIRST_BYTES)
  readonly repetitions = new ByteWriter(0)
  private rows = 0
  private entriesBeforeRow = 0
  private bytesBeforeRow = 0

  constructor(
    readonly path: readonly string[],
    readonly physical: Physical,
    readonly maxRepetition: number,
    readonly maxDefinition: number,
  ) {}

  get heldBytes(): number {
    return this.values.at + 2 * this.definitions.at
  }

  get nulls(): number {
    const { bytes, at: entries } = this.definitions
    let nulls = 0
    for (let at = 0; at < entries; at++) if (bytes[at] < this.maxDefinition) nulls++
    return nulls
  }

  /** Its value, if it has one, must be written next. */
  addEntry(repetition: number, definition: number): void {
    if (repetition === 0) {
      this.rows++
      this.entriesBeforeRow = this.definitions.at
      this.bytesBeforeRow = this.values.at
    }
    if (this.maxRepetition > 0) this.repetitions.byte(repetition)
    this.definitions.byte(definition)
  }

  /** Takes back its last row, if that is one more than this many. */
  keepRows(rows: number): void {
    if (this.rows === rows) return
    this.rows = rows
    this.definitions.at = this.entriesBeforeRow
    this.repetitions.at = Math.min(this.repetitions.at, this.entriesBeforeRow)
    this.values.at = this.bytesBeforeRow
  }

  clear(): void {
    this.rows = this.values.at = this.definitions.at = this.repetitions.at = 0
  }
}
