// A query's first step, if it has aggregates: records become entries, and each group's entries its results.

import { EncodedKey, type Key } from '../../../bytes/keys.js'
import { readValue } from '../../../bytes/values.js'
import type { Cursor } from '../../../shuffle/cursor.js'
import type { TaskAttempt } from '../../../task/attempt.js'
import type { Emit, Task } from '../../../task/definition.js'
import type { Emitter } from '../../../task/emitter.js'
import { Reducer } from '../../../task/reducer.js'
import { BuiltStep } from '../../../task/step.js'
import type { Field } from '../field.js'
import type { RecordSink } from '../scan-mapper.js'
import { type ScanDefinition, scanStep } from '../scan-step.js'
import type { Fields, ScannedRecord } from '../scanned-record.js'
import type { Spelling } from '../spelling.js'
import { ENTRY_COMBINER, slotOf } from './entry.js'
import { FieldGroup } from './field-group.js'
import { Group } from './group.js'
import { type Accumulator, type AggregateDefinition, accumulatorFor, Entry } from './results.js'

/** An entry's sort key is written whole, so nothing is added to it. */
const NOTHING = new EncodedKey(new Uint8Array())
/** Any group has a few entries. It is heavy only if it has many different values. */
const LIGHT_ENTRIES = 1000
const SLICE_BYTES = 128 << 10

/** A record is given to its group by `map`, or else by the fields that `by` and `operands` list once. */
export interface GroupDefinition extends Omit<ScanDefinition, 'reduce'> {
  readonly aggregates: readonly AggregateDefinition[]
  map?(fields: Fields, group: Group, record: ScannedRecord): void
  /** How many parts `map` gives a group's key. With more than one, it is an array. */
  readonly keys?: number
  by?(fields: Fields, record: ScannedRecord): Field[]
  operands?(fields: Fields, record: ScannedRecord): (Field | null)[]
  /** `totals` is used again for the next group. */
  reduce(key: Key, totals: unknown[], emit: Emit, task: Task): void
}

class GroupReducer extends Reducer {
  private readonly entry: Entry
  private readonly totals: unknown[] = []

  constructor(
    private readonly accumulators: readonly Accumulator[],
    private readonly reduce: GroupDefinition['reduce'],
    attempt: TaskAttempt,
    emitter: Emitter,
    cursor: Cursor,
  ) {
    super(attempt.shuffle, cursor, attempt.callContext(emitter))
    this.entry = new Entry(cursor)
    this.heavyKeys.threshold = LIGHT_ENTRIES
  }

  override slice(): boolean {
    const { cursor, entry, group, accumulators } = this
    for (const limit = this.bytes + SLICE_BYTES; this.hasRecord && this.bytes < limit; ) {
      if (!this.inGroup) this.startGroup()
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
    const { emitter, task, workerState } = this.options
    workerState.startKey(group, 0, group.at)
    for (let at = 0; at < accumulators.length; at++) totals[at] = accumulators[at].take()
    this.reduce(this.key as Key, totals, emitter.emit, task)
  }
}

export function grouping(spelling: Spelling, definition: GroupDefinition): BuiltStep {
  const { aggregates, map, keys = 1, by, operands, reduce, ...scan } = definition
  function sinkFor(emitter: Emitter, record: ScannedRecord): RecordSink {
    const { fields } = record
    const ends = (group: Group) => ({
      keep: () => group.keep(),
      drop: () => group.drop(),
      endBatch: () => group.endBatch(),
    })
    if (map) {
      const group = new Group(spelling, emitter, keys > 1)
      return { ...ends(group), add: () => map(fields, group, record) }
    }
    const group = new FieldGroup(
      spelling,
      emitter,
      by?.(fields, record) ?? [],
      operands?.(fields, record) ?? [],
      aggregates,
    )
    return {
      ...ends(group),
      add: () => group.addRecord(),
      addRows: (rows, unnest) => group.addRows(rows, unnest),
    }
  }
  const accumulators = () => aggregates.map((one) => accumulatorFor(one, spelling.clock))
  return new BuiltStep({
    ...scanStep(spelling, { ...scan, reduce: () => {} }, sinkFor),
    combiner: ENTRY_COMBINER,
    valueOrder: () => NOTHING,
    bulkReduce: (...given) => new GroupReducer(accumulators(), reduce, ...given),
  })
}
