// Walks each group's entries, and gives its totals to the query's `reduce`.

import type { Key } from '../../../bytes/keys.js'
import { readValue } from '../../../bytes/values.js'
import type { Block } from '../../../kernel/block.js'
import { COUNT_SLOT, DECIMAL_SLOT, SUM_FOLD } from '../../../kernel/constants.js'
import type { Cursor } from '../../../shuffle/cursor.js'
import { keyLength, keyStart, recordEnd } from '../../../shuffle/record.js'
import type { TaskAttempt } from '../../../task/attempt.js'
import type { Emit, Task } from '../../../task/definition.js'
import type { Emitter } from '../../../task/emitter.js'
import { Reducer } from '../../../task/reducer.js'
import type { Clock } from '../clock.js'
import { cell } from '../to-rows.js'
import { finite } from '../values.js'
import { codeOf, slotOf } from './entry.js'
import { type Accumulator, type AggregateDefinition, accumulatorFor, Entry } from './results.js'

/** Any group has a few entries. It is heavy only if it has many different values. */
const LIGHT_ENTRIES = 1000
const SLICE_BYTES = 128 << 10

/** What becomes of each group. `totals` is used again for the next one. */
export interface Finishing {
  readonly aggregates: readonly AggregateDefinition[]
  /** A group for which this is false is dropped before its key is decoded. */
  keeps?(totals: unknown[], task: Task): boolean
  /** Without it, there must be one aggregate, a count or a sum, which is emitted under the key. */
  reduce?(key: Key, totals: unknown[], emit: Emit, task: Task): void
}

export class GroupReducer extends Reducer {
  private readonly entry: Entry
  private readonly accumulators: readonly Accumulator[]
  private readonly totals: unknown[] = []
  /** The last range of entries that were each found to be a group's whole total. */
  private whole?: Block & { readonly within: Block }

  constructor(
    private readonly finishing: Finishing,
    clock: Clock,
    attempt: TaskAttempt,
    emitter: Emitter,
    cursor: Cursor,
  ) {
    super(attempt.shuffle, cursor, attempt.callContext(emitter))
    this.entry = new Entry(cursor)
    this.accumulators = finishing.aggregates.map((one) => accumulatorFor(one, clock))
    this.heavyKeys.threshold = LIGHT_ENTRIES
  }

  override slice(): boolean {
    const { cursor, entry, group, accumulators } = this
    for (const limit = this.bytes + SLICE_BYTES; this.hasRecord && this.bytes < limit; ) {
      if (!this.inGroup) {
        if (!this.finishing.reduce) this.emitWholeTotals()
        this.startGroup()
      }
      const at = cursor.keyAt + group.at
      entry.slot = slotOf(cursor.bytes[at + 1])
      entry.valueAt = at + 2
      entry.amount = readValue(cursor, cursor.valueAt, cursor.end)
      accumulators[cursor.bytes[at]].add(entry)
      this.advance()
      if (!this.inGroup) this.endGroup()
    }
    return this.hasRecord
  }

  private endGroup(): void {
    const { accumulators, totals, group } = this
    const { keeps, reduce } = this.finishing
    const { emitter, task, workerState } = this.options
    for (let at = 0; at < accumulators.length; at++) totals[at] = accumulators[at].take()
    if (keeps && !keeps(totals, task)) return
    workerState.startKey(group, 0, group.at)
    if (reduce) reduce(this.key as Key, totals, emitter.emit, task)
    else emitter.emit(cell(this.key), finite(cell(totals[0])))
  }

  /** Most groups have one entry, which is a whole number. The output may take those undecoded. */
  private emitWholeTotals(): void {
    const { cursor } = this
    const { emitter } = this.options
    const { start, view } = cursor
    if (this.whole?.within !== cursor.block || start >= this.whole.end) this.whole = this.findWholeTotals()
    const end = this.whole.end > start ? emitter.emitEncoded(this.whole, start, 0) : start
    let groups = 0
    for (let at = start; at < end; at = recordEnd(view, at)) groups++
    emitter.pairs += groups
    this.groups += groups
    this.records += groups
    this.bytes += end - start
    cursor.moveTo(end)
  }

  /** Two entries of one slot are of two groups, so the first is all of its own. */
  private findWholeTotals(): Block & { readonly within: Block } {
    const { block, bytes, view, start } = this.cursor
    const code = codeOf(this.finishing.aggregates[0] === 'count' ? COUNT_SLOT : DECIMAL_SLOT, SUM_FOLD)
    let end = start
    for (
      let at = start;
      at < block.end && bytes[keyStart(view, at) + keyLength(view, at) - 1] === code;
      at = recordEnd(view, at)
    )
      end = at
    return { bytes, view, start, end, within: block }
  }
}
