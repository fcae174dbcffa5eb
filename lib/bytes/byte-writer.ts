// A growing buffer, and the two loops that the hot paths share.

import type { Memory } from '../kernel/block.js'

/** Word-wise loops may touch this many bytes past the end of their data, so buffers keep them spare. */
export const SLACK_BYTES = 8
export const SLACK = Buffer.alloc(SLACK_BYTES)

/** Up to here a JavaScript loop beats a call into Node, which costs about 50 ns. */
export const SHORT_TEXT_CHARS = 48
const SHORT_COPY_BYTES = 192

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
}

/**
 * Writes UTF-8 into room for three bytes a character, and returns where it ended.
 * Returns -1 on half of a surrogate pair, U+0000 or U+0001, each of which some caller must treat specially.
 */
export function writeSimpleText(bytes: Buffer, start: number, text: string): number {
  let at = start
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code < 0x80) {
      if (code < 2) return -1
      bytes[at++] = code
    } else if (code < 0x800) {
      bytes[at++] = 0xc0 | (code >> 6)
      bytes[at++] = 0x80 | (code & 0x3f)
    } else {
      const point = (code & 0xf800) === 0xd800 ? (text.codePointAt(index++) as number) : code
      if ((point & ~0x7ff) === 0xd800) return -1
      if (point > 0xffff) bytes[at++] = 0xf0 | (point >> 18)
      bytes[at++] = point > 0xffff ? 0x80 | ((point >> 12) & 0x3f) : 0xe0 | (point >> 12)
      bytes[at++] = 0x80 | ((point >> 6) & 0x3f)
      bytes[at++] = 0x80 | (point & 0x3f)
    }
  }
  return at
}

/** Appends to a buffer, which is replaced when it grows. The content is `bytes[0, at)`. */
export class ByteWriter implements Memory {
  bytes: Buffer
  view: DataView
  at = 0
  protected room: number

  constructor(capacityBytes = 1024) {
    this.bytes = Buffer.allocUnsafeSlow(capacityBytes + SLACK_BYTES)
    this.view = viewOf(this.bytes)
    this.room = capacityBytes
  }

  /** Makes room for `count` more bytes. Read `bytes` and `view` after this, not before. */
  reserve(count: number): void {
    if (this.at + count > this.room) this.grow(this.at + count)
  }

  byte(value: number): void {
    this.reserve(1)
    this.bytes[this.at++] = value
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length)
    this.bytes.set(bytes, this.at)
    this.at += bytes.length
  }

  /** Appends text as UTF-8. Returns false if a lone surrogate had to be written as U+FFFD. */
  text(text: string): boolean {
    this.reserve(text.length > 1 << 16 ? Buffer.byteLength(text) : 3 * text.length)
    const end = text.length <= SHORT_TEXT_CHARS ? writeSimpleText(this.bytes, this.at, text) : -1
    if (end >= 0) {
      this.at = end
      return true
    }
    const written = this.bytes.write(text, this.at)
    this.at += written
    return written === text.length || text.isWellFormed()
  }

  /** Appends `[start, end)` of memory that ends in `SLACK_BYTES`. */
  copy(from: Memory, start: number, end: number): void {
    const length = end - start
    this.reserve(length)
    const { at, view } = this
    if (length > SHORT_COPY_BYTES) {
      this.bytes.set(new Uint8Array(from.bytes.buffer, from.bytes.byteOffset + start, length), at)
    } else {
      const source = from.view
      for (let done = 0; done < length; done += 8) {
        view.setInt32(at + done, source.getInt32(start + done, true), true)
        view.setInt32(at + done + 4, source.getInt32(start + done + 4, true), true)
      }
    }
    this.at = at + length
  }

  /** The content, without a copy: valid until the next write. */
  written(): Buffer {
    return this.bytes.subarray(0, this.at)
  }

  /** Drops the first `count` bytes. */
  discard(count: number): void {
    if (count > 0) this.bytes.copyWithin(0, count, this.at)
    this.at -= count
  }

  protected grow(neededBytes: number): void {
    // With no room to spare, the terminator that follows a huge record would have it copied again.
    const capacityBytes = Math.max(neededBytes + Math.floor(neededBytes / 8), 2 * this.room)
    const larger = Buffer.allocUnsafeSlow(capacityBytes + SLACK_BYTES)
    larger.set(this.written())
    this.bytes = larger
    this.view = viewOf(larger)
    this.room = capacityBytes
  }
}

/** A Buffer over the same bytes. One that is sent to another thread arrives as a plain Uint8Array. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
}
