// Splits as Hadoop cuts and numbers them. A mapper that keeps state sees its split, and a job with no
// reducers writes a part file for each, so the engine's own planner would give another result.

import { detectCodec } from '../../../codecs/registry.js'
import { countOf } from '../../input/bulk-batch.js'
import { overlapsItself } from '../../input/byte-batches.js'
import type { InputFormat } from '../../input/format.js'
import { splitsOf } from '../../input/planner.js'
import { type InputFile, type Split, wholeFile } from '../../input/split.js'
import { SplitReader, skipUpTo } from '../../input/split-reader.js'
import { storedHead } from '../../input/stored-bytes.js'
import { storageFor } from '../../storage/locate.js'
import type { InputSpec } from './spec.js'

/** The defaults of Hadoop's local runner, and of a cluster. */
const LOCAL = { maps: 1, blockBytes: 32 << 20 }
const CLUSTER = { maps: 2, blockBytes: 128 << 20 }
const MIN_SEQUENCE_SPLIT_BYTES = 102_400
const MAX_LINE_BYTES = 64 << 20

/** One split for each map task, the largest first. */
export async function planSplits(
  files: readonly InputFile[],
  input: InputSpec,
  format: InputFormat<never>,
): Promise<Split[][]> {
  const totalBytes = files.reduce((total, file) => total + file.size, 0)
  const splitsByFile: Split[][] = []
  for (const file of files) {
    if (input.kind === 'nLines' && (await hadoopCanSplit(file, input))) {
      splitsByFile.push(await lineSplits(file, input.lines, format))
      continue
    }
    // A file's head may cost a request, so it is read only if there is something to cut.
    const splits = splitsOf(file, await splitBytes(file, totalBytes, input))
    splitsByFile.push(splits.length > 1 && (await hadoopCanSplit(file, input)) ? splits : [wholeFile(file)])
  }
  const sizeOf = ({ start, end }: Split) => end - start
  return splitsByFile
    .flat()
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .map((split) => [split])
}

async function hadoopCanSplit(file: InputFile, input: InputSpec): Promise<boolean> {
  if (file.isStream) return false
  if (input.kind === 'text' && input.delimiter && overlapsItself(Buffer.from(input.delimiter))) return false
  const codec = detectCodec(file.name, await storedHead(file), [])
  return !codec || (codec.name === 'bzip2' && (input.kind === 'text' || input.kind === 'keyValue'))
}

async function splitBytes(file: InputFile, totalBytes: number, input: InputSpec): Promise<number> {
  const { isLocal } = await storageFor(file.path)
  const defaults = isLocal ? LOCAL : CLUSTER
  const goalBytes = Math.floor(totalBytes / ((input.maps ?? defaults.maps) || 1))
  const blockBytes = (isLocal ? input.localBlockBytes : input.hdfsBlockBytes) ?? defaults.blockBytes
  const floorBytes = input.kind === 'sequenceFile' ? MIN_SEQUENCE_SPLIT_BYTES : 1
  return Math.max(floorBytes, input.minBytes, Math.min(goalBytes, blockBytes))
}

/** Each cut is a byte early, because a split skips the line in which it starts. */
async function lineSplits(file: InputFile, linesEach: number, format: InputFormat<never>): Promise<Split[]> {
  const options = { encoding: 'utf-8', codecs: [], maxRecordBytes: MAX_LINE_BYTES, salvage: false }
  const reader = new SplitReader(wholeFile(file), format, { ...options, badRecords: skipUpTo(0) })
  const starts: number[] = []
  let lines = 0
  for await (const batch of reader.batches()) {
    for (let index = 0; index < countOf(batch); index++)
      if (lines++ % linesEach === 0) starts.push(batch.place(index).offset)
  }
  return starts.map((start, index) => ({
    file,
    start: Math.max(0, start - 1),
    end: (starts.at(index + 1) ?? file.size) - 1,
  }))
}
