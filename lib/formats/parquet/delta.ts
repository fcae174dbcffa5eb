// Integers as the differences between them, which wrap around. They are added in two halves, and so need no bigint.
//
//   deltas = blockValues:varint  parts:varint  count:varint  first:zigzag  block*
//   block  = least:zigzag  width:u8 for each part  part*          a part's values are what exceeds `least`, packed

import { type ByteInput, bitsAt, MAX_VARINT_BYTES } from './byte-input.js'
import { Malformed, Overrun } from './faults.js'

const lowOf = (value: bigint) => Number(BigInt.asIntN(32, value))

export class Deltas {
  private readonly parts: number
  private readonly partValues: number
  private left: number
  private isAtFirst = true
  private low: number
  private high: number
  private leastLow = 0
  private leastHigh = 0
  /** Of the block's parts that are still to come. */
  private widths: Buffer = Buffer.alloc(0)
  private part: Buffer = this.widths
  private width = 0
  private bit = 0
  private leftInPart = 0

  constructor(private readonly input: ByteInput) {
    const blockValues = input.varint()
    this.parts = input.varint()
    this.partValues = blockValues / this.parts
    if (!(this.partValues > 0 && this.partValues % 8 === 0))
      throw new Malformed('its blocks have a wrong size')
    this.left = input.varint()
    const first = input.bigZigzag()
    this.low = lowOf(first)
    this.high = lowOf(first >> 32n)
  }

  /** The input must have this many bytes at hand, or all that are left, for `read` to give `count` values. */
  mostBytesFor(count: number): number {
    const blocks = 1 + Math.ceil(count / (this.parts * this.partValues))
    return 8 * (count + this.partValues) + blocks * (MAX_VARINT_BYTES + this.parts)
  }

  /** Leaves the input after the last block. */
  skipAll(): void {
    for (let left = this.left - 1; left > 0; left -= this.partValues) this.input.skip(this.startPart())
  }

  /** Each value takes one word, or two with the lower first. */
  read(count: number, words: 1 | 2): Int32Array {
    if (count > this.left) throw new Overrun()
    this.left -= count
    const out = new Int32Array(count * words)
    for (let at = 0; at < out.length; at += words) {
      if (this.isAtFirst) this.isAtFirst = false
      else this.step()
      out[at] = this.low
      if (words === 2) out[at + 1] = this.high
    }
    return out
  }

  private step(): void {
    if (this.leftInPart === 0) {
      const bytes = this.startPart()
      // A writer may leave out the padding of its last part.
      this.part = this.input.take(Math.min(bytes, this.input.left))
    }
    const { part, bit, width } = this
    const low = (this.low >>> 0) + (this.leastLow >>> 0) + (bitsAt(part, bit, Math.min(32, width)) >>> 0)
    const high = width > 32 ? bitsAt(part, bit + 32, width - 32) : 0
    this.low = low | 0
    this.high = (this.high + this.leastHigh + high + Math.floor(low / 2 ** 32)) | 0
    this.bit += width
    this.leftInPart--
  }

  /** Returns how many bytes it has. */
  private startPart(): number {
    const { input } = this
    if (this.widths.length === 0) {
      const least = input.bigZigzag()
      this.leastLow = lowOf(least)
      this.leastHigh = lowOf(least >> 32n)
      this.widths = input.take(this.parts)
    }
    this.width = this.widths[0]
    if (this.width > 64) throw new Malformed(`its values have ${this.width} bits`)
    this.widths = this.widths.subarray(1)
    this.bit = 0
    this.leftInPart = this.partValues
    return (this.partValues * this.width) / 8
  }
}
