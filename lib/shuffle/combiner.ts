// Folding a key's values into one, and the three folds that the collector can do on unboxed numbers.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Key, writeKey } from '../bytes/keys.js'
import { copyOf } from '../bytes/values.js'
import { MAX_FOLD, MIN_FOLD, NO_FOLD, SUM_FOLD } from '../kernel/constants.js'
import { addTotals, valueOfTotal } from './exact-sum.js'

/** A combiner whose running state `S` is not the same kind of thing as its values `V` or its result `R`. */
export interface Aggregator<V, S, R> {
  /** The state for one value. A state must be something that `emit` would accept as a value. */
  start(value: V): S
  /** Joins two states, `a` being the earlier. It must be associative, and may change and return `a`. */
  merge(a: S, b: S): S
  finish(state: S): R
}

declare const selects: unique symbol

/** For the compiler alone: whether a combiner gives a list of the values that were emitted, as `topK` does. */
export interface Selecting<Selects> {
  readonly [selects]?: Selects
}

/** Adds numbers or bigints. As a job's `combine`, it rounds only once. A bigint and whole numbers make a bigint. */
export function sum<T extends number | bigint>(a: T, b: T): T
export function sum(a: number | bigint, b: number | bigint): number | bigint {
  return typeof a === 'number' && typeof b === 'number' ? a + b : valueOfTotal(addTotals(a, b))
}

/** Keeps the value that would sort first as a key. */
export function min<T extends Key>(a: T, b: T): T {
  return compareKeys(b, a) < 0 ? b : a
}

/** Keeps the value that would sort last as a key. */
export function max<T extends Key>(a: T, b: T): T {
  return compareKeys(b, a) > 0 ? b : a
}

const pair = new ByteWriter()

/** Orders two keys as the shuffle does. */
export function compareKeys(a: Key, b: Key): number {
  if (typeof a === 'number' && typeof b === 'number' && !Number.isNaN(a - b)) return a - b
  pair.at = 0
  writeKey(pair, a)
  const middle = pair.at
  writeKey(pair, b)
  return pair.bytes.compare(pair.bytes, middle, pair.at, 0, middle)
}

/** Any form of `combine`, as the engine uses it. */
export interface Combiner extends Aggregator<unknown, unknown, unknown> {
  /** How the kernel folds numbers for it, if a number is its own state. Otherwise NO_FOLD. */
  readonly fold: number
  /** Which states are already the result, and so can go to the output undecoded. */
  readonly finished: 'all' | 'numbers' | 'none'
  /** For FOLD_BY_KEY: whether some states must be merged in input order. */
  readonly needsOrder?: boolean
  /** For FOLD_BY_KEY: the combiner of a sort key that ends in this byte. `merge` is that of the sums. */
  ofKey?(lastByte: number): Combiner
}

export type Combine = ((a: never, b: never) => unknown) | Aggregator<never, never, unknown>

/** A string or NaN would silently corrupt its key's result, so `combiner` refuses it. */
export function summandFor(combiner: string, value: unknown): number | bigint {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isNaN(value))) return value
  throw new RiffleError(`${combiner} cannot take ${describe(value)}. Emit a number or a bigint.`)
}

function comparable(value: unknown): unknown {
  compareKeys(value as Key, 0)
  return copyOf(value)
}

const BUILT_IN = new Map<unknown, Partial<Combiner>>([
  [
    sum,
    {
      fold: SUM_FOLD,
      start: (value) => summandFor('sum', value),
      merge: addTotals,
      finish: valueOfTotal,
      finished: 'numbers',
    },
  ],
  [min, { fold: MIN_FOLD, start: comparable }],
  [max, { fold: MAX_FOLD, start: comparable }],
])

/** Whatever `start` returns is private: it shares nothing with what the mapper emitted. */
export function combinerOf(combine: Combine): Combiner {
  if (typeof combine === 'function') {
    const merge = combine as Combiner['merge']
    return {
      fold: NO_FOLD,
      start: copyOf,
      merge,
      finish: (state) => state,
      finished: 'all',
      ...BUILT_IN.get(combine),
    }
  }
  const aggregator = combine as Aggregator<unknown, unknown, unknown>
  return {
    start: (value) => aggregator.start(copyOf(value)),
    merge: (a, b) => aggregator.merge(a, b),
    finish: (state) => aggregator.finish(state),
    fold: NO_FOLD,
    finished: 'none',
  }
}

/** Merges two states, catching the commonest mistake: a combiner that changes `a` and returns nothing. */
export function mergeStates(combiner: Combiner, a: unknown, b: unknown): unknown {
  const merged = combiner.merge(a, b)
  if (merged === undefined && a !== undefined && b !== undefined) {
    throw new RiffleError(
      'combine returned undefined. It must return the combined value, even if that is `a`.',
    )
  }
  return merged
}
