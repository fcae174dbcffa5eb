// A query's first step, if it has aggregates: records become entries, and each group's entries its results.

import { EncodedKey, type Key } from '../../../bytes/keys.js'
import { readValue } from '../../../bytes/values.js'
import type { Cursor } from '../../../shuffle/cursor.js'
import type { TaskAttempt } from '../../../task/attempt.js'
import type { Emit, Task } from '../../../task/definition.js'
import type { Emitter } from '../../../task/emitter.js'
import { Reducer } from '../../../task/reducer.js'
import { BuiltStep } from '../../../task/step.js'
import { type ScanDefinition, scanStep } from '../scan-step.js'
import type { Spelling } from '../spelling.js'
import { ENTRY_COMBINER, slotOf } from './entry.js'
import { Group } from './group.js'
import { type Accumulator, type AggregateDefinition, accumulatorFor, Entry } from './results.js'

/** An entry's sort key is written whole, so nothing is added to it. */
const NOTHING = new EncodedKey(new Uint8Array())
/** Any group has a few entries. It is heavy only if it has many different values. */
const LIGHT_ENTRIES = 1000

export interface GroupDefinition extends Omit<ScanDefinition<Group>, 'reduce'> {
  /** How many parts a group's key has. With more than one, it is an array. */
  readonly keys: number
  readonly aggregates: readonly AggregateDefinition[]
  /** `totals` is used again for the next group. */
  reduce(key: Key, totals: unknown[], emit: Emit, task: Task): void
}

class GroupReducer extends Reducer {
  private readonly entry: Entry

  constructor(
    private readonly accumulators: readonly Accumulator[],
    finish: GroupDefinition['reduce'],
    attempt: TaskAttempt,
    emitter: Emitter,
    cursor: Cursor,
  ) {
    const totals: unknown[] = []
    super(attempt.shuffle, cursor, {
      ...attempt.callContext(emitter),
      reduce: (key, _entries, emit, task) => {
        while (!this.nextValue(this.groups).done);
        for (let at = 0; at < accumulators.length; at++) totals[at] = accumulators[at].take()
        finish(key, totals, emit, task)
      },
    })
    this.entry = new Entry(cursor)
    this.heavyKeys.threshold = LIGHT_ENTRIES
  }

  protected override value(): undefined {
    const { cursor, entry } = this
    const at = cursor.keyAt + this.group.at
    entry.slot = slotOf(cursor.bytes[at + 1])
    entry.valueAt = at + 2
    entry.amount = readValue(cursor, cursor.valueAt, cursor.end)
    this.accumulators[cursor.bytes[at]].add(entry)
  }
}

export function grouping(
  spelling: Spelling,
  { keys, aggregates, reduce, ...scan }: GroupDefinition,
): BuiltStep {
  const step = scanStep(
    spelling,
    { ...scan, reduce: () => {} },
    (emitter) => new Group(spelling, emitter, keys > 1),
  )
  const accumulators = () => aggregates.map((definition) => accumulatorFor(definition, spelling.clock))
  return new BuiltStep({
    ...step,
    combiner: ENTRY_COMBINER,
    valueOrder: () => NOTHING,
    bulkReduce: (...given) => new GroupReducer(accumulators(), reduce, ...given),
  })
}
