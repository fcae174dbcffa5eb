// A histogram whose buckets are each 1% wider than the last, as in DDSketch (Masson and others, 2019).
// A bucket reports the least value that fell into it, so a result is always one of the key's own values.
// A state depends only on the values behind it, so no order or grouping of merges changes a result.

import { UsageError } from '../base/errors.js'
import { describe } from '../base/text.js'
import { type Aggregator, summandFor } from '../shuffle/combiner.js'

const EXACT_UP_TO = 1024
const BUCKETS_PER_E = 1 / Math.log(1.01)
/** Lifts the bucket number of the smallest positive double above 0, which is the bucket of zero. */
const BUCKET_OF_ONE = 75_000

type Bucket = [least: number, count: number]

interface Histogram {
  buckets: Map<number, Bucket>
  count: number
  greatest: number
}

/** One value, then a list of them, and past `EXACT_UP_TO` a histogram. */
type Sketch = number | number[] | Histogram

/**
 * For each fraction, the least of a key's numbers that at least that share of them do not exceed: 0.5 is the median.
 * Exact for up to 1,024 values, and for 0 and 1. Otherwise each result is within 1% of the true one.
 */
export function quantiles(fractions: readonly number[]): Aggregator<number | bigint, Sketch, number[]> {
  const isFraction = (value: unknown) => typeof value === 'number' && value >= 0 && value <= 1
  if (!Array.isArray(fractions) || fractions.length === 0 || !fractions.every(isFraction)) {
    throw new UsageError(
      `quantiles needs a list of fractions from 0 to 1, such as quantiles([0.5, 0.95]), not ${describe(fractions)}.`,
    )
  }
  return {
    // Adding zero turns -0 into 0.
    start: (value) => Number(summandFor('quantiles', value)) + 0,
    merge,
    finish: (sketch) => fractions.map(readerOf(sketch)),
  }
}

function merge(a: Sketch, b: Sketch): Sketch {
  if (typeof b === 'number') return add(a, b)
  if (Array.isArray(b)) return b.reduce<Sketch>(add, a)
  const histogram = typeof a === 'number' || Array.isArray(a) ? histogramOf([a].flat()) : a
  for (const [least, count] of b.buckets.values()) tally(histogram, least, count)
  histogram.greatest = Math.max(histogram.greatest, b.greatest)
  return histogram
}

function add(sketch: Sketch, value: number): Sketch {
  if (typeof sketch === 'number') return [sketch, value]
  if (!Array.isArray(sketch)) return tally(sketch, value, 1)
  return sketch.push(value) > EXACT_UP_TO ? histogramOf(sketch) : sketch
}

function histogramOf(values: number[]): Histogram {
  const histogram: Histogram = { buckets: new Map(), count: 0, greatest: -Infinity }
  for (const value of values) tally(histogram, value, 1)
  return histogram
}

function tally(histogram: Histogram, value: number, count: number): Histogram {
  const number =
    value && Math.sign(value) * (BUCKET_OF_ONE + Math.floor(Math.log(Math.abs(value)) * BUCKETS_PER_E))
  const bucket = histogram.buckets.get(number)
  if (bucket) {
    bucket[0] = Math.min(bucket[0], value)
    bucket[1] += count
  } else {
    histogram.buckets.set(number, [value, count])
  }
  histogram.count += count
  histogram.greatest = Math.max(histogram.greatest, value)
  return histogram
}

function readerOf(sketch: Sketch): (fraction: number) => number {
  if (typeof sketch === 'number') return () => sketch
  if (Array.isArray(sketch)) {
    const sorted = Float64Array.from(sketch).sort()
    return (fraction) => sorted[rankOf(fraction, sorted.length) - 1]
  }
  const buckets = [...sketch.buckets.values()].sort(([a], [b]) => a - b)
  return (fraction) => {
    const rank = rankOf(fraction, sketch.count)
    if (rank === sketch.count) return sketch.greatest
    let index = 0
    for (let seen = buckets[0][1]; seen < rank; ) seen += buckets[++index][1]
    return buckets[index][0]
  }
}

/** From 1. The product is reduced slightly, because 0.07 × 100 is just over 7 in floating point. */
export function rankOf(fraction: number, count: number): number {
  return Math.max(1, Math.ceil(fraction * count * (1 - 2 * Number.EPSILON)))
}
