// A reusable view of bytes, so that passing a record on needs no copy and no new object.

import type { Memory } from '../kernel/block.js'
import { ByteWriter } from './byte-writer.js'

const NOTHING = new ByteWriter(0)

/**
 * `[start, end)` of memory that ends in `SLACK_BYTES`. Its owner moves it from record to record, so a receiver
 * must copy what it keeps. As a key or a value it is stored as a Buffer would be.
 */
export class ByteSpan implements Memory {
  bytes = NOTHING.bytes
  view = NOTHING.view
  start = 0
  end = 0

  get length(): number {
    return this.end - this.start
  }

  over({ bytes, view }: Memory, start: number, end: number): this {
    this.bytes = bytes
    this.view = view
    this.start = start
    this.end = end
    return this
  }

  copyTo(out: ByteWriter): void {
    out.copy(this, this.start, this.end)
  }

  /** The bytes, without a copy. */
  asBuffer(): Buffer {
    return this.bytes.subarray(this.start, this.end)
  }
}
