import type { Packr } from 'msgpackr'
import { checkKeyOf, checkOptions } from '../base/arguments.js'
import { Metrics } from '../base/metrics.js'
import { breathe } from '../base/pacing.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import type { Key } from '../bytes/keys.js'
import { assertCopiesWhole } from '../bytes/lost-content.js'
import { Cloned, readValue, rememberingPackr } from '../bytes/values.js'
import { Cursor } from '../shuffle/cursor.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import { SortingCollector } from '../shuffle/sorting-collector.js'
import type { Unannotated } from '../task/definition.js'
import { arenaWithin, budgetOf, type SortingOptions } from './buffers.js'
import { blameRecord, type DuplexOf, Operator, type Stage, type Take } from './operator.js'
import { Workspace } from './workspace.js'

const RECORDS_PER_LOOK_AT_CLOCK = 16

/** Options of `sortBy`. */
export interface SortByOptions extends SortingOptions {
  /** Keeps only the first record of each key. */
  unique?: boolean
}

/**
 * A stable sort of more records than fit in memory. They come out as `structuredClone` would copy them, and one
 * whose copy would lack some of its content is refused.
 */
export function sortBy<T = Unannotated>(keyOf: (record: T) => Key, options: SortByOptions = {}): DuplexOf<T> {
  const { memory, unique = false, tmp, signal } = options
  checkOptions('sortBy', options, ['memory', 'unique', 'tmp', 'signal'])
  checkKeyOf('sortBy()', keyOf)
  const budgetBytes = budgetOf(memory)
  const workspace = new Workspace(tmp)

  async function open(give: Take): Promise<Stage> {
    const context = { store: await workspace.store(), layout: new KeyLayout(), metrics: new Metrics() }
    const collector = new SortingCollector(context, arenaWithin(budgetBytes))
    const packr = rememberingPackr()
    let records = 0
    return {
      take(record) {
        records++
        try {
          assertCopiesWhole(record)
          collector.emit(keyOf(record as T), typeof record === 'object' ? new Cloned(record, packr) : record)
        } catch (error) {
          throw workspace.scratch.failure ?? blameRecord(error, records, record)
        }
        return collector.settle() ?? breatheAfter(records)
      },
      finish: async () =>
        giveValues(new Cursor(await collector.drain(workspace.signal)), packr, unique, give),
    }
  }
  return new Operator(workspace, open, signal)
}

function breatheAfter(records: number): Promise<void> | undefined {
  return records % RECORDS_PER_LOOK_AT_CLOCK === 0 ? breathe() : undefined
}

async function giveValues(cursor: Cursor, packr: Packr, unique: boolean, give: Take): Promise<void> {
  const lastKey = new ByteWriter()
  for (let records = 1; cursor.step(); records++) {
    const isRepeat = lastKey.at > 0 && cursor.startsWith(lastKey)
    if (unique && !isRepeat) {
      lastKey.at = 0
      lastKey.copy(cursor, cursor.keyAt, cursor.valueAt)
    }
    const pause =
      (isRepeat ? undefined : give(readValue(cursor, cursor.valueAt, cursor.end, packr))) ??
      breatheAfter(records)
    if (pause) await pause
  }
}
