// Folds values as they come, keeping one arena record for each key.
// A state that is a number lives in the table. Any other is boxed: it lives on the heap and is charged by size,
// and its slot is marked and holds the box's number. Just before a sort, each record is given its
//
//   value = (FLOAT | BOXED) number:f64le

import type { Sliced } from '../base/pacing.js'
import { sizeOf } from '../bytes/value-kinds.js'
import { FLOAT_VALUE, writeValue } from '../bytes/values.js'
import type { Arena } from './arena.js'
import { type Combiner, mergeStates } from './combiner.js'
import { KeyTable, numberAt, QUEUE_KEYS } from './key-table.js'
import type { ShuffleContext } from './merge.js'
import { Cursor, RecordWriter } from './record.js'
import { SortingCollector } from './sorting-collector.js'

const BOXED = 0x7f
const VALUE_BYTES = 9

/** The heap needs room for garbage as well as for what is live. */
const HEAP_COST = 3
/** A full table that has folded fewer pairs than this into each key costs more than it saves. */
const WORTHWHILE_PAIRS_PER_KEY = 1.25

/** The collector for jobs with `combine`. If keys turn out not to repeat, it hands over to its parent class. */
class HashingCollector extends SortingCollector {
  private table: KeyTable | undefined
  private readonly numbers = new Float64Array(QUEUE_KEYS)
  private boxes: unknown[] = []
  /** An upper bound: every state that was merged is counted as if it had been appended. */
  private boxedBytes = 0

  constructor(
    context: ShuffleContext,
    arena: Arena,
    private readonly combiner: Combiner,
  ) {
    super(context, arena)
    this.table = new KeyTable(arena, context.layout, VALUE_BYTES)
  }

  override emit(key: unknown, value: unknown): void {
    if (this.spilling) this.spillAtOnce()
    const { table } = this
    if (!table) {
      super.emit(key, value)
    } else if (this.combiner.builtIn && typeof value === 'number' && !Number.isNaN(value)) {
      this.numbers[table.queued] = value
      table.enqueue(key)
      if (table.isQueueFull) this.spillIfFull()
    } else {
      this.foldNow(table, key, this.combiner.start(value))
    }
  }

  /** The job's own combiner may throw, and the error must belong to the record that caused it. */
  private foldNow(table: KeyTable, key: unknown, state: unknown): void {
    this.foldQueued(table)
    table.enqueue(key)
    table.prepare()
    this.foldState(table, table.find(0), state)
    this.spillIfFull()
  }

  private foldQueued(table: KeyTable): void {
    const { queued } = table
    if (queued === 0) return
    const { numbers } = this
    const adding = this.combiner.builtIn === 'sum'
    table.prepare()
    const totals = table.numbers
    for (let index = 0; index < queued; index++) {
      const slot = table.find(index)
      if (adding && slot >= 0 && !table.isMarked(slot)) totals[numberAt(slot)] += numbers[index]
      else this.foldState(table, slot, numbers[index])
    }
  }

  private foldState(table: KeyTable, found: number, state: unknown): void {
    const slot = found < 0 ? ~found : found
    const held = table.numbers[numberAt(slot)]
    if (table.isMarked(slot)) {
      this.boxedBytes += sizeOf(state)
      this.boxes[held] = mergeStates(this.combiner, this.boxes[held], state)
      return
    }
    const folded = found < 0 ? state : mergeStates(this.combiner, held, state)
    if (typeof folded === 'number') {
      table.numbers[numberAt(slot)] = folded
    } else {
      table.mark(slot)
      table.numbers[numberAt(slot)] = this.boxes.push(folded) - 1
      this.boxedBytes += sizeOf(folded)
    }
  }

  private spillIfFull(): void {
    if (this.fullness() >= 1) this.spillAtOnce()
  }

  protected override fullness(): number {
    const { arena, table } = this
    if (!table) return super.fullness()
    this.foldQueued(table)
    if (arena.records === 0) return 0
    const unboxed = arena.fullness + table.neededBytes / arena.budgetBytes
    const withBoxes = () => unboxed + (HEAP_COST * this.boxedBytes) / arena.budgetBytes
    if (this.boxes.length === 0 || withBoxes() < 0.9) return withBoxes()
    // Most merges do not grow a state, so measure. Going on needs real room, or we would soon measure again.
    this.boxedBytes = this.boxes.reduce((total: number, state) => total + sizeOf(state), 0)
    return withBoxes() < 0.7 ? withBoxes() : 1
  }

  protected override *sorted(): Sliced<Cursor> {
    const { table } = this
    if (!table) return yield* super.sorted()
    const { view } = this.arena
    table.forEach((slot, valueAt) => {
      view.setUint8(valueAt, table.isMarked(slot) ? BOXED : FLOAT_VALUE)
      view.setFloat64(valueAt + 1, table.numbers[numberAt(slot)], true)
    })
    const { metrics } = this.context
    metrics.count('MAP_OUTPUT_BYTES', table.keyBytes + table.keys * VALUE_BYTES)
    metrics.count('COMBINE_INPUT_RECORDS', table.keys)
    metrics.count('COMBINE_OUTPUT_RECORDS', this.arena.records)
    const cursor = yield* this.arena.sorted()
    return this.boxes.length > 0 ? new UnboxingCursor(cursor, this.boxes) : cursor
  }

  protected override clear(): void {
    if (this.table && this.table.keys < WORTHWHILE_PAIRS_PER_KEY * this.arena.records) this.table = undefined
    this.table?.clear()
    this.boxes = []
    this.boxedBytes = 0
    super.clear()
  }
}

/** Puts each boxed state's bytes in place of its box number. */
class UnboxingCursor extends Cursor {
  private readonly record = new RecordWriter()

  constructor(
    private readonly input: Cursor,
    private readonly boxes: readonly unknown[],
  ) {
    super()
  }

  step(): boolean {
    const { input, record } = this
    if (!input.step()) return false
    if (input.bytes[input.valueAt] !== BOXED) {
      this.show(input)
      return true
    }
    record.clear()
    record.begin()
    record.copy(input, input.keyAt, input.valueAt)
    const valueAt = record.at
    writeValue(record, this.boxes[input.view.getFloat64(input.valueAt + 1, true)])
    record.finish(valueAt)
    this.bytes = record.bytes
    this.view = record.view
    this.moveTo(0)
    return true
  }
}

/** The collector that suits a job. */
export function collectorFor(context: ShuffleContext, arena: Arena): SortingCollector {
  const { combiner } = context
  return combiner ? new HashingCollector(context, arena, combiner) : new SortingCollector(context, arena)
}
