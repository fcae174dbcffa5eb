// The end of a file, which says where everything else is.
//
//   file      = "PAR1"  rowGroup*  footer  footerBytes:u32le  "PAR1"
//   row group = chunk*                       one for each leaf of the schema
//   chunk     = dictionaryPage?  dataPage*

import { DamageError, FormatError, type SplitSource } from '../../input/format.js'
import type { Zone } from '../time/calendar.js'
import { ByteInput } from './byte-input.js'
import { faultIn, Malformed, Unsupported } from './faults.js'
import { StoredFile } from './ranges.js'
import { type Leaf, type StructNode, schemaOf } from './schema.js'
import { missing, Struct } from './thrift.js'

const MAGIC = 'PAR1'
const ENCRYPTED_MAGIC = 'PARE'
const TRAILER_BYTES = 8

const FILE = { schema: 2, rows: 3, groups: 4, notes: 5, orders: 7, encryption: 8 }
const GROUP = { chunks: 1, rows: 3 }
const CHUNK = { otherFile: 1, details: 3 }
const DETAILS = {
  type: 1,
  codec: 4,
  entries: 5,
  plainBytes: 6,
  storedBytes: 7,
  data: 9,
  dictionary: 11,
  statistics: 12,
}
/** The orders of a type itself, and of IEEE 754. */
const KNOWN_ORDERS = [1, 2]

/** One leaf's part of a row group, in the bytes `[start, end)`. */
export interface Chunk {
  readonly leaf: Leaf
  readonly start: number
  readonly end: number
  readonly codec: number
  /** Its values, nulls and empty lists. */
  readonly entries: number
  readonly plainBytes: number
  readonly statistics?: Struct
}

function startOf(details: Struct): number {
  const offsets = [details.count(DETAILS.data, "a column's place"), details.integer(DETAILS.dictionary) ?? 0]
  // Some writers put 0 for a page that is not there.
  return Math.min(...offsets.filter((offset) => offset > 0))
}

function detailsOf(chunk: Struct): Struct {
  if (chunk.binary(CHUNK.otherFile)?.length) throw new Unsupported('columns that lie in other files')
  return chunk.struct(CHUNK.details) ?? missing("a column's place")
}

export class RowGroup {
  /** `number` counts from 1, and `dataEnd` is where the footer starts. */
  constructor(
    private readonly struct: Struct,
    readonly number: number,
    readonly start: number,
    readonly rowsBefore: number,
    readonly rows: number,
    private readonly dataEnd: number,
  ) {}

  /** `leaves` are in the schema's order. */
  chunksOf(leaves: readonly Leaf[]): Chunk[] {
    if (leaves.length === 0) return []
    const wanted = new Set(leaves.map(({ index }) => index))
    const found = [...this.struct.structs(GROUP.chunks, (index) => wanted.has(index))]
    return leaves.map((leaf, at) => {
      try {
        return this.chunk(leaf, detailsOf(found[at] ?? missing('its place')))
      } catch (error) {
        throw this.faultIn(leaf, error)
      }
    })
  }

  faultIn({ path }: Pick<Leaf, 'path'>, cause: unknown): Error {
    return faultIn(`column ${path} of row group ${this.number}`, cause)
  }

  private chunk(leaf: Leaf, details: Struct): Chunk {
    const start = startOf(details)
    const end = start + details.count(DETAILS.storedBytes, 'its size')
    const entries = details.count(DETAILS.entries, 'its count of values')
    if (end > this.dataEnd) throw new Malformed("it does not lie within the file's data")
    if (details.integer(DETAILS.type) !== leaf.physical) throw new Malformed("its type is not the schema's")
    if (leaf.depth === 0 ? entries !== this.rows : entries < this.rows)
      throw new Malformed(`it has ${entries} values for ${this.rows} rows`)
    const codec = details.count(DETAILS.codec, 'its codec')
    const plainBytes = details.integer(DETAILS.plainBytes) ?? 0
    return { leaf, start, end, codec, entries, plainBytes, statistics: details.struct(DETAILS.statistics) }
  }
}

