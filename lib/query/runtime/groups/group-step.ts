// A query's first step, if it has aggregates: records become entries, and each group's entries its results.

import { EncodedKey } from '../../../bytes/keys.js'
import type { Emitter } from '../../../task/emitter.js'
import { BuiltStep } from '../../../task/step.js'
import type { Field } from '../field.js'
import { OrderingTimes } from '../record-time.js'
import type { RecordSink } from '../scan-mapper.js'
import { type ScanDefinition, scanStep } from '../scan-step.js'
import type { Fields, ScannedRecord } from '../scanned-record.js'
import type { Spelling } from '../spelling.js'
import { ENTRY_COMBINER } from './entry.js'
import { FieldGroup } from './field-group.js'
import { Group } from './group.js'
import { type Finishing, GroupReducer } from './group-reducer.js'

/** An entry's sort key is written whole, so nothing is added to it. */
const NOTHING = new EncodedKey(new Uint8Array())

/** A record is given to its group by `map`, or else by the fields that `by` and `operands` list once. */
export interface GroupDefinition extends Omit<ScanDefinition, 'reduce'>, Finishing {
  map?(fields: Fields, group: Group, record: ScannedRecord): void
  /** How many parts `map` gives a group's key. With more than one, it is an array. */
  readonly keys?: number
  by?(fields: Fields, record: ScannedRecord): Field[]
  operands?(fields: Fields, record: ScannedRecord): (Field | null)[]
}

export function grouping(spelling: Spelling, definition: GroupDefinition): BuiltStep {
  const { aggregates, map, keys = 1, by, operands, keeps, reduce, ...scan } = definition
  function sinkFor(emitter: Emitter, record: ScannedRecord): RecordSink {
    const { fields } = record
    const ends = (group: Group) => ({
      keep: () => group.keep(),
      drop: () => group.drop(),
      endBatch: () => group.endBatch(),
    })
    if (map) {
      const group = new Group(spelling, emitter, keys > 1)
      if (!scan.recordTime) return { ...ends(group), add: () => map(fields, group, record) }
      const times = new OrderingTimes(scan.recordTime, record)
      return {
        ...ends(group),
        add() {
          group.time = times.current()
          map(fields, group, record)
        },
        endBatch() {
          group.endBatch()
          times.endBatch()
        },
      }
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
  return new BuiltStep({
    ...scanStep(spelling, { ...scan, reduce: () => {} }, sinkFor),
    combiner: { ...ENTRY_COMBINER, needsOrder: aggregates.includes('first') || aggregates.includes('last') },
    valueOrder: () => NOTHING,
    bulkReduce: (...given) => new GroupReducer({ aggregates, keeps, reduce }, spelling.clock, ...given),
  })
}
