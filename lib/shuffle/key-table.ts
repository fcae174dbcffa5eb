// Folds values as they come, keeping one arena record for each key. kernel/table.ts does the lookups.
// A state that is a number lives in the table. Any other is boxed: it lives on the heap and is charged by size,
// and its slot holds the box's number.
//
//   arena = | a record for each key | pairs that wait to be folded |

import type { Sliced } from '../base/pacing.js'
import { sizeOf } from '../bytes/value-kinds.js'
import { writeFloat, writeValue } from '../bytes/values.js'
import type { Slot } from '../kernel/arena-memory.js'
import { BLOCK_BYTES, type Blocks } from '../kernel/block.js'
import {
  BOXED_VALUE,
  FLOAT_VALUE_BYTES,
  FOLD_BY_KEY,
  MAX_TEXTS,
  NO_FOLD,
  SHORT_HEADER_BYTES,
  SUM_FOLD,
  TABLE_SLOT_BYTES,
  VALUE_AS_FLOAT,
} from '../kernel/constants.js'
import type { Arena } from './arena.js'
import { type Combiner, mergeStates } from './combiner.js'
import { Cursor } from './cursor.js'
import type { KeyLayout } from './key-layout.js'
import { RecordWriter } from './record.js'
import { TextQueue } from './text-queue.js'

/** Enough pairs to repay a call to the kernel, and few enough to stay in the first-level cache. */
const QUEUE_BYTES = 8 << 10
/** In the arena and in the queue of texts together. */
const MAX_QUEUED_PAIRS = MAX_TEXTS + QUEUE_BYTES / (SHORT_HEADER_BYTES + 1 + FLOAT_VALUE_BYTES) + 1
const FIRST_SLOTS = 4 << 10
const MAX_LOAD = 0.6
/** The heap needs room for garbage as well as for what is live. */
const HEAP_COST = 3

/** The keys in an empty arena, and a state for each. */
export class KeyTable {
  keys = 0
  /** How many pairs have been folded. */
  pairs = 0
  /** An upper bound: every state that was merged is counted as if it had been appended. */
  boxedBytes = 0
  private readonly boxes: unknown[] = []
  /** Other pairs wait in the arena. A key always takes the same path, so its values stay in order. */
  private readonly shortTexts = new TextQueue(VALUE_AS_FLOAT)
  /** Where the keys' records end. */
  private keysEnd = 0
  private readonly foldsInBatches: boolean
  private countedPairs = 0
  private uncountedBytes = 0

  constructor(
    private readonly arena: Arena,
    private readonly layout: KeyLayout,
    private readonly combiner: Combiner,
  ) {
    this.foldsInBatches = combiner.fold !== NO_FOLD
    arena.setSlots(FIRST_SLOTS, 0)
  }

  get hasBoxes(): boolean {
    return this.boxes.length > 0
  }

  /** Whether another task can add to it: sums and most totals ignore order, and boxes would be counted as the job's own heap. */
  get canBeKept(): boolean {
    const { fold, needsOrder } = this.combiner
    return (fold === SUM_FOLD || fold === FOLD_BY_KEY) && !needsOrder && !this.hasBoxes
  }

  /** Takes a pair, or throws and leaves no trace of it. True if the table may have become full. */
  add(key: unknown, value: unknown): boolean {
    if (typeof value !== 'number' || !this.foldsInBatches || Number.isNaN(value)) {
      this.foldNow(key, this.combiner.start(value))
      return true
    }
    const { shortTexts } = this
    if (typeof key === 'string' && this.layout.prefixBytes === 0 && shortTexts.add(key, value))
      return shortTexts.isFull
    this.queue(key, value)
    return this.arena.finishedAt - this.keysEnd >= QUEUE_BYTES
  }

  /** Drops its references to the job's strings, which is cheaper than folding their pairs. */
  releaseKeys(): void {
    this.shortTexts.releaseKeys()
  }

  /** Folds the pairs that are waiting. */
  flush(): void {
    const { arena, keysEnd } = this
    this.shortTexts.emptyInto(arena)
    if (arena.finishedAt === keysEnd) return
    this.countQueued()
    const { added, end, declined } = arena.memory.foldIntoTable(keysEnd, arena.finishedAt, this.combiner.fold)
    this.keep(added, end)
    for (let at = 0; at < declined.length; at += 2) this.mergeInto(declined[at] as Slot, declined[at + 1])
  }

