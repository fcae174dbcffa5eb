// The two checksums that framings need and node:zlib lacks.

const PRIME_1 = 0x9e3779b1
const PRIME_2 = 0x85ebca77
const PRIME_3 = 0xc2b2ae3d
const PRIME_4 = 0x27d4eb2f
const PRIME_5 = 0x165667b1
const STRIPE_BYTES = 16

const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits))
const mix = (lane: number, word: number) =>
  Math.imul(rotate((lane + Math.imul(word, PRIME_2)) | 0, 13), PRIME_1)

/** xxHash32 with seed 0, as LZ4 frames use it. */
export class XxHash32 {
  private readonly lanes = Int32Array.of(PRIME_1 + PRIME_2, PRIME_2, 0, -PRIME_1)
  private rest: Buffer = Buffer.alloc(0)
  private totalBytes = 0

  update(chunk: Buffer): this {
    const topUp = chunk.subarray(0, STRIPE_BYTES - this.rest.length)
    this.rest = this.absorb(Buffer.concat([this.rest, topUp]))
    if (topUp.length < chunk.length) this.rest = this.absorb(chunk.subarray(topUp.length))
    this.totalBytes += chunk.length
    return this
  }

  digest(): number {
    const { rest } = this
    const [a, b, c, d] = this.lanes
    const merged = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18)
    let hash = ((this.totalBytes < STRIPE_BYTES ? PRIME_5 : merged) + this.totalBytes) | 0
    let at = 0
    for (; at + 4 <= rest.length; at += 4) {
      hash = Math.imul(rotate(hash + Math.imul(rest.readInt32LE(at), PRIME_3), 17), PRIME_4)
    }
    for (; at < rest.length; at++) hash = Math.imul(rotate(hash + Math.imul(rest[at], PRIME_5), 11), PRIME_1)
    hash = Math.imul(hash ^ (hash >>> 15), PRIME_2)
    hash = Math.imul(hash ^ (hash >>> 13), PRIME_3)
    return (hash ^ (hash >>> 16)) >>> 0
  }

  /** Mixes in the whole stripes, and returns what is left. */
  private absorb(bytes: Buffer): Buffer {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    const end = bytes.length - (bytes.length % STRIPE_BYTES)
    let [a, b, c, d] = this.lanes
    for (let at = 0; at < end; at += STRIPE_BYTES) {
      a = mix(a, view.getInt32(at, true))
      b = mix(b, view.getInt32(at + 4, true))
      c = mix(c, view.getInt32(at + 8, true))
      d = mix(d, view.getInt32(at + 12, true))
    }
    this.lanes.set([a, b, c, d])
    return bytes.subarray(end)
  }
}

const CASTAGNOLI_POLYNOMIAL = 0x82f63b78
const CASTAGNOLI_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let remainder = byte
  for (let bit = 0; bit < 8; bit++)
    remainder = (remainder >>> 1) ^ (remainder & 1 ? CASTAGNOLI_POLYNOMIAL : 0)
  return remainder
})

/** CRC-32C, rotated and offset as framed Snappy stores it. */
export function maskedCrc32c(bytes: Buffer): number {
  let crc = -1
  for (let at = 0; at < bytes.length; at++) crc = (crc >>> 8) ^ CASTAGNOLI_TABLE[(crc ^ bytes[at]) & 0xff]
  return (rotate(~crc, 17) + 0xa282ead8) >>> 0
}
