// A chunk's entries by whole rows. The columns of a row group have their pages in different places, so each decodes
// a little ahead, and a batch takes as many rows as all of them have ready.

import { ChunkRuns } from './chunk-runs.js'
import { countEqual, indexAfter, type Run } from './data-page.js'
import { Malformed, Oversized } from './faults.js'
import type { Chunk } from './footer.js'
import type { RangeReader } from './ranges.js'
import type { Leaf } from './schema.js'

const MAX_RUN_ENTRIES = 8 << 10
const MAX_RUN_BYTES = 256 << 10
/** What an entry takes beside its value, in a run or in a record. */
const ENTRY_BYTES = 8

/** A run, or what is left of one. `rows` are those that start in it. */
interface Queued {
  readonly run: Run
  readonly rows: number
  readonly bytes: number
}

function cut({ count, levels, depths, values }: Run, at: number, level: number): [Run, Run] {
  const before = levels ? countEqual(levels.subarray(0, at), level) : at
  const part = (from: number, to: number, firstValue: number, endValue: number): Run => ({
    count: to - from,
    levels: levels?.subarray(from, to),
    depths: depths?.subarray(from, to),
    values: values.slice(firstValue, endValue),
  })
  return [part(0, at, 0, before), part(at, count, before, values.count)]
}

export class ColumnReader {
  readonly leaf: Leaf
  private readonly runs: ChunkRuns
  private readonly queue: Queued[] = []
  private queuedRows = 0
  private queuedBytes = 0

  /** Between calls, it holds about `shareBytes` at most. */
  constructor(
    chunk: Chunk,
    stored: RangeReader,
    private readonly shareBytes: number,
    private readonly maxValueBytes: number,
  ) {
    this.leaf = chunk.leaf
    const bytes = Math.min(MAX_RUN_BYTES, shareBytes / 4) | 0
    const entries = Math.min(MAX_RUN_ENTRIES, Math.ceil(bytes / ENTRY_BYTES))
    this.runs = new ChunkRuns(chunk, stored, { entries, bytes, maxValueBytes })
  }

  /** A row of lists is known to be whole only when the next has started. Other rows are taken from one run. */
  get readyRows(): number {
    if (this.leaf.depth === 0) return this.queue[0]?.rows ?? 0
    return Math.max(0, this.queuedRows - (this.runs.entriesLeft > 0 ? 1 : 0))
  }

  get bytesPerRow(): number {
    const [{ bytes, rows }] = this.queue
    return this.leaf.depth === 0 ? bytes / rows : this.queuedBytes / this.queuedRows
  }

  get hasEnded(): boolean {
    return this.queue.length === 0 && this.runs.entriesLeft === 0
  }

  /** Makes at least one row ready. If its pages are more than its share, it copies its share out and lets them go. */
  async fill(): Promise<void> {
    const { runs, shareBytes, maxValueBytes } = this
    let isTight = false
    while (this.readyRows === 0 || (isTight && runs.entriesLeft > 0 && this.queuedBytes < shareBytes)) {
      if (runs.entriesLeft === 0) throw new Malformed('it has fewer rows than its row group')
      if (this.readyRows === 0 && this.queuedBytes > maxValueBytes) throw new Oversized(maxValueBytes)
      const run = await runs.next()
      if (this.queue.length === 0 && run.depths?.[0]) throw new Malformed('it starts within a row')
      isTight = runs.releasableBytes > shareBytes
      this.enqueue(isTight ? { ...run, values: run.values.copy() } : run)
    }
    if (isTight) await runs.release()
  }

  /** The entries of some ready rows. They are one run, unless the leaf is in a list. */
  take(count: number): Run[] {
    const taken: Run[] = []
    for (let left = count; this.queue.length > 0; ) {
      const { run, rows, bytes } = this.queue[0]
      const end = rows <= left ? run.count : run.depths ? indexAfter(run.depths, 0, left) : left
      const takenBytes = (bytes * end) / run.count
      this.queuedRows -= Math.min(rows, left)
      this.queuedBytes -= takenBytes
      if (end < run.count) {
        if (end === 0) break
        const [first, rest] = cut(run, end, this.leaf.level)
        this.queue[0] = { run: rest, rows: rows - left, bytes: bytes - takenBytes }
        return [...taken, first]
      }
      this.queue.shift()
      taken.push(run)
      left -= rows
    }
    return taken
  }

  close(): Promise<void> {
    return this.runs.release()
  }

  private enqueue(run: Run): void {
    const rows = run.depths ? countEqual(run.depths, 0) : run.count
    const bytes = ENTRY_BYTES * run.count + run.values.totalBytes()
    this.queue.push({ run, rows, bytes })
    this.queuedRows += rows
    this.queuedBytes += bytes
  }
}
