// A record's own time, for `--since`, `--until`, `first` and `last`.

import { partsOf, RiffleError } from '../../base/errors.js'
import { message } from '../../base/message.js'
import { NUMBER_CELL, PLAIN_FORM, SHORTEST_FORM, TIME_CELL } from '../../kernel/constants.js'
import type { Field } from './field.js'
import type { Fields, ScannedRecord } from './scanned-record.js'

/** As seconds since 1970 this is 1973. A field called `time` that holds less is a duration. */
export const LEAST_EPOCH = 1e8

/** A record's time is the first of `fields` that it has, or else what `time` gives. */
export interface RecordTime {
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

/** Returns a function that gives the current record's time. */
export function timeReader({ fields = [], time }: RecordTime, record: ScannedRecord) {
  const candidates = fields.map((name) => record.ownFields[name])
  return time ? () => time(record.fields, record) : () => firstTime(candidates)
}

/** The times by which `first` and `last` choose. It counts the records with and without one, for the summary. */
export class OrderingTimes {
  private readonly read: () => number | undefined
  private timed = 0
  private untimed = 0

  constructor(
    source: RecordTime,
    private readonly record: ScannedRecord,
  ) {
    this.read = timeReader(source, record)
  }

  current(): number | undefined {
    try {
      const ms = this.read()
      if (ms === undefined) this.untimed++
      else this.timed++
      return ms
    } catch (cause) {
      const advice =
        'first() and last() go by it. Name another time with --time, or --time null for input order.'
      throw new RiffleError(message`${partsOf(cause)} ${advice}`, { cause })
    }
  }

  endBatch(): void {
    const { task } = this.record
    if (this.timed > 0) task.count('ORDERED_WITH_TIME', this.timed)
    if (this.untimed > 0) task.count('ORDERED_WITH_NO_TIME', this.untimed)
    this.timed = this.untimed = 0
  }
}
