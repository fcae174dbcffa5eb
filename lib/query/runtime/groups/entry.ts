// A group's aggregates go through the shuffle as entries: sort keys that begin with the group's key, each with one
// number. The collector folds them as it does any sum, and a reducer meets them in order, so no state ever grows
// with a group, and exact percentiles and distinct counts spill like anything else.
//
//   entry = groupKey  aggregate:u8  (slot:u6 fold:u2 | VALUE_SLOT:u6 00 valueKey fold:u8)  →  amount
//
// A slot says what its amount is. An entry with a value counts that value, unless it folds by `min` or `max`:
// then the value is text with # for some digits, and the amount is those digits.

import { approxDistinct } from '../../../combiners/approx-distinct.js'
import { quantiles } from '../../../combiners/quantiles.js'
import { FOLD_BITS, FOLD_BY_KEY, MAX_DIGITS, MAX_FOLD, MIN_FOLD } from '../../../kernel/constants.js'
import { type Aggregator, type Combiner, combinerOf, max, min } from '../../../shuffle/combiner.js'
import { addTotals, type Total } from '../../../shuffle/exact-sum.js'
import { betterPick, type Pick } from './picks.js'

export const MAX_AGGREGATES = 256

/** A long decimal is added in chunks of this many digits. */
export const CHUNK_DIGITS = 9
/** From DECIMAL_SLOT on, a slot's units are ten to the minus these. */
export const SCALES = [...Array(MAX_DIGITS + 1).keys(), ...[2, 3, 4, -1, -2, -3].map((n) => n * CHUNK_DIGITS)]

export const MASKED_DIGIT = '#'

export const codeOf = (slot: number, fold: number) => (slot << 2) | fold
export const slotOf = (code: number) => code >> 2

/** The fractions of `quantiles` matter only to its result. */
export const SKETCHES = { distinct: approxDistinct(), quantiles: quantiles([0]) } as Record<
  'distinct' | 'quantiles',
  Aggregator<unknown, unknown, unknown>
>

export interface SketchState {
  readonly sketch: keyof typeof SKETCHES
  state: unknown
}

type State = Total | SketchState | Pick

const isPick = (state: State): state is Pick => Array.isArray(state) && typeof state[0] === 'boolean'

function merge(a: State, b: State): State {
  if (isPick(a)) return betterPick(a, b as Pick)
  if (typeof a !== 'object' || !('sketch' in a)) return addTotals(a, b as Total)
  a.state = SKETCHES[a.sketch].merge(a.state, (b as SketchState).state)
  return a
}

const same = (state: unknown) => state
const EXTREMES: Record<number, Combiner | undefined> = {
  [MIN_FOLD]: combinerOf(min),
  [MAX_FOLD]: combinerOf(max),
}

export const ENTRY_COMBINER: Combiner = {
  fold: FOLD_BY_KEY,
  start: same,
  merge,
  finish: same,
  finished: 'none',
  ofKey: (lastByte) => EXTREMES[lastByte & FOLD_BITS] ?? ENTRY_COMBINER,
}
