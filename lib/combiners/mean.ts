import { type Aggregator, summandFor } from '../shuffle/combiner.js'
import { addTotals, nearestQuotient, type Total } from '../shuffle/exact-sum.js'

/** The arithmetic mean of a key's numbers: exact, and then rounded once. */
export const mean: Aggregator<number | bigint, [total: Total, count: number], number> = {
  start: (value) => [summandFor('mean', value), 1],
  merge(a, b) {
    a[0] = addTotals(a[0], b[0])
    a[1] += b[1]
    return a
  },
  finish: ([total, count]) => nearestQuotient(total, count),
}
