import type { Duplex } from 'node:stream'
import { checkKeyOf, checkOptions, FLAG } from '../base/arguments.js'
import { Metrics } from '../base/metrics.js'
import { maybeYield } from '../base/pacing.js'
import type { DuplexOf } from '../base/typed-streams.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import type { Key } from '../bytes/keys.js'
import { assertCopiesWhole } from '../bytes/lost-content.js'
import { Collector } from '../shuffle/collector.js'
import { Cursor } from '../shuffle/cursor.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import type { Unannotated } from '../task/definition.js'
import { arenaWithin, budgetOf, SORTING_OPTIONS, type SortingOptions } from './buffers.js'
import { blameRecord, type Consumer, Operator, type Transformer } from './operator.js'
import { RecordPacker } from './record-packer.js'
import { ScratchFolder } from './scratch-folder.js'

const RECORDS_PER_CLOCK_CHECK = 16
/** In the shuffle, a value opens with a byte for its type. */
const TAG_BYTES = 1

/** Options of `sortBy`. */
export interface SortByOptions extends SortingOptions {
  /** Keeps only the first record of each key. */
  unique?: boolean | undefined
}

/**
 * A stable sort of more records than fit in memory. They come out as `structuredClone` would copy them, and one
 * whose copy would lack some of its content is refused.
 */
export function sortBy<T = Unannotated>(keyOf: (record: T) => Key, options: SortByOptions = {}): DuplexOf<T> {
  checkKeyOf('sortBy()', keyOf)
  checkOptions('sortBy', options, { unique: FLAG, ...SORTING_OPTIONS })
  const { memory, unique = false, tmp, signal } = options
  const budgetBytes = budgetOf(memory)
  const scratchFolder = new ScratchFolder(tmp)

  async function open(push: Consumer): Promise<Transformer> {
    const context = { store: await scratchFolder.store(), layout: new KeyLayout(), metrics: new Metrics() }
    const collector = new Collector(context, arenaWithin(budgetBytes))
    const packer = new RecordPacker()
    let records = 0
    return {
      transform(record) {
        records++
        try {
          assertCopiesWhole(record)
          collector.emit(keyOf(record as T), packer.pack(record))
        } catch (error) {
          throw scratchFolder.scratch.failure ?? blameRecord(error, records, record)
        }
        return collector.settle() ?? maybeYieldAfter(records)
      },
      flush: async () =>
        pushValues(new Cursor(await collector.drain(scratchFolder.signal)), packer, unique, push),
    }
  }
  return new Operator(scratchFolder, open, signal) as Duplex as DuplexOf<T>
}

function maybeYieldAfter(records: number): Promise<void> | undefined {
  return records % RECORDS_PER_CLOCK_CHECK === 0 ? maybeYield() : undefined
}

async function pushValues(cursor: Cursor, packer: RecordPacker, unique: boolean, push: Consumer) {
  const lastKey = new ByteWriter()
  for (let records = 1; cursor.step(); records++) {
    const isRepeat = lastKey.at > 0 && cursor.startsWith(lastKey)
    if (unique && !isRepeat) {
      lastKey.at = 0
      lastKey.copy(cursor, cursor.keyAt, cursor.valueAt)
    }
    const pause =
      (isRepeat ? undefined : push(packer.unpack(cursor, cursor.valueAt + TAG_BYTES, cursor.end))) ??
      maybeYieldAfter(records)
    if (pause) await pause
  }
}
