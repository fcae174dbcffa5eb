// The memory behind a collector. Offsets that go in and out count from the start of the records.
//
//   | seed | staged bytes | staged spans, or declined pairs | output block | slots | record record … | index | spare | untouched |
//
// Only a collector that hashes has slots. It is done with them when it sorts, so its index takes their place.

import { randomFillSync } from 'node:crypto'
import type { Sliced } from '../base/pacing.js'
import { BLOCK_BYTES, type Block, type Blocks, type Memory } from './block.js'
import { INDEX_ENTRY_BYTES, PADDING_BYTES, TABLE_SLOT_BYTES } from './constants.js'
import { aligned, Kernel, Layout } from './instance.js'

/** An entry, and its copy in the half of the index that a pass scatters into. */
export const INDEX_BYTES_PER_RECORD = 2 * INDEX_ENTRY_BYTES
/** The most input that `appendKeys` takes. Even with every byte escaped, a key within it has a short header. */
export const MAX_STAGED_BYTES = 30_000
/** What a sort needs beyond its index, to align and pad it. */
export const INDEX_MARGIN_BYTES = 2 * PADDING_BYTES

const ENTRIES_PER_SLICE = 1 << 16
const SEED_BYTES = 16
const SPAN_BYTES = 8
const NONE_DECLINED = new Float64Array()

const layout = new Layout()
const SEED_AT = layout.region(SEED_BYTES)
const STAGED_AT = layout.region(MAX_STAGED_BYTES)
const SPANS_AT = layout.region(SPAN_BYTES * (MAX_STAGED_BYTES + 1))
const OUTPUT_AT = layout.region(BLOCK_BYTES)
const SLOTS_AT = layout.end

/** A slot of the key table, which is opaque outside this class. */
export type Slot = number & { readonly slot: unique symbol }

/** Records, with the table that finds them by key and the sort that orders them. */
export class ArenaMemory implements Memory {
  /** Where records go. Both are replaced whenever the records move. */
  bytes!: Buffer
  view!: DataView
  slots = 0
  private kernel: Kernel
  private recordsAt = SLOTS_AT

  constructor(capacityBytes: number) {
    this.kernel = new Kernel(SLOTS_AT + capacityBytes + PADDING_BYTES)
    randomFillSync(this.kernel.bytes, SEED_AT, SEED_BYTES)
    this.updateViews()
  }

  /** How many bytes of records and index there is room for. */
  get roomBytes(): number {
    return this.bytes.length - PADDING_BYTES
  }

  /** Moves to a memory that has room for this much beside the slots. */
  enlarge(roomBytes: number, usedBytes: number): void {
    const { recordsAt } = this
    this.kernel = this.kernel.enlarged(recordsAt + roomBytes + PADDING_BYTES, recordsAt + usedBytes)
    this.updateViews()
  }

  /** Writes a record with no value for each span of `input`, from `at` on. Returns where they end. */
  appendKeys(input: Buffer, spans: Int32Array, tag: number, at: number): number {
    const { bytes, exports } = this.kernel
    const [start, end] = [spans[0], spans[spans.length - 1]]
    input.copy(bytes, STAGED_AT, start, end)
    new Int32Array(bytes.buffer, SPANS_AT, spans.length).set(spans)
    const { recordsAt } = this
    return exports.appendKeys(STAGED_AT - start, SPANS_AT, spans.length / 2, tag, recordsAt + at) - recordsAt
  }

  /** Writes a record for each pair of a queue of texts, from `at` on. Returns where they end. */
  appendTexts(queue: Uint8Array, count: number, form: number, at: number): number {
    const { bytes, exports } = this.kernel
    bytes.set(queue, STAGED_AT)
    return exports.appendTexts(STAGED_AT, count, form, this.recordsAt + at) - this.recordsAt
  }

