// Parquet files put together by hand, so that a test can have what today's writers do not make: old forms and lies.
// Structs are written by the numbers of parquet.thrift. A number is an i32, and a bigint an i64.

import { crc32 } from 'node:zlib'
import { ByteWriter } from '../../../dist/lib/bytes/byte-writer.js'
import { parquet } from '../../../dist/lib/index.js'
import { writeStruct } from '../../../dist/lib/output/formats/parquet/thrift.js'

export const [BOOLEAN, INT32, INT64, , , DOUBLE, BYTES] = Array(7).keys()
export const [REQUIRED, OPTIONAL, REPEATED] = Array(3).keys()
export const CONVERTED = {
  text: 0,
  map: 1,
  keyValue: 2,
  list: 3,
  decimal: 5,
  date: 6,
  millisOfDay: 7,
  micros: 10,
  uint64: 14,
}
const [PLAIN, RLE, DICTIONARY] = [0, 3, 8]

function thrift(struct) {
  const out = new ByteWriter()
  writeStruct(out, struct)
  return Buffer.from(out.written())
}

const int32 = (value) => Buffer.from(Int32Array.of(value).buffer)

/** One value as statistics hold it. */
export function bare(type, value) {
  if (type === BYTES) return Buffer.from(value)
  if (type === INT32) return int32(value)
  return Buffer.from((type === DOUBLE ? Float64Array.of(value) : BigInt64Array.of(BigInt(value))).buffer)
}

function plain(type, values) {
  const each = values.map((value) => bare(type, value))
  return Buffer.concat(type === BYTES ? each.flatMap((bytes) => [int32(bytes.length), bytes]) : each)
}

/** Small numbers as runs of one. */
const runs = (numbers) => Buffer.from(numbers.flatMap((number) => [2, number]))
const withLength = (numbers) => (numbers ? [int32(2 * numbers.length), runs(numbers)] : [])

function framed(kind, details, content, { compress = (bytes) => bytes, header = {} }) {
  const stored = compress(content)
  const sizes = { 2: content.length, 3: stored.length, 4: crc32(stored) | 0 }
  return Buffer.concat([thrift({ 1: kind, ...sizes, [5 + kind]: details, ...header }), stored])
}

/** `content` replaces what the other options would give. With `slots`, the values are a dictionary's. */
function dataPage(type, page) {
  const { values = [], slots, levels, depths, entries = levels?.length ?? (slots ?? values).length } = page
  const encoded = slots ? [Buffer.of(8), runs(slots)] : [plain(type, values)]
  const content = page.content ?? Buffer.concat([...withLength(depths), ...withLength(levels), ...encoded])
  const details = { 1: entries, 2: slots ? DICTIONARY : PLAIN, 3: RLE, 4: RLE, ...page.details }
  return { entries, bytes: framed(0, details, content, page) }
}

export const leaf = (name, type, repetition = OPTIONAL, more = {}) => [
  { 1: type, 3: repetition, 4: name, ...more },
]

export function group(name, repetition, children, converted = undefined) {
  return [{ 3: repetition, 4: name, 5: children.length, 6: converted }, ...children.flat()]
}

/** Each group is `{ rows, chunks }`, and each chunk `{ pages, dictionary?, details? }`. */
export function fileOf(columns, groups, footer = {}) {
  const schema = group('root', undefined, columns)
  const types = schema.flatMap((element) => element[1] ?? [])
  const parts = [Buffer.from('PAR1')]
  const size = () => BigInt(parts.reduce((total, { length }) => total + length, 0))
  function chunkOf({ pages, dictionary = undefined, details = {} }, at) {
    const start = size()
    if (dictionary)
      parts.push(framed(2, { 1: dictionary.length, 2: PLAIN }, plain(types[at], dictionary), {}))
    const made = pages.map((page) => dataPage(types[at], page))
    parts.push(...made.map(({ bytes }) => bytes))
    const entries = BigInt(made.reduce((total, page) => total + page.entries, 0))
    return {
      2: 0n,
      3: { 1: types[at], 4: 0, 5: entries, 6: size() - start, 7: size() - start, 9: start, ...details },
    }
  }
  const rowGroups = groups.map(({ rows, chunks }) => ({ 1: chunks.map(chunkOf), 3: BigInt(rows) }))
  const total = BigInt(groups.reduce((sum, { rows }) => sum + rows, 0))
  const bytes = thrift({
    1: 1,
    2: schema,
    3: total,
    4: rowGroups,
    7: types.map(() => ({ 1: {} })),
    ...footer,
  })
  return Buffer.concat([...parts, bytes, int32(bytes.length), Buffer.from('PAR1')])
}

function statisticsOf(type, cells) {
  const values = cells.filter((value) => value !== null && !Number.isNaN(value))
  values.sort((a, b) => (type === BYTES ? Buffer.from(a).compare(Buffer.from(b)) : a < b ? -1 : 1))
  const bounds = values.length > 0 && { 5: bare(type, values.at(-1)), 6: bare(type, values[0]) }
  return { 3: BigInt(cells.filter((value) => value === null).length), ...bounds }
}

/** A file of optional leaves, with a group for each list of rows. `edit` can change a chunk's statistics. */
export function tableOf(columns, groups, edit = (statistics) => statistics, footer = {}) {
  const chunksOf = (rows) =>
    columns.map(([{ 1: type }], at) => {
      const cells = rows.map((row) => row[at])
      const page = {
        values: cells.filter((cell) => cell !== null),
        levels: cells.map((cell) => Number(cell !== null)),
      }
      return { pages: [page], details: { 12: edit(statisticsOf(type, cells)) } }
    })
  return fileOf(
    columns,
    groups.map((rows) => ({ rows: rows.length, chunks: chunksOf(rows) })),
    footer,
  )
}

/** A split of some bytes. `reads` lists the length of each read. */
export function sourceOf(bytes, more = {}) {
  const reads: number[] = []
  async function readAt(offset, length) {
    reads.push(length)
    return bytes.subarray(offset, offset + length)
  }
  return {
    start: 0,
    end: Infinity,
    file: 'crafted.parquet',
    maxRecordBytes: 1 << 20,
    size: () => bytes.length,
    readAt,
    reads,
    ...more,
  }
}

export async function rowsIn(source, read = parquet().read) {
  const rows: unknown[] = []
  for await (const { records } of read(Buffer.isBuffer(source) ? sourceOf(source) : source))
    rows.push(...records)
  return rows
}
