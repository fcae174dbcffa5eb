// Several aggregates as one combiner. A value is an array with an element for each, undefined where the record
// has nothing for it; states and results are arrays of the same kind.
//
// Exact `distinct` holds no set. Each value goes through the shuffle as a key of its own, with the value SEEN,
// and a second step counts those keys.

import { type Aggregator, combinerOf, sum } from '../../shuffle/combiner.js'

type Row = unknown[]
type Part = Aggregator<never, never, unknown> | ((a: never, b: never) => unknown)

/** The value of a key that only has to exist. A number is the cheapest value for the collector. */
export const SEEN = 0

const same = (value: unknown) => value

/** Folds each element of an array with a combiner of its own. */
export function each(...parts: Part[]): Aggregator<Row | number, Row | number, Row | number> {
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
export function addUp(a: Row, b: Row): Row {
  for (let at = 0; at < b.length; at++) {
    if (b[at] !== undefined) a[at] = a[at] === undefined ? b[at] : sum(a[at] as number, b[at] as number)
  }
  return a
}

/** Results in which only the aggregate at `index` has anything: a count of 1. */
export function oneAt(index: number): Row {
  const row = new Array(index).fill(undefined)
  row.push(1)
  return row
}
