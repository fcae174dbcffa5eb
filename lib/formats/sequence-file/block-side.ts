// One side of a compressed block: the lengths of its keys and then the keys, or the same for its values.

import type { ByteStream } from '../../../codecs/codec.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { readVint, vintBytes } from '../../bytes/writables.js'
import { ByteCursor } from '../../input/byte-cursor.js'

/** Steps through a block's keys, or its values. The current one is `[start, end)`, unless it was left out. */
export class BlockSide {
  start = 0
  end = 0
  /** The length of the current one, even if it was left out. */
  length = 0
  private lengthAt = 0

  /** Items longer than `longestKept` are left out of `bytes`. */
  constructor(
    private readonly lengths: Buffer,
    readonly bytes: Buffer,
    private readonly longestKept = Infinity,
  ) {}

  /** Streams a side that is too large to buffer, and drops its oversized items. Undefined if it is still too large. */
  static async withoutOversized(lengths: Buffer, plain: ByteStream, longestKept: number, maxBytes: number) {
    const cursor = new ByteCursor(plain)
    const kept = new ByteWriter()
    try {
      let total = 0
      for (const length of lengthsIn(lengths)) {
        if (length < 0 || (length <= longestKept && kept.at + length > maxBytes)) return undefined
        for await (const piece of cursor.pieces(length)) if (length <= longestKept) kept.append(piece)
        total += length
      }
      if (cursor.offset < total || (await cursor.fill(1))) return undefined
      return new BlockSide(lengths, kept.written(), longestKept)
    } finally {
      await cursor.close()
    }
  }

  /** Whether there are just `count` lengths, and they add up to the bytes. */
  hasCount(count: number): boolean {
    let found = 0
    let total = 0
    for (const length of lengthsIn(this.lengths)) {
      if (length < 0) return false
      if (length <= this.longestKept) total += length
      found++
    }
    return found === count && total === this.bytes.length
  }

  step(): this {
    this.length = Number(readVint(this.lengths, this.lengthAt))
    this.lengthAt += vintBytes(this.lengths[this.lengthAt])
    this.start = this.end
    if (this.length <= this.longestKept) this.end += this.length
    return this
  }
}

/** Decodes a run of vints. One that is cut short gives -1. */
function lengthsIn(bytes: Buffer): number[] {
  const lengths: number[] = []
  for (let at = 0; at < bytes.length; at += vintBytes(bytes[at]))
    lengths.push(at + vintBytes(bytes[at]) <= bytes.length ? Number(readVint(bytes, at)) : -1)
  return lengths
}
