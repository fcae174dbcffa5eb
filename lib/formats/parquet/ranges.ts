// Fetches a file's bytes in few and large reads, since each may be a request to another machine.

import { mapConcurrent } from '../../base/concurrency.js'
import { countGarbage } from '../../base/gc.js'
import type { SplitSource } from '../../input/format.js'
import { Overrun } from './faults.js'

/** A file of up to this size is fetched whole, in one read. */
const SMALL_FILE_BYTES = 1 << 20
/** Of a larger one: enough for most footers. */
const TAIL_BYTES = 128 << 10
/** Fetching this much that nobody wants costs less than another request. */
const MAX_GAP_BYTES = 128 << 10
export const CONCURRENT_READS = 8

export interface Range {
  readonly start: number
  readonly end: number
}

/** Some bytes, and where in the file they start. */
export interface Block {
  readonly start: number
  readonly bytes: Buffer
}

const NO_BLOCK: Block = { start: 0, bytes: Buffer.alloc(0) }

function within({ start, bytes }: Block, from: number, to: number): Buffer | undefined {
  return from >= start && to <= start + bytes.length ? bytes.subarray(from - start, to - start) : undefined
}

export class StoredFile {
  private constructor(
    private readonly source: SplitSource,
    readonly size: number,
    private readonly tail: Block,
  ) {}

  static async open(source: SplitSource): Promise<StoredFile> {
    const size = source.size()
    const start = size <= SMALL_FILE_BYTES ? 0 : size - TAIL_BYTES
    return new StoredFile(source, size, { start, bytes: await source.readAt(start, size - start) })
  }

  async read(start: number, end: number): Promise<Buffer> {
    countGarbage(end - start)
    return within(this.tail, start, end) ?? this.source.readAt(start, end - start)
  }

  /** A block that holds each range. Neighbours share one, while the gaps between them come to at most `spareBytes`. */
  async readAll(ranges: readonly Range[], spareBytes: number): Promise<Block[]> {
    const joined: { start: number; end: number }[] = []
    let spare = spareBytes
    const placeOf = ranges.map(({ start, end }) => {
      const last = joined.at(-1)
      const gap = last ? start - last.end : -1
      if (!last || gap < 0 || gap > Math.min(spare, MAX_GAP_BYTES)) return joined.push({ start, end }) - 1
      spare -= gap
      last.end = end
      return joined.length - 1
    })
    const blocks = await mapConcurrent(joined, CONCURRENT_READS, async ({ start, end }) => ({
      start,
      bytes: await this.read(start, end),
    }))
    return placeOf.map((at) => blocks[at])
  }
}

/** Reads within one range, `blockBytes` or more at a time. */
export class RangeReader {
  constructor(
    private readonly file: StoredFile,
    private readonly range: Range,
    private readonly blockBytes: number,
    private block = NO_BLOCK,
  ) {}

  async read(start: number, end: number): Promise<Buffer> {
    if (end > this.range.end) throw new Overrun()
    const held = within(this.block, start, end)
    if (held) return held
    if (end - start > this.blockBytes) return this.file.read(start, end)
    this.block = {
      start,
      bytes: await this.file.read(start, Math.min(this.range.end, start + this.blockBytes)),
    }
    return this.block.bytes.subarray(0, end - start)
  }

  /** A long stretch, a block at a time. */
  async *pieces(start: number, end: number): AsyncGenerator<Buffer> {
    for (let at = start; at < end; at += this.blockBytes)
      yield this.read(at, Math.min(end, at + this.blockBytes))
  }
}
