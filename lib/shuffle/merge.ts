// From any number of runs to one cursor, in as few passes as memory allows.
// Only adjacent runs are joined, so a key's values stay in the order of the list.

import type { Sliced } from '../base/pacing.js'
import type { Combiner } from './combiner.js'
import { CombiningCursor } from './combining-cursor.js'
import { LoserTree } from './loser-tree.js'
import type { Cursor } from './record.js'
import { type KeyRange, type Run, type RunContext, RunCursor, writeRun } from './run.js'

/** Wider than this, the runs' blocks crowd each other out of every cache. */
const DEFAULT_WIDTH = 256
/** A reader holds a block as stored and as plain, in buffers that grow by doubling. */
const BLOCKS_HELD_PER_RUN = 4

/** What the collector and the merge of one task share. */
export interface ShuffleContext extends RunContext {
  readonly combiner?: Combiner
  /** The most runs to merge at once, if memory allows. */
  readonly mergeWidth?: number
}

/** Several cursors as one, with the combiner applied again. A lone one needs that only if it `isUncombined`. */
export function mergeCursors(
  context: ShuffleContext,
  cursors: readonly Cursor[],
  isUncombined = false,
): Cursor {
  if (cursors.length === 1 && !isUncombined) return cursors[0]
  const merged = cursors.length === 1 ? cursors[0] : new LoserTree(cursors)
  return context.combiner ? new CombiningCursor(context, merged, context.combiner) : merged
}

/** Merges the part of each run that lies in `range`. Its own intermediate runs are listed in `made`. */
export function* mergeRuns(
  context: ShuffleContext,
  runs: readonly Run[],
  budgetBytes: number,
  range?: KeyRange,
): Sliced<{ cursor: Cursor; made: Run[] }> {
  const interrupted = context.metrics.start('merging')
  const made = new Set<Run>()
  const open = (group: readonly Run[]) => {
    const cursors = group.map((run) => new RunCursor(context, run, made.has(run) ? undefined : range))
    return mergeCursors(context, cursors, group.at(0)?.isUncombined)
  }
  const widthFrom = (start: number) =>
    fittingWidth(pending, start, budgetBytes, context.mergeWidth ?? DEFAULT_WIDTH)

  const pending = [...runs]
  for (let at = 0; widthFrom(0) < pending.length; at++) {
    if (at >= pending.length - 1) at = 0
    // Join no more than it takes for the last merge to fit.
    const group = pending.slice(at, at + Math.min(widthFrom(at), pending.length - widthFrom(0) + 1))
    const joined = yield* writeRun(context, open(group))
    for (const run of group) if (made.delete(run)) context.store.scratch.remove(run.path)
    made.add(joined)
    pending.splice(at, group.length, joined)
  }
  const cursor = open(pending)
  context.metrics.start(interrupted)
  return { cursor, made: [...made] }
}

/** How many runs from `start` on can be open together: at least two. */
function fittingWidth(runs: readonly Run[], start: number, budgetBytes: number, maxWidth: number): number {
  let width = 0
  for (let bytes = 0; start + width < runs.length && width < maxWidth; width++) {
    bytes += BLOCKS_HELD_PER_RUN * runs[start + width].largestBlockBytes
    if (bytes > budgetBytes && width >= 2) break
  }
  return width
}
