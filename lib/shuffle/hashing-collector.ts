// The collector for jobs with `combine`. It folds pairs in a key table for as long as keys repeat.
// While they do not, a table costs more than it saves, and pairs are sorted first and folded afterwards.

import type { Sliced } from '../base/pacing.js'
import type { Blocks } from '../kernel/block.js'
import type { Arena } from './arena.js'
import { Collector } from './collector.js'
import type { Combiner } from './combiner.js'
import { KeyTable } from './key-table.js'
import type { ShuffleContext } from './merge.js'
import type { Run } from './run.js'

/** The next arena is hashed if the last run combined at least this many pairs per key. */
const WORTHWHILE_PAIRS_PER_KEY = 1.25
/** A table that has this many keys, and almost no repeats, is dropped without waiting for it to fill. */
const TRIAL_KEYS = 1 << 15
const MIN_TRIAL_PAIRS_PER_KEY = 1.002

export class HashingCollector extends Collector {
  private table: KeyTable | undefined
  /** How many pairs went into what was last sorted. */
  private sortedPairs = 0
  private tableFullness = 0

  constructor(
    context: ShuffleContext,
    arena: Arena,
    private readonly combiner: Combiner,
    kept?: KeyTable,
  ) {
    super(context, arena)
    this.table = kept ?? new KeyTable(arena, context.layout, combiner)
  }

  override emit(key: unknown, value: unknown): void {
    if (this.spilling) this.spillSync()
    const { table } = this
    if (!table) super.emit(key, value)
    else if (table.add(key, value) && this.fullness() >= 1) this.spillSync()
  }

  override settle(): Promise<void> | undefined {
    this.table?.releaseKeys()
    return super.settle()
  }

  /** In place of `finish`: its table, if that holds all its pairs and later ones could join them in any order. */
  keepTable(): KeyTable | undefined {
    const { table } = this
    table?.flush()
    if (!table?.canBeKept || this.runs.length > 0 || this.spilling) return undefined
    this.count(table)
    return table
  }

  protected override fullness(): number {
    const { table } = this
    if (!table) return super.fullness()
    this.tableFullness = table.fullness()
    const failedTrial = table.keys >= TRIAL_KEYS && table.pairs < MIN_TRIAL_PAIRS_PER_KEY * table.keys
    if (!failedTrial || table.hasBoxes) return this.tableFullness
    table.dropSlots()
    this.table = undefined
    return super.fullness()
  }

  protected override recentFullness(): number {
    return this.table ? this.tableFullness : super.recentFullness()
  }

  protected override get runBytes(): number {
    return super.runBytes + (this.table?.boxedBytes ?? 0)
  }

  protected override sorted(): Sliced<Blocks> {
    const { table, arena } = this
    this.sortedPairs = table?.pairs ?? arena.records
    if (!table) return super.sorted()
    this.count(table)
    this.context.metrics.count('COMBINE_OUTPUT_RECORDS', table.keys)
    return table.sorted()
  }

  protected override spilled(run: Run): void {
    const { arena, context, combiner } = this
    super.spilled(run)
    const repeats = this.sortedPairs >= WORTHWHILE_PAIRS_PER_KEY * run.records
    this.table = repeats ? new KeyTable(arena, context.layout, combiner) : undefined
  }

  private count(table: KeyTable): void {
    const { pairs, pairBytes } = table.takeCounts()
    this.context.metrics.count('MAP_OUTPUT_BYTES', pairBytes)
    this.context.metrics.count('COMBINE_INPUT_RECORDS', pairs)
  }
}

/** The collector that suits a job. It continues the `kept` table of an earlier one, or else empties the arena. */
export function collectorFor(context: ShuffleContext, arena: Arena, kept?: KeyTable): Collector {
  const { combiner } = context
  if (!kept) arena.clear()
  return combiner ? new HashingCollector(context, arena, combiner, kept) : new Collector(context, arena)
}
