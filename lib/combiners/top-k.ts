// The state is the result so far: at most k values, largest first, with ties in input order.

import { checkKeyOf } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { Key } from '../bytes/keys.js'
import { type Aggregator, compareKeys, type Selecting } from '../shuffle/combiner.js'

/**
 * A key's `k` largest values, largest first, exactly. They are ordered as keys are, or by the key that `keyOf`
 * makes of each: wrap that in `desc` for the smallest. Of equal values, the earlier in the input wins.
 */
// biome-ignore lint/suspicious/noExplicitAny: a `keyOf` with no annotation must still compile
export function topK<V = any>(
  k: number,
  keyOf: (value: V) => Key = (value) => value as Key,
): Aggregator<V, V[], V[]> & Selecting<true> {
  if (!Number.isInteger(k) || k < 1) {
    throw new UsageError(`topK needs the number of values to keep, such as topK(10), not ${describe(k)}.`)
  }
  checkKeyOf('topK()', keyOf)

  function insert(top: V[], value: V): V[] {
    const key = keyOf(value)
    if (top.length === k && compareKeys(key, keyOf(top[k - 1])) <= 0) return top
    let low = 0
    for (let high = top.length; low < high; ) {
      const middle = (low + high) >>> 1
      if (compareKeys(key, keyOf(top[middle])) > 0) high = middle
      else low = middle + 1
    }
    top.splice(low, 0, value)
    if (top.length > k) top.pop()
    return top
  }

  return {
    start(value) {
      // Fails now, on the record that is at fault, if this is not a key.
      compareKeys(keyOf(value), 0)
      return [value]
    },
    merge(a, b) {
      if (b.length === 1) return insert(a, b[0])
      // The sort is stable, and finds the two runs that are already in order.
      return [...a, ...b].sort((x, y) => compareKeys(keyOf(y), keyOf(x))).slice(0, k)
    },
    finish: (top) => top,
  }
}
