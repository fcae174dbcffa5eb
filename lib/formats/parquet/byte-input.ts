// Bytes that are read from front to back. No read passes their end.

import { Malformed, Overrun } from './faults.js'

export const MAX_VARINT_BYTES = 10

export class ByteInput {
  constructor(
    public bytes: Buffer,
    public at = 0,
  ) {}

  get left(): number {
    return this.bytes.length - this.at
  }

  byte(): number {
    if (this.at >= this.bytes.length) throw new Overrun()
    return this.bytes[this.at++]
  }

  skip(count: number): void {
    if (!(count >= 0 && count <= this.left)) throw new Overrun()
    this.at += count
  }

  take(count: number): Buffer {
    this.skip(count)
    return this.bytes.subarray(this.at - count, this.at)
  }

  /** An unsigned integer, lowest byte first. */
  uint(byteCount: number): number {
    let value = 0
    for (let at = 0, weight = 1; at < byteCount; at++, weight *= 256) value += this.byte() * weight
    return value
  }

  /** Exact up to 2^53, which no size or count reaches. */
  varint(): number {
    let value = 0
    for (let count = 0, weight = 1; count < MAX_VARINT_BYTES; count++, weight *= 128) {
      const byte = this.byte()
      value += (byte & 0x7f) * weight
      if (byte < 0x80) return value
    }
    throw new Malformed('a number has no end')
  }

  zigzag(): number {
    const folded = this.varint()
    return folded % 2 === 0 ? folded / 2 : -(folded + 1) / 2
  }

  /** With all 64 bits. */
  bigZigzag(): bigint {
    const start = this.at
    this.varint()
    let folded = 0n
    for (let at = this.at - 1; at >= start; at--) folded = (folded << 7n) | BigInt(this.bytes[at] & 0x7f)
    return (folded >> 1n) ^ -(folded & 1n)
  }
}

/** Up to 32 bits from any place, lowest first, as a signed integer. */
export function bitsAt(bytes: Buffer, firstBit: number, width: number): number {
  const shift = firstBit % 8
  let at = (firstBit - shift) / 8
  if (at + ((shift + width + 7) >> 3) > bytes.length) throw new Overrun()
  let bits = 0
  for (let have = -shift; have < width; have += 8)
    bits |= have < 0 ? bytes[at++] >> shift : bytes[at++] << have
  return width < 32 ? bits & ~(-1 << width) : bits
}
