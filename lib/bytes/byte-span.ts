// Bytes that are handed on where they lie, so that a record costs no object.

import type { Memory } from '../kernel/block.js'
import { ByteWriter } from './byte-writer.js'

const NOTHING = new ByteWriter(0)

/**
 * `[start, end)` of memory that has its slack. Its owner moves it from record to record, so whoever is given
 * one must copy what they keep. As a key or a value it is stored as a Buffer would be.
 */
export class ByteSpan implements Memory {
  bytes = NOTHING.bytes
  view = NOTHING.view
  start = 0
  end = 0

  get length(): number {
    return this.end - this.start
  }

  /** Moves the span. */
  over({ bytes, view }: Memory, start: number, end: number): this {
    this.bytes = bytes
    this.view = view
    this.start = start
    this.end = end
    return this
  }

  /** Appends the bytes to `out`. */
  copyTo(out: ByteWriter): void {
    out.copy(this, this.start, this.end)
  }

  /** The bytes, without a copy. */
  asBuffer(): Buffer {
    return this.bytes.subarray(this.start, this.end)
  }
}
