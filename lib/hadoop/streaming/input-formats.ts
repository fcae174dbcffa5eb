// Hadoop's input formats, on bytes. A batch's records are only its pairs' offsets: the pairs stay where they are.

import { noteGarbage } from '../../base/pacing.js'
import { describe } from '../../base/text.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { readHeader } from '../../formats/sequence-file/header.js'
import { sequenceFile } from '../../formats/sequence-file/sequence-file.js'
import { ByteCursor } from '../../input/byte-cursor.js'
import { type Batch, FormatError, type InputFormat, type SplitSource } from '../../input/format.js'
import { type RecordBlock, recordBlocks } from '../../input/record-blocks.js'
import { delimitedBy, lineBreak } from '../../input/terminators.js'
import { type DataType, LONG, type PairTypes, TEXT, typeOfClass } from './data-types.js'
import type { InputSpec, StreamingSpec } from './spec.js'
import { planSplits } from './splits.js'
import type { PairTaker } from './stage.js'

const LF = 0x0a
const CR = 0x0d
const BYTE_ORDER_MARK = Buffer.from('\ufeff')

/** Pairs that travel together. */
export interface PairBatch extends Batch<number> {
  readonly types: PairTypes
  /** The values as lines that each end with LF, if that is how they lie in the file. */
  readonly valueLines?: Buffer
  giveTo(next: PairTaker): void
}

/** The format that reads a job's input, in the splits that Hadoop would cut. */
export function inputFormatFor({ input, repeats }: StreamingSpec): InputFormat<number> {
  const read = (source: SplitSource) =>
    input.kind === 'sequenceFile' ? readSequenceFile(source, input.asText) : readLines(source, input)
  const format = { name: input.kind, text: false, splittable: true, read }
  return {
    ...format,
    plan: (files) =>
      planSplits(
        files.flatMap((file) => Array(repeats?.[file.identity] ?? 1).fill(file)),
        input,
        format,
      ),
  }
}

const OFFSET_AND_LINE = { key: LONG, value: TEXT }
const TWO_TEXTS = { key: TEXT, value: TEXT }

async function* readLines(source: SplitSource, input: InputSpec): AsyncGenerator<PairBatch> {
  const delimiter = input.kind === 'text' ? input.delimiter : undefined
  const separator = input.kind === 'keyValue' ? input.separator.charCodeAt(0) & 0xff : undefined
  for await (const block of recordBlocks(source, delimiter ? delimitedBy(delimiter) : lineBreak))
    yield new LineBatch(block, source.atStart && block.offset === 0, delimiter, separator)
}

class LineBatch implements PairBatch {
  readonly records: number[] = []
  readonly types: PairTypes
  readonly valueLines?: Buffer
  private readonly lines: ByteWriter
  private readonly offset: number
  /** Where each line starts and ends in `lines`. */
  private readonly bounds: number[] = []

  constructor(
    block: RecordBlock,
    beginsFile: boolean,
    delimiter: string | undefined,
    private readonly separator: number | undefined,
  ) {
    // The next block may be read, over this one, while the mapper is still being given it.
    this.lines = new ByteWriter(block.bytes.length)
    this.lines.append(block.bytes)
    noteGarbage(block.bytes.length)
    this.offset = block.offset
    this.types = separator === undefined ? OFFSET_AND_LINE : TWO_TEXTS

    const bytes = this.lines.written()
    const first = beginsFile && BYTE_ORDER_MARK.equals(bytes.subarray(0, 3)) ? 3 : 0
    const endsAtLf = !delimiter && !bytes.includes(CR)
    this.findLines(bytes, first, endsAtLf ? LF : delimiter ? Buffer.from(delimiter) : undefined)
    if (first > 0 && this.records.length > 0) this.records[0] = 0
    if (endsAtLf && separator === undefined && bytes.at(-1) === LF) this.valueLines = bytes.subarray(first)
  }

  place(index: number) {
    return { offset: this.records[index] }
  }

  giveTo(next: PairTaker): void {
    const { lines, bounds, records, separator } = this
    const [key, value, offset] = [new ByteSpan(), new ByteSpan(), new ByteWriter(8)]
    for (let index = 0; index < records.length; index++) {
      const start = bounds[2 * index]
      const end = bounds[2 * index + 1]
      if (separator === undefined) {
        offset.view.setUint32(0, records[index] / 2 ** 32)
        offset.view.setUint32(4, records[index])
        next.take(key.over(offset, 0, 8), value.over(lines, start, end))
      } else {
        let cut = start
        while (cut < end && lines.bytes[cut] !== separator) cut++
        next.take(key.over(lines, start, cut), value.over(lines, Math.min(end, cut + 1), end))
      }
    }
  }

  /** With no `delimiter`, a line ends at LF, CRLF or CR. */
  private findLines(bytes: Buffer, first: number, delimiter: Buffer | number | undefined): void {
    const delimiterBytes = typeof delimiter === 'object' ? delimiter.length : 1
    for (let start = first; start < bytes.length; ) {
      let end = start
      if (delimiter === undefined) while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++
      else end = bytes.indexOf(delimiter, start)
      if (end < 0) end = bytes.length
      this.records.push(this.offset + start)
      this.bounds.push(start, end)
      start = end + (delimiter === undefined ? lineBreak.lengthAt(bytes, end) : delimiterBytes)
    }
  }
}

async function* readSequenceFile(source: SplitSource, asText: boolean): AsyncGenerator<PairBatch> {
  const head = new ByteCursor(source.head())
  const header = await readHeader(head).finally(() => head.close())
  if (!header) return
  const stored = { key: knownType(header.keyClass), value: knownType(header.valueClass) }
  const [held, printed] = [new ByteWriter(), new ByteWriter()]
  const [key, value] = [new ByteSpan(), new ByteSpan()]

  function give(next: PairTaker, [keyBytes, valueBytes]: [Buffer, Buffer]): void {
    held.at = printed.at = 0
    held.append(keyBytes)
    held.append(valueBytes)
    key.over(held, stored.key.headBytes(keyBytes[0]), keyBytes.length)
    value.over(held, keyBytes.length + stored.value.headBytes(valueBytes[0]), held.at)
    if (asText) {
      stored.key.printed(printed, key)
      const valueAt = printed.at
      stored.value.printed(printed, value)
      key.over(printed, 0, valueAt)
      value.over(printed, valueAt, printed.at)
    }
    next.take(key, value)
  }

  for await (const batch of sequenceFile<Buffer, Buffer>({ raw: true }).read(source)) {
    yield {
      records: batch.records.map((_, index) => batch.place(index).offset),
      place: batch.place,
      types: asText ? TWO_TEXTS : stored,
      giveTo(next) {
        for (const pair of batch.records) give(next, pair)
      },
    }
  }
}

function knownType(className: string): DataType {
  const type = typeOfClass(className)
  if (type) return type
  throw new FormatError(
    `it holds the class ${describe(className)}, which only Java can read. Add --runner yarn.`,
  )
}
