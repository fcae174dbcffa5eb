// Some outputs cannot be written as their pairs are emitted: partitions, a format that must see every pair before
// it writes the first, and one whose parts cannot be joined into a stream. For those, the job gets one more step.
//
//   the last step ── folder, pair's bytes ──► the writing step ──► files
//         └── findings ──► layout ─────────────────┘
//
// It is an ordinary step, so it has every runner's retries and memory limit. Its shuffle brings each partition's
// pairs together, in the order in which they were emitted, so a partition is one file, or a few if it is large.

import { UsageError } from '../base/errors.js'
import type { Key } from '../bytes/keys.js'
import { records } from '../formats/records.js'
import type { PartWriter } from '../output/part-writer.js'
import { pairIn, pairOf, type StagedPair } from '../output/staged-pairs.js'
import type { Cursor } from '../shuffle/cursor.js'
import type { TaskAttempt } from './attempt.js'
import type { Emit, Task } from './definition.js'
import type { Emitter } from './emitter.js'
import type { MapFunction } from './mappers.js'
import { Reducer, SLICE_BYTES } from './reducer.js'
import type { OutputTarget } from './spec.js'
import type { Step } from './step.js'

/** Small files are finished several at a time, since each waits for a disk or a server. */
const CLOSING_FILES = 8
const SMALL_FILE_BYTES = 256 << 10

/** The step that must follow a job's last, if any. */
export function writingStepFor({ output: given }: Step, target: OutputTarget): Step | undefined {
  const { partitioning } = given
  const output = partitioning?.format ?? given
  if (target === 'results') return undefined
  if (partitioning && target === 'stream')
    throw new UsageError('Partitions are folders, so the job needs an output folder, as with -o DIR.')
  const stepWith = (
    map: (staged: StagedPair, emit: Emit, task: Task) => void,
    rest: Partial<Step>,
  ): Step => ({
    inputs: [{ format: records(), map: map as MapFunction }],
    output,
    codecs: [],
    isWriting: true,
    ...rest,
  })
  if (partitioning) {
    // With the task's number in the key, reducers can share a large partition.
    return stepWith(([folder, pair], emit, { index }) => emit([folder, index], pair), {
      bulkReduce: (...context) => new PartitionReducer(...context),
      hasPartitions: true,
    })
  }
  if (output.sealed && target === 'stream') {
    return stepWith(([, pair], emit) => emit(null, pair), {
      bulkReduce: (...context) => new PairReducer(...context),
      reducers: 1,
    })
  }
  return output.sealed?.needsEveryPair
    ? stepWith((staged, emit) => emit(...pairOf(staged)), { reducers: 0 })
    : undefined
}

/** Emits the staged pairs as they were. */
class PairReducer extends Reducer {
  constructor(
    protected readonly attempt: TaskAttempt,
    emitter: Emitter,
    cursor: Cursor,
  ) {
    super(attempt.shuffle, cursor, { ...attempt.callContext(emitter), isVerbatim: false })
  }

  protected override emitRecord(): void {
    this.options.emitter.emit(...this.pair())
  }

  /** It follows the tag of a Buffer. */
  protected pair(): [key: Key, value: unknown] {
    const { cursor } = this
    return pairIn(cursor, cursor.valueAt + 1, cursor.end)
  }
}

/** Writes each folder's pairs to a file in it. */
class PartitionReducer extends PairReducer {
  private file?: { readonly folder: string; readonly part: PartWriter; readonly startBytes: number }
  private readonly closing: Promise<void>[] = []

  override get key(): Key | undefined {
    return this.file?.folder
  }

  override async slice(): Promise<boolean> {
    for (const limit = this.bytes + SLICE_BYTES; this.hasRecord && this.bytes < limit; this.advance()) {
      if (!this.inGroup) await this.enterFolder()
      this.file?.part.emit(...this.pair())
      this.options.emitter.pairs++
    }
    if (this.hasRecord) await this.file?.part.settle()
    else await this.closeFile(0)
    return this.hasRecord
  }

  private async enterFolder(): Promise<void> {
    this.startGroup()
    const [folder] = super.key as [string]
    if (folder === this.file?.folder) return
    await this.closeFile(this.bytes - (this.file?.startBytes ?? 0) < SMALL_FILE_BYTES ? CLOSING_FILES : 0)
    this.file = { folder, part: this.attempt.openPartition(folder), startBytes: this.bytes }
  }

  /** Waits until no more than this many files are still closing. */
  private async closeFile(stillClosing: number): Promise<void> {
    const closed = this.file?.part.close()
    if (closed) this.closing.push(closed)
    closed?.catch(() => {}) // it is awaited in its turn
    while (this.closing.length > stillClosing) await this.closing.shift()
    this.options.workerState.markAlive()
  }
}