  /** Rebuilds the table with `count` slots, or removes it for 0. Its keys are the records before `keysEnd`. */
  setSlots(count: number, keysEnd: number, usedBytes: number): void {
    const { bytes, exports } = this.kernel
    if (keysEnd > 0) exports.saveTotals()
    const recordsAt = SLOTS_AT + count * TABLE_SLOT_BYTES
    bytes.copyWithin(recordsAt, this.recordsAt, this.recordsAt + usedBytes)
    this.recordsAt = recordsAt
    this.slots = count
    this.updateViews()
    if (count > 0) exports.buildTable(recordsAt, recordsAt + keysEnd)
  }

  /**
   * Folds the pairs `[from, to)`, at most 15,000, into the table. Returns how many had a new key, and where those now end.
   * Those that it has left to the caller are `declined`: a slot and a number for each, until the next call.
   */
  foldIntoTable(from: number, to: number, fold: number) {
    const { recordsAt } = this
    const { bytes, exports } = this.kernel
    const end = exports.foldIntoTable(recordsAt + from, recordsAt + to, fold, SPANS_AT) - recordsAt
    const count = exports.thirdResult.value
    const declined = count === 0 ? NONE_DECLINED : new Float64Array(bytes.buffer, SPANS_AT, 2 * count)
    return { added: exports.secondResult.value, end, declined }
  }

  /** The slot for the key of the pair at `at`, or `~slot` if the key is new, and the pair has become its record. */
  find(at: number): Slot {
    const found = this.kernel.exports.findSlot(this.recordsAt + at)
    return (found & 1 ? ~(found - 1) : found) as Slot
  }

  numberAt(slot: Slot): number {
    return this.kernel.exports.numberAt(slot)
  }

  setNumber(slot: Slot, number: number): void {
    this.kernel.exports.setNumber(slot, number)
  }

  isBoxed(slot: Slot): boolean {
    return this.kernel.exports.isBoxed(slot) === 1
  }

  setBox(slot: Slot, box: number): void {
    this.kernel.exports.setBox(slot, box)
  }

  /** Sorts the records, stably. If there is a table, it must hold them all, and is destroyed. */
  *sort(records: number, usedBytes: number): Sliced<Blocks> {
    const { kernel, recordsAt } = this
    const { exports } = kernel
    if (this.slots > 0) exports.saveTotals()
    const indexAt = this.slots > 0 ? SLOTS_AT : recordsAt + aligned(usedBytes)
    const indexEnd = indexAt + records * INDEX_ENTRY_BYTES
    const sliceBytes = ENTRIES_PER_SLICE * INDEX_ENTRY_BYTES
    for (let from = indexAt, record = recordsAt; from < indexEnd; from += sliceBytes) {
      record = exports.listRecords(record, from, Math.min(indexEnd, from + sliceBytes))
      yield
    }
    exports.startSort(indexAt, indexEnd)
    while (exports.sortSlice(ENTRIES_PER_SLICE)) yield
    return new GatheredBlocks(kernel, indexAt, indexEnd)
  }

  private updateViews(): void {
    const { bytes, exports } = this.kernel
    exports.useTable(SLOTS_AT, this.slots, SEED_AT)
    this.bytes = bytes.subarray(this.recordsAt)
    this.view = new DataView(bytes.buffer, this.recordsAt)
  }
}

class GatheredBlocks implements Blocks {
  constructor(
    private readonly kernel: Kernel,
    private entry: number,
    private readonly indexEnd: number,
  ) {}

  next(): Block | undefined {
    const { kernel, entry, indexEnd } = this
    if (entry === indexEnd) return undefined
    const { exports } = kernel
    const end = exports.gather(entry, indexEnd, OUTPUT_AT, OUTPUT_AT + BLOCK_BYTES)
    if (end > OUTPUT_AT) {
      this.entry = exports.secondResult.value
      return kernel.block(OUTPUT_AT, end)
    }
    // A record that is too long for a block is returned in place.
    this.entry += INDEX_ENTRY_BYTES
    const start = exports.recordIn(entry)
    return kernel.block(start, start + exports.recordBytesIn(entry))
  }
}
