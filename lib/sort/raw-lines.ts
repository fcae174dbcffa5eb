// Lines as bytes, in and out. Only LF ends a line; a CR, a NUL, a BOM and invalid UTF-8 are all data.

import type { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter, type Memory } from '../bytes/byte-writer.js'
import { type Batch, type InputFormat, oversizedRecord, type SplitSource } from '../input/format.js'
import { recordBlocks } from '../input/record-blocks.js'
import { delimitedBy } from '../input/terminators.js'
import type { OutputFormat } from '../output/format.js'

const LF = 0x0a

/** A batch's records: where each line ends in `block`. The next one starts a byte later. */
export type LineEnds = number[] & { readonly block: Memory }

/** Takes four bytes at a time, which beats a call to `indexOf` for each line. The block ends in LF. */
function lineEndsOf(block: ByteWriter): LineEnds {
  const { view, at: length } = block
  const ends: number[] = []
  for (let at = 0; at < length; ) {
    const word = view.getInt32(at, true) ^ 0x0a0a0a0a
    const zeros = (word - 0x01010101) & ~word & 0x80808080
    if (zeros === 0) {
      at += 4
    } else {
      at += (31 - Math.clz32(zeros & -zeros)) >> 3
      ends.push(at++)
    }
  }
  return Object.assign(ends, { block })
}

async function* readRawLines(source: SplitSource): AsyncGenerator<Batch<number>> {
  for await (const { bytes, offset } of recordBlocks(source, delimitedBy('\n'))) {
    const block = new ByteWriter(bytes.length + 1)
    block.append(bytes)
    if (bytes.at(-1) !== LF) block.byte(LF)
    const ends = lineEndsOf(block)
    const startOf = (index: number) => (index === 0 ? 0 : ends[index - 1] + 1)
    const place = (index: number) => ({ offset: offset + startOf(index) })
    if (bytes.length > source.maxRecordBytes) {
      const oversized = ends.findIndex((end, index) => end - startOf(index) > source.maxRecordBytes)
      if (oversized >= 0) throw oversizedRecord(source, place(oversized))
    }
    yield { records: ends, place, text: (index) => block.bytes.toString('utf8', startOf(index), ends[index]) }
  }
}

/** Reads `LineEnds`. */
export const rawLines: InputFormat<number> = {
  name: 'rawLines',
  text: false,
  splittable: true,
  read: readRawLines,
}

/** Writes each key, which is a span, as a line. */
export const toRawLines: OutputFormat = {
  name: 'lines',
  open: (out) => ({
    write(line) {
      ;(line as unknown as ByteSpan).copyTo(out)
      out.byte(LF)
    },
  }),
}
