// For a query that started on a slow pipe before any record had some of its fields.

import type { QueryBatch } from '../../formats/columns/offers.js'
import { countOf } from '../../input/bulk-batch.js'
import type { BatchMapper } from '../../task/mappers.js'
import type { ScannedRecord } from './scanned-record.js'

/** The counter of the tasks that have seen one of the names in list number `at`. */
export const seenCounter = (at: number) => `SEEN:${at}`

/** Counts each of the `unseen` lists that the current record has a name from, and takes it out. */
export function countSeen({ fields, task }: ScannedRecord, unseen: Map<number, readonly string[]>): void {
  for (const [at, names] of unseen) {
    if (names.every((name) => fields[name].value() === undefined)) continue
    unseen.delete(at)
    task.count(seenCounter(at))
  }
}

/** A mapper that also looks for some fields, in the records that the filter drops too. */
export function lookingFor(
  lists: readonly (readonly string[])[],
  record: ScannedRecord,
  mapper: BatchMapper,
): BatchMapper {
  const unseen = new Map(lists.entries())
  return {
    map(batch) {
      const rows = unseen.size > 0 ? record.enter(batch as QueryBatch) : []
      for (let at = 0; unseen.size > 0 && at < countOf(batch as QueryBatch); at++) {
        record.row = rows[at]
        countSeen(record, unseen)
      }
      return mapper.map(batch)
    },
  }
}
