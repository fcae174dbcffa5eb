// A query over a slow pipe, such as that of `tail -F`, is answered as the pipe goes on.

import type { Following } from '../input/pauses.js'
import type { Plan } from './plan/plan.js'
import type { QueryOptions } from './plan/query.js'
import type { Preview } from './preview.js'

/** What a query can give before its input ends. Only a screen can take back a table. */
export function followingOf(
  { describe, by, agg, sort, to = 'table' }: QueryOptions,
  destination: 'screen' | 'stream' | 'file',
): Following | undefined {
  if (describe) return 'records'
  if (destination === 'file') return undefined
  if (!by && !agg) return sort ? undefined : 'records'
  return destination === 'screen' && to === 'table' ? 'totals' : undefined
}

/** Compiles a query again while it fails on a pipe that has given too little to judge by, such as a banner. */
export async function compilePatiently(
  preview: Preview,
  notify: (note: string) => void,
  compile: (notify: (note: string) => void) => Promise<Plan>,
): Promise<Plan> {
  for (;;) {
    const notes: string[] = []
    const [outcome] = await Promise.allSettled([
      compile((note) => (preview.isCutShort ? notes.push(note) : notify(note))),
    ])
    if (outcome.status === 'rejected' && (await preview.waitForMore())) continue
    for (const note of notes) notify(note)
    if (outcome.status === 'rejected') throw outcome.reason
    return outcome.value
  }
}
