// Small integers, such as levels and a dictionary's slots, as a mix of two kinds of run.
//
//   run = varint(count << 1)  value:le  |  varint(groups << 1 | 1)  8 * groups values of `width` bits, lowest first

import { viewOf } from '../../bytes/byte-writer.js'
import { ByteInput, bitsAt } from './byte-input.js'
import { Malformed } from './faults.js'

/** With up to 7 bits before it, such a value lies within one 32-bit load. */
const MAX_QUICK_WIDTH = 25
/** Up to this, a loop is quicker than a call. */
const SHORT_RUN = 64

export class Hybrid {
  private readonly input: ByteInput
  private readonly view: DataView
  /** What is left of the current run. It repeats `value`, or else is packed from `bit` on. */
  private left = 0
  private value = 0
  private bit = -1

  /** Each value must be less than `limit`. */
  constructor(
    bytes: Buffer,
    private readonly width: number,
    private readonly limit: number,
  ) {
    if (width > 32) throw new Malformed(`its values have ${width} bits`)
    this.input = new ByteInput(bytes)
    this.view = viewOf(bytes)
  }

  /** Passes over the next `count` if one run says that they are all `value`. */
  skipsRepeated(value: number, count: number): boolean {
    if (this.left === 0) this.startRun()
    if (this.bit >= 0 || this.value !== value || this.left < count) return false
    this.left -= count
    return true
  }

  read<Out extends Uint8Array | Int32Array>(out: Out): Out {
    for (let at = 0; at < out.length; ) {
      if (this.left === 0) this.startRun()
      const end = Math.min(out.length, at + this.left)
      const greatest = this.bit < 0 ? this.repeat(out, at, end) : this.unpack(out, at, end)
      if (greatest >= this.limit)
        throw new Malformed(`it has ${greatest} where ${this.limit - 1} is the most`)
      this.left -= end - at
      at = end
    }
    return out
  }

  private startRun(): void {
    const { input, width } = this
    while (this.left === 0) {
      const header = input.varint()
      const count = header >>> 1
      const isPacked = (header & 1) === 1
      this.left = isPacked ? 8 * count : count
      this.bit = isPacked ? 8 * input.at : -1
      // A writer may leave out the padding of its last run.
      if (isPacked) input.skip(Math.min(input.left, count * width))
      else this.value = input.uint((width + 7) >> 3)
    }
  }

  private repeat(out: Uint8Array | Int32Array, from: number, to: number): number {
    const { value } = this
    if (to - from > SHORT_RUN) out.fill(value, from, to)
    else for (let at = from; at < to; at++) out[at] = value
    return value
  }

  /** Returns the greatest. */
  private unpack(out: Uint8Array | Int32Array, from: number, to: number): number {
    const { view, width } = this
    const firstByte = Math.floor(this.bit / 8)
    const mask = ~(-1 << width)
    const quickBits = width > MAX_QUICK_WIDTH ? 0 : Math.min(2 ** 30, 8 * (view.byteLength - firstByte - 3))
    let bit = this.bit % 8
    let greatest = 0
    let at = from
    for (; at < to && bit < quickBits; at++, bit += width) {
      const value = (view.getInt32(firstByte + (bit >> 3), true) >> (bit & 7)) & mask
      if (value > greatest) greatest = value
      out[at] = value
    }
    for (; at < to; at++, bit += width) {
      const value = bitsAt(this.input.bytes, 8 * firstByte + bit, width) >>> 0
      greatest = Math.max(greatest, value)
      out[at] = value
    }
    this.bit = 8 * firstByte + bit
    return greatest
  }
}
