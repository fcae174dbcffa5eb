// `--since` and `--until`.

import { NUMBER_CELL, PLAIN_FORM, SHORTEST_FORM, TIME_CELL } from '../../kernel/constants.js'
import type { Field } from './field.js'
import type { Fields, ScannedRecord } from './scanned-record.js'

/** As seconds since 1970 this is 1973. A field called `time` that holds less is a duration. */
export const LEAST_EPOCH = 1e8

/** The records of `[from, to)`. A record's time is the first of `fields` that it has, or else what `time` gives. */
export interface Period {
  readonly from: number
  readonly to: number
  readonly fields?: readonly string[]
  time?(fields: Fields, record: ScannedRecord): number | undefined
}

function firstTime(candidates: readonly Field[]): number | undefined {
  for (const field of candidates) {
    const form = field.form()
    const kind = field.column.kind(field.cursor.row)
    const isTime = kind === TIME_CELL || (form > PLAIN_FORM && form < SHORTEST_FORM)
    const value = isTime ? undefined : kind === NUMBER_CELL ? field.number() : field.value()
    if (!(value instanceof Date) && Math.abs(Number(value)) < LEAST_EPOCH) continue
    const time = field.time()
    if (time !== undefined) return time
  }
  return undefined
}

/** Returns a function that calls `next` if the record is in the period. */
export function during({ from, to, fields = [], time }: Period, record: ScannedRecord, next: () => void) {
  const candidates = fields.map((name) => record.ownFields[name])
  return () => {
    const ms = time ? time(record.fields, record) : firstTime(candidates)
    if (ms === undefined) record.task.count('RECORDS_WITH_NO_TIME')
    else if (ms >= from && ms < to) next()
  }
}
