// A job's output must not depend on how its work is divided among tasks, or on when it runs.

import { describe, plural } from '../base/text.js'
import { compareKeys } from '../shuffle/combiner.js'
import type { Step } from '../task/step.js'
import { isSame, shrink } from './difference.js'
import { BASELINE, type Pair, type SampledRecord, type TaskCounts, type Trials } from './trial.js'

const MAX_SHOWN_RECORDS = 10

interface Variation {
  readonly counts: TaskCounts
  readonly problem: string
  readonly labels: readonly [string, string]
  readonly advice: string
}

const REPEATED: Variation = {
  counts: BASELINE,
  problem: 'The same input gave two different outputs.',
  labels: ['the first time', 'the second time'],
  advice: 'The job reads the clock, random numbers or something outside. Pass such values in with --param.',
}

const withSplits = (splits: number): Variation => ({
  counts: { ...BASELINE, splits },
  problem: 'The output depends on how the input is split.',
  labels: ['in one split', 'in several splits'],
  advice:
    'The mapper carries state from record to record. Emit from each record alone, and relate them in reduce.',
})

const MORE_REDUCERS: Variation = {
  counts: { ...BASELINE, reducers: 3 },
  problem: 'The output depends on the number of reducers.',
  labels: ['with one reducer', 'with several'],
  advice: 'The reducer carries state from key to key. Set `reducers: 1`, or emit under one key.',
}

/** Says how a step's output changes between runs or with the number of tasks, if it does. */
export async function checkDeterminism(trials: Trials, step: Step, samples: readonly SampledRecord[]) {
  async function outputOf(some: readonly SampledRecord[], counts: TaskCounts): Promise<Pair[]> {
    const { pairs, named } = await trials.outputOf(some, counts)
    // Named outputs come from both phases, so only their order within a key is fixed.
    return [...pairs, ...named.sort(([a], [b]) => compareKeys(a, b))]
  }
  async function firstDifference(some: readonly SampledRecord[], counts: TaskCounts) {
    const [usual, other] = [await outputOf(some, BASELINE), await outputOf(some, counts)]
    const at = (usual.length > other.length ? usual : other).findIndex(
      (_, index) => !isSame(usual[index], other[index]),
    )
    return at < 0 ? undefined : [usual.at(at), other.at(at)]
  }

  const choosesReducers = step.reducers === undefined && !step.partition
  const variations = [REPEATED, ...[2, 7, 61].map(withSplits), ...(choosesReducers ? [MORE_REDUCERS] : [])]
  for (const { counts, problem, labels, advice } of variations) {
    let difference = await firstDifference(samples, counts)
    if (!difference) continue
    const fewest = await shrink(samples, async (fewer) => {
      const smaller = await firstDifference(fewer, counts)
      difference = smaller ?? difference
      return smaller !== undefined
    })
    const records = await Promise.all(fewest.slice(0, MAX_SHOWN_RECORDS).map((sample) => sample.describe()))
    const outputs = difference.map(
      (pair, index) => `  ${labels[index]}: ${pair ? describe(pair) : 'no such pair'}`,
    )
    return [
      `${problem} With ${plural(fewest.length, 'record')}:`,
      ...records.map((record) => `  ${record}`),
      'the first pair that differs is:',
      ...outputs,
      advice,
    ].join('\n')
  }
  return undefined
}
