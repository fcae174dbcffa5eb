// Batches of bytes into batches of strings: the base of every format that is made of lines.

import { isUtf8 } from 'node:buffer'
import { messageOf } from '../base/errors.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import { byteBatches } from './byte-batches.js'
import { type Batch, badRecord, NOT_UTF8, type Place, rejectOversized, type SplitSource } from './format.js'

/** A batch whose records all have text. */
export type TextBatch<R> = Required<Batch<R>>

/** Lines as text, beside the bytes that they were decoded from. */
export class LineBatch implements TextBatch<string> {
  readonly texts: readonly string[]
  /** A copy, which a format that wraps another may change. */
  readonly records: string[]

  /** `firstLine` is absent if the records are not what an editor calls lines. */
  constructor(
    readonly bytes: ByteBatch,
    private readonly firstLine: number | undefined,
  ) {
    this.texts = bytes.texts()
    this.records = this.texts.slice()
  }

  text(index: number): string {
    return this.texts[index]
  }

  place(index: number): Place {
    const offset = this.bytes.offsetOf(index)
    return this.firstLine === undefined ? { offset } : { offset, line: this.firstLine + index }
  }
}

/** The lines that a split owns, decoded a batch at a time. A line that is too long, or not UTF-8, is rejected. */
export async function* readLines(source: SplitSource, delimiter?: Buffer): AsyncGenerator<TextBatch<string>> {
  const countsLines = !delimiter || /^\r?\n$/.test(delimiter.toString())
  let line = source.atStart ? 1 : 2
  const begin = (offset: number, head: Buffer) =>
    rejectOversized(source, countsLines ? { offset, line: line++ } : { offset }, head)

  for await (const whole of byteBatches(source, delimiter, { begin })) {
    for (const { bytes, isValid } of validStretches(whole)) {
      const batch = new LineBatch(bytes, countsLines ? line : undefined)
      if (isValid) yield batch
      else source.reject(badRecord(batch.place(0), batch.records[0], NOT_UTF8))
      line += bytes.count
    }
  }
}

/** A batch cut so that each record that is not UTF-8 stands alone. */
function validStretches(whole: ByteBatch): { bytes: ByteBatch; isValid: boolean }[] {
  if (whole.nonAscii.length === 0 || isUtf8(whole.content)) return [{ bytes: whole, isValid: true }]
  const stretches = []
  let first = 0
  for (const index of whole.nonAscii) {
    if (isUtf8(whole.bytesOf(index))) continue
    if (index > first) stretches.push({ bytes: whole.slice(first, index), isValid: true })
    stretches.push({ bytes: whole.slice(index, index + 1), isValid: false })
    first = index + 1
  }
  if (first < whole.count) stretches.push({ bytes: whole.slice(first, whole.count), isValid: true })
  return stretches
}

/**
 * The records that `parse` makes of a split's lines. It returns undefined for a line that holds no record,
 * and throws to reject one.
 */
export async function* parseLines<R>(
  source: SplitSource,
  parse: (line: string) => R | undefined,
  delimiter?: Buffer,
): AsyncGenerator<TextBatch<R>> {
  for await (const lines of readLines(source, delimiter)) yield parseBatch(source, lines, parse)
}

/** As `parseLines`, for one batch of texts. */
export function parseBatch<R>(
  source: SplitSource,
  lines: TextBatch<string>,
  parse: (line: string) => R | undefined,
) {
  const records: R[] = []
  const origins: number[] = []
  for (let index = 0; index < lines.records.length; index++) {
    const text = lines.records[index]
    try {
      const record = parse(text)
      if (record === undefined) continue
      records.push(record)
      origins.push(index)
    } catch (error) {
      source.reject({ place: lines.place(index), text, reason: messageOf(error) })
    }
  }
  return {
    records,
    place: (index: number) => lines.place(origins[index]),
    text: (index: number) => lines.records[origins[index]],
  }
}
