// Whether a query's rows are a time series, in which a missing bucket can only mean that it had no records.

import type { TimeOptions } from '../../formats/time/reader.js'
import { type Expression, signatureOf, underlying } from './expression.js'
import type { Plan } from './plan.js'

export interface Series {
  readonly times: TimeOptions
  /** The column of the buckets, and their width. */
  readonly column: number
  readonly width: string
  readonly isDescending: boolean
  /** The columns that order the rows before it does. Each of their values has a series of its own. */
  readonly within: readonly number[]
  /** `--since` and `--until`, if they test the time that is bucketed. */
  readonly fromMs?: number
  readonly toMs?: number
}

/** The future has no gaps yet, so a series ends by `nowMs`. */
export function seriesOf(plan: Plan, nowMs = Date.now()): Series | undefined {
  const { grouping, orders, period, times } = plan
  if (!grouping || grouping.having || orders.some(({ limit }) => limit !== undefined)) return undefined
  const sorts = (orders[0]?.keys ?? []).map(({ value, isDescending }) => ({
    column: value.node === 'key' ? (value.index ?? 0) : -1,
    isDescending,
  }))
  const order = [...sorts, ...grouping.keys.map((_, column) => ({ column, isDescending: false }))]
  const within: number[] = []
  for (const { column, isDescending } of order) {
    if (column < 0) break
    const key = grouping.keys[column]
    if (key.node === 'bucket') {
      const series = { times, column, width: key.width, isDescending, within }
      if (!period || !isSameTime(key.time, period.time, period.usualField)) return series
      const finite = (ms: number) => (Number.isFinite(ms) ? ms : undefined)
      const toMs = finite(period.toMs)
      return { ...series, fromMs: finite(period.fromMs), toMs: toMs && Math.min(toMs, nowMs) }
    }
    within.push(column)
  }
  return undefined
}

function isSameTime(bucketed: Expression, tested: Expression | string[], usualField?: string): boolean {
  if (!Array.isArray(tested)) return signatureOf(bucketed) === signatureOf(tested)
  const field = underlying(bucketed)
  return field.node === 'field' && field.name.toLowerCase() === usualField?.toLowerCase()
}
