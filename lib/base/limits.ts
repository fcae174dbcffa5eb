// Limits that both the submitting process and the tasks know. They stand alone so that it need not load theirs.

import { UsageError } from './errors.js'
import { message, option } from './message.js'
import { formatCount } from './text.js'

/** The most part files that a job may ask for. */
export const MAX_REDUCERS = 100_000

/** How many bad records a job's status lists. `--rejects` has them all. */
export const REJECTIONS_SHOWN = 5

/** The refusal of a plan with too many tasks. */
export function tooManyMaps(count: number, limit: number): UsageError {
  const numbers = `${formatCount(count)} exceeds the limit of ${formatCount(limit)}`
  return new UsageError(
    message`The number of map tasks ${numbers}. Raise ${option('maxMaps')} or ${option('splitSize')}.`,
  )
}
