// The memory of a cache that counts repeated pairs. kernel/repeats.ts has a slot's layout.
//
//   | queue | slots |

import type { Block, Memory } from './block.js'
import { PADDING_BYTES, REPEAT_HEAD_BYTES, REPEAT_SLOT_BYTES } from './constants.js'
import { Kernel, Layout } from './instance.js'

/** The most that a key and its value may take together. */
export const REPEAT_PAIR_BYTES = REPEAT_SLOT_BYTES - REPEAT_HEAD_BYTES

const QUEUE_BYTES = 8 << 10

const layout = new Layout()
const QUEUE_AT = layout.region(QUEUE_BYTES)
const SLOTS_AT = layout.end

type Span = Memory & Pick<Block, 'start' | 'end'>

/** Called for each pair that is evicted, with its slot's bytes and its count. */
export type OnEvict = (memory: Memory, keyAt: number, valueAt: number, end: number, times: number) => void

/** Counts short pairs, and evicts one only when another needs its slot. */
export class RepeatCache {
  private readonly kernel: Kernel
  private queueEnd = QUEUE_AT

  constructor(readonly slotsBytes: number) {
    this.kernel = new Kernel(SLOTS_AT + slotsBytes + PADDING_BYTES)
  }

  clear(): void {
    this.queueEnd = QUEUE_AT
    this.kernel.bytes.fill(0, SLOTS_AT)
  }

  /** Queues a pair that fits. With no value, its key's slot is to be emptied. True if `flush` is now due. */
  add(key: Span, value?: Span): boolean {
    const { view } = this.kernel
    const at = this.queueEnd
    const keyBytes = key.end - key.start
    view.setInt32(at, (keyBytes << 8) | (value ? 1 | ((value.end - value.start) << 16) : 0), true)
    copyWords(view, at + REPEAT_HEAD_BYTES, key)
    if (value) copyWords(view, at + REPEAT_HEAD_BYTES + keyBytes, value)
    this.queueEnd = at + REPEAT_SLOT_BYTES
    return this.queueEnd === QUEUE_AT + QUEUE_BYTES
  }

  /** Moves the queued pairs into the cache. */
  flush(onEvict: OnEvict): void {
    const slots = this.slotsBytes / REPEAT_SLOT_BYTES
    const end = this.kernel.exports.countRepeats(QUEUE_AT, this.queueEnd, SLOTS_AT, slots)
    this.queueEnd = QUEUE_AT
    this.evict(QUEUE_AT, end, onEvict)
  }

  /** Evicts the pairs in this byte range of the slots, which must be cleared before they are used again. */
  drain(from: number, to: number, onEvict: OnEvict): void {
    this.evict(SLOTS_AT + from, SLOTS_AT + Math.min(to, this.slotsBytes), onEvict)
  }

  private evict(from: number, to: number, onEvict: OnEvict): void {
    const { kernel } = this
    const { bytes } = kernel
    for (let slot = from; slot < to; slot += REPEAT_SLOT_BYTES) {
      if (bytes[slot] === 0) continue
      const valueAt = slot + REPEAT_HEAD_BYTES + bytes[slot + 1]
      onEvict(kernel, slot + REPEAT_HEAD_BYTES, valueAt, valueAt + bytes[slot + 2], bytes[slot])
    }
  }
}

/** Copies eight bytes at a time, and so up to eight too many. */
function copyWords(to: DataView, at: number, { view, start, end }: Span): void {
  let from = start
  do {
    to.setInt32(at + from - start, view.getInt32(from, true), true)
    to.setInt32(at + from - start + 4, view.getInt32(from + 4, true), true)
    from += 8
  } while (from < end)
}
