import { ByteWriter, SLACK_BYTES, viewOf } from '../bytes/byte-writer.js'
import type { Block, Blocks } from '../kernel/block.js'
import { BlockReader } from '../scratch/blocks.js'
import { compareBytes, keyLength, keyStart, recordEnd } from './record.js'
import { type KeyRange, type Run, type RunContext, samplesOf } from './run.js'

/** The records of a run that lie in a range. Only the blocks around its two ends are searched. */
export class RunBlocks implements Blocks {
  readonly largestBlockBytes: number
  private readonly reader: BlockReader
  private readonly to?: ByteWriter
  /** Cleared once it has been reached. */
  private from?: ByteWriter
  /** The blocks before this one lie wholly before `to`. */
  private readonly nearEndAt: number
  private endAt: number

  constructor({ store }: Pick<RunContext, 'store'>, run: Run, { from, to }: KeyRange = {}) {
    const samples = from || to ? samplesOf(store, run) : []
    const lastBlockBefore = (bound: Uint8Array) =>
      samples.findLast(({ key }) => key.compare(bound) < 0)?.blockAt ?? 0
    this.largestBlockBytes = run.largestBlockBytes
    this.reader = new BlockReader(store, run, from && lastBlockBefore(from))
    this.from = from && boundOf(from)
    this.to = to && boundOf(to)
    this.nearEndAt = to ? lastBlockBefore(to) : Infinity
    this.endAt = run.indexAt
  }

  next(): Block | undefined {
    const { reader, to } = this
    while (reader.position < this.endAt) {
      const isNearEnd = reader.position >= this.nearEndAt
      const bytes = reader.next()
      const view = viewOf(bytes)
      const blockEnd = bytes.length - SLACK_BYTES
      const start = this.from ? firstNotBefore(this.from, view, 0, blockEnd) : 0
      const end = to && isNearEnd ? firstNotBefore(to, view, start, blockEnd) : blockEnd
      if (start < blockEnd) this.from = undefined
      if (end < blockEnd) this.endAt = 0
      if (start < end) return { bytes, view, start, end }
    }
    return undefined
  }
}

/** Where the first record of `[start, end)` is whose key is not before `bound`, or `end`. */
function firstNotBefore(bound: ByteWriter, view: DataView, start: number, end: number): number {
  let at = start
  for (; at < end; at = recordEnd(view, at)) {
    const keyAt = keyStart(view, at)
    if (compareBytes(view, keyAt, keyAt + keyLength(view, at), bound.view, 0, bound.at) >= 0) break
  }
  return at
}

function boundOf(key: Uint8Array): ByteWriter {
  const bound = new ByteWriter(key.length)
  bound.append(key)
  return bound
}
