// Limits that the submitter shares with the tasks. They are here so that it need not load the tasks' modules.

import { UsageError } from './errors.js'
import { message, option } from './message.js'
import { formatCount } from './text.js'

/** The most part files that a job may ask for. */
export const MAX_REDUCERS = 100_000

/** How many bad records a job's status lists. `--rejects` writes every one. */
export const REJECTIONS_SHOWN = 5

export function tooManyMaps(count: number, limit: number): UsageError {
  const numbers = `${formatCount(count)} exceeds the limit of ${formatCount(limit)}`
  return new UsageError(
    message`The number of map tasks ${numbers}. Raise ${option('maxMaps')} or ${option('splitSize')}.`,
  )
}
