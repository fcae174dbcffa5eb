// The engine folds a key's values in order, but in groups that depend on splits and spills.

import { describe } from '../base/text.js'
import { copyOf } from '../bytes/values.js'
import { type Combiner, mergeStates } from '../shuffle/combiner.js'
import { jobError } from '../task/job-error.js'
import { isSame, shrink } from './difference.js'
import type { Group } from './trial.js'

/** Fewer values can be grouped in only one way. */
const MIN_VALUES = 3

/** Folds `values[0, cut)` and the rest separately, then merges them. Each state is copied, as a spill would. */
function foldCutAt(combiner: Combiner, values: readonly unknown[], cut: number): unknown {
  const merge = (a: unknown, b: unknown) => mergeStates(combiner, a, b)
  const fold = (some: readonly unknown[]) => copyOf(some.map((value) => combiner.start(value)).reduce(merge))
  return combiner.finish(copyOf(merge(fold(values.slice(0, cut)), fold(values.slice(cut)))))
}

function differenceIn(combiner: Combiner, values: readonly unknown[]): string | undefined {
  if (values.length < MIN_VALUES) return undefined
  const last = values.length - 1
  const sequential = foldCutAt(combiner, values, last)
  for (const cut of new Set([1, values.length >> 1, last - 1])) {
    const grouped = foldCutAt(combiner, values, cut)
    if (isSame(sequential, grouped)) continue
    const list = (from: number, to?: number) => values.slice(from, to).map(describe).join(', ')
    const line = (at: number, result: unknown) =>
      `  (${list(0, at)}) with (${list(at)}) gives ${describe(result)}`
    return `${line(last, sequential)}\n${line(cut, grouped)}`
  }
  return undefined
}

/** Says how a combiner's result depends on grouping, if it does. */
export async function checkAssociativity(combiner: Combiner, groups: readonly Group[]) {
  for (const [key, given] of groups) {
    // A record may always occur twice, so a key with few values is tried with repeats of them.
    const values = given.length < MIN_VALUES ? [...given, ...given, ...given] : given
    try {
      if (!differenceIn(combiner, values)) continue
      const fewest = await shrink(values, (fewer) => differenceIn(combiner, fewer) !== undefined)
      return [
        `combine is not associative, so the result depends on how values are grouped. At the key ${describe(key)}:`,
        differenceIn(combiner, fewest),
        'Combine a state that merges exactly, such as a sum and a count in place of an average, or use `mean`.',
      ].join('\n')
    } catch (error) {
      throw jobError(error, `While combining the key ${describe(key)}`)
    }
  }
  return undefined
}
