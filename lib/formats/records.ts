// Reads what toRecords() writes. A split owns the blocks whose markers start in it, and also checks the
// block after them, so that every link between two blocks is checked by some split.

import { checkNoOptions } from '../base/arguments.js'
import { messageOf } from '../base/errors.js'
import { viewOf } from '../bytes/byte-writer.js'
import { type Key, KeyReader } from '../bytes/keys.js'
import {
  findMarker,
  LENGTH_BYTES,
  MAGIC,
  MARKER_BYTES,
  parseBlock,
  RECORD_BLOCK_BYTES,
  type RecordBlock,
  VERSION,
} from '../bytes/record-file.js'
import { readValue } from '../bytes/values.js'
import { ByteCursor } from '../input/byte-cursor.js'
import {
  type Batch,
  DamageError,
  FormatError,
  type InputFormat,
  RAISE_MAX_RECORD,
  rejectOversized,
  type SplitSource,
} from '../input/format.js'
import { skipLongBlock } from './records-long-block.js'

type Pair = [key: Key, value: unknown]

const damage = (problem: string, offset: number) => new DamageError(problem, { offset })

/** Each pair that `toRecords()` wrote, as `[key, value]`. `K` and `V` are not checked. */
export function records<K = Key, V = unknown>(...none: []): InputFormat<[key: K, value: V]> {
  checkNoOptions('records', none)
  return { name: 'records', text: false, splittable: true, read: readPairs } as InputFormat<[K, V]>
}

async function* readPairs(source: SplitSource): AsyncGenerator<Batch<Pair>> {
  const cursor = new ByteCursor(source.bytes, source.start)
  try {
    if (!(await findFirstBlock(cursor, source))) return
    let before: RecordBlock | undefined
    while (cursor.bytes.length > 0) {
      const { offset } = cursor
      const { block, failure } = await takeBlock(cursor, source)
      if (typeof block === 'string') throw failure ?? damage(`this block of records ${block}.`, offset)
      if ((before || source.atStart) && !follows(block, before))
        throw damage('a block of records is missing before this one, or out of order.', offset)
      const owned = offset < source.end
      if (owned) yield decode(block, offset + block.pairsAt, source)
      if (failure) throw failure
      if (!owned) return
      if (block.hasTail) throw damage('what follows this block of records is damaged or cut short.', offset)
      before = block
    }
    if (!before?.isLast)
      throw damage('the file is cut short: its last block of records is missing.', cursor.offset)
  } finally {
    await cursor.close()
  }
}

async function findFirstBlock(cursor: ByteCursor, source: SplitSource): Promise<boolean> {
  const find = (bytes: Buffer) => findMarker(bytes, 0)
  if (!source.atStart) return cursor.seek(find, MARKER_BYTES, () => source.end)
  const whole = await cursor.fill(MARKER_BYTES)
  const start = cursor.bytes.subarray(0, MAGIC.length)
  if (!start.equals(MAGIC.subarray(0, start.length)))
    throw new FormatError('this is not a file that toRecords() wrote. Read it with another input format.')
  if (!whole && start.length > 0) throw damage('the file is cut short.', 0)
  return whole
}

function follows(block: RecordBlock, before: RecordBlock | undefined): boolean {
  return before && !before.isLast ? !block.isFirst && block.previous === before.crc : block.isFirst
}

/** Reads on to the next marker. A read error is returned, not thrown, as the block may already be complete. */
async function takeBlock(cursor: ByteCursor, source: SplitSource) {
  const place = { offset: cursor.offset }
  const version = cursor.bytes[MAGIC.length]
  if (version !== VERSION) {
    const problem = `this is version ${version} of the record format, and this Riffle reads version ${VERSION}.`
    throw new FormatError(`${problem} Upgrade Riffle, or restore the file if it is damaged.`, place)
  }
  const maxStoredBytes = ((source.maxRecordBytes + 2 * RECORD_BLOCK_BYTES) * MARKER_BYTES) / MAGIC.length
  function take(length: number, failure?: unknown) {
    const block = parseBlock(cursor.bytes.subarray(0, length))
    cursor.skip(length)
    return { block, failure }
  }
  for (let searched = MARKER_BYTES; ; ) {
    const next = findMarker(cursor.bytes, searched)
    if (next >= 0) return take(next)
    const { length } = cursor.bytes
    if (length > maxStoredBytes)
      return { block: await skipLongBlock(cursor, source.maxRecordBytes), failure: undefined }
    searched = Math.max(searched, length - MAGIC.length)
    try {
      if (!(await cursor.more())) return take(length)
    } catch (failure) {
      return take(length, failure)
    }
  }
}

function decode({ pairs: bytes }: RecordBlock, offset: number, source: SplitSource): Batch<Pair> {
  const memory = { bytes, view: viewOf(bytes) }
  const keys = new KeyReader()
  const pairs: Pair[] = []
  const starts: number[] = []
  for (let at = 0; at < bytes.length; ) {
    try {
      const length = memory.view.getUint32(at, true)
      const end = at + LENGTH_BYTES + length
      if (length > source.maxRecordBytes) {
        rejectOversized(source, { offset: offset + at }, '', RAISE_MAX_RECORD)
        at = end
        continue
      }
      const key = keys.read(bytes, at + LENGTH_BYTES)
      if (keys.end > end || end > bytes.length) throw new Error('its length is wrong')
      pairs.push([key, readValue(memory, keys.end, end)])
      starts.push(at)
      at = end
    } catch (cause) {
      if (cause instanceof FormatError) throw cause
      const problem = `this pair cannot be decoded: ${messageOf(cause)}.`
      throw new FormatError(problem, { offset: offset + at }, { cause })
    }
  }
  return { records: pairs, place: (index) => ({ offset: offset + starts[index] }) }
}
