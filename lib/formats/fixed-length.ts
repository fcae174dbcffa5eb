import { UsageError } from '../base/errors.js'
import { describe, plural } from '../base/text.js'
import { ByteCursor } from '../input/byte-cursor.js'
import {
  type Batch,
  DamageError,
  type InputFormat,
  oversizedRecord,
  type SplitSource,
} from '../input/format.js'

const MAX_BATCH_RECORDS = 1024

/** Each `bytes` bytes as a Buffer. A short last record is an error. */
export function fixedLength(bytes: number): InputFormat<Buffer> {
  if (!Number.isSafeInteger(bytes) || bytes < 1)
    throw new UsageError(`fixedLength() was given ${describe(bytes)}. It needs a record's length in bytes.`)
  return {
    name: 'fixedLength',
    text: false,
    // A later split of a compressed file does not know its offset, and so not where a record starts.
    splittable: ({ compressed }) => !compressed,
    read: (source) => readFixed(source, bytes),
  }
}

/** A split owns the records whose first byte it holds. */
async function* readFixed(source: SplitSource, length: number): AsyncGenerator<Batch<Buffer>> {
  const cursor = new ByteCursor(source.bytes, source.start)
  try {
    if (length > source.maxRecordBytes) throw oversizedRecord(source, { offset: source.start })
    const partial = (length - (source.start % length)) % length
    if (source.start + partial >= source.end || !(await cursor.fill(partial))) return
    cursor.skip(partial)

    while (cursor.offset < source.end && (await cursor.fill(length))) {
      const { offset } = cursor
      const owned = Math.ceil((source.end - offset) / length)
      const count = Math.min(owned, Math.floor(cursor.bytes.length / length), MAX_BATCH_RECORDS)
      const copy = Buffer.from(cursor.bytes.subarray(0, count * length))
      cursor.skip(copy.length)
      yield {
        records: Array.from({ length: count }, (_, index) =>
          copy.subarray(index * length, (index + 1) * length),
        ),
        place: (index) => ({ offset: offset + index * length }),
      }
    }
    if (cursor.offset < source.end && cursor.bytes.length > 0) {
      const { offset, bytes } = cursor
      const cause = `the last record has ${plural(bytes.length, 'byte')}, not ${length}`
      throw new DamageError(`${cause}: the file is cut short, or the length is wrong.`, { offset })
    }
  } finally {
    await cursor.close()
  }
}
