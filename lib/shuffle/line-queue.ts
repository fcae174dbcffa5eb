// Lines that a job has emitted as keys, unchanged and with no value. Only their bounds are noted, and the kernel
// then copies many at once from the input.

import type { ByteBatch } from '../bytes/byte-batch.js'
import { MAX_STAGED_BYTES } from '../kernel/arena-memory.js'
import { STRING_KEY } from '../kernel/constants.js'
import type { Arena } from './arena.js'

const MAX_LINES = 512

/** Some lines of one batch, in ascending order. */
export class LineQueue {
  private readonly spans = new Int32Array(2 * MAX_LINES)
  private count = 0
  private batch?: ByteBatch
  private lastIndex = 0

  /** False if the line cannot join those that are waiting. */
  add(batch: ByteBatch, index: number): boolean {
    const { spans, count } = this
    if (count > 0 && (batch !== this.batch || index <= this.lastIndex || count === MAX_LINES)) return false
    spans[2 * count] = batch.bounds[2 * index]
    spans[2 * count + 1] = batch.bounds[2 * index + 1]
    if (spans[2 * count + 1] - spans[0] > MAX_STAGED_BYTES) return false
    if (count === 0) this.batch = batch
    this.lastIndex = index
    this.count++
    return true
  }

  emptyInto(arena: Arena): void {
    const { batch } = this
    if (!batch) return
    arena.appendKeys(batch.bytes, this.spans.subarray(0, 2 * this.count), STRING_KEY)
    this.batch = undefined
    this.count = 0
  }
}
