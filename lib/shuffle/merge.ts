// From any number of runs to one stream of blocks, in as few passes as memory allows.
// Only adjacent runs are joined, so a key's values stay in the order of the list.

import { countHugeBlock } from '../base/gc.js'
import type { Sliced } from '../base/pacing.js'
import { BLOCK_BYTES, type Block, type Blocks } from '../kernel/block.js'
import { MERGE_IS_FULL } from '../kernel/constants.js'
import { Tournament } from '../kernel/tournament.js'
import { CombinedBlocks } from './combined-blocks.js'
import type { Combiner } from './combiner.js'
import { type KeyRange, type Run, type RunContext, writeRun } from './run.js'
import { RunBlocks } from './run-blocks.js'

/** Wider than this, the runs' blocks crowd each other out of every cache. */
const DEFAULT_WIDTH = 256
/** A block is held as stored, as plain and in the kernel, and buffers grow by doubling. */
const BLOCKS_HELD_PER_RUN = 4

/** What the collector and the merge of one task share. */
export interface ShuffleContext extends RunContext {
  readonly combiner?: Combiner
  /** The most runs to merge at once, if memory allows. */
  readonly mergeWidth?: number
}

/** The records of several inputs, in one order. Ties go to the earlier input. */
class MergedBlocks implements Blocks {
  private tournament?: Tournament

  constructor(
    private readonly context: RunContext,
    private readonly inputs: readonly Blocks[],
  ) {}

  next(): Block | undefined {
    const { inputs, context } = this
    const interrupted = context.metrics.start('merging')
    this.tournament ??= this.start()
    const { tournament } = this
    let stop = tournament.advance()
    for (; stop >= 0; stop = tournament.advance()) tournament.feed(stop, inputs[stop].next())
    context.metrics.start(interrupted)
    return tournament.takeOutput(stop === MERGE_IS_FULL)
  }

  private start(): Tournament {
    const tournament = new Tournament(this.inputs.map((input) => input.largestBlockBytes ?? BLOCK_BYTES))
    for (const [number, input] of this.inputs.entries()) tournament.feed(number, input.next())
    return tournament
  }
}

/** Several inputs as one, with the combiner applied again. A single input needs that only if it `isUncombined`. */
export function mergeBlocks(
  context: ShuffleContext,
  inputs: readonly Blocks[],
  isUncombined = false,
): Blocks {
  if (inputs.length === 0) return { next: () => undefined }
  if (inputs.length === 1 && !isUncombined) return inputs[0]
  const merged = inputs.length === 1 ? inputs[0] : new MergedBlocks(context, inputs)
  return context.combiner ? new CombinedBlocks(context, merged, context.combiner) : merged
}

/** Merges the part of each run that lies in `range`. Its own intermediate runs are listed in `made`. */
export function* mergeRuns(
  context: ShuffleContext,
  runs: readonly Run[],
  budgetBytes: number,
  range?: KeyRange,
): Sliced<{ blocks: Blocks; made: Run[] }> {
  const interrupted = context.metrics.start('merging')
  const made = new Set<Run>()
  const open = (group: readonly Run[]) => {
    const inputs = group.map((run) => new RunBlocks(context, run, made.has(run) ? undefined : range))
    return mergeBlocks(context, inputs, group.at(0)?.isUncombined)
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
    countHugeBlock(group.reduce((total, run) => total + run.largestBlockBytes, 0)) // the merge's own memory
    made.add(joined)
    pending.splice(at, group.length, joined)
  }
  const blocks = open(pending)
  context.metrics.start(interrupted)
  return { blocks, made: [...made] }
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
