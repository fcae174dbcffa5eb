// A run is a file of records, written once and read front to back.
// Invariant: sort keys never decrease, and no record crosses a block.
//
//   run    = block(record* slack)*  block(sample*)
//   sample = blockAt:f64le  plainAt:f64le  keyBytes:u16le  groupKey
//
// The samples are its index: evenly spaced, at most 256, and cut short if a key is long.

import type { Metrics } from '../base/metrics.js'
import type { Sliced } from '../base/pacing.js'
import { ByteWriter, SLACK, SLACK_BYTES } from '../bytes/byte-writer.js'
import { BLOCK_BYTES, type Block, type Blocks } from '../kernel/block.js'
import { type BlockFile, BlockReader, type BlockStore, BlockWriter } from '../scratch/blocks.js'
import type { KeyLayout } from './key-layout.js'
import { keyStart, recordEnd } from './record.js'

const MAX_SAMPLES = 256
const MAX_SAMPLE_KEY_BYTES = 1024
const SAMPLE_HEADER_BYTES = 18

/** A finished run, as plain JSON. */
export interface Run extends BlockFile {
  readonly indexAt: number
  readonly records: number
  readonly plainBytes: number
  /** Set if a key may repeat although the job has a combiner, as it does after Hadoop's shuffle. */
  readonly isUncombined?: boolean
}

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
interface Sample {
  readonly key: Buffer
  readonly blockAt: number
  /** How many bytes of records come before it. */
  readonly plainAt: number
}

/** About the most that a run of this many bytes of records takes, if it is not compressed. */
export function runBytesFor(plainBytes: number): number {
  const samplesBytes = Math.min(4 * plainBytes, MAX_SAMPLES * (SAMPLE_HEADER_BYTES + MAX_SAMPLE_KEY_BYTES))
  return Math.ceil(1.01 * plainBytes) + samplesBytes + BLOCK_BYTES
}

/** Writes blocks as a run, yielding after each. With `memoryBytes`, it stays in memory if it fits in that many. */
export function* writeRun(context: RunContext, blocks: Blocks, memoryBytes?: number): Sliced<Run> {
  const writer = new RunWriter(context, new BlockWriter(context.store, memoryBytes))
  for (let block = blocks.next(); block; block = blocks.next()) {
    writer.write(block)
    yield
  }
  return writer.close()
}

class RunWriter {
  private readonly unwritten = new ByteWriter(BLOCK_BYTES + SLACK_BYTES)
  private samples: Sample[] = []
  private sampleEveryBytes = 1
  private nextSampleAt = 0
  private plainBytes = 0
  private records = 0

  constructor(
    private readonly context: RunContext,
    private readonly file: BlockWriter,
  ) {}

  write(block: Block): void {
    const { bytes, start, end } = block
    const isWorthABlock = end - start > (3 / 4) * BLOCK_BYTES
    if (isWorthABlock || this.unwritten.at + end - start > BLOCK_BYTES) this.flush()
    this.index(block)
    // A large block is written without a copy, along with the slack that follows it.
    if (isWorthABlock) this.file.write(bytes.subarray(start, end + SLACK_BYTES))
    else this.unwritten.copy(block, start, end)
  }

  close(): Run {
    const { unwritten: index, records, plainBytes } = this
    this.flush()
    const indexAt = this.file.bytes
    for (const { key, blockAt, plainAt } of this.samples) {
      index.reserve(SAMPLE_HEADER_BYTES)
      index.view.setFloat64(index.at, blockAt, true)
      index.view.setFloat64(index.at + 8, plainAt, true)
      index.view.setUint16(index.at + 16, key.length, true)
      index.at += SAMPLE_HEADER_BYTES
      index.append(key)
    }
    this.file.write(index.written())
    const file = this.file.close()
    if (!file.isInMemory) {
      this.context.metrics.count('SPILLED_RECORDS', records)
      this.context.metrics.count('SPILLED_BYTES', file.bytes)
    }
    return { ...file, indexAt, records, plainBytes }
  }

  private flush(): void {
    const { unwritten } = this
    if (unwritten.at === 0) return
    unwritten.append(SLACK)
    this.file.write(unwritten.written())
    unwritten.at = 0
  }

  /** Counts a block's records, and samples those that are due. */
  private index(block: Block): void {
    const { view, start, end } = block
    const toPlain = this.plainBytes - start
    let records = 0
    for (let at = start; at < end; ) {
      if (at + toPlain >= this.nextSampleAt) this.sample(block, at, at + toPlain)
      const dueAt = Math.min(end, Math.ceil(this.nextSampleAt - toPlain)) | 0
      do {
        at = recordEnd(view, at)
        records++
      } while (at < dueAt)
    }
    this.records += records
    this.plainBytes += end - start
  }

  private sample(block: Block, at: number, plainAt: number): void {
    if (this.samples.length === MAX_SAMPLES) {
      this.samples = this.samples.filter((_, index) => index % 2 === 0)
      this.sampleEveryBytes = plainAt / this.samples.length
    }
    const keyAt = keyStart(block.view, at)
    const end = Math.min(this.context.layout.groupEnd(block, at), keyAt + MAX_SAMPLE_KEY_BYTES)
    this.samples.push({
      key: Buffer.from(block.bytes.subarray(keyAt, end)),
      blockAt: this.file.bytes,
      plainAt,
    })
    this.nextSampleAt = plainAt + this.sampleEveryBytes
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
