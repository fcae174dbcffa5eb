// A run is a file of records, written once and read front to back.
// Invariant: sort keys never decrease, and no record crosses a block.
//
//   run    = block(record* slack)*  block(sample*)
//   sample = blockAt:f64le  plainAt:f64le  keyBytes:u16le  groupKey
//
// The samples are its index: evenly spaced, at most 256, and cut short if a key is long.

import type { Metrics } from '../base/metrics.js'
import type { Sliced } from '../base/pacing.js'
import { ByteWriter, SLACK_BYTES, viewOf } from '../bytes/byte-writer.js'
import {
  type BlockFile,
  BlockReader,
  type BlockStore,
  BlockWriter,
  LARGE_BLOCK_BYTES,
} from '../scratch/blocks.js'
import type { KeyLayout } from './key-layout.js'
import { Cursor, compareBytes } from './record.js'

/** A block of every run in a merge fits the second-level cache, and LZ4 looks back no further. */
const BLOCK_BYTES = 64 << 10
const MAX_SAMPLES = 256
const MAX_SAMPLE_KEY_BYTES = 1024
const SAMPLE_HEADER_BYTES = 18
const SLACK = Buffer.alloc(SLACK_BYTES)

/** A finished run, as plain JSON. */
export interface Run extends BlockFile {
  readonly indexAt: number
  readonly records: number
  readonly plainBytes: number
  /** Set if a key may repeat although the job has a combiner, as it does after Hadoop's shuffle. */
  readonly isUncombined?: boolean
}

/** What writing and reading runs takes. */
export interface RunContext {
  readonly store: BlockStore
  readonly layout: KeyLayout
  readonly metrics: Metrics
}

/** The sort keys `[from, to)`. A missing bound is open. No bound lies inside a group. */
export interface KeyRange {
  readonly from?: Uint8Array
  readonly to?: Uint8Array
}

/** One record of a run's index. */
export interface Sample {
  readonly key: Buffer
  readonly blockAt: number
  /** How many bytes of records come before it. */
  readonly plainAt: number
}

/** Writes a cursor's records as a run, yielding after each block. */
export function* writeRun(context: RunContext, cursor: Cursor): Sliced<Run> {
  const writer = new RunWriter(context)
  while (writer.writeBlock(cursor)) yield
  return writer.close()
}

class RunWriter {
  private readonly file: BlockWriter
  private readonly block = new ByteWriter(2 * BLOCK_BYTES)
  private samples: Sample[] = []
  private sampleEveryBytes = 1
  private nextSampleAt = 0
  private plainBytes = 0
  private records = 0

  constructor(private readonly context: RunContext) {
    this.file = new BlockWriter(context.store)
  }

  /** False when the cursor has no more. */
  writeBlock(cursor: Cursor): boolean {
    const { block } = this
    let sampleAt = this.sampleOffset()
    while (block.at < BLOCK_BYTES && cursor.step()) {
      this.records++
      if (cursor.end - cursor.start > LARGE_BLOCK_BYTES) return this.writeAlone(cursor)
      if (block.at >= sampleAt) sampleAt = this.sample(cursor)
      block.copy(cursor, cursor.start, cursor.end)
    }
    const full = block.at >= BLOCK_BYTES
    this.flush()
    return full
  }

  close(): Run {
    const { block, records, plainBytes } = this
    const indexAt = this.file.bytes
    for (const { key, blockAt, plainAt } of this.samples) {
      block.reserve(SAMPLE_HEADER_BYTES)
      block.view.setFloat64(block.at, blockAt, true)
      block.view.setFloat64(block.at + 8, plainAt, true)
      block.view.setUint16(block.at + 16, key.length, true)
      block.at += SAMPLE_HEADER_BYTES
      block.append(key)
    }
    this.file.write(block.written())
    this.context.metrics.count('SPILLED_RECORDS', records)
    this.context.metrics.count('SPILLED_BYTES', this.file.bytes)
    return { ...this.file.close(), indexAt, records, plainBytes }
  }

  private flush(): void {
    const { block } = this
    if (block.at === 0) return
    this.plainBytes += block.at
    block.append(SLACK)
    this.file.write(block.written())
    block.at = 0
  }

  /** Writes a huge record from where it lies, with the slack that follows it there. */
  private writeAlone(cursor: Cursor): true {
    this.flush()
    if (this.sampleOffset() <= 0) this.sample(cursor)
    this.plainBytes += cursor.end - cursor.start
    this.file.write(cursor.bytes.subarray(cursor.start, cursor.end + SLACK_BYTES))
    return true
  }

  private sample(cursor: Cursor): number {
    const plainAt = this.plainBytes + this.block.at
    if (this.samples.length === MAX_SAMPLES) {
      this.samples = this.samples.filter((_, index) => index % 2 === 0)
      this.sampleEveryBytes = plainAt / this.samples.length
    }
    const end = Math.min(this.context.layout.groupEnd(cursor), cursor.keyAt + MAX_SAMPLE_KEY_BYTES)
    this.samples.push({
      key: Buffer.from(cursor.bytes.subarray(cursor.keyAt, end)),
      blockAt: this.file.bytes,
      plainAt,
    })
    this.nextSampleAt = plainAt + this.sampleEveryBytes
    return this.sampleOffset()
  }

  /** Where in the current block the next sample is due. */
  private sampleOffset(): number {
    return Math.min(BLOCK_BYTES, this.nextSampleAt - this.plainBytes) | 0
  }
}

/** A run's index, in key order. */
export function samplesOf(store: BlockStore, run: Run): Sample[] {
  const index = new BlockReader(store, run, run.indexAt).next()
  const samples: Sample[] = []
  for (let at = 0; at < index.length; ) {
    const end = at + SAMPLE_HEADER_BYTES + index.readUInt16LE(at + 16)
    const key = index.subarray(at + SAMPLE_HEADER_BYTES, end)
    samples.push({ key, blockAt: index.readDoubleLE(at), plainAt: index.readDoubleLE(at + 8) })
    at = end
  }
  return samples
}

/** The records of a run that lie in a range. */
export class RunCursor extends Cursor {
  private readonly blocks: BlockReader
  private readonly to?: ByteWriter
  private from?: ByteWriter
  private blockEnd = 0

  constructor(
    private readonly context: RunContext,
    private readonly run: Run,
    { from, to }: KeyRange = {},
  ) {
    super()
    const before = from && samplesOf(context.store, run).findLast(({ key }) => key.compare(from) < 0)
    this.blocks = new BlockReader(context.store, run, before?.blockAt)
    this.from = from && boundOf(from)
    this.to = to && boundOf(to)
  }

  step(): boolean {
    for (;;) {
      if (this.end === this.blockEnd && !this.readBlock()) return false
      this.moveTo(this.end)
      if (this.from) {
        if (this.isBefore(this.from)) continue
        this.from = undefined
      }
      return !this.to || this.isBefore(this.to)
    }
  }

  private isBefore(bound: ByteWriter): boolean {
    return compareBytes(this.view, this.keyAt, this.valueAt, bound.view, 0, bound.at) < 0
  }

  private readBlock(): boolean {
    if (this.blocks.position === this.run.indexAt) return false
    const { metrics } = this.context
    const interrupted = metrics.start('merging')
    this.bytes = this.blocks.next()
    this.view = viewOf(this.bytes)
    this.blockEnd = this.bytes.length - SLACK_BYTES
    this.end = 0
    metrics.start(interrupted)
    return true
  }
}

function boundOf(key: Uint8Array): ByteWriter {
  const bound = new ByteWriter(key.length)
  bound.append(key)
  return bound
}
