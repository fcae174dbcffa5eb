// Values as bytes. Every encoding is decoded to this, so a type need know only the plain one.

import { isAscii, isUtf8 } from 'node:buffer'
import { viewOf } from '../../bytes/byte-writer.js'

const continues = (byte: number) => (byte & 0xc0) === 0x80

export class Values {
  /**
   * Slot `n` is the `width` bytes at `n * width` or, if that is 0, `[bounds[2n], bounds[2n + 1])`. With `slots`,
   * the bytes are a dictionary's, and `texts` keeps the strings that have been made of them.
   */
  constructor(
    readonly bytes: Buffer,
    readonly count: number,
    readonly width: number,
    readonly bounds: Int32Array | undefined = undefined,
    readonly slots: Int32Array | undefined = undefined,
    readonly texts: string[] | undefined = undefined,
    readonly view = viewOf(bytes),
  ) {}

  static readonly NONE = new Values(Buffer.alloc(0), 0, 1)

  start(index: number): number {
    const slot = this.slots === undefined ? index : this.slots[index]
    return this.bounds === undefined ? slot * this.width : this.bounds[2 * slot]
  }

  end(index: number): number {
    const slot = this.slots === undefined ? index : this.slots[index]
    return this.bounds === undefined ? (slot + 1) * this.width : this.bounds[2 * slot + 1]
  }

  bytesOf(index: number): Buffer {
    return this.bytes.subarray(this.start(index), this.end(index))
  }

  /** At least those of all the values, with a dictionary's counted each time. */
  totalBytes(): number {
    const { count, width, bounds, slots } = this
    if (!bounds || count === 0) return count * width
    if (!slots) return bounds[2 * count - 1] - bounds[0]
    let total = 0
    for (let at = 0; at < count; at++) total += bounds[2 * slots[at] + 1] - bounds[2 * slots[at]]
    return total
  }

  slice(from: number, to: number): Values {
    const { bytes, width, bounds, slots, texts, view } = this
    const count = to - from
    if (count === this.count) return this
    if (slots) return new Values(bytes, count, width, bounds, slots.subarray(from, to), texts, view)
    if (bounds)
      return new Values(bytes, count, 0, bounds.subarray(2 * from, 2 * to), undefined, undefined, view)
    return new Values(bytes.subarray(from * width, to * width), count, width)
  }

  /** The same values in bytes of their own, which keep no page or dictionary alive. */
  copy(): Values {
    const { count, width, bytes } = this
    const copy = Buffer.allocUnsafeSlow(this.totalBytes())
    const bounds = this.bounds && new Int32Array(2 * count)
    for (let at = 0, out = 0; at < count; at++) {
      if (bounds) bounds[2 * at] = out
      out = copyBytes(bytes, this.start(at), this.end(at), copy, out)
      if (bounds) bounds[2 * at + 1] = out
    }
    return new Values(copy, count, width, bounds)
  }

  /** Not for a dictionary's `slots`. */
  areUtf8(): boolean {
    const { bytes, count } = this
    if (count === 0) return true
    const all = bytes.subarray(this.start(0), this.end(count - 1))
    if (isAscii(all)) return true
    // The lengths between the values may spoil the whole. If it is valid, so is any part that cuts no character.
    const isValid = isUtf8(all)
    for (let at = 0; at < count; at++) {
      const cutsNone = !continues(bytes[this.start(at)]) && !continues(bytes[this.end(at)])
      if (!(isValid && cutsNone) && !isUtf8(this.bytesOf(at))) return false
    }
    return true
  }
}

/** Below this, a loop is quicker than a call. */
const SHORT_COPY_BYTES = 48

/** Returns where the copy ends. */
export function copyBytes(from: Buffer, start: number, end: number, to: Buffer, at: number): number {
  if (end - start > SHORT_COPY_BYTES) return at + from.copy(to, at, start, end)
  let out = at
  for (let next = start; next < end; next++) to[out++] = from[next]
  return out
}
