// Real files read as a job's map tasks would read them, in this process.

import { listInputs } from '../../dist/lib/input/listing.js'
import { planTasks } from '../../dist/lib/input/planner.js'
import { SplitReader, skipUpTo } from '../../dist/lib/input/split-reader.js'

const DEFAULTS = { encoding: 'utf-8', codecs: [], salvage: false, maxRecordBytes: 1 << 20, maxMaps: 1e6 }

/** The map tasks for some inputs. */
export async function tasksFor(inputs, format, options = {}) {
  const { files } = await listInputs([inputs].flat(), [], undefined, options)
  return planTasks(files, format, { ...DEFAULTS, workers: 2, ...options })
}

/** The records of some splits, with each one's offset, and what was rejected. */
export async function readSplits(splits, format, { skipBad = 0, ...options } = {}) {
  const read = { records: [], offsets: [], counts: [], rejected: [], accounts: [] }
  const badRecords = skipUpTo(skipBad, (rejections) => void read.rejected.push(...rejections))
  for (const split of splits) {
    const reader = new SplitReader(split, format, { ...DEFAULTS, ...options, badRecords })
    for await (const batch of reader.batches()) {
      for (const [index, record] of batch.records.entries()) {
        read.records.push(record)
        read.offsets.push(reader.offsetOf(batch.place(index)))
      }
    }
    read.counts.push(reader.account.records)
    read.accounts.push(reader.account)
  }
  return read
}

/** Plans and reads some inputs. */
export async function readAll(inputs, format, options = {}) {
  const tasks = await tasksFor(inputs, format, options)
  return readSplits(
    tasks.flatMap((task) => task.splits),
    format,
    options,
  )
}

/** 1, 2, … `last`. */
export const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1)
