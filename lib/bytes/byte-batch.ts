// A batch of records that have not been decoded.

import { isUtf8, transcode } from 'node:buffer'
import type { Memory } from '../kernel/block.js'
import type { Lines } from '../kernel/scan.js'
import type { ByteSpan } from './byte-span.js'

/** A longer string would be given pages of its own, and a line that the job keeps would keep them all. */
const TEXT_BYTES = 64 << 10
const WORTH_TRANSCODING_RECORDS = 8

/** Whole records, and where each lies. It owns its memory, which ends in `SLACK_BYTES` and never changes. */
export class ByteBatch implements Memory, Lines {
  readonly bytes: Buffer
  readonly view: DataView
  readonly count: number
  readonly bounds: Int32Array
  readonly nonAscii: Int32Array
  readonly firstLines?: Int32Array

  /** `base` is the offset in the file of the first byte of `memory`. */
  constructor(
    memory: Memory,
    lines: Lines,
    private readonly base: number,
  ) {
    this.bytes = memory.bytes
    this.view = memory.view
    this.count = lines.count
    this.bounds = lines.bounds
    this.nonAscii = lines.nonAscii
    this.firstLines = lines.firstLines
  }

  /** The records with their terminators. */
  get content(): Buffer {
    return this.bytes.subarray(this.bounds[0], this.bounds[2 * this.count])
  }

  /** Where in the file a record starts. For `count`, it is where the batch ends. */
  offsetOf(index: number): number {
    return this.base + this.bounds[2 * index]
  }

  /** How many of the file's lines lie between the batch's start and a record. `index` may be `count`. */
  linesBefore(index: number): number {
    return this.firstLines ? this.firstLines[index] - this.firstLines[0] : index
  }

  lengthOf(index: number): number {
    return this.bounds[2 * index + 1] - this.bounds[2 * index]
  }

  /** Moves `span` over a record. */
  record(index: number, span: ByteSpan): ByteSpan {
    return span.over(this, this.bounds[2 * index], this.bounds[2 * index + 1])
  }

  bytesOf(index: number): Buffer {
    return this.bytes.subarray(this.bounds[2 * index], this.bounds[2 * index + 1])
  }

  /** The records `[from, to)`, in the same memory. */
  slice(from: number, to: number): ByteBatch {
    if (from === 0 && to === this.count) return this
    const bounds = this.bounds.subarray(2 * from, 2 * to + 1)
    const nonAscii = this.nonAscii
      .subarray(countBelow(this.nonAscii, from), countBelow(this.nonAscii, to))
      .map((index) => index - from)
    const firstLines = this.firstLines?.subarray(from, to + 1)
    return new ByteBatch(this, { count: to - from, bounds, nonAscii, firstLines }, this.base)
  }

  /** Each record as text. Where offsets in bytes are offsets in text too, many are decoded together. */
  texts(): string[] {
    const { bytes, bounds, count, nonAscii } = this
    const texts = new Array<string>(count)
    for (let first = 0, listed = 0; first < count; ) {
      const start = bounds[2 * first]
      const nextNonAscii = listed < nonAscii.length ? nonAscii[listed] : count
      if (first === nextNonAscii) {
        let next = first + 1
        while (nonAscii[listed + next - first] === next && bounds[2 * next + 1] - start <= TEXT_BYTES / 2)
          next++
        this.decodeNonAscii(first, next, texts)
        listed += next - first
        first = next
        continue
      }
      let next = first + 1
      while (next < nextNonAscii && bounds[2 * next + 1] - start <= TEXT_BYTES) next++
      const text = bytes.toString('latin1', start, bounds[2 * next - 1])
      for (; first < next; first++)
        texts[first] = text.slice(bounds[2 * first] - start, bounds[2 * first + 1] - start)
    }
    return texts
  }

  /** Decodes non-ASCII records. Node's `transcode` is four times as fast as `toString`, given enough bytes. */
  private decodeNonAscii(first: number, next: number, texts: string[]): void {
    const { bytes, bounds } = this
    const stretch = bytes.subarray(bounds[2 * first], bounds[2 * next - 1])
    if (next - first < WORTH_TRANSCODING_RECORDS || this.firstLines || !isUtf8(stretch)) {
      for (let index = first; index < next; index++)
        texts[index] = bytes.toString('utf8', bounds[2 * index], bounds[2 * index + 1])
      return
    }
    const text = transcode(stretch, 'utf8', 'utf16le').toString('utf16le')
    let start = 0
    for (let index = first; index < next - 1; index++) {
      const terminator = this.terminatorOf(index)
      const end = text.indexOf(terminator, start)
      texts[index] = text.slice(start, end)
      start = end + terminator.length
    }
    texts[next - 1] = text.slice(start)
  }

  private terminatorOf(index: number): string {
    const { bytes, bounds } = this
    const [start, end] = [bounds[2 * index + 1], bounds[2 * index + 2]]
    return end - start === 1 ? String.fromCharCode(bytes[start]) : bytes.toString('utf8', start, end)
  }
}

/** How many of some ascending numbers are below `limit`. */
function countBelow(numbers: Int32Array, limit: number): number {
  let [low, high] = [0, numbers.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (numbers[middle] < limit) low = middle + 1
    else high = middle
  }
  return low
}
