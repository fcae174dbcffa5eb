// A split of a container's log as whole lines of valid UTF-8.

import { isUtf8 } from 'node:buffer'
import type { ByteBatch } from '../../bytes/byte-batch.js'
import { byteBatches, without } from '../../input/byte-batches.js'
import { badRecord, FormatError, NOT_UTF8, type SplitSource } from '../../input/format.js'
import { readingOn } from '../../input/read-on.js'
import { Joiner } from './joiner.js'
import { LINE_END, type NumberedLines, trimCarriageReturns } from './line-list.js'
import { BLANK, FOREIGN, kindOfLine } from './pieces.js'

const HEAD_BATCH_BYTES = 4 << 10

export interface WholeLines {
  readonly lines: ByteBatch
  readonly firstLine: number
  /** Whether the file's first line is one of CRI's or Docker's. */
  readonly isRuntimeFile: boolean
}

/** Undefined if they are all blank. */
function opensAsRuntime(lines: ByteBatch): boolean | undefined {
  for (let row = 0; row < lines.count; row++) {
    const kind = kindOfLine(lines, row, true)
    if (kind !== BLANK) return kind !== FOREIGN
  }
  return undefined
}

async function headIsRuntime({ head, maxRecordBytes }: SplitSource): Promise<boolean> {
  const file = { bytes: head(), atStart: true, start: 0, end: Infinity, maxRecordBytes }
  for await (const lines of byteBatches(file, LINE_END, { begin() {} }, HEAD_BATCH_BYTES)) {
    const isRuntime = opensAsRuntime(trimCarriageReturns(lines))
    if (isRuntime !== undefined) return isRuntime
  }
  return false
}

/** Such a file would pass for one record. `lines` are its first. */
function refuseLoneCarriageReturns(lines: ByteBatch): void {
  if (lines.content.includes(LINE_END) || !lines.bytesOf(0).includes('\r')) return
  throw new FormatError(
    "its lines end in CR, which is part of a message here. Convert it with tr '\\r' '\\n'.",
  )
}

export async function* wholeLines(source: SplitSource, batchBytes?: number): AsyncGenerator<WholeLines> {
  const joiner = new Joiner(source)
  const toEndOfFile = readingOn(source, () => joiner.done, [...LINE_END])
  const begin = (offset: number, head: Buffer) => joiner.addLong(offset, head)
  let isRuntimeFile: boolean | undefined

  function* taken(): Generator<WholeLines> {
    const whole = joiner.take()
    if (!whole) return
    for (const [lines, firstLine] of withoutInvalid(source, whole))
      yield { lines, firstLine, isRuntimeFile: isRuntimeFile ?? false }
  }

  for await (const lines of byteBatches(toEndOfFile, LINE_END, { begin }, batchBytes)) {
    trimCarriageReturns(lines)
    if (source.atStart && isRuntimeFile === undefined) refuseLoneCarriageReturns(lines)
    isRuntimeFile ??= source.atStart ? opensAsRuntime(lines) : await headIsRuntime(source)
    joiner.add(lines, isRuntimeFile ?? false)
    yield* taken()
    if (joiner.done) return
  }
  joiner.end()
  yield* taken()
}

function* withoutInvalid(source: SplitSource, [all, firstLine]: NumberedLines): Generator<NumberedLines> {
  const isValid = all.nonAscii.length === 0 || isUtf8(all.content)
  const invalid = isValid ? [] : all.nonAscii.filter((row) => !isUtf8(all.bytesOf(row)))
  const lineOf = (row: number) => firstLine + all.linesBefore(row)
  let next = 0
  function reject(row: number): void {
    const place = { offset: all.offsetOf(row), line: lineOf(row) }
    source.reject(badRecord(place, all.bytesOf(row).toString(), NOT_UTF8))
    next = row + 1
  }
  for (const lines of without(all, invalid, reject)) yield [lines, lineOf(next)]
}
