// From the entries of one aggregate of one group, which come in order, to its result.

import { type Key, KeyReader } from '../../../bytes/keys.js'
import { amongSpelled, Spelled } from '../../../bytes/spelled.js'
import { quantiles, rankOf } from '../../../combiners/quantiles.js'
import {
  COUNT_SLOT,
  DECIMAL_SLOT,
  FLOAT_SLOT,
  FOLD_BITS,
  NUMBER_SLOT,
  SKETCH_SLOT,
  SUM_FOLD,
  TIME_SLOT,
  TIMES_SLOT,
  VALUE_SLOT,
} from '../../../kernel/constants.js'
import { compareKeys } from '../../../shuffle/combiner.js'
import type { Cursor } from '../../../shuffle/cursor.js'
import type { Total } from '../../../shuffle/exact-sum.js'
import type { Clock } from '../clock.js'
import type { Ordered } from '../spelling.js'
import type { Numeric } from '../values.js'
import { DecimalSum } from './decimal.js'
import { MASKED_DIGIT, SCALES, SKETCHES, type SketchState } from './entry.js'
import { type Pick, valueOfPick } from './picks.js'

/** Percentiles are fractions from 0 to 1. Their result is a list. */
export type AggregateDefinition =
  | 'count'
  | 'sum'
  | 'mean'
  | 'min'
  | 'max'
  | 'first'
  | 'last'
  | 'distinct'
  | 'approxDistinct'
  | { readonly percentiles: readonly (number | 'median')[] }
  | { readonly approxPercentiles: readonly number[] }

/** The entry that a cursor is at. */
export class Entry {
  slot = 0
  amount: unknown = 0
  valueAt = 0
  private readonly keys = new KeyReader()

  constructor(private readonly cursor: Cursor) {}

  get fold(): number {
    return this.cursor.bytes[this.cursor.valueAt - 1] & FOLD_BITS
  }

  value(): Key {
    return this.keys.read(this.cursor.bytes, this.valueAt)
  }
}

export interface Accumulator {
  add(entry: Entry): void
  /** Returns the result, and is then ready for the next group. */
  take(): unknown
}

/** Counts values and times, and leaves the other entries to `addOther`. */
abstract class Counting implements Accumulator {
  protected count = 0
  private times = 0

  add(entry: Entry): void {
    if (entry.slot === COUNT_SLOT) this.count += entry.amount as number
    else if (entry.slot === TIMES_SLOT) this.times += entry.amount as number
    else this.addOther(entry)
  }

  take(): unknown {
    const result = this.finish()
    this.count = this.times = 0
    return result
  }

  /** A Date, if all the values were times. */
  protected inKind(size: Numeric | Spelled): unknown {
    return this.times === this.count ? new Date(Number(size instanceof Spelled ? size.order : size)) : size
  }

  protected abstract addOther(entry: Entry): void
  protected abstract finish(): unknown
}

/** Also of distinct values, of which each has one entry. */
class Count extends Counting {
  protected addOther(): void {
    this.count++
  }

  protected finish(): number {
    return this.count
  }
}

class Sum extends Counting {
  private readonly sum = new DecimalSum()

  constructor(private readonly isMean: boolean) {
    super()
  }

  protected addOther(entry: Entry): void {
    const { slot, amount } = entry
    if (slot === FLOAT_SLOT) this.sum.addFloats(amount as Total)
    else if (slot === VALUE_SLOT) this.sum.addNumeral(entry.value() as string, amount as number)
    else this.sum.addUnits(amount as Total, SCALES[slot - DECIMAL_SLOT])
  }

  protected finish(): unknown {
    const { sum, count } = this
    const result = !this.isMean ? sum.total() : count > 0 ? this.inKind(sum.dividedBy(count)) : undefined
    sum.reset()
    return result
  }
}

class Extreme extends Counting {
  private best: Ordered | undefined = undefined

  /** `sign` is 1 for the greatest, and -1 for the least. */
  constructor(
    private readonly sign: number,
    private readonly clock: Clock,
  ) {
    super()
  }

  protected addOther(entry: Entry): void {
    const candidate = this.candidateIn(entry)
    const [mine, best] = [amongSpelled(candidate), amongSpelled(this.best)] as Key[]
    if (best === undefined || this.sign * compareKeys(mine, best) > 0) this.best = candidate
  }

