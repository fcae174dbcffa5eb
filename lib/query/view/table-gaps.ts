// The empty buckets of a time series, as rows among those that the job gives.

import type { Series } from '../plan/series.js'
import { bucketInterval, Clock } from '../runtime/clock.js'
import { type TypedCell, typedCell } from '../runtime/to-rows.js'

/** Of a longer run of empty buckets, only the ends are shown. */
const MAX_EMPTY_ROWS = 60
const SHORTEST_MONTH_MS = 28 * 86_400_000

type Row = TypedCell[]

/** Stands for the empty buckets between its neighbours. */
export const ELISION: Row = []

export interface GapOptions extends Series {
  /** The columns of a group with no records. */
  readonly emptyRow: readonly unknown[]
}

export class Gaps {
  private readonly clock: Clock
  private readonly startOf: (ms: number) => number
  private readonly stepMs: number
  private readonly emptyRow: Row
  /** The last row that had a time. */
  private last?: Row

  constructor(private readonly series: GapOptions) {
    const interval = bucketInterval(series.width)
    this.clock = new Clock(series.times)
    this.startOf = this.clock.buckets(series.width) as (ms: number) => number
    this.stepMs = interval.months === undefined ? interval.ms : interval.months * SHORTEST_MONTH_MS
    this.emptyRow = series.emptyRow.map((value) => typedCell(this.clock, value))
  }

  /** The empty rows that come before this one. */
  before(row: Row): Row[] {
    const { last, series } = this
    const hasTime = row[series.column][0] === 'time'
    const continues = hasTime && last && series.within.every((at) => last[at][1] === row[at][1])
    const rows = continues
      ? this.between(last, row)
      : [...(last ? this.between(last, undefined) : []), ...(hasTime ? this.between(undefined, row) : [])]
    this.last = hasTime ? row : undefined
    return rows
  }

  /** Those that come after the last row. */
  atEnd(hasRows: boolean): Row[] {
    const { last, series } = this
    this.last = undefined
    return last || (!hasRows && series.within.length === 0) ? this.between(last, undefined) : []
  }

  /** A side with no row reaches to the query's bound, if it has one. */
  private between(above?: Row, below?: Row): Row[] {
    const { column, within, isDescending, fromMs, toMs } = this.series
    const [earlier, later] = (isDescending ? [below, above] : [above, below]).map(
      (row) => row && Date.parse(row[column][1]),
    )
    const [from, to] = [earlier === undefined ? fromMs : this.after(earlier), later ?? toMs]
    if (from === undefined || to === undefined || !(from < to)) return []
    const rowAt = (ms?: number) => {
      if (ms === undefined) return ELISION
      const row = this.emptyRow.map((cell, at) =>
        within.includes(at) ? (above ?? (below as Row))[at] : cell,
      )
      return row.with(column, typedCell(this.clock, new Date(ms)))
    }
    const rows = this.startsIn(from, to).map(rowAt)
    return isDescending ? rows.reverse() : rows
  }

  /** Those of the buckets that overlap `[from, to)`. Undefined stands for many. */
  private startsIn(from: number, to: number): (number | undefined)[] {
    const starts: number[] = []
    for (let start = this.startOf(from); start < to; start = this.after(start)) {
      if (starts.push(start) > MAX_EMPTY_ROWS) return [starts[0], undefined, this.startOf(to - 1)]
    }
    return starts
  }

  /** The next bucket's start. Buckets vary in length, so this goes past it and then back. */
  private after(start: number): number {
    let next = start
    for (let ms = start + this.stepMs; next <= start; ms += this.stepMs) next = this.startOf(ms)
    for (;;) {
      const previous = this.startOf(next - 1)
      if (!(previous > start && previous < next)) return next
      next = previous
    }
  }
}
