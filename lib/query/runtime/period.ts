// `--since` and `--until`.

import { type RecordTime, timeReader } from './record-time.js'
import type { ScannedRecord } from './scanned-record.js'

/** The records of `[from, to)`. */
export interface Period extends RecordTime {
  readonly from: number
  readonly to: number
}

/** Returns a function that calls `next` if the record is in the period. */
export function during(period: Period, record: ScannedRecord, next: () => void) {
  const { from, to } = period
  const timeOfRecord = timeReader(period, record)
  return () => {
    const ms = timeOfRecord()
    if (ms === undefined) record.task.count('RECORDS_WITH_NO_TIME')
    else if (ms >= from && ms < to) next()
  }
}
