// Lines as bytes, in and out. Only LF ends a line; a CR, a NUL, a BOM and invalid UTF-8 are all data.

import { countGarbage } from '../base/gc.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import type { ByteSpan } from '../bytes/byte-span.js'
import { BulkBatch } from '../input/bulk-batch.js'
import { byteBatches } from '../input/byte-batches.js'
import { type InputFormat, type Place, RAISE_MAX_RECORD, rejectOversized } from '../input/format.js'
import { PRINT_RAW } from '../kernel/constants.js'
import { printRecords } from '../kernel/print.js'
import type { OutputFormat } from '../output/format.js'

const LF = 0x0a

/** Lines that are never decoded. */
export class RawLines extends BulkBatch {
  readonly count: number

  constructor(readonly lines: ByteBatch) {
    super()
    this.count = lines.count
  }

  place(index: number): Place {
    return { offset: this.lines.offsetOf(index) }
  }

  text(index: number): string {
    return this.lines.bytesOf(index).toString()
  }
}

export const rawLines: InputFormat<never> = {
  name: 'rawLines',
  text: false,
  splittable: true,
  async *read(source) {
    const begin = (offset: number, head: Buffer) =>
      rejectOversized(source, { offset }, head, RAISE_MAX_RECORD)
    for await (const lines of byteBatches(source, Buffer.of(LF), { begin })) {
      countGarbage(lines.bytes.length)
      yield new RawLines(lines)
    }
  },
}

/** Writes each key, which is a span, as a line. */
export const toRawLines: OutputFormat = {
  name: 'lines',
  open: (out) => ({
    write(line) {
      ;(line as unknown as ByteSpan).copyTo(out)
      out.byte(LF)
    },
    writeEncoded: (...records) => printRecords(out, PRINT_RAW, ...records),
  }),
}
