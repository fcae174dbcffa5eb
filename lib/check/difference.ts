// Comparing two results, and shrinking the input on which they differ.

import { isDeepStrictEqual } from 'node:util'

/** The last bits of the floats that a job folds itself may depend on grouping. Whole numbers must be equal. */
const TOLERANCE = 1e-9
const MAX_SHRINKING_TRIALS = 150

/** Deep equality, with a tolerance for floats. */
export function isSame(a: unknown, b: unknown): boolean {
  if (isDeepStrictEqual(a, b)) return true
  if (typeof a === 'number' && typeof b === 'number') {
    const areWhole = Number.isSafeInteger(a) && Number.isSafeInteger(b)
    return Math.abs(a - b) <= (areWhole ? 0 : TOLERANCE * Math.max(1, Math.abs(a), Math.abs(b)))
  }
  const [ours, theirs] = [a, b].map(entriesOf)
  if (!ours || ours.length !== theirs?.length || ours.length === 0) return false
  return ours.every(
    ([name, value], index) => isSame(name, theirs[index][0]) && isSame(value, theirs[index][1]),
  )
}

function entriesOf(value: unknown): [unknown, unknown][] | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  return value instanceof Map ? [...value] : Object.entries(value)
}

/** Drops ever smaller ranges of `items`, for as long as what is left still `fails`. */
export async function shrink<T>(
  items: readonly T[],
  fails: (fewer: readonly T[]) => boolean | Promise<boolean>,
): Promise<readonly T[]> {
  let kept = items
  let trials = 0
  for (let size = Math.ceil(kept.length / 2); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
    for (let at = 0; at < kept.length && trials++ < MAX_SHRINKING_TRIALS; ) {
      const fewer = kept.toSpliced(at, size)
      if (fewer.length > 0 && (await fails(fewer))) kept = fewer
      else at += size
    }
  }
  return kept
}