  protected finish(): unknown {
    const { best } = this
    this.best = undefined
    return best
  }

  private candidateIn(entry: Entry): Ordered {
    const amount = entry.amount as number
    if (entry.slot === NUMBER_SLOT) return amount
    if (entry.slot === TIME_SLOT) return new Date(amount)
    if (entry.fold === SUM_FOLD) return entry.value()
    const [first, ...pieces] = (entry.value() as string).split(MASKED_DIGIT)
    const digits = String(Math.abs(amount)).padStart(pieces.length, '0')
    const text = first + pieces.map((piece, at) => digits[at] + piece).join('')
    const size = Number(text.replace(',', '.'))
    return Number.isNaN(size)
      ? new Spelled(this.clock.timeIn(text) as number, text, true)
      : new Spelled(size, text)
  }
}

/** The count comes before the values, so each rank is known by the time that they stream past. */
class Percentiles extends Counting {
  private seen = 0
  /** Two for each percentile. They differ only for the median of an even count. */
  private ranks: number[] = []
  private found: Numeric[] = []
  private nextRank = 0

  constructor(private readonly fractions: readonly (number | 'median')[]) {
    super()
  }

  protected addOther(entry: Entry): void {
    const { count, found, seen } = this
    if (seen === 0) {
      const middle = [Math.ceil(count / 2), Math.floor(count / 2) + 1]
      this.ranks = this.fractions.flatMap((at) =>
        at === 'median' ? middle : [rankOf(at, count), rankOf(at, count)],
      )
      this.nextRank = 0
    }
    this.seen += entry.amount as number
    if (this.seen < this.nextRank) return
    this.nextRank = Infinity
    for (const [at, rank] of this.ranks.entries()) {
      if (rank > this.seen) this.nextRank = Math.min(this.nextRank, rank)
      else if (rank > seen) found[at] = entry.value() as Numeric
    }
  }

  protected finish(): unknown[] {
    const { found } = this
    this.seen = 0
    this.found = []
    if (this.count === 0) return []
    return this.fractions.map((_, at) => this.inKind(midpoint(found[2 * at], found[2 * at + 1])))
  }
}

function midpoint(a: Numeric, b: Numeric): Numeric | Spelled {
  if (a === b) return a
  const sum = new DecimalSum()
  if (typeof a === 'bigint' && typeof b === 'bigint') {
    sum.addUnits(5n * (a + b), 1)
    return sum.total()
  }
  sum.addNumber(a)
  sum.addNumber(b)
  return sum.dividedBy(2)
}

class Sketch extends Counting {
  private state: unknown

  /** With no fractions, it counts distinct values. */
  constructor(private readonly fractions?: readonly number[]) {
    super()
  }

  protected addOther({ slot, amount }: Entry): void {
    if (slot === SKETCH_SLOT) this.state = (amount as SketchState).state
  }

  protected finish(): unknown {
    const { fractions, state, count } = this
    if (!fractions) return count > 0 ? SKETCHES.distinct.finish(state) : 0
    return count > 0
      ? quantiles(fractions)
          .finish(state as number)
          .map((size) => this.inKind(size))
      : []
  }
}

/** The merge has left at most one pick. */
class Picked implements Accumulator {
  private value: unknown = undefined

  add({ slot, amount }: Entry): void {
    if (slot === SKETCH_SLOT) this.value = valueOfPick(amount as Pick)
  }

  take(): unknown {
    const { value } = this
    this.value = undefined
    return value
  }
}

export function accumulatorFor(definition: AggregateDefinition, clock: Clock): Accumulator {
  if (typeof definition === 'object')
    return 'percentiles' in definition
      ? new Percentiles(definition.percentiles)
      : new Sketch(definition.approxPercentiles)
  if (definition === 'sum' || definition === 'mean') return new Sum(definition === 'mean')
  if (definition === 'min' || definition === 'max') return new Extreme(definition === 'max' ? 1 : -1, clock)
  if (definition === 'first' || definition === 'last') return new Picked()
  return definition === 'approxDistinct' ? new Sketch() : new Count()
}
