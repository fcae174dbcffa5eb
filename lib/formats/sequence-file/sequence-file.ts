// Hadoop's SequenceFile. As in Hadoop, a later split begins at the first sync from its start, and every
// split ends at the first sync from its end.

import { checkOptions, FLAG } from '../../base/arguments.js'
import { messageOf } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { SEQUENCE_MAGIC } from '../../bytes/sequence-file.js'
import { WRITABLE_PACKAGE, WRITABLES, type Writable } from '../../bytes/writables.js'
import { ByteCursor } from '../../input/byte-cursor.js'
import {
  type Batch,
  FormatError,
  type InputFormat,
  oversizedRecord,
  RAISE_MAX_RECORD,
  rejectOversized,
  type SplitSource,
} from '../../input/format.js'
import { BlockSide } from './block-side.js'
import { Decompressor } from './decompressor.js'
import { damageAt, fillOrThrow, readHeader, type SequenceHeader, take, takeCount } from './header.js'

const BATCH_BYTES = 64 << 10
const RECORD_HEAD_BYTES = 8

/** How far one part of a block may exceed the longest record. Hadoop closes a block at about 1 MB. */
const BLOCK_ALLOWANCE_BYTES = 16 << 20

/** Options of `sequenceFile()`. */
export interface SequenceFileOptions {
  /** Gives each key and value as a Buffer of its serialised bytes, whatever its class. */
  raw?: boolean
}

/** Each record as `[key, value]`. `K` and `V` are not checked. */
export function sequenceFile<K = unknown, V = unknown>(
  options: SequenceFileOptions = {},
): InputFormat<[key: K, value: V]> {
  checkOptions('sequenceFile', options, { raw: FLAG })
  const read = (source: SplitSource) => readSplit(source, options) as AsyncIterable<Batch<[K, V]>>
  return { name: 'sequenceFile', text: false, splittable: true, read }
}

async function* readSplit(source: SplitSource, { raw = false }: SequenceFileOptions) {
  const cursor = new ByteCursor(source.bytes, source.start)
  const head = source.atStart ? cursor : new ByteCursor(source.head())
  let reader: BodyReader | undefined
  try {
    const header = await readHeader(head)
    if (!header) return
    const { sync } = header
    const findSync = (bytes: Buffer) => bytes.indexOf(sync)
    if (!source.atStart && !(await cursor.seek(findSync, sync.length, () => source.end))) return
    reader = new BodyReader(cursor, header, source, raw)
    yield* header.compression === 'block' ? reader.blocks() : reader.records()
    yield reader.takeBatch()
  } catch (error) {
    if (reader) yield reader.takeBatch()
    throw error
  } finally {
    await Promise.all([cursor.close(), head.close()])
  }
}

function decoderFor(className: string, raw: boolean): Writable['read'] {
  if (raw) return (bytes, start, end) => Buffer.from(bytes.subarray(start, end))
  const known =
    className.startsWith(WRITABLE_PACKAGE) && WRITABLES.get(className.slice(WRITABLE_PACKAGE.length))
  if (known) return known.read
  throw new FormatError(
    `Riffle cannot decode the class ${describe(className)}. To get its bytes, use sequenceFile({ raw: true }).`,
  )
}

/** The serialised keys or values of some records. The current one is `[start, end)`. */
interface Serialised {
  bytes: Buffer
  start: number
  end: number
}

class BodyReader {
  private readonly decodeKey: Writable['read']
  private readonly decodeValue: Writable['read']
  private pairs: unknown[][] = []
  private offsets: number[] = []
  private batchBytes = 0

  constructor(
    private readonly cursor: ByteCursor,
    private readonly header: SequenceHeader,
    private readonly source: SplitSource,
    raw: boolean,
  ) {
    this.decodeKey = decoderFor(header.keyClass, raw)
    this.decodeValue = decoderFor(header.valueClass, raw)
  }

  takeBatch(): Batch<unknown[]> {
    const { pairs, offsets } = this
    this.pairs = []
    this.offsets = []
    this.batchBytes = 0
    return { records: pairs, place: (index) => ({ offset: offsets[index] }) }
  }

