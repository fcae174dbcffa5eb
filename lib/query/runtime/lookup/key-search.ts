// Looks for a record whose key is of a kind that a table has. Each task stops once it has seen one.

import { BuiltStep } from '../../../task/step.js'
import { Quota } from '../inputs.js'
import { type Kind, kindOf } from '../kinds.js'
import { type ScanDefinition, scanStep } from '../scan-step.js'
import type { Fields, ScannedRecord } from '../scanned-record.js'
import type { Spelling } from '../spelling.js'
import { isMark } from '../values.js'

/** The counter of the tasks that have seen one. */
export const KEY_SEEN = 'KEY_SEEN'

/** Undefined for no value, or a mark for it, which says nothing of the other keys. */
export function kindOfKey(key: unknown, spelling: Spelling): Kind | undefined {
  return typeof key === 'string' && isMark(key) ? undefined : kindOf(key, spelling)
}

/** Whether `==` can hold between a key of this kind and one of some others. */
export function canMatch(kind: Kind | undefined, others: Iterable<Kind>): boolean {
  const alike = (one?: Kind) => (one === 'boolean' ? 'number' : one)
  return kind !== 'list' && kind !== 'object' && [...others].some((other) => alike(other) === alike(kind))
}

export function searchKeys(
  spelling: Spelling,
  definition: ScanDefinition,
  keyOf: (fields: Fields, record: ScannedRecord) => unknown,
  kinds: readonly Kind[],
): BuiltStep {
  const quota = new Quota(1)
  const sinkFor = (_: unknown, record: ScannedRecord) => ({
    isFull: () => quota.left <= 0,
    add() {
      if (!canMatch(kindOfKey(keyOf(record.fields, record), spelling), kinds)) return
      record.task.count(KEY_SEEN)
      quota.take()
    },
  })
  const step = { ...definition, reducers: 0, setup: () => quota.reset() }
  return new BuiltStep(scanStep(spelling, step, sinkFor, (format) => quota.stopping(format)))
}
