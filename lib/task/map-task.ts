// A map task: splits → InputFormat → mapper → collector → runs, or straight to the output if map-only.

import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { countOf } from '../input/bulk-batch.js'
import { fetchingAhead } from '../input/fetched-objects.js'
import type { Batch } from '../input/format.js'
import { SegmentSplitReader } from '../input/segment-split-reader.js'
import type { Split } from '../input/split.js'
import { SplitReader, type SplitReadOptions } from '../input/split-reader.js'
import { PartWriter } from '../output/part-writer.js'
import { type BlockStore, readBlocks } from '../scratch/blocks.js'
import { adviceOnFormat } from './advice.js'
import { TaskAttempt } from './attempt.js'
import { WINDOW_SHARE } from './call-window.js'
import { batchesInTurn, startCalls } from './concurrent-map.js'
import type { TaskEnvironment } from './environment.js'
import { trackingKeyTypes } from './key-types.js'
import { MapOutput } from './map-output.js'
import { MapStream, type SplitBatch } from './map-stream.js'
import type { MapFunction } from './mappers.js'
import { Rejects } from './rejects.js'
import type { MapResult, MapSpec } from './spec.js'
import type { WorkerState } from './worker-state.js'

/** As in Hadoop, the last third of a map task's progress is its sort. */
const READING_SHARE = 2 / 3

const NO_RECORDS: Batch<never> = { records: [], place: () => ({ offset: 0 }) }

/** Under `--state`: one part of a larger map task, with a reader of its own. */
export interface MapPart {
  /** The number of its split in that task, and how many of that split's records came before it. */
  readonly split: number
  readonly recordsBefore: number
  open(options: SplitReadOptions): SplitReader<unknown>
  /** The whole task's progress, from 0 to 1. */
  progress(): number
}

export function runMapTask(environment: TaskEnvironment, spec: MapSpec, part?: MapPart): Promise<MapResult> {
  const attempt = new TaskAttempt(environment, spec, 'map')
  const { step, shuffle } = attempt
  const { settings, workerState } = environment
  const rejects = new Rejects(shuffle.store, spec.skipsLeft, settings.skipBad)
  const { stagedInput } = spec
  const options = readOptions(environment, rejects)
  // Each of its pairs has been emitted already, so none may be refused.
  if (step.isWriting) options.maxRecordBytes = Infinity
  if (stagedInput) options.openStream = () => readBlocks(shuffle.store, stagedInput)
  const readers = spec.splits.map(
    (split) => part?.open(options) ?? readerOf(environment, shuffle.store, { ...spec, split }, options),
  )

  return attempt.run(async () => {
    const input = step.inputs[spec.input]
    await input.prepare?.(environment)
    const window = input.map && attempt.openWindow<SplitBatch>()
    const reservedBytes = (spec.reservedBytes ?? 0) + (window ? WINDOW_SHARE * settings.bufferBytes : 0)
    const output =
      spec.reducers === 0 ? undefined : new MapOutput(environment, shuffle, { ...spec, reservedBytes })
    const sink = output?.collector ?? attempt.openPart()
    const keyTypes = new Set<string>()
    const emitter = attempt.emitterTo(
      step.inputs.length > 1 && spec.reducers !== 0 ? trackingKeyTypes(sink, keyTypes) : sink,
    )

    const batches = batchesOf(readers, spec.sampleRecords, part)
    const feeding = window?.feed(() => startCalls(window, batches, input.map as MapFunction, emitter))
    const mapStream = new MapStream(attempt, input, emitter, sink, window)
    // A pipeline that has failed waits for its source to end.
    mapStream.once('error', () => window?.stop())

    await pipeline(
      Readable.from(window ? batchesInTurn(window) : batches, { highWaterMark: 0 }),
      mapStream,
      progressMeter(spec, workerState, (fraction) => {
        workerState.progress =
          part?.progress() ?? (sink instanceof PartWriter ? fraction : READING_SHARE * fraction)
      }),
      { signal: attempt.task.signal },
    )
    await feeding
    await attempt.cleanUp(emitter)
    shuffle.metrics.start('writing')
    if (sink instanceof PartWriter) await sink.close()
    const { runs, tasks } = (await output?.finish(spec.index)) ?? { runs: [], tasks: [spec.index] }

    for (const { continuedLines, unmatched, rowGroups } of readers) {
      if (continuedLines > 0) shuffle.metrics.count('CONTINUED_LINES', continuedLines)
      if (unmatched > 0) shuffle.metrics.count('UNMATCHED_RECORDS', unmatched)
      if (rowGroups.all > 0) shuffle.metrics.count('ROW_GROUPS', rowGroups.all)
      if (rowGroups.skipped > 0) shuffle.metrics.count('SKIPPED_ROW_GROUPS', rowGroups.skipped)
    }
    const accounts = readers.map((reader) => reader.account)
    for (const { records, rejected, bytes, holeBytes, damage } of accounts) {
      shuffle.metrics.count('MAP_INPUT_RECORDS', records)
      shuffle.metrics.count('MAP_SKIPPED_RECORDS', rejected)
      if (!stagedInput) shuffle.metrics.count('BYTES_READ', bytes)
      if (holeBytes > 0) shuffle.metrics.count('SKIPPED_NUL_BYTES', holeBytes)
      if (damage) shuffle.metrics.count('SALVAGED_FILES')
    }
    shuffle.metrics.count('MAP_OUTPUT_RECORDS', emitter.pairs)
    return {
      runs,
      tasks,
      accounts,
      rejects: rejects.close(),
      firstRejections: rejects.first,
      keyTypes: [...keyTypes],
      fileWasRead: attempt.task.fileWasRead,
    }
  })
}

