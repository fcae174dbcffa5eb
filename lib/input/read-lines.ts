// Batches of bytes into batches of strings: the base of every format that is made of lines.

import { isUtf8 } from 'node:buffer'
import { checkKind, FUNCTION } from '../base/arguments.js'
import { partsOf } from '../base/errors.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import { byteBatches, without } from './byte-batches.js'
import {
  type Batch,
  badRecord,
  NOT_UTF8,
  type Place,
  rejectOversized,
  SOURCE,
  type SplitSource,
} from './format.js'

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
    return this.firstLine === undefined
      ? { offset }
      : { offset, line: this.firstLine + this.bytes.linesBefore(index) }
  }
}

/** The lines that a split owns, decoded a batch at a time. A line that is too long, or not UTF-8, is rejected. */
export function readLines(source: SplitSource, delimiter?: Buffer): AsyncGenerator<TextBatch<string>> {
  return validLines(source, (bytes, firstLine) => [new LineBatch(bytes, firstLine)], delimiter)
}

/** The same lines, as whatever `batchesOf` makes of their bytes. */
export async function* validLines<B>(
  source: SplitSource,
  batchesOf: (bytes: ByteBatch, firstLine: number | undefined) => Iterable<B>,
  delimiter?: Buffer,
  batchBytes?: number,
): AsyncGenerator<B> {
  const countsLines = !delimiter || /^\r?\n$/.test(delimiter.toString())
  let line = source.atStart ? 1 : 2
  const nextPlace = (offset: number): Place => (countsLines ? { offset, line: line++ } : { offset })
  const begin = (offset: number, head: Buffer) => rejectOversized(source, nextPlace(offset), head)

  for await (const all of byteBatches(source, delimiter, { begin }, batchBytes)) {
    const isValid = all.nonAscii.length === 0 || isUtf8(all.content)
    const invalid = isValid ? [] : all.nonAscii.filter((index) => !isUtf8(all.bytesOf(index)))
    const reject = (index: number) =>
      source.reject(badRecord(nextPlace(all.offsetOf(index)), all.bytesOf(index).toString(), NOT_UTF8))
    for (const bytes of without(all, invalid, reject)) {
      for (const batch of batchesOf(bytes, countsLines ? line : undefined)) yield batch
      line += bytes.count
    }
  }
}

/** Returns a line's record, or undefined if the line has none, or throws to reject the line. */
export type LineParser<R> = (line: string) => R | undefined

/** The records that `parse` makes of a split's lines. */
export async function* parseLines<R>(
  source: SplitSource,
  parse: LineParser<R>,
  delimiter?: Buffer,
): AsyncGenerator<TextBatch<R>> {
  checkKind("parseLines()'s source", source, SOURCE)
  checkKind("parseLines()'s parser", parse, FUNCTION)
  if (delimiter !== undefined) checkKind("parseLines()'s delimiter", delimiter, [Buffer.isBuffer, 'a Buffer'])
  for await (const lines of readLines(source, delimiter)) yield parseBatch(source, lines, parse)
}

/** As `parseLines`, for one batch. */
export function parseBatch<T, R>(
  source: SplitSource,
  lines: TextBatch<T>,
  parse: (line: T, index: number) => R | undefined,
) {
  const records: R[] = []
  const origins: number[] = []
  for (let index = 0; index < lines.records.length; index++) {
    try {
      const record = parse(lines.records[index], index)
      if (record === undefined) continue
      records.push(record)
      origins.push(index)
    } catch (error) {
      source.reject(badRecord(lines.place(index), lines.text(index), partsOf(error)))
    }
  }
  return {
    records,
    place: (index: number) => lines.place(origins[index]),
    text: (index: number) => lines.text(origins[index]),
  }
}
