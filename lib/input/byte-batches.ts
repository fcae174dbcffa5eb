// Cuts a split into batches of whole records.
//
// Ownership: a split begins after the first terminator found from its `start`, unless it begins the file,
// and ends with the first terminator found from its `end`. Neighbours make the same search from the same
// byte, so they agree on the boundary, and every record has exactly one owner.

import { UsageError } from '../base/errors.js'
import { noteBlock, noteGarbage } from '../base/pacing.js'
import { ByteBatch } from '../bytes/byte-batch.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Lines, MAX_DELIMITER_BYTES, scanLines } from '../kernel/scan.js'
import { oversizedRecord, type SplitSource } from './format.js'

/** Small enough that a batch's text, and the records cut from it, stay in the young heap and the cache. */
const BATCH_BYTES = 128 << 10
/** The start of a line is scanned again with its rest, which tells whether all of it is ASCII, unless it is longer. */
const RESCANNED_BYTES = MAX_DELIMITER_BYTES
const NOTHING = new ByteWriter(0)

type ByteSource = Pick<SplitSource, 'bytes' | 'atStart' | 'start' | 'end' | 'maxRecordBytes'>

/** Hears of the records that are longer than the source allows, each in its turn between the batches. */
export interface LongRecords {
  /** `head` is the record's first `maxRecordBytes`. Unless this throws, the record is passed over. */
  begin(offset: number, head: Buffer): void
  /** Is then given all of its bytes, in pieces. The last may include the terminator. */
  pass?(piece: Buffer): void
}

/**
 * The records that a split owns. They end at `delimiter` or, with none, at LF, CRLF or CR.
 * One that is too long is in no batch: it goes to `long`, or else fails the file.
 */
export async function* byteBatches(
  source: ByteSource,
  delimiter?: Buffer,
  long: LongRecords = refusing(source),
): AsyncGenerator<ByteBatch> {
  const { maxRecordBytes } = source
  const shortestBytes = delimiter?.length ?? 1
  /** How many bytes of a terminator can arrive before it is known to be one. */
  const overlapBytes = delimiter ? delimiter.length - 1 : 1
  /** What follows the last terminator, and where it starts in the file. */
  let held = NOTHING
  let offset = source.start
  /** Why the bytes up to the next terminator are not kept, if they are not. */
  let skipping: 'not owned' | 'too long' | undefined = source.atStart ? undefined : 'not owned'

  for await (const chunk of source.bytes) {
    for (let taken = 0; taken < chunk.length; taken += BATCH_BYTES) {
      const searchedBytes = held.at <= RESCANNED_BYTES ? 0 : held.at - overlapBytes
      const added = chunk.subarray(taken, taken + BATCH_BYTES)
      if (held === NOTHING) held = new ByteWriter(added.length)
      held.append(added)
      const lines = scanLines(held.written(), { delimiter, from: searchedBytes, isOpen: true })
      let usedBytes = lines.bounds[2 * lines.count]

      if (lines.count > 0) {
        const last = firstEndingFrom(lines, source.end - offset + shortestBytes)
        const all = new ByteBatch(held, lines, offset)
        if (skipping === 'too long') long.pass?.(all.bytesOf(0))
        const owned = all.slice(skipping ? 1 : 0, Math.min(lines.count, last + 1))
        skipping = undefined
        noteBlock(usedBytes)
        for (const batch of withoutLong(owned, maxRecordBytes, long)) yield batch
        if (last < lines.count) return
      }
      if (!skipping && held.at - usedBytes > maxRecordBytes + overlapBytes) {
        long.begin(offset + usedBytes, held.bytes.subarray(usedBytes, usedBytes + maxRecordBytes))
        skipping = 'too long'
      }
      if (skipping) {
        const passed = held.bytes.subarray(usedBytes, Math.max(usedBytes, held.at - overlapBytes))
        usedBytes += passed.length
        if (skipping === 'too long') long.pass?.(passed)
        else if (offset + usedBytes >= source.end) return
        noteGarbage(held.bytes.length)
      }

      if (usedBytes > 0) held = restOf(held, usedBytes)
      offset += usedBytes
    }
  }
  if (skipping === 'too long') long.pass?.(held.written())
  if (skipping || held.at === 0) return
  yield* withoutLong(new ByteBatch(held, lastLine(held.written(), delimiter), offset), maxRecordBytes, long)
}

function refusing(source: ByteSource): LongRecords {
  return {
    begin(offset) {
      throw oversizedRecord(source, { offset })
    },
  }
}

/** The stretches of a batch between its records that are too long. None is empty. */
function* withoutLong(batch: ByteBatch, maxRecordBytes: number, long: LongRecords): Generator<ByteBatch> {
  let first = 0
  if (batch.offsetOf(batch.count) - batch.offsetOf(0) > maxRecordBytes) {
    for (let index = 0; index < batch.count; index++) {
      if (batch.lengthOf(index) <= maxRecordBytes) continue
      if (index > first) yield batch.slice(first, index)
      long.begin(batch.offsetOf(index), batch.bytesOf(index).subarray(0, maxRecordBytes))
      long.pass?.(batch.bytesOf(index))
      first = index + 1
    }
  }
  if (first < batch.count) yield batch.slice(first, batch.count)
}

/** The first line whose terminator ends at `at` or later, or else the number of lines. */
function firstEndingFrom({ count, bounds }: Lines, at: number): number {
  let line = count
  while (line > 0 && bounds[2 * line] >= at) line--
  return line
}

/** A batch keeps its memory, so what follows it moves on to a new buffer. */
function restOf(held: ByteWriter, start: number): ByteWriter {
  if (start === held.at) return NOTHING
  const rest = new ByteWriter(held.at - start + Math.min(BATCH_BYTES, held.at))
  rest.copy(held, start, held.at)
  return rest
}

/** The end of a file ends its last line, unless a CR has. */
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

/** Whether a delimiter can begin inside itself, as `\n\n` does. Then only the file's start fixes its phase. */
export function overlapsItself(delimiter: Buffer): boolean {
  for (let shift = 1; shift < delimiter.length; shift++) {
    if (delimiter.subarray(shift).equals(delimiter.subarray(0, -shift))) return true
  }
  return false
}