export interface Footer {
  readonly file: StoredFile
  readonly schema: StructNode
  /** Those that start in the split, and have rows. */
  readonly groups: readonly RowGroup[]
  /** For each leaf: whether its least and greatest values are by an order that is known. */
  readonly isOrdered: readonly boolean[]
  /** The value that its writer left under a key. */
  notes(key: string): string | undefined
}

const encrypted = () =>
  new FormatError('this Parquet file is encrypted, which Riffle does not read. Decrypt it first.')

async function footerBytesOf(file: StoredFile): Promise<Buffer> {
  const { size } = file
  const trailer = await file.read(Math.max(0, size - TRAILER_BYTES), size)
  const magic = size < MAGIC.length + TRAILER_BYTES ? '' : trailer.toString('latin1', 4)
  if (magic === ENCRYPTED_MAGIC) throw encrypted()
  if (magic !== MAGIC) {
    const opening = (await file.read(0, Math.min(size, MAGIC.length))).toString('latin1')
    if (MAGIC.startsWith(opening))
      throw new DamageError('this Parquet file has no footer: it is cut short, or still being written.')
    throw new FormatError(
      'this is not a Parquet file. Read it with another format, or leave it out of the inputs.',
    )
  }
  const start = size - TRAILER_BYTES - trailer.readUInt32LE()
  if (start < MAGIC.length) throw new Malformed('it is longer than the file')
  return file.read(start, size - TRAILER_BYTES)
}

function groupsOf(footer: Struct, dataEnd: number, source: SplitSource): RowGroup[] {
  const owned: RowGroup[] = []
  let [number, rowsBefore, start] = [0, 0, 0]
  for (const group of footer.structs(FILE.groups)) {
    number++
    const rows = group.count(GROUP.rows, "a row group's count of rows")
    if (rows === 0) continue
    const [first] = group.structs(GROUP.chunks)
    const details = detailsOf(first ?? missing("a row group's first column"))
    if (rows > details.count(DETAILS.entries, "a column's count of values"))
      throw new Malformed(`row group ${number} has more rows than values`)
    // Never backwards, so that splits keep the footer's order whatever the file's.
    start = Math.max(start, startOf(details))
    if (start >= dataEnd) throw new Malformed(`row group ${number} does not lie within the file's data`)
    if (start >= source.start && start < source.end)
      owned.push(new RowGroup(group, number, start, rowsBefore, rows, dataEnd))
    rowsBefore += rows
  }
  // An early writer left the total at 0.
  const total = footer.count(FILE.rows, 'its count of rows') || rowsBefore
  if (total !== rowsBefore)
    throw new Malformed(`it counts ${total} rows, but its row groups have ${rowsBefore}`)
  return owned
}

/** Undefined for a file of no bytes. `zone` is that of timestamps which are not in UTC. */
export async function readFooter(source: SplitSource, zone?: Zone): Promise<Footer | undefined> {
  if (source.size() === 0) return undefined
  const file = await StoredFile.open(source)
  try {
    const bytes = await footerBytesOf(file)
    const footer = new Struct(new ByteInput(bytes))
    if (footer.has(FILE.encryption)) throw encrypted()
    return {
      file,
      schema: schemaOf(footer.structs(FILE.schema), zone),
      groups: groupsOf(footer, file.size - TRAILER_BYTES - bytes.length, source),
      isOrdered: Array.from(footer.structs(FILE.orders), ({ choice = 0 }) => KNOWN_ORDERS.includes(choice)),
      notes: (key) =>
        [...footer.structs(FILE.notes)]
          .find((note) => String(note.binary(1)) === key)
          ?.binary(2)
          ?.toString(),
    }
  } catch (error) {
    throw faultIn('its Parquet footer', error)
  }
}
