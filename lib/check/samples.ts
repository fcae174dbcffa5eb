// The records that a check runs on: the first of a few files, spread over each input.

import { UsageError } from '../base/errors.js'
import type { Settings } from '../base/settings.js'
import { describe, sampleOf } from '../base/text.js'
import { copyOf } from '../bytes/values.js'
import type { Batch } from '../input/format.js'
import { isHidden } from '../input/hidden-names.js'
import { type ArchiveOptions, listInputs } from '../input/listing.js'
import { wholeFile } from '../input/split.js'
import { SplitReader, type SplitReadOptions } from '../input/split-reader.js'
import { assertInputsMatch } from '../task/plan.js'
import type { Step } from '../task/step.js'
import { copyIfPlain, type Pair, type SampledRecord } from './trial.js'

const MAX_FILES = 8

/** About `count` records from each of a first step's inputs. */
export async function readSamples(
  { inputs }: Step,
  globs: Settings['input'],
  count: number,
  options: SplitReadOptions & ArchiveOptions,
): Promise<SampledRecord[]> {
  assertInputsMatch(
    inputs.map(({ name = '' }) => name),
    Object.keys(globs),
  )
  const samples: SampledRecord[] = []
  for (const [input, { name = '', format }] of inputs.entries()) {
    const listed = await listInputs(globs[name], [], isHidden, options)
    const files = listed.files.filter((file) => file.isStream || file.size > 0)
    const chosen = files.filter((_, index) => index % Math.ceil(files.length / MAX_FILES) === 0)
    for (const file of chosen) {
      const reader = new SplitReader(wholeFile(file), format, options)
      let left = Math.ceil(count / chosen.length)
      for await (const batch of reader.batches()) {
        for (let index = 0; index < batch.records.length && left > 0; index++, left--)
          samples.push(sampleAt(reader, batch, index, input))
        if (left === 0) break
      }
    }
  }
  if (samples.length === 0) throw new UsageError('The input has no records to check the job on.')
  return samples
}

function sampleAt(reader: SplitReader<unknown>, batch: Batch<unknown>, index: number, input: number) {
  const record = batch.records[index]
  const place = batch.place(index)
  const text = batch.text?.(index)
  return {
    input,
    record: () => copyIfPlain(record),
    origin: {
      batch: { records: [record], place: () => place, text: text === undefined ? undefined : () => text },
      file: reader.split.file.name,
      offsetOf: () => reader.offsetOf(place),
    },
    describe: async () =>
      `${await reader.describe(place)}: ${text === undefined ? describe(record) : sampleOf(text)}`,
  }
}

/** One step's output as the next one's records. */
export function samplesFrom(pairs: readonly Pair[]): SampledRecord[] {
  return pairs.map((pair) => ({ input: 0, record: () => copyOf(pair), describe: async () => describe(pair) }))
}
