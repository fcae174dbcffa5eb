import type { Aggregator } from '../shuffle/combiner.js'
import { numberFor } from './numeric.js'

/** The arithmetic mean of a key's numbers. It is exact but for the last bits of a floating-point sum. */
export const mean: Aggregator<number | bigint, [total: number, count: number], number> = {
  start: (value) => [numberFor('mean', value), 1],
  merge(a, b) {
    a[0] += b[0]
    a[1] += b[1]
    return a
  },
  finish: ([total, count]) => total / count,
}
