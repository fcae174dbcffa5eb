// One column's part of a row group: compressed pages, held until the group is written.
//
//   chunk = dictionaryPage? dataPage+        page = header  compressed(body)
//   body  = repetitionLevels? definitionLevels values
//
// Values are indexes into the dictionary for as long as that pays, and plain from then on.

import { crc32 } from 'node:zlib'
import { countGarbage } from '../../../base/gc.js'
import { ByteWriter } from '../../../bytes/byte-writer.js'
import type { Column } from './column.js'
import { Dictionary } from './dictionary.js'
import { bitsFor, packBits, writeHybrid } from './hybrid.js'
import type { PageCodec } from './page-codecs.js'
import { BOOLEAN, endOf, LENGTH_BYTES } from './physical.js'
import { Statistics } from './statistics.js'
import { type ThriftStruct, writeStruct } from './thrift.js'

const ENCODINGS = { plain: 0, rle: 3, dictionary: 8 }
const PAGE_TYPES = { data: 0, dictionary: 2 }
const MAX_DICTIONARY_BYTES = 1 << 20
/** It counts where thousands of columns make the pages small. */
const BUFFER_OBJECT_BYTES = 200

// One page is made at a time in a thread.
const body = new ByteWriter()
const header = new ByteWriter()
let indexes = new Int32Array()

export class ColumnChunk {
  private readonly pages: Buffer[] = []
  private readonly dictionary: Dictionary
  private readonly statistics: Statistics
  private usesDictionary: boolean
  private entries = 0
  private plainBytes = 0
  private storedBytes = 0

  constructor(
    private readonly column: Column,
    private readonly codec: PageCodec,
  ) {
    const { physical } = column
    this.dictionary = new Dictionary(physical)
    this.statistics = new Statistics(physical)
    this.usesDictionary = physical !== BOOLEAN
  }

  get heldBytes(): number {
    return this.storedBytes + BUFFER_OBJECT_BYTES * this.pages.length + this.dictionary.heldBytes
  }

  /** Makes a page of what the column holds, and empties it. */
  takePage(): void {
    const { column } = this
    const { repetitions, definitions, values } = column
    body.at = 0
    if (column.maxRepetition > 0) writeLevels(repetitions, column.maxRepetition)
    writeLevels(definitions, column.maxDefinition)
    const isIndexed = this.usesDictionary && values.at > 0 && this.writeIndexes()
    if (!isIndexed) {
      this.statistics.add(values)
      if (column.physical === BOOLEAN) packBits(body, values.bytes, 0, values.at, 1)
      else body.append(values.written())
    }
    const encoding = isIndexed ? ENCODINGS.dictionary : ENCODINGS.plain
    const dataPageHeader = { 1: definitions.at, 2: encoding, 3: ENCODINGS.rle, 4: ENCODINGS.rle }
    this.pages.push(this.pageOf(body, { 1: PAGE_TYPES.data, 5: dataPageHeader }))
    this.entries += definitions.at
    this.statistics.nulls += column.nulls
    column.clear()
  }

  /** Its pages, and its `ColumnChunk` for a footer, given where in the file it will start. */
  finish(offset: number): { pages: Buffer[]; metadata: ThriftStruct; plainBytes: number } {
    const { column, dictionary, pages, statistics } = this
    const hasDictionary = dictionary.count > 0
    if (hasDictionary) {
      const dictionaryPageHeader = { 1: dictionary.count, 2: ENCODINGS.plain }
      pages.unshift(this.pageOf(dictionary.values, { 1: PAGE_TYPES.dictionary, 7: dictionaryPageHeader }))
      statistics.add(dictionary.values)
    }
    const columnMetaData = {
      1: column.physical.id,
      2: [ENCODINGS.plain, ENCODINGS.rle, ...(hasDictionary ? [ENCODINGS.dictionary] : [])],
      3: column.path,
      4: this.codec.id,
      5: BigInt(this.entries),
      6: BigInt(this.plainBytes),
      7: BigInt(this.storedBytes),
      9: BigInt(offset + (hasDictionary ? pages[0].length : 0)),
      11: hasDictionary ? BigInt(offset) : undefined,
      12: statistics.finish(),
    }
    return { pages, metadata: { 2: 0n, 3: columnMetaData }, plainBytes: this.plainBytes }
  }

  /** Writes the values as indexes, or else gives up the dictionary and returns false. */
  private writeIndexes(): boolean {
    const { dictionary, column } = this
    const { physical, values } = column
    const countBefore = dictionary.count
    if (indexes.length < column.definitions.at) indexes = new Int32Array(2 * column.definitions.at)
    let count = 0
    let at = 0
    while (at < values.at && dictionary.values.at <= MAX_DICTIONARY_BYTES) {
      const end = endOf(physical, values.view, at)
      indexes[count++] = dictionary.indexOf(values, at, end)
      at = end
    }
    const bits = Math.max(1, bitsFor(dictionary.count - 1))
    const hasPaid = countBefore > 0 || dictionary.values.at + (count * bits) / 8 < values.at
    this.usesDictionary = at === values.at && hasPaid
    if (!this.usesDictionary) {
      dictionary.closeAt(countBefore)
      return false
    }
    body.byte(bits)
    writeHybrid(body, indexes, count, bits)
    return true
  }

  /** `fields` are those of its `PageHeader` that tell its kind. */
  private pageOf(plain: ByteWriter, fields: ThriftStruct): Buffer {
    const stored = this.codec.compress(plain.written())
    header.at = 0
    writeStruct(header, { ...fields, 2: plain.at, 3: stored.length, 4: crc32(stored) | 0 })
    this.plainBytes += header.at + plain.at
    this.storedBytes += header.at + stored.length
    countGarbage(stored.length)
    return Buffer.concat([header.written(), stored])
  }
}

function writeLevels(levels: ByteWriter, largest: number): void {
  body.reserve(LENGTH_BYTES)
  const start = body.at
  body.at += LENGTH_BYTES
  writeHybrid(body, levels.bytes, levels.at, bitsFor(largest))
  body.view.setUint32(start, body.at - start - LENGTH_BYTES, true)
}
