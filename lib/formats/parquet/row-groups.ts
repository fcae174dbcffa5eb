// Reads some leaves of some row groups, as slices of rows, in memory that does not depend on the groups' size.

import { mapConcurrent } from '../../base/concurrency.js'
import { countGarbage } from '../../base/gc.js'
import type { Place } from '../../input/format.js'
import { ColumnReader } from './column-reader.js'
import type { Run } from './data-page.js'
import { Malformed } from './faults.js'
import type { Chunk, RowGroup } from './footer.js'
import { type Block, CONCURRENT_READS, RangeReader, type StoredFile } from './ranges.js'
import type { Leaf } from './schema.js'

const MIB = 1 << 20
/** What the columns' pages may take together. A larger limit on a record is a sign of more memory. */
const [MIN_ROOM_BYTES, MAX_ROOM_BYTES] = [16 * MIB, 64 * MIB]
const [MIN_BLOCK_BYTES, MAX_BLOCK_BYTES] = [4 << 10, 4 * MIB]
/** The chunks of small row groups are fetched together, up to these. */
const FETCH_BYTES = 4 * MIB
const FETCH_CHUNKS = 256
const SLICE_BYTES = 256 << 10

/** Some rows of one group. */
export class Slice {
  /** `runs` has each wanted leaf's entries, and `first` counts from the group's start. */
  constructor(
    readonly group: RowGroup,
    private readonly first: number,
    readonly count: number,
    readonly runs: readonly Run[][],
  ) {}

  readonly place = (index: number): Place => ({
    offset: this.group.start,
    row: this.group.rowsBefore + this.first + index + 1,
  })
}

/** A group, its wanted chunks, and a block with the first bytes of each. */
interface Fetched {
  readonly group: RowGroup
  readonly chunks: readonly Chunk[]
  readonly blocks: Block[]
}

export interface SliceLimits {
  readonly maxRecordBytes: number
  readonly maxRows: number
  /** What a row will take beyond its values' bytes. */
  readonly printedBytes?: number
}

const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value))

export class RowGroupReader {
  private readonly roomBytes: number
  private readonly blockBytes: number

  /** `leaves` are in the schema's order. */
  constructor(
    private readonly file: StoredFile,
    private readonly leaves: readonly Leaf[],
    private readonly limits: SliceLimits,
  ) {
    this.roomBytes = clamp(limits.maxRecordBytes, MIN_ROOM_BYTES, MAX_ROOM_BYTES)
    this.blockBytes = clamp(Math.floor(this.roomBytes / 2 / leaves.length), MIN_BLOCK_BYTES, MAX_BLOCK_BYTES)
  }

  /** The next groups are fetched while these are decoded, but not before a second slice is asked for. */
  async *slices(groups: readonly RowGroup[]): AsyncGenerator<Slice> {
    const waiting = groups.toReversed()
    let ahead: Promise<Fetched[]> | undefined
    try {
      while (ahead || waiting.length > 0) {
        const fetched = await (ahead ?? this.fetch(waiting))
        ahead = undefined
        for (const one of fetched) {
          for await (const slice of this.slicesOf(one)) {
            yield slice
            if (ahead || waiting.length === 0) continue
            ahead = this.fetch(waiting)
            ahead.catch(() => {}) // it fails in its turn
          }
        }
      }
    } finally {
      await ahead?.catch(() => {})
    }
  }

  /** Takes one group or more from the end of `waiting`. */
  private async fetch(waiting: RowGroup[]): Promise<Fetched[]> {
    const taken: Omit<Fetched, 'blocks'>[] = []
    const ranges = []
    for (let bytes = 0; waiting.length > 0 && bytes < FETCH_BYTES && ranges.length < FETCH_CHUNKS; ) {
      const group = waiting.pop() as RowGroup
      const chunks = group.chunksOf(this.leaves)
      taken.push({ group, chunks })
      for (const { start, end } of chunks) {
        const length = Math.min(end - start, this.blockBytes)
        ranges.push({ start, end: start + length })
        bytes += length
      }
    }
    const blocks = await this.file.readAll(ranges, FETCH_BYTES)
    return taken.map((one) => ({ ...one, blocks: blocks.splice(0, one.chunks.length) }))
  }

  private async *slicesOf({ group, chunks, blocks }: Fetched): AsyncGenerator<Slice> {
    const { file, roomBytes } = this
    const readers = chunks.map((chunk) => {
      const stored = new RangeReader(file, chunk, this.blockBytes, blocks.shift())
      return new ColumnReader(chunk, stored, roomBytes / chunks.length, this.limits.maxRecordBytes)
    })
    const largest = chunks.reduce((most, { plainBytes }) => Math.max(most, plainBytes), 1)
    const concurrency = clamp(Math.floor(roomBytes / 4 / largest), 1, CONCURRENT_READS)
    const fill = (reader: ColumnReader) =>
      reader.fill().catch((error) => {
        throw group.faultIn(reader.leaf, error)
      })
    try {
      for (let first = 0; first < group.rows; ) {
        const empty = readers.filter(({ readyRows }) => readyRows === 0)
        if (empty.length > 0) await mapConcurrent(empty, concurrency, fill)
        const count = this.rowsToTake(readers, group.rows - first)
        const slice = new Slice(
          group,
          first,
          count,
          readers.map((reader) => reader.take(count)),
        )
        first += count
        const longer = first === group.rows && readers.find(({ hasEnded }) => !hasEnded)
        if (longer) throw group.faultIn(longer.leaf, new Malformed('it has more rows than its row group'))
        yield slice
      }
    } finally {
      await Promise.all(readers.splice(0).map((reader) => reader.close()))
    }
  }

  private rowsToTake(readers: readonly ColumnReader[], left: number): number {
    const { maxRows, printedBytes = 0 } = this.limits
    const ready = readers.reduce((least, { readyRows }) => Math.min(least, readyRows), left)
    const rowBytes = readers.reduce((total, { bytesPerRow }) => total + bytesPerRow, printedBytes)
    const most = clamp(Math.floor(SLICE_BYTES / rowBytes), 1, maxRows)
    // Even slices leave no sliver at a run's end.
    const count = Math.ceil(ready / Math.ceil(ready / most))
    countGarbage(count * rowBytes)
    return count
  }
}