/** The reader of a split, or of one segment of it. */
export function readerOf(
  { steps, slots, askRunner }: TaskEnvironment,
  store: BlockStore,
  { step, input, split, segment }: Pick<MapSpec, 'step' | 'input' | 'segment'> & { split: Split },
  options: SplitReadOptions,
): SplitReader<unknown> {
  const { format } = steps[step].inputs[input]
  if (!segment) return new SplitReader(split, format, options)
  return new SegmentSplitReader(split.file, segment, format, { ...options, store, slots, askRunner })
}

/** The options for reading splits that follow from a job's settings. */
export function readOptions(environment: TaskEnvironment, badRecords: SplitReadOptions['badRecords']) {
  const { encoding, maxRecordBytes, salvage, audience } = environment.settings
  const { codecs, openStream } = environment
  return {
    encoding,
    maxRecordBytes,
    salvage,
    codecs,
    openStream,
    badRecords,
    audience,
    advise: adviceOnFormat,
  }
}

async function* batchesOf(
  readers: readonly SplitReader<unknown>[],
  sampleRecords = Infinity,
  part?: MapPart,
): AsyncGenerator<SplitBatch> {
  for (const [split, reader] of fetchingAhead([...readers.entries()], ([, one]) => one.split.file)) {
    let recordsBefore = part?.recordsBefore ?? 0
    const itemOf = (batch: Batch<unknown>): SplitBatch => ({
      batch,
      reader,
      split: part?.split ?? split,
      recordsBefore,
      refused: reader.takeRefused(),
    })
    try {
      for await (const batch of reader.batches()) {
        yield itemOf(batch)
        recordsBefore += countOf(batch)
        if (recordsBefore >= sampleRecords) break
      }
    } catch (error) {
      return yield { ...itemOf(NO_RECORDS), failure: { error } }
    }
    const last = itemOf(NO_RECORDS)
    if (last.refused.length > 0) yield last
  }
}

function progressMeter(
  { splits, stagedInput, segment }: MapSpec,
  workerState: WorkerState,
  report: (fraction: number) => void,
): Writable {
  const bytesBefore = [0]
  for (const { start, end } of splits) bytesBefore.push(bytesBefore[bytesBefore.length - 1] + end - start)
  const totalBytes = stagedInput || segment ? 0 : bytesBefore[splits.length]
  return new Writable({
    objectMode: true,
    write({ batch, split, reader }: SplitBatch, _encoding, done) {
      workerState.countRecords(countOf(batch))
      if (totalBytes > 0) report(Math.min(1, (bytesBefore[split] + reader.account.bytes) / totalBytes))
      done()
    },
  })
}
