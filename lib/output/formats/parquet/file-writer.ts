// One Parquet file, written a row group at a time. It holds one group's compressed pages, and the footer.
//
//   file = "PAR1"  rowGroup*  footer  footerBytes:u32le  "PAR1"        rowGroup = a chunk of each column

import type { ByteWriter } from '../../../bytes/byte-writer.js'
import { ColumnChunk } from './column-chunk.js'
import type { FileLayout } from './folder-columns.js'
import type { PageCodec } from './page-codecs.js'
import { LENGTH_BYTES } from './physical.js'
import type { Row } from './rows.js'
import { Shredder } from './shredder.js'
import { Encoded, writeStruct } from './thrift.js'

const MAGIC = Buffer.from('PAR1')
/** Of all the columns' pages together, which end at the same row. */
const PAGES = { rows: 20_000, bytes: 2 << 20 }
/** What fits beside a merge under the least memory limit. It is usually several times as much when read. */
const ROW_GROUP = { rows: 1_000_000, bytes: 12 << 20 }
/** Says that a column's bounds are in the order of its type. */
const TYPE_ORDER = { 1: {} }

export class FileWriter {
  private readonly shredder: Shredder
  private readonly rowGroups: Encoded[] = []
  private chunks: ColumnChunk[]
  private groupRows = 0
  private rows = 0
  private offset = 0

  constructor(
    private readonly out: ByteWriter,
    private readonly layout: FileLayout,
    private readonly codec: PageCodec,
  ) {
    this.shredder = new Shredder(layout.schema)
    this.chunks = this.newChunks()
    this.append([MAGIC])
  }

  /** Adds a row, or throws and leaves no trace of it. */
  add(row: Row): void {
    const { shredder } = this
    shredder.add(this.layout.rowOf(row))
    if (shredder.rows < PAGES.rows && heldBy(shredder.columns) < PAGES.bytes) return
    this.endPages()
    if (this.groupRows >= ROW_GROUP.rows || heldBy(this.chunks) >= ROW_GROUP.bytes) this.endRowGroup()
  }

  check(row: Row): void {
    this.shredder.check(this.layout.rowOf(row))
  }

  end(): void {
    const { out, shredder } = this
    if (shredder.rows > 0) this.endPages()
    if (this.groupRows > 0) this.endRowGroup()
    const { notes } = this.layout
    const start = out.at
    const orders = shredder.columns.map(() => TYPE_ORDER)
    writeStruct(out, {
      1: 2,
      2: shredder.elements,
      3: BigInt(this.rows),
      4: this.rowGroups,
      5: notes.length > 0 ? notes.map(([key, value]) => ({ 1: key, 2: value })) : undefined,
      6: 'riffle',
      7: orders,
    })
    const footerBytes = Buffer.alloc(LENGTH_BYTES)
    footerBytes.writeUInt32LE(out.at - start)
    this.append([footerBytes, MAGIC])
  }

  private endPages(): void {
    for (const chunk of this.chunks) chunk.takePage()
    this.groupRows += this.shredder.rows
    this.shredder.rows = 0
  }

  private endRowGroup(): void {
    const start = this.offset
    let plainBytes = 0
    this.out.reserve(heldBy(this.chunks))
    const columns = this.chunks.map((chunk) => {
      const finished = chunk.finish(this.offset)
      this.append(finished.pages)
      plainBytes += finished.plainBytes
      return finished.metadata
    })
    const [rows, storedBytes] = [this.groupRows, this.offset - start].map(BigInt)
    this.rowGroups.push(
      new Encoded({ 1: columns, 2: BigInt(plainBytes), 3: rows, 5: BigInt(start), 6: storedBytes }),
    )
    this.rows += this.groupRows
    this.groupRows = 0
    this.chunks = this.newChunks()
  }

  private newChunks(): ColumnChunk[] {
    return this.shredder.columns.map((column) => new ColumnChunk(column, this.codec))
  }

  private append(pieces: readonly Buffer[]): void {
    for (const piece of pieces) {
      this.out.append(piece)
      this.offset += piece.length
    }
  }
}

function heldBy(holders: readonly { heldBytes: number }[]): number {
  let bytes = 0
  for (const holder of holders) bytes += holder.heldBytes
  return bytes
}
