// Cuts a split into batches of whole records.
//
// Ownership: a split begins after the first terminator found from its `start`, unless it begins the file,
// and ends with the first terminator found from its `end`. Neighbours make the same search from the same
// byte, so they agree on the boundary, and every record has exactly one owner.

import { UsageError } from '../base/errors.js'
import { countGarbage, countHugeBlock } from '../base/gc.js'
import { ByteBatch } from '../bytes/byte-batch.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Lines, MAX_DELIMITER_BYTES, scanLines } from '../kernel/scan.js'
import { oversizedRecord, type SplitSource } from './format.js'
import { PAUSE } from './pauses.js'

/** Small enough that a batch's text, and the records cut from it, stay in the young heap and the cache. */
const BATCH_BYTES = 128 << 10
/** For a reader that makes no text and no records, and so gains from paying for fewer batches. */
export const BULK_BATCH_BYTES = 256 << 10
/** A partial line up to this long is scanned again with its rest, to learn whether the whole line is ASCII. */
const RESCANNED_BYTES = MAX_DELIMITER_BYTES
const EMPTY = new ByteWriter(0)
const NO_LINES = new ByteBatch(EMPTY, { count: 0, bounds: Int32Array.of(0), nonAscii: Int32Array.of() }, 0)

export type ByteSource = Pick<
  SplitSource,
  'bytes' | 'atStart' | 'start' | 'end' | 'maxRecordBytes' | 'skipsLastLine'
> & {
  /** Whether a pause in a slow pipe is given as a batch with no lines. */
  readonly showsPauses?: boolean
}

/** Handles the records that are longer than the source allows. It is called between batches, in file order. */
export interface LongRecords {
  /** `head` is the record's first `maxRecordBytes`. Unless this throws, the record is skipped. */
  begin(offset: number, head: Buffer): void
  /** Receives all of the record's bytes after `begin`, in pieces. The last may include the terminator. */
  pass?(piece: Buffer): void
}

/**
 * The records that a split owns. They end at `delimiter` or, with none, at LF, CRLF or CR.
 * One that is too long is in no batch: it goes to `long`, or else fails the file.
 */
export async function* byteBatches(
  source: ByteSource,
  delimiter?: Buffer,
  long: LongRecords = {
    begin(offset) {
      throw oversizedRecord(source, { offset })
    },
  },
  batchBytes = BATCH_BYTES,
): AsyncGenerator<ByteBatch> {
  const { maxRecordBytes } = source
  const shortestBytes = delimiter?.length ?? 1
  /** How many bytes of a terminator can arrive before it is known to be one. */
  const overlapBytes = delimiter ? delimiter.length - 1 : 1
  /** What follows the last terminator, and where it starts in the file. */
  let pending = EMPTY
  let offset = source.start
  /** Why the bytes up to the next terminator are not kept, if they are not. */
  let skipping: 'not owned' | 'too long' | undefined = source.atStart ? undefined : 'not owned'

  for await (const chunk of source.bytes) {
    if (chunk === PAUSE && source.showsPauses) yield NO_LINES
    for (let taken = 0; taken < chunk.length; taken += batchBytes) {
      const searchedBytes = pending.at <= RESCANNED_BYTES ? 0 : pending.at - overlapBytes
      const added = chunk.subarray(taken, taken + batchBytes)
      if (pending === EMPTY) pending = new ByteWriter(added.length)
      pending.append(added)
      const lines = scanLines(pending.written(), { delimiter, from: searchedBytes, isOpen: true })
      let usedBytes = lines.bounds[2 * lines.count]

      if (lines.count > 0) {
        const last = firstEndingFrom(lines, source.end - offset + shortestBytes)
        const all = new ByteBatch(pending, lines, offset)
        if (skipping === 'too long') long.pass?.(all.bytesOf(0))
        const owned = all.slice(skipping ? 1 : 0, Math.min(lines.count, last + 1))
        skipping = undefined
        countHugeBlock(usedBytes)
        for (const batch of withoutLong(owned, maxRecordBytes, long)) yield batch
        if (last < lines.count) return
      }
      if (!skipping && pending.at - usedBytes > maxRecordBytes + overlapBytes) {
        long.begin(offset + usedBytes, pending.bytes.subarray(usedBytes, usedBytes + maxRecordBytes))
        skipping = 'too long'
      }
      if (skipping) {
        const passed = pending.bytes.subarray(usedBytes, Math.max(usedBytes, pending.at - overlapBytes))
        usedBytes += passed.length
        if (skipping === 'too long') long.pass?.(passed)
        else if (offset + usedBytes >= source.end) return
        countGarbage(pending.bytes.length)
      }

      if (usedBytes > 0) pending = restOf(pending, usedBytes, batchBytes)
      offset += usedBytes
    }
  }
  if (skipping === 'too long') long.pass?.(pending.written())
  if (skipping || pending.at === 0 || source.skipsLastLine?.(offset)) return
  yield* withoutLong(
    new ByteBatch(pending, lastLine(pending.written(), delimiter), offset),
    maxRecordBytes,
    long,
  )
}

