// The buffer that a collector fills. It lies in the kernel's memory, where its records, its key table and the
// sort's index share one budget, whatever the size of the records.

import { collectGarbage, type Sliced } from '../base/pacing.js'
import { ArenaMemory, INDEX_BYTES_PER_RECORD, INDEX_MARGIN_BYTES } from '../kernel/arena-memory.js'
import type { Blocks } from '../kernel/block.js'
import { SHORT_HEADER_BYTES, TABLE_SLOT_BYTES, TEXT_UNITS_AT } from '../kernel/constants.js'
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
  private mostBytes = 0

  constructor(public budgetBytes: number) {
    super(0)
    this.followMemory()
  }

  /** What the records take, with their table or else with the index that sorting them will need. */
  get neededBytes(): number {
    const { slots } = this.memory
    return this.finishedAt + (slots > 0 ? slots * TABLE_SLOT_BYTES : this.records * INDEX_BYTES_PER_RECORD)
  }

  /** The most that it has needed, all of which stays resident until it is released. */
  get residentBytes(): number {
    return Math.max(this.mostBytes, this.neededBytes)
  }

  /** What its longest record takes elsewhere: as input, as text, and as the garbage of the one before. */
  get copiesBytes(): number {
    return 3 * this.longestBytes
  }

  /** What it may need before it is full. */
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

  /** Gives the key table this many slots, or takes it away. It holds the records before `heldBytes`. */
  setSlots(count: number, heldBytes: number): void {
    this.at = this.finishedAt
    this.reserve((count - this.memory.slots) * TABLE_SLOT_BYTES)
    this.mostBytes = this.residentBytes
    this.memory.setSlots(count, heldBytes, this.finishedAt)
    this.followMemory()
  }

  /** Sorts the records, stably. The blocks are valid until the arena is written to. */
  sorted(): Sliced<Blocks> {
    this.mostBytes = this.residentBytes
    this.at = this.finishedAt
    this.reserve(this.neededBytes - this.finishedAt + INDEX_MARGIN_BYTES)
    return this.memory.sort(this.records, this.finishedAt)
  }

  /** Forgets its records, and its table. */
  override clear(): void {
    this.mostBytes = this.residentBytes
    super.clear()
    if (this.memory.slots > 0) this.setSlots(0, 0)
  }

  /** Gives its memory back. */
  release(): void {
    this.clear()
    if (this.memory.roomBytes > 2 * FIRST_BYTES) this.memory = new ArenaMemory(FIRST_BYTES)
    this.followMemory()
    if (this.mostBytes > WORTH_COLLECTING_BYTES) collectGarbage('all')
    this.mostBytes = 0
  }

  /** One step to full size: doubling would hold two copies at the worst moment, and unused pages are free. */
  protected override grow(neededBytes: number): void {
    const { budgetBytes } = this
    const spareBytes = Math.min(OVERSHOOT_BYTES, Math.max(neededBytes, budgetBytes))
    this.memory.enlarge(Math.max(neededBytes, budgetBytes) + spareBytes, this.at)
    this.followMemory()
    if (this.residentBytes > WORTH_COLLECTING_BYTES) collectGarbage('all')
  }

  private followMemory(): void {
    this.bytes = this.memory.bytes
    this.view = this.memory.view
    this.room = this.memory.roomBytes
  }
}
