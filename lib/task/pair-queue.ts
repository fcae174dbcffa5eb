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

/** A FIFO of pairs that overflows to scratch. The getters describe the current pair until the next `step`. */
export class PairQueue {
  /** The named output that the current pair is for, if any. */
  output: string | undefined = undefined
  private keyAt = 0
  private readonly keys = new KeyReader()
  private cursor = new Cursor(this)
  private spool: Spool
  /** The newest pairs. Once the spool is empty, it becomes the `front`, which is read without a copy. */
  private tail = new RecordWriter()
  private front = new RecordWriter()

  constructor(
    private readonly store: BlockStore,
    private readonly memoryLimitBytes: number,
  ) {
    this.spool = new Spool(store, memoryLimitBytes)
  }

  /** Takes a snapshot of the pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown, output?: string): void {
    const { tail } = this
    tail.begin()
    tail.byte(output === undefined ? 0 : 1)
    if (output !== undefined) writeKey(tail, output)
    writeKey(tail, key)
    const valueAt = tail.at
    writeValue(tail, value)
    tail.finish(valueAt)
    if (tail.finishedAt < CHUNK_BYTES) return
    tail.append(SLACK)
    this.spool.write(tail.written())
    tail.clear()
  }

  /** Moves to the next pair. False while none is waiting. */
  step(): boolean {
    const { cursor, keys } = this
    if (!cursor.step()) return false
    const isNamed = cursor.bytes[cursor.keyAt] === 1
    this.output = isNamed ? String(keys.read(cursor.bytes, cursor.keyAt + 1)) : undefined
    this.keyAt = isNamed ? keys.end : cursor.keyAt + 1
    return true
  }

  get key(): Key {
    return this.keys.read(this.cursor.bytes, this.keyAt)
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
    this.spool = new Spool(this.store, this.memoryLimitBytes)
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