/** The stretches of a batch between the records at `indexes`, each of which goes to `onSkip` in its turn. */
export function* without(batch: ByteBatch, indexes: Iterable<number>, onSkip: (index: number) => void) {
  let first = 0
  for (const index of indexes) {
    if (index > first) yield batch.slice(first, index)
    onSkip(index)
    first = index + 1
  }
  if (first < batch.count) yield batch.slice(first, batch.count)
}

function withoutLong(batch: ByteBatch, maxRecordBytes: number, long: LongRecords): Iterable<ByteBatch> {
  const indexes: number[] = []
  if (batch.offsetOf(batch.count) - batch.offsetOf(0) > maxRecordBytes) {
    for (let index = 0; index < batch.count; index++)
      if (batch.lengthOf(index) > maxRecordBytes) indexes.push(index)
  }
  return without(batch, indexes, (index) => {
    long.begin(batch.offsetOf(index), batch.bytesOf(index).subarray(0, maxRecordBytes))
    long.pass?.(batch.bytesOf(index))
  })
}

/** The first line whose terminator ends at `at` or later, or else the number of lines. */
function firstEndingFrom({ count, bounds }: Lines, at: number): number {
  let line = count
  while (line > 0 && bounds[2 * line] >= at) line--
  return line
}

/** A batch keeps its memory, so what follows it moves on to a new buffer. */
function restOf(pending: ByteWriter, start: number, batchBytes: number): ByteWriter {
  if (start === pending.at) return EMPTY
  const rest = new ByteWriter(pending.at - start + Math.min(batchBytes, pending.at))
  rest.copy(pending, start, pending.at)
  return rest
}

/** What is left at the end of a file is one line. Its only possible terminator is a final CR. */
function lastLine(bytes: Buffer, delimiter: Buffer | undefined): Lines {
  const lines = scanLines(bytes, { delimiter })
  if (lines.count > 0) return lines
  return { count: 1, bounds: Int32Array.of(0, bytes.length, bytes.length), nonAscii: Int32Array.of(0) }
}

/** A user's delimiter as bytes. */
export function delimiterOf(text: string): Buffer {
  if (text === '') throw new UsageError('The delimiter is empty. Leave it out to read lines.')
  const delimiter = Buffer.from(text)
  if (delimiter.length <= MAX_DELIMITER_BYTES) return delimiter
  throw new UsageError(`The delimiter is longer than ${MAX_DELIMITER_BYTES} bytes, which is the limit.`)
}

/** Whether a delimiter can begin inside itself, as `\n\n` does. Its matches then depend on where a search starts. */
export function overlapsItself(delimiter: Buffer): boolean {
  for (let shift = 1; shift < delimiter.length; shift++) {
    if (delimiter.subarray(shift).equals(delimiter.subarray(0, -shift))) return true
  }
  return false
}
