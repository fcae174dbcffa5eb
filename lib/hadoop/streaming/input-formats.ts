// Hadoop's input formats, on bytes. Pairs are not copied until a stage takes them.

import { countGarbage } from '../../base/gc.js'
import { describe } from '../../base/text.js'
import type { ByteBatch } from '../../bytes/byte-batch.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { readHeader } from '../../formats/sequence-file/header.js'
import { sequenceFile } from '../../formats/sequence-file/sequence-file.js'
import { BulkBatch } from '../../input/bulk-batch.js'
import { byteBatches, delimiterOf } from '../../input/byte-batches.js'
import { ByteCursor } from '../../input/byte-cursor.js'
import { type Batch, FormatError, type InputFormat, type SplitSource } from '../../input/format.js'
import type { InputFile } from '../../input/split.js'
import { type DataType, LONG, type PairTypes, TEXT, typeOfClass } from './data-types.js'
import type { InputSpec, StreamingSpec } from './spec.js'
import { planSplits } from './splits.js'
import type { PairConsumer } from './stage.js'

const LF = 0x0a
const CR = 0x0d
const BYTE_ORDER_MARK = Buffer.from('\ufeff')

export abstract class PairBatch extends BulkBatch {
  abstract readonly types: PairTypes
  /** The values as lines that each end with LF, if the file stores them that way. */
  valueLines?: Buffer
  abstract feed(next: PairConsumer): void
}

/** The format that reads a job's input, in the splits that Hadoop would cut. */
export function inputFormatFor({ input, repeats }: StreamingSpec): InputFormat<never> {
  const read = (source: SplitSource) =>
    input.kind === 'sequenceFile' ? readSequenceFile(source, input.asText) : readLines(source, input)
  const format = { name: input.kind, text: false, splittable: true, read }
  const repeated = (file: InputFile) => Array(repeats?.[file.identity] ?? 1).fill(file)
  return { ...format, plan: (files) => planSplits(files.flatMap(repeated), input, format) }
}

const OFFSET_AND_LINE = { key: LONG, value: TEXT }
const TWO_TEXTS = { key: TEXT, value: TEXT }

async function* readLines(source: SplitSource, input: InputSpec): AsyncGenerator<PairBatch> {
  const delimiter = input.kind === 'text' && input.delimiter ? delimiterOf(input.delimiter) : undefined
  const separator = input.kind === 'keyValue' ? input.separator.charCodeAt(0) & 0xff : undefined
  for await (const lines of byteBatches(source, delimiter)) {
    countGarbage(lines.bytes.length)
    yield new LineBatch(lines, source.atStart && lines.offsetOf(0) === 0, !delimiter, separator)
  }
}

/** Lines keyed by their offsets or, with a `separator`, split into key and value at it. */
class LineBatch extends PairBatch {
  readonly count: number
  readonly types: PairTypes
  /** The length of a byte order mark, which is not part of the first line. */
  private readonly markBytes: number

  constructor(
    private readonly lines: ByteBatch,
    beginsFile: boolean,
    endAtLineBreaks: boolean,
    private readonly separator: number | undefined,
  ) {
    super()
    const { content } = lines
    this.types = separator === undefined ? OFFSET_AND_LINE : TWO_TEXTS
    const isMarked =
      beginsFile && BYTE_ORDER_MARK.equals(lines.bytesOf(0).subarray(0, BYTE_ORDER_MARK.length))
    this.markBytes = isMarked ? BYTE_ORDER_MARK.length : 0
    this.count = content.length > this.markBytes ? lines.count : 0
    if (endAtLineBreaks && separator === undefined && content.at(-1) === LF && !content.includes(CR))
      this.valueLines = content.subarray(this.markBytes)
  }

  place(index: number) {
    return { offset: this.lines.offsetOf(index) }
  }

  feed(next: PairConsumer): void {
    const { lines, separator } = this
    const [key, value, offset] = [new ByteSpan(), new ByteSpan(), new ByteWriter(8)]
    for (let index = 0; index < lines.count; index++) {
      lines.record(index, value)
      if (index === 0) value.start += this.markBytes
      if (separator === undefined) {
        offset.view.setUint32(0, lines.offsetOf(index) / 2 ** 32)
        offset.view.setUint32(4, lines.offsetOf(index))
        next.take(key.over(offset, 0, 8), value)
      } else {
        const { start, end } = value
        let cut = start
        while (cut < end && lines.bytes[cut] !== separator) cut++
        next.take(key.over(lines, start, cut), value.over(lines, Math.min(end, cut + 1), end))
      }
    }
  }
}

async function* readSequenceFile(source: SplitSource, asText: boolean): AsyncGenerator<PairBatch> {
  const head = new ByteCursor(source.head())
  const header = await readHeader(head).finally(() => head.close())
  if (!header) return
  const stored = { key: knownType(header.keyClass), value: knownType(header.valueClass) }
  for await (const batch of sequenceFile<Buffer, Buffer>({ raw: true }).read(source))
    yield new SequenceFileBatch(batch, stored, asText)
}

/** The pairs of a SequenceFile, as their `stored` types or else printed as text. */
class SequenceFileBatch extends PairBatch {
  readonly count: number
  readonly types: PairTypes

  constructor(
    private readonly batch: Batch<[Buffer, Buffer]>,
    private readonly stored: PairTypes,
    private readonly asText: boolean,
  ) {
    super()
    this.count = batch.records.length
    this.types = asText ? TWO_TEXTS : stored
  }

  place(index: number) {
    return this.batch.place(index)
  }

  feed(next: PairConsumer): void {
    const { stored } = this
    const [buffer, printed] = [new ByteWriter(), new ByteWriter()]
    const [key, value] = [new ByteSpan(), new ByteSpan()]
    for (const [keyBytes, valueBytes] of this.batch.records) {
      buffer.at = printed.at = 0
      buffer.append(keyBytes)
      buffer.append(valueBytes)
      key.over(buffer, stored.key.headBytes(keyBytes[0]), keyBytes.length)
      value.over(buffer, keyBytes.length + stored.value.headBytes(valueBytes[0]), buffer.at)
      if (this.asText) {
        stored.key.printed(printed, key)
        const valueAt = printed.at
        stored.value.printed(printed, value)
        key.over(printed, 0, valueAt)
        value.over(printed, valueAt, printed.at)
      }
      next.take(key, value)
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
