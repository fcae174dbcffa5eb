// Pairs that were emitted but cannot be passed on yet, because a reader is slow or their record may be skipped.
//
//   record = (00 | 01 outputName) key | value

import { SLACK, SLACK_BYTES, viewOf } from '../bytes/byte-writer.js'
import { EncodedKey, type Key, KeyReader, writeKey } from '../bytes/keys.js'
import { readValue, writeValue } from '../bytes/values.js'
import type { Block } from '../kernel/block.js'
import { STRING_KEY } from '../kernel/constants.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Spool } from '../scratch/spool.js'
import { Cursor } from '../shuffle/cursor.js'
import { RecordWriter } from '../shuffle/record.js'

const CHUNK_BYTES = 64 << 10

/** Where a queue keeps its full chunks. `write` takes a copy. */
export type Chunks = Pick<Spool, 'write' | 'read' | 'destroy'>

/** Stands in for a queue's writers until they are needed. Nothing is written to it. */
const UNOPENED = new RecordWriter(0)

// Each concurrent call has a queue, and buffers are slow to allocate.
const keys = new KeyReader()
const spareWriters: RecordWriter[] = []
const MAX_SPARE_WRITERS = 64

/** A queue with a scratch file of its own for what does not fit in memory. */
export function spooledQueue(store: BlockStore, memoryLimitBytes: number): PairQueue {
  return new PairQueue(() => new Spool(store, memoryLimitBytes), CHUNK_BYTES)
}

/** A FIFO of pairs that overflows to scratch. The getters describe the current pair until the next `step`. */
export class PairQueue {
  /** The named output that the current pair is for, if any. */
  output: string | undefined = undefined
  private keyAt = 0
  private cursor = new Cursor(this)
  private spool: Chunks
  /** The newest pairs. Once the spool is empty, it becomes the `front`, which is read without a copy. */
  private tail = UNOPENED
  private front = UNOPENED

  constructor(
    private readonly newSpool: () => Chunks,
    private readonly chunkBytes: number,
  ) {
    this.spool = newSpool()
  }

  /** Takes a snapshot of the pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown, output?: string): void {
    this.append(key, value, output)
    if (this.tail.finishedAt >= this.chunkBytes) this.spoolTail()
  }

  /** The same, but returns false if the pair is not plain data. */
  tryEmit(key: unknown, value: unknown, output?: string): boolean {
    try {
      this.append(key, value, output)
    } catch {
      return false
    }
    if (this.tail.finishedAt >= this.chunkBytes) this.spoolTail()
    return true
  }

  /** Gives up the room that it keeps for more pairs. */
  shrink(): void {
    if (this.tail.records > 0) this.spoolTail()
    if (this.tail !== UNOPENED && spareWriters.length < MAX_SPARE_WRITERS) spareWriters.push(this.tail)
    this.tail = UNOPENED
  }

  private append(key: unknown, value: unknown, output?: string): void {
    if (this.tail === UNOPENED) this.tail = spareWriters.pop() ?? new RecordWriter()
    const { tail } = this
    tail.begin()
    tail.byte(output === undefined ? 0 : 1)
    if (output !== undefined) writeKey(tail, output)
    writeKey(tail, key)
    const valueAt = tail.at
    writeValue(tail, value)
    tail.finish(valueAt)
  }

  private spoolTail(): void {
    const { tail } = this
    tail.at = tail.finishedAt
    tail.append(SLACK)
    this.spool.write(tail.written())
    if (tail.finishedAt > 4 * this.chunkBytes) this.tail = UNOPENED
    tail.clear()
  }

  /** Moves to the next pair. False while none is waiting. */
  step(): boolean {
    const { cursor } = this
    if (!cursor.step()) return false
    const isNamed = cursor.bytes[cursor.keyAt] === 1
    this.output = isNamed ? String(keys.read(cursor.bytes, cursor.keyAt + 1)) : undefined
    this.keyAt = isNamed ? keys.end : cursor.keyAt + 1
    return true
  }

  get key(): Key {
    return keys.read(this.cursor.bytes, this.keyAt)
  }

  /** The key in a form that can be emitted again. Decoding anything but a string would lose its `desc` marks. */
  get emittableKey(): Key | EncodedKey {
    const { bytes, valueAt } = this.cursor
    return bytes[this.keyAt] === STRING_KEY ? this.key : new EncodedKey(bytes.subarray(this.keyAt, valueAt))
  }

  get value(): unknown {
    const { cursor } = this
    return readValue(cursor, cursor.valueAt, cursor.end)
  }

  /** Drops every waiting pair, and any file that held them. */
  clear(): void {
    this.spool.destroy()
    this.spool = this.newSpool()
    this.tail.clear()
    this.cursor = new Cursor(this)
  }

  /** For the cursor: the oldest block of records. */
  next(): Block | undefined {
    const bytes = this.spool.read()
    if (bytes) return { bytes, view: viewOf(bytes), start: 0, end: bytes.length - SLACK_BYTES }
    if (this.tail.records === 0) return undefined
    ;[this.front, this.tail] = [this.tail, this.front]
    this.tail.clear()
    return this.front.asBlock()
  }
}
