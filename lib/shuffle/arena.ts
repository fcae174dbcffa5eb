// The buffer that a collector fills. It lies in the kernel's memory, where its records, its key table and the
// sort's index share one budget, whatever the size of the records.

import { collectGarbage } from '../base/gc.js'
import type { Sliced } from '../base/pacing.js'
import { ArenaMemory, INDEX_BYTES_PER_RECORD, INDEX_MARGIN_BYTES } from '../kernel/arena-memory.js'
import type { Block, Blocks } from '../kernel/block.js'
import { LONG_LENGTH, SHORT_HEADER_BYTES, TABLE_SLOT_BYTES, TEXT_UNITS_AT } from '../kernel/constants.js'
import { RecordWriter } from './record.js'

/** Offsets are 32-bit, with room left for the record that crosses the budget. */
export const MAX_ARENA_BYTES = 1 << 30

const FIRST_BYTES = 128 << 10
const OVERSHOOT_BYTES = 64 << 20
const WORTH_COLLECTING_BYTES = 4 << 20
const MAX_BYTES_PER_UNIT = 3
/** A header, the two ends of a key of text, and a number both as a key and as a value. */
const MAX_BYTES_BESIDE_TEXT = SHORT_HEADER_BYTES + 2 + 10 + 9

/** Records in the order in which they came, until they are sorted. */
export class Arena extends RecordWriter {
  memory = new ArenaMemory(FIRST_BYTES)
  private peakBytes = 0

  constructor(public budgetBytes: number) {
    super(0)
    this.updateViews()
  }

  /** What the records take, with their table or else with the index that sorting them will need. */
  get neededBytes(): number {
    const { slots } = this.memory
    return this.finishedAt + (slots > 0 ? slots * TABLE_SLOT_BYTES : this.records * INDEX_BYTES_PER_RECORD)
  }

  /** The most that it has needed, all of which stays resident until it is released. */
  get residentBytes(): number {
    return Math.max(this.peakBytes, this.neededBytes)
  }

  /** What its longest record takes elsewhere: as input, as text, and as the garbage of the one before. */
  get copiesBytes(): number {
    return 3 * this.longestBytes
  }

  /** It is full when `neededBytes` reaches this. */
  get limitBytes(): number {
    return Math.max(this.budgetBytes / 4, this.budgetBytes - this.copiesBytes)
  }

  /** Appends a record with no value for each span of `input`, whose bytes are its key. */
  appendKeys(input: Buffer, spans: Int32Array, tag: number): void {
    const count = spans.length / 2
    this.at = this.finishedAt
    this.reserve(2 * (spans[spans.length - 1] - spans[0]) + count * (SHORT_HEADER_BYTES + 2))
    this.at = this.memory.appendKeys(input, spans, tag, this.at)
    this.finishedAt = this.at
    this.records += count
  }

  /** Appends a record for each pair of a queue of texts. */
  appendTexts(queue: Uint8Array, count: number, form: number): void {
    this.at = this.finishedAt
    this.reserve(MAX_BYTES_PER_UNIT * ((queue.length - TEXT_UNITS_AT) / 2) + count * MAX_BYTES_BESIDE_TEXT)
    this.at = this.memory.appendTexts(queue, count, form, this.at)
    this.finishedAt = this.at
    this.records += count
  }

  appendRecords(block: Block, count: number): void {
    this.addRecords(block, block.start, block.end)
    this.records += count
    if (block.end - block.start >= LONG_LENGTH)
      this.longestBytes = Math.max(this.longestBytes, block.end - block.start)
  }

  /** Rebuilds the key table with `count` slots, or removes it for 0. Its keys are the records before `keysEnd`. */
  setSlots(count: number, keysEnd: number): void {
    this.at = this.finishedAt
    this.reserve((count - this.memory.slots) * TABLE_SLOT_BYTES)
    this.peakBytes = this.residentBytes
    this.memory.setSlots(count, keysEnd, this.finishedAt)
    this.updateViews()
  }

  /** Sorts the records, stably. The blocks are valid until the arena is written to. */
  sorted(): Sliced<Blocks> {
    this.peakBytes = this.residentBytes
    this.at = this.finishedAt
    this.reserve(this.neededBytes - this.finishedAt + INDEX_MARGIN_BYTES)
    return this.memory.sort(this.records, this.finishedAt)
  }

  override clear(): void {
    this.peakBytes = this.residentBytes
    super.clear()
    if (this.memory.slots > 0) this.setSlots(0, 0)
  }

  /** Empties it, and frees its memory. */
  release(): void {
    this.clear()
    if (this.memory.roomBytes > 2 * FIRST_BYTES) this.memory = new ArenaMemory(FIRST_BYTES)
    this.updateViews()
    if (this.peakBytes > WORTH_COLLECTING_BYTES) collectGarbage('all')
    this.peakBytes = 0
  }

  /** One step to full size: doubling would hold two copies at the worst moment, and unused pages are free. */
  protected override grow(neededBytes: number): void {
    const { budgetBytes } = this
    const spareBytes = Math.min(OVERSHOOT_BYTES, Math.max(neededBytes, budgetBytes))
    this.memory.enlarge(Math.max(neededBytes, budgetBytes) + spareBytes, this.at)
    this.updateViews()
    if (this.residentBytes > WORTH_COLLECTING_BYTES) collectGarbage('all')
  }

  private updateViews(): void {
    this.bytes = this.memory.bytes
    this.view = this.memory.view
    this.room = this.memory.roomBytes
  }
}
