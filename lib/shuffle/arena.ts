// The buffer that a collector fills. The sort's index is built in its free tail, so the two share one
// budget whatever the size of the records:
//
//   | record record record … | index | untouched, and so not resident |

import { collectGarbage, type Sliced } from '../base/pacing.js'
import { ENTRY_WORDS, INDEX_BYTES_PER_RECORD, sortRecords } from './prefix-sort.js'
import { Cursor, RecordWriter } from './record.js'

/** Offsets are 32-bit, with room left for the record that crosses the budget. */
export const MAX_ARENA_BYTES = 1 << 30

const FIRST_BYTES = 64 << 10
const OVERSHOOT_BYTES = 64 << 20
const WORTH_RELEASING_BYTES = 4 << 20
const TOUCH_AHEAD_RECORDS = 32

/** Records in the order in which they came, until they are sorted. */
export class Arena extends RecordWriter {
  /** How many records it last sorted: a guess at how many the next task will have. */
  lastRecords = 0
  private mostBytes = 0

  constructor(public budgetBytes: number) {
    super(FIRST_BYTES)
  }

  /** What the records take, with the index that sorting them will need. */
  get neededBytes(): number {
    return this.finishedAt + this.records * INDEX_BYTES_PER_RECORD
  }

  /** How much of the budget is in use. A huge record is also held as bytes and as text, and they get room too. */
  get fullness(): number {
    return this.neededBytes / Math.max(this.budgetBytes / 4, this.budgetBytes - 3 * this.longestBytes)
  }

  /** Gives its memory back, if it has filled enough of it to matter. */
  release(): void {
    this.clear()
    this.resize(FIRST_BYTES)
    if (this.mostBytes > WORTH_RELEASING_BYTES) collectGarbage('all')
    this.mostBytes = 0
    this.lastRecords = 0
  }

  /** Sorts the records, stably. The cursor is valid until the arena is written to. */
  *sorted(): Sliced<Cursor> {
    const indexBytes = this.records * INDEX_BYTES_PER_RECORD
    this.mostBytes = Math.max(this.mostBytes, this.neededBytes)
    this.lastRecords = this.records
    this.at = this.finishedAt
    this.reserve(4 + indexBytes)
    const index = new Int32Array(this.bytes.buffer, (this.at + 3) & ~3, indexBytes / 4)
    yield* sortRecords(this.view, this.records, index)
    return new ArenaCursor(this, index.subarray(0, this.records * ENTRY_WORDS))
  }

  /** One step to full size: doubling would hold two copies at the worst moment, and unused pages are free. */
  protected override capacityFor(neededBytes: number): number {
    return Math.max(neededBytes, this.budgetBytes) + Math.min(this.budgetBytes, OVERSHOOT_BYTES)
  }
}

class ArenaCursor extends Cursor {
  private entry = 0
  private touchedTo = 0
  /** Kept only so that the compiler cannot drop the reads that make it. */
  touched = 0

  constructor(
    arena: Arena,
    private readonly index: Int32Array,
  ) {
    super()
    this.bytes = arena.bytes
    this.view = arena.view
  }

  step(): boolean {
    const { entry, index } = this
    if (entry === index.length) return false
    if (entry === this.touchedTo) this.touchAhead()
    this.moveTo(index[entry + 2])
    this.entry = entry + ENTRY_WORDS
    return true
  }

  /** Sorted order is random order in memory. Reading several records together lets their cache misses overlap. */
  private touchAhead(): void {
    const { bytes, index } = this
    const end = Math.min(index.length, this.entry + TOUCH_AHEAD_RECORDS * ENTRY_WORDS)
    const reach = Math.min(128, this.end - this.start)
    let touched = 0
    for (let entry = this.entry; entry < end; entry += ENTRY_WORDS) {
      const at = index[entry + 2]
      touched ^= bytes[at] ^ bytes[at + (reach >> 1)] ^ bytes[at + reach]
    }
    this.touched = touched
    this.touchedTo = end
  }
}
