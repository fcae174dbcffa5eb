import { SLACK_BYTES, viewOf } from '../bytes/byte-writer.js'
import type { Block, Blocks } from '../kernel/block.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Spool } from '../scratch/spool.js'
import { Cursor } from './cursor.js'
import { RecordWriter } from './record.js'

const CHUNK_BYTES = 64 << 10
const SLACK = Buffer.alloc(SLACK_BYTES)

/**
 * Records that must wait, on a slow reader or on the fate of the input record that made them.
 * They come out as they went in, however many there are. The cursor's `step` is false while none is waiting.
 */
export class RecordQueue implements Blocks {
  cursor = new Cursor(this)
  /** Write a record here, and then call `added`. */
  tail = new RecordWriter()
  /** The tail before this one, whose records are read where they were written. */
  private front = new RecordWriter()
  private spool: Spool

  constructor(
    private readonly store: BlockStore,
    private readonly memoryLimitBytes: number,
  ) {
    this.spool = new Spool(store, memoryLimitBytes)
  }

  added(): void {
    const { tail } = this
    if (tail.finishedAt < CHUNK_BYTES) return
    tail.append(SLACK)
    this.spool.write(tail.written())
    tail.clear()
  }

  next(): Block | undefined {
    const bytes = this.spool.read()
    if (bytes) return { bytes, view: viewOf(bytes), start: 0, end: bytes.length - SLACK_BYTES }
    if (this.tail.records === 0) return undefined
    ;[this.front, this.tail] = [this.tail, this.front]
    this.tail.clear()
    return this.front.asBlock()
  }

  /** Drops every waiting record, and any file that held them. */
  clear(): void {
    this.spool.destroy()
    this.spool = new Spool(this.store, this.memoryLimitBytes)
    this.tail.clear()
    this.cursor = new Cursor(this)
  }
}
