// A stretch of a JSON file, and the whole records that were found in it.

import type { ByteWriter } from '../../bytes/byte-writer.js'
import type { LinePlace } from '../../input/format.js'
import { type Lines, scanLines } from '../../kernel/scan.js'
import { isSpace } from './walker.js'

const [LF, SPACE] = [0x0a, 0x20]

export class Stretch {
  private readonly lines: Lines

  /** It is the first `length` bytes of `raw`. Record `n` is `[bounds[2n], bounds[2n + 1])`, less any space at its end. */
  constructor(
    readonly raw: ByteWriter,
    length: number,
    private readonly start: LinePlace,
    readonly bounds: readonly number[],
  ) {
    this.lines = scanLines(raw.bytes.subarray(0, length))
  }

  placeAt(position: number): LinePlace {
    const { bounds, count } = this.lines
    let [low, high] = [0, count]
    while (low < high) {
      const middle = (low + high) >> 1
      if (bounds[2 * middle + 2] <= position) low = middle + 1
      else high = middle
    }
    return { offset: this.start.offset + position, line: this.start.line + low }
  }

  /** Writes each record on a line. A line break within one, with the indentation after it, becomes a space. */
  writeLines(out: ByteWriter): void {
    const { raw, bounds } = this
    const { bytes } = raw
    const { bounds: lines, count } = this.lines
    for (let record = 0, line = 0; record < bounds.length; record += 2) {
      let from = bounds[record]
      let end = bounds[record + 1]
      while (end > from && isSpace(bytes[end - 1])) end--
      for (; line < count && lines[2 * line + 1] < end; line++) {
        const lineEnd = lines[2 * line + 1]
        if (lineEnd < from) continue
        out.copy(raw, from, lineEnd)
        out.byte(SPACE)
        for (from = lineEnd; isSpace(bytes[from]); ) from++
      }
      out.copy(raw, from, end)
      out.byte(LF)
    }
  }
}