  /** How much of the arena's budget is in use, from 0 to 1, counting the growth of the slots if that is near. */
  fullness(): number {
    const { arena, boxes } = this
    this.flush()
    if (this.keys === 0) return 0
    const growthBytes = this.hasRoomFor(MAX_QUEUED_PAIRS) ? 0 : arena.memory.slots * TABLE_SLOT_BYTES
    const unboxed = (arena.neededBytes + growthBytes) / arena.limitBytes
    const withBoxes = () => unboxed + (HEAP_COST * this.boxedBytes) / arena.budgetBytes
    if (boxes.length === 0 || withBoxes() < 0.9) return withBoxes()
    // Most merges do not grow a state, so measure. Carry on only if there is ample room, or we would soon measure again.
    this.boxedBytes = boxes.reduce((total: number, state) => total + sizeOf(state), 0)
    return withBoxes() < 0.7 ? withBoxes() : 1
  }

  /** The pairs that it has taken since the last call, and their bytes. */
  takeCounts(): { pairs: number; pairBytes: number } {
    this.flush()
    const counts = { pairs: this.pairs - this.countedPairs, pairBytes: this.uncountedBytes }
    this.countedPairs = this.pairs
    this.uncountedBytes = 0
    return counts
  }

  /** Leaves each key's total in its record, and the arena without a table. There must be no boxes. */
  dropSlots(): void {
    this.flush()
    this.arena.setSlots(0, this.keysEnd)
  }

  /** Each key and its state, in order. The table cannot be used afterwards. */
  *sorted(): Sliced<Blocks> {
    this.flush()
    const blocks = yield* this.arena.sorted()
    return this.hasBoxes ? unboxed(new Cursor(blocks), this.boxes) : blocks
  }

  private queue(key: unknown, value: number): void {
    const { arena } = this
    arena.begin()
    this.layout.write(arena, key, undefined)
    const valueAt = arena.at
    writeFloat(arena, value)
    arena.finish(valueAt)
  }

  /** The job's own combiner may throw, and the error must belong to the record that caused it. */
  private foldNow(key: unknown, state: unknown): void {
    const { arena } = this
    this.flush()
    this.queue(key, 0)
    this.countQueued()
    const slot = arena.memory.find(this.keysEnd)
    if (slot < 0) {
      this.keep(1, arena.finishedAt)
      this.store(~slot as Slot, state)
      return
    }
    this.keep(0, this.keysEnd)
    this.mergeInto(slot, state)
  }

  private mergeInto(slot: Slot, state: unknown): void {
    const { boxes } = this
    const { memory } = this.arena
    const stored = memory.numberAt(slot)
    if (memory.isBoxed(slot)) {
      this.boxedBytes += sizeOf(state)
      boxes[stored] = mergeStates(this.combiner, boxes[stored], state)
    } else {
      this.store(slot, mergeStates(this.combiner, stored, state))
    }
  }

  /** NaN is boxed, because it sorts last, which the kernel's `min` and `max` do not know. */
  private store(slot: Slot, state: unknown): void {
    const { memory } = this.arena
    if (typeof state === 'number' && !Number.isNaN(state)) {
      memory.setNumber(slot, state)
      return
    }
    memory.setBox(slot, this.boxes.push(state) - 1)
    this.boxedBytes += sizeOf(state)
  }

  /** Counts the waiting pairs, and makes sure that each has a free slot. */
  private countQueued(): void {
    const { arena, keysEnd } = this
    const queued = arena.records - this.keys
    this.pairs += queued
    this.uncountedBytes += arena.finishedAt - keysEnd - queued * SHORT_HEADER_BYTES
    if (!this.hasRoomFor(queued)) arena.setSlots(2 * arena.memory.slots, keysEnd)
  }

  /** Of the pairs that were waiting, `added` stay as the records of new keys, and end at `end`. */
  private keep(added: number, end: number): void {
    this.keys += added
    this.keysEnd = end
    this.arena.records = this.keys
    this.arena.finishedAt = end
  }

  private hasRoomFor(keys: number): boolean {
    return this.keys + keys <= MAX_LOAD * this.arena.memory.slots
  }
}

/** Puts each boxed state's bytes in place of its box's number. */
function unboxed(cursor: Cursor, boxes: readonly unknown[]): Blocks {
  const out = new RecordWriter()
  return {
    next() {
      out.clear()
      while (out.finishedAt < BLOCK_BYTES / 2 && cursor.step()) {
        if (cursor.bytes[cursor.valueAt] !== BOXED_VALUE) {
          out.addRecords(cursor, cursor.start, cursor.end)
          continue
        }
        out.begin()
        out.copy(cursor, cursor.keyAt, cursor.valueAt)
        const valueAt = out.at
        writeValue(out, boxes[cursor.view.getFloat64(cursor.valueAt + 1, true)])
        out.finish(valueAt)
      }
      return out.asBlock()
    },
  }
}
