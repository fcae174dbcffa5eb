import { SLACK_BYTES, viewOf } from '../bytes/byte-writer.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Spool } from '../scratch/spool.js'
import { Cursor, RecordWriter } from './record.js'

const CHUNK_BYTES = 64 << 10
const SLACK = Buffer.alloc(SLACK_BYTES)

/**
 * Records that must wait, on a slow reader or on the fate of the input record that made them.
 * They come out as they went in, however many there are. `step` is false while none is waiting.
 */
export class RecordQueue extends Cursor {
  /** Write a record here, and then call `added`. */
  tail = new RecordWriter()
  /** The tail before this one, whose records are read where they were written. */
  private front = new RecordWriter()
  private spool: Spool
  private chunkEnd = 0

  constructor(
    private readonly store: BlockStore,
    private readonly memoryLimitBytes: number,
  ) {
    super()
    this.spool = new Spool(store, memoryLimitBytes)
  }

  added(): void {
    const { tail } = this
    if (tail.finishedAt < CHUNK_BYTES) return
    tail.append(SLACK)
    this.spool.write(tail.written())
    tail.clear()
  }

  step(): boolean {
    if (this.end === this.chunkEnd && !this.nextChunk()) return false
    this.moveTo(this.end)
    return true
  }

  /** Drops every waiting record, and any file that held them. */
  clear(): void {
    this.spool.destroy()
    this.spool = new Spool(this.store, this.memoryLimitBytes)
    this.tail.clear()
    this.end = this.chunkEnd
  }

  private nextChunk(): boolean {
    const chunk = this.spool.read()
    if (!chunk && this.tail.records === 0) return false
    this.bytes = chunk ?? this.tail.bytes
    this.view = chunk ? viewOf(chunk) : this.tail.view
    this.chunkEnd = chunk ? chunk.length - SLACK_BYTES : this.tail.finishedAt
    this.end = 0
    if (!chunk) {
      ;[this.front, this.tail] = [this.tail, this.front]
      this.tail.clear()
    }
    return true
  }
}
