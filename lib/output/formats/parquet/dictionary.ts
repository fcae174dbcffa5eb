// The different values of a column chunk, in the order in which they first came. It works on their plain bytes,
// so it serves every type, and keeps no string alive.

import { ByteWriter } from '../../../bytes/byte-writer.js'
import type { Memory } from '../../../kernel/block.js'
import { sharedLength } from '../../../shuffle/record.js'
import { endOf, type Physical } from './physical.js'

const FIRST_SLOTS = 16

export class Dictionary {
  /** As its page holds them. */
  readonly values = new ByteWriter(64)
  /** Where each value starts. */
  private readonly starts: number[] = []
  /** An index plus 1, or 0 in an empty slot. At most half are taken. */
  private slots = new Int32Array(FIRST_SLOTS)

  constructor(private readonly physical: Physical) {}

  get count(): number {
    return this.starts.length
  }

  get heldBytes(): number {
    return this.values.at + 8 * this.starts.length + this.slots.byteLength
  }

  /** The index of the value in `[start, end)`, which is added if it is new. */
  indexOf(memory: Memory, start: number, end: number): number {
    const { slots, starts, values } = this
    const length = end - start
    const mask = slots.length - 1
    let slot = hashOf(memory, start, end) & mask
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      const at = starts[slots[slot] - 1]
      const isSame =
        at + length <= values.at && sharedLength(memory.view, start, values.view, at, length) === length
      if (isSame) return slots[slot] - 1
    }
    slots[slot] = starts.push(values.at)
    values.copy(memory, start, end)
    if (2 * starts.length > slots.length) this.grow()
    return starts.length - 1
  }

  /** Keeps only the first values, and takes no more. */
  closeAt(count: number): void {
    this.values.at = this.starts.at(count) ?? this.values.at
    this.starts.length = count
    this.slots = new Int32Array()
  }

  private grow(): void {
    const { physical, values } = this
    const slots = new Int32Array(2 * this.slots.length)
    const mask = slots.length - 1
    for (const [index, start] of this.starts.entries()) {
      let slot = hashOf(values, start, endOf(physical, values.view, start)) & mask
      while (slots[slot] !== 0) slot = (slot + 1) & mask
      slots[slot] = index + 1
    }
    this.slots = slots
  }
}

/** Differs from run to run, so that no input can be made to collide. No index depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0

function hashOf({ bytes, view }: Memory, start: number, end: number): number {
  let hash = SEED
  let at = start
  for (; at + 4 <= end; at += 4) hash = mix(hash ^ view.getInt32(at, true))
  for (; at < end; at++) hash = mix(hash ^ bytes[at])
  return mix(hash)
}

function mix(bits: number): number {
  const product = Math.imul(bits, 0x9e3779b1)
  return product ^ (product >>> 15)
}
