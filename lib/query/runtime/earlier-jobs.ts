// The part of `queryKit()` that only the jobs printed by Riffle 0.1.0 call. They map one object for each record,
// and fold several aggregates as one array, with an element for each: undefined where a record has nothing for it.

import type { Key } from '../../bytes/keys.js'
import { openingTimeText } from '../../formats/time/opening.js'
import { type Aggregator, combinerOf, sum } from '../../shuffle/combiner.js'
import { dateAt, multipleBelow } from './clock.js'
import type { Spelling } from './spelling.js'
import { absent, key, number, plain, type ValueSource } from './values.js'

type Row = unknown[]
type Part = Aggregator<never, never, unknown> | ((a: never, b: never) => unknown)

/** The value of a key that only has to exist, so that a second step can count it as distinct. */
const SEEN = 0

const same = (value: unknown) => value

/** Folds each element of an array with a combiner of its own. */
function each(...parts: Part[]): Aggregator<Row | number, Row | number, Row | number> {
  const folds = parts.map((part) =>
    typeof part === 'function' ? { ...combinerOf(part), start: same } : part,
  ) as Aggregator<unknown, unknown, unknown>[]
  return {
    start(row) {
      if (typeof row === 'number') return row
      for (let at = 0; at < folds.length; at++) if (row[at] !== undefined) row[at] = folds[at].start(row[at])
      return row
    },
    merge(a, b) {
      if (typeof a === 'number' || typeof b === 'number') return a
      for (let at = 0; at < folds.length; at++) {
        if (b[at] !== undefined) a[at] = a[at] === undefined ? b[at] : folds[at].merge(a[at], b[at])
      }
      return a
    },
    finish: (row) =>
      typeof row === 'number'
        ? row
        : row.map((state, at) => (state === undefined ? state : folds[at].finish(state))),
  }
}

/** Merges a group's results with a 1 for each of its distinct values. Only those counts ever need adding. */
function addUp(a: Row, b: Row): Row {
  for (let at = 0; at < b.length; at++) {
    if (b[at] !== undefined) a[at] = a[at] === undefined ? b[at] : sum(a[at] as number, b[at] as number)
  }
  return a
}

/** Results in which only the aggregate at `index` has anything: a count of 1. */
function oneAt(index: number): Row {
  const row = new Array(index).fill(undefined)
  row.push(1)
  return row
}

/** As `key`, where all fields are text: `9` sorts before `10`, but `007` stays apart from `7`. */
function textKey(value: unknown, name: string): Key {
  return typeof value === 'string' && Number.isFinite(+value) && String(+value) === value
    ? +value
    : key(value, name)
}

export function earlierKit({ clock, quantity }: Spelling) {
  const date = (value: unknown, name: string, record?: ValueSource) => dateAt(clock.time(value, name, record))
  const widths = new Map<string, ReturnType<typeof clock.buckets>>()
  return {
    SEEN,
    addUp,
    date,
    each,
    oneAt,
    textKey,
    bucket(value: Date | number | undefined, width: string | number) {
      if (typeof width === 'number') return multipleBelow(value as number, width)
      if (!widths.has(width)) widths.set(width, clock.buckets(width))
      return dateAt(widths.get(width)?.((value as Date | undefined)?.getTime()))
    },
    compare(a: unknown, b: unknown, nameOfA: string, nameOfB: string): number {
      if (absent(a) || absent(b)) return absent(a) && absent(b) ? 0 : Number.NaN
      const either = (type: string) => typeof a === type || typeof b === type
      let read: (value: unknown, name: string) => unknown = (value) => value
      if (a instanceof Date || b instanceof Date) read = date
      else if (either('boolean')) read = (value) => String(value).toLowerCase()
      else if (either('number') || either('bigint')) read = number
      const [x, y] = [read(a, nameOfA), read(b, nameOfB)] as number[]
      return x < y ? -1 : x > y ? 1 : 0
    },
    measure: (value: unknown, name: string, record?: ValueSource) => plain(quantity(value, name, record)),
    timeIn: (line: string) => date(openingTimeText(line), 'time'),
    within: (time: Date | undefined, fromMs: number, toMs: number) =>
      time !== undefined && time.getTime() >= fromMs && time.getTime() < toMs,
  }
}
