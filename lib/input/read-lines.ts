// Blocks of bytes into batches of strings: the base of every format that is made of lines.

import { isUtf8 } from 'node:buffer'
import { messageOf } from '../base/errors.js'
import { type Batch, NOT_UTF8, oversizedRecord, type Place, type SplitSource } from './format.js'
import { type RecordBlock, recordBlocks } from './record-blocks.js'
import { lineBreak, type Terminator } from './terminators.js'

/** A batch whose records all have text. */
export type TextBatch<R> = Required<Batch<R>>

class LineBatch implements TextBatch<string> {
  readonly records: string[]
  private offsets?: number[]

  constructor(
    private readonly whole: string,
    private readonly terminator: Terminator,
    private readonly first: Place,
  ) {
    this.records = terminator.cut(whole)
  }

  text(index: number): string {
    return this.records[index]
  }

  place(index: number): Place {
    this.offsets ??= this.measure()
    return placeAfter(this.first, this.offsets[index], index)
  }

  private measure(): number[] {
    const bytes = Buffer.from(this.whole)
    let next = 0
    return this.records.map((record) => {
      const start = next
      next += Buffer.byteLength(record)
      next += this.terminator.lengthAt(bytes, next)
      return start
    })
  }
}

function placeAfter({ offset, line }: Place, bytes: number, lines: number): Place {
  return line === undefined ? { offset: offset + bytes } : { offset: offset + bytes, line: line + lines }
}

/** The lines that a split owns, decoded a block at a time. A line that is not UTF-8 is rejected. */
export async function* readLines(
  source: SplitSource,
  terminator = lineBreak,
): AsyncGenerator<TextBatch<string>> {
  let line = source.atStart ? 1 : 2
  const placeAt = (offset: number): Place => (terminator.countsLines ? { offset, line } : { offset })

  for await (const block of recordBlocks(source, terminator, placeAt)) {
    for (const { bytes, offset, valid } of validStretches(block, terminator)) {
      const batch = new LineBatch(bytes.toString(), terminator, placeAt(offset))
      if (valid) {
        if (bytes.length > source.maxRecordBytes) refuseOversized(source, batch)
        yield batch
      } else {
        source.reject({ place: placeAt(offset), text: batch.records[0], reason: NOT_UTF8 })
      }
      line += batch.records.length
    }
  }
}

/** A block cut so that each record that is not UTF-8 stands alone. */
function* validStretches({ bytes, offset }: RecordBlock, terminator: Terminator) {
  let start = 0
  const stretchTo = (end: number, valid: boolean) => {
    const stretch = { bytes: bytes.subarray(start, end), offset: offset + start, valid }
    start = end
    return stretch
  }
  for (let at = isUtf8(bytes) ? bytes.length : 0; at < bytes.length; ) {
    const found = terminator.firstEnd(bytes, at)
    const end = found < 0 ? bytes.length : found
    if (!isUtf8(bytes.subarray(at, end))) {
      if (at > start) yield stretchTo(at, true)
      yield stretchTo(end, false)
    }
    at = end
  }
  if (start < bytes.length) yield stretchTo(bytes.length, true)
}

function refuseOversized(source: SplitSource, batch: Batch<string>): void {
  const index = batch.records.findIndex((record) => Buffer.byteLength(record) > source.maxRecordBytes)
  if (index >= 0) throw oversizedRecord(source, batch.place(index))
}

/**
 * The records that `parse` makes of a split's lines. It returns undefined for a line that holds no record,
 * and throws to reject one.
 */
export async function* parseLines<R>(
  source: SplitSource,
  parse: (line: string) => R | undefined,
  terminator = lineBreak,
): AsyncGenerator<TextBatch<R>> {
  for await (const lines of readLines(source, terminator)) yield parseBatch(source, lines, parse)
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
