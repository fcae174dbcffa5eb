// Folding a key's values into one, and the three folds that the collector can do on unboxed numbers.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Key, writeKey } from '../bytes/keys.js'
import { copyOf } from '../bytes/values.js'
import { MAX_FOLD, MIN_FOLD, NO_FOLD, SUM_FOLD } from '../kernel/constants.js'

/** A combiner whose running state `S` is not the same kind of thing as its values `V` or its result `R`. */
export interface Aggregator<V, S, R> {
  /** The state for one value. A state must be something that `emit` would accept as a value. */
  start(value: V): S
  /** Joins two states, `a` being the earlier. It must be associative, and may change and return `a`. */
  merge(a: S, b: S): S
  finish(state: S): R
}

/** Adds numbers or bigints. A bigint and a whole number make a bigint. */
export function sum<T extends number | bigint>(a: T, b: T): T
export function sum(a: number | bigint, b: number | bigint): number | bigint {
  if (typeof a === 'number' && typeof b === 'number') return a + b
  const isWhole = (value: number | bigint) => typeof value === 'bigint' || Number.isInteger(value)
  return isWhole(a) && isWhole(b) ? BigInt(a) + BigInt(b) : Number(a) + Number(b)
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
  /** Set if a state is already the result, so that it can go to the output undecoded. */
  readonly stateIsResult: boolean
}

/** The two ways to write `combine`. */
export type Combine = ((a: never, b: never) => unknown) | Aggregator<never, never, unknown>

function summand(value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isNaN(value))) return value
  throw new RiffleError(`sum cannot add ${describe(value)}. Emit a number or a bigint.`)
}

function comparable(value: unknown): unknown {
  compareKeys(value as Key, 0)
  return copyOf(value)
}

const BUILT_IN = new Map<unknown, Pick<Combiner, 'fold' | 'start'>>([
  [sum, { fold: SUM_FOLD, start: summand }],
  [min, { fold: MIN_FOLD, start: comparable }],
  [max, { fold: MAX_FOLD, start: comparable }],
])

/** Whatever `start` returns is private: it shares nothing with what the mapper emitted. */
export function combinerOf(combine: Combine): Combiner {
  if (typeof combine === 'function') {
    const merge = combine as Combiner['merge']
    const { fold, start } = BUILT_IN.get(combine) ?? { fold: NO_FOLD, start: copyOf }
    return { fold, start, merge, finish: (state) => state, stateIsResult: true }
  }
  const aggregator = combine as Aggregator<unknown, unknown, unknown>
  return {
    start: (value) => aggregator.start(copyOf(value)),
    merge: (a, b) => aggregator.merge(a, b),
    finish: (state) => aggregator.finish(state),
    fold: NO_FOLD,
    stateIsResult: false,
  }
}

/** Merges two states, catching the commonest slip: a combiner that changes `a` and returns nothing. */
export function mergeStates(combiner: Combiner, a: unknown, b: unknown): unknown {
  const merged = combiner.merge(a, b)
  if (merged === undefined && a !== undefined && b !== undefined) {
    throw new RiffleError(
      'combine returned undefined. It must return the combined value, even if that is `a`.',
    )
  }
  return merged
}
