// What job code can use that no later run could check.

import type { Counters } from '../base/metrics.js'

/** By the counter of the extents that `--state` did not keep for that reason. */
const HAZARDS = {
  UNKEPT_FOR_CLOCK: 'the clock',
  UNKEPT_FOR_RANDOMNESS: 'randomness',
  UNKEPT_FOR_NETWORK: 'the network',
  UNKEPT_FOR_CHILD_PROCESS: 'a child process',
  UNKEPT_FOR_THREAD: 'a thread of its own',
  UNKEPT_FOR_PROCESS_STATE: 'the changing state of its process or machine',
  UNKEPT_FOR_NATIVE_CODE: 'native code',
  UNKEPT_FOR_UNCHECKED_FILE: 'a file that cannot be checked, such as a pipe',
}

export type Hazard = keyof typeof HAZARDS

/** A sentence to follow a job's summary, or nothing. */
export function whyNotKept(counters: Counters): string {
  const used = Object.entries(HAZARDS).flatMap(([counter, words]) => (counters[counter] > 0 ? words : []))
  if (used.length === 0) return ''
  return ` Work was not kept for the next run, because the job's code used ${used.join(' and ')}.`
}