  async *records() {
    const { cursor, source, header } = this
    const decompressor = header.compression === 'record' && new Decompressor(header.codecClass, source.codecs)
    // Each await is skipped where the bytes are already buffered, as it would cost more than the record.
    while (cursor.bytes.length > 0 || (await cursor.fill(1))) {
      if (cursor.bytes.length < RECORD_HEAD_BYTES) await fillOrThrow(cursor, RECORD_HEAD_BYTES)
      const { offset } = cursor
      const length = cursor.bytes.readInt32BE(0)
      if (length < 0 || length === SEQUENCE_MAGIC.readInt32BE()) {
        if (await this.skipSync()) continue
        return
      }
      const keyEnd = RECORD_HEAD_BYTES + cursor.bytes.readUInt32BE(4)
      const end = RECORD_HEAD_BYTES + length
      if (keyEnd > end) throw damageAt(cursor, 'a key is longer than its record')
      if (length > source.maxRecordBytes) {
        this.rejectOversized(offset)
        for await (const _ of cursor.pieces(end));
        if (cursor.offset < offset + end) throw damageAt({ offset }, 'it ends within this record')
        continue
      }
      if (cursor.bytes.length < end) await fillOrThrow(cursor, end)

      const { bytes } = cursor
      let value: Serialised | undefined = { bytes, start: keyEnd, end }
      if (decompressor) {
        const plain = await decompressor.whole(bytes.subarray(keyEnd, end), source.maxRecordBytes, offset)
        value = plain && { bytes: plain, start: 0, end: plain.length }
      }
      if (!value || keyEnd - RECORD_HEAD_BYTES + value.end - value.start > source.maxRecordBytes)
        this.rejectOversized(offset)
      else this.add({ bytes, start: RECORD_HEAD_BYTES, end: keyEnd }, value, offset)
      cursor.skip(end)
      if (this.batchBytes >= BATCH_BYTES) yield this.takeBatch()
    }
  }

  async *blocks() {
    const { cursor, source } = this
    const decompressor = new Decompressor(this.header.codecClass, source.codecs)
    while (await cursor.fill(1)) {
      const { offset } = cursor
      if (!(await this.skipSync())) return
      const count = await takeCount(cursor)
      const keys = await this.takeSide(decompressor, offset)
      const values = await this.takeSide(decompressor, offset)
      if (!keys.hasCount(count) || !values.hasCount(count))
        throw damageAt({ offset }, "a block's lengths do not match its contents")
      for (let index = 0; index < count; index++) {
        if (keys.step().length + values.step().length > source.maxRecordBytes) this.rejectOversized(offset)
        else this.add(keys, values, offset)
        if (this.batchBytes >= BATCH_BYTES) yield this.takeBatch()
      }
    }
  }

  private async takeSide(decompressor: Decompressor, offset: number): Promise<BlockSide> {
    const { cursor, source } = this
    const maxBytes = source.maxRecordBytes + BLOCK_ALLOWANCE_BYTES
    const lengthsBytes = await takeCount(cursor)
    const lengths =
      lengthsBytes <= maxBytes &&
      (await decompressor.whole(await take(cursor, lengthsBytes), maxBytes, offset))
    if (!lengths) throw oversizedRecord(source, { offset })

    const storedBytes = await takeCount(cursor)
    const stored = storedBytes <= BLOCK_ALLOWANCE_BYTES && (await take(cursor, storedBytes))
    const plain = stored && (await decompressor.whole(stored, BLOCK_ALLOWANCE_BYTES, offset))
    if (plain) return new BlockSide(lengths, plain)
    const pieces = decompressor.inPieces(stored ? [stored] : cursor.pieces(storedBytes), offset)
    const side = await BlockSide.withoutOversized(lengths, pieces, source.maxRecordBytes, maxBytes)
    if (!side) throw oversizedRecord(source, { offset })
    return side
  }

  private rejectOversized(offset: number): void {
    rejectOversized(this.source, { offset }, '', RAISE_MAX_RECORD)
  }

  /** Checks the sync at the cursor, and skips it unless it starts the next split. */
  private async skipSync(): Promise<boolean> {
    const { cursor } = this
    const { sync } = this.header
    await fillOrThrow(cursor, sync.length)
    if (cursor.bytes.subarray(0, SEQUENCE_MAGIC.length).equals(SEQUENCE_MAGIC))
      throw damageAt(cursor, 'another one starts here, and SequenceFiles cannot be joined end to end')
    if (!cursor.bytes.subarray(0, sync.length).equals(sync)) throw damageAt(cursor, 'a sync marker is wrong')
    if (cursor.offset >= this.source.end) return false
    cursor.skip(sync.length)
    return true
  }

  private add(key: Serialised, value: Serialised, offset: number): void {
    const length = key.end - key.start + value.end - value.start
    this.batchBytes += RECORD_HEAD_BYTES + length
    let side = 'key'
    try {
      const decodedKey = this.decodeKey(key.bytes, key.start, key.end)
      side = 'value'
      this.pairs.push([decodedKey, this.decodeValue(value.bytes, value.start, value.end)])
      this.offsets.push(offset)
    } catch (error) {
      const text = Buffer.concat([key, value].map(({ bytes, start, end }) => bytes.subarray(start, end)))
      const reason = `its ${side} cannot be decoded: ${messageOf(error)}`
      this.source.reject({ place: { offset }, text, reason })
    }
  }
}
