// Splits, reads, memory, and the forms that only early writers made.

import { createHash } from 'node:crypto'
import { compressSync as lz4 } from 'lz4-napi'
import { compressSync as snappy } from 'snappy'
import { describe, expect, test } from 'vitest'
import { offerOf } from '../../../dist/lib/formats/columns/offers.js'
import { ColumnReader } from '../../../dist/lib/formats/parquet/column-reader.js'
import { readFooter } from '../../../dist/lib/formats/parquet/footer.js'
import { lz4InPieces, snappyInPieces } from '../../../dist/lib/formats/parquet/long-blocks.js'
import { Moment, printDay } from '../../../dist/lib/formats/parquet/printing.js'
import { RangeReader } from '../../../dist/lib/formats/parquet/ranges.js'
import { leavesOf } from '../../../dist/lib/formats/parquet/schema.js'
import { parquet } from '../../../dist/lib/index.js'
import { upTo } from '../../support/read.js'
import {
  BYTES,
  CONVERTED,
  fileOf,
  group,
  INT32,
  INT64,
  leaf,
  OPTIONAL,
  REPEATED,
  REQUIRED,
  rowsIn,
  sourceOf,
  tableOf,
} from './craft.js'

const text = (name, repetition = OPTIONAL) => leaf(name, BYTES, repetition, { 6: CONVERTED.text })
const only = (...paths) => offerOf(parquet()).partial(paths)
const oneChunk = (column, rows, ...pages) => fileOf([column], [{ rows, chunks: [{ pages }] }])

test('each row is read once, in order, at every split size', async () => {
  const file = tableOf([leaf('n', INT32)], [[[1], [2]], [], [[null]], [[4], [5]]])
  for (let size = 1; size <= file.length; size++) {
    const rows = []
    for (let start = 0; start < file.length; start += size)
      rows.push(...(await rowsIn(sourceOf(file, { start, end: start + size }))))
    expect(rows.map(({ n }) => n)).toEqual([1, 2, null, 4, 5])
  }
})

test('a file of no bytes, or of no rows, has no records', async () => {
  expect(await rowsIn(Buffer.of())).toEqual([])
  expect(await rowsIn(tableOf([leaf('n', INT32)], []))).toEqual([])
})

describe('reads', () => {
  const columns = [leaf('id', INT32), leaf('n', INT32), text('body')]
  const groupsOf = (bodyBytes) => upTo(20).map((id) => [[id, 0, 'x'.repeat(bodyBytes)]])
  const fileWith = (bodyBytes) => tableOf(columns, groupsOf(bodyBytes), () => undefined)

  test('a small file takes one', async () => {
    const source = sourceOf(fileWith(10))
    expect(await rowsIn(source)).toHaveLength(20)
    expect(source.reads).toHaveLength(1)
  })

  test('a column that is not wanted is not fetched, and neighbours are fetched together', async () => {
    const source = sourceOf(fileWith(200_000))
    expect(await rowsIn(source, only(['id'], ['n'], ['none']))).toEqual(upTo(20).map((id) => ({ id, n: 0 })))
    expect(source.reads).toHaveLength(1 + 20)
    expect(Math.max(...source.reads.slice(1))).toBeLessThan(100)
  })

  test('many small groups are fetched together', async () => {
    const source = sourceOf(fileWith(100_000))
    expect(await rowsIn(source)).toHaveLength(20)
    expect(source.reads).toHaveLength(2)
  })
})

test('a struct keeps only its wanted members, and is still null where it was', async () => {
  const user = group('user', OPTIONAL, [leaf('id', INT32), text('name')])
  const chunks = [
    { pages: [{ values: [7], levels: [2, 0] }] },
    { pages: [{ values: ['a'], levels: [2, 0] }] },
  ]
  const file = fileOf([user], [{ rows: 2, chunks }])
  expect(await rowsIn(file, only(['user', 'name', 'length']))).toEqual([
    { user: { name: 'a' } },
    { user: null },
  ])
  expect((await rowsIn(file, only(['user', 'none']))).map(({ user }) => user === null)).toEqual([false, true])
})

describe('early forms', () => {
  const number = (name, repetition) => leaf(name, INT32, repetition)
  const list = (inner) => group('x', OPTIONAL, [inner], CONVERTED.list)
  const page = { values: [1, 2], levels: [2, 2, 1, 0], depths: [0, 1, 0, 0] }
  const structs = [[{ n: 1 }, { n: 2 }], [], null]

  test.each([
    ['a repeated leaf as the element', list(number('element', REPEATED)), [[1, 2], [], null]],
    ['a group named array as the element', list(group('array', REPEATED, [number('n', REQUIRED)])), structs],
    ['a group named for a tuple', list(group('x_tuple', REPEATED, [number('n', REQUIRED)])), structs],
    [
      'a wrapper of any other name',
      list(group('bag', REPEATED, [number('n', REQUIRED)])),
      [[1, 2], [], null],
    ],
    [
      'a repeated leaf with no annotation',
      group('x', OPTIONAL, [number('n', REPEATED)]),
      [{ n: [1, 2] }, { n: [] }, null],
    ],
    [
      'a map with no values, under the annotation of its entries',
      group('x', OPTIONAL, [group('map', REPEATED, [number('key', REQUIRED)])], CONVERTED.keyValue),
      [
        new Map([
          [1, null],
          [2, null],
        ]),
        new Map(),
        null,
      ],
    ],
  ])('%s', async (_, column, expected) => {
    expect((await rowsIn(oneChunk(column, 3, page))).map(({ x }) => x)).toEqual(expected)
  })

  test('a row that spans three pages', async () => {
    const pages = [[0, 0], [1], [1, 0]].map((depths, at) => ({
      depths,
      levels: depths.map(() => 1),
      values: depths.map(() => at),
    }))
    expect(await rowsIn(oneChunk(number('x', REPEATED), 3, ...pages))).toEqual([
      { x: [0] },
      { x: [0, 1, 2] },
      { x: [2] },
    ])
  })

  test('levels that are packed highest bit first', async () => {
    const content = Buffer.of(0b0100_0000, 9, 0, 0, 0)
    const file = oneChunk(number('x', OPTIONAL), 3, { entries: 3, content, details: { 3: 4 } })
    expect(await rowsIn(file)).toEqual([{ x: null }, { x: 9 }, { x: null }])
  })

  test("the codec LZ4, with Hadoop's framing and without", async () => {
    const raw = (bytes) => lz4(bytes).subarray(4)
    function framed(bytes) {
      const sizes = Buffer.alloc(8)
      sizes.writeUInt32BE(bytes.length)
      sizes.writeUInt32BE(raw(bytes).length, 4)
      return Buffer.concat([sizes, raw(bytes)])
    }
    const pages = [raw, framed].map((compress) => ({ values: ['abc'.repeat(50)], compress }))
    const file = fileOf([text('x', REQUIRED)], [{ rows: 2, chunks: [{ pages, details: { 4: 5 } }] }])
    expect(await rowsIn(file)).toEqual(Array(2).fill({ x: 'abc'.repeat(50) }))
  })

  test('annotations by their early numbers', async () => {
    const columns = [
      leaf('price', INT64, OPTIONAL, { 6: CONVERTED.decimal, 7: 3, 8: 9 }),
      leaf('time', INT64, OPTIONAL, { 6: CONVERTED.micros }),
      leaf('count', INT64, OPTIONAL, { 6: CONVERTED.uint64 }),
    ]
    const expected = { price: '-0.020', time: new Date(5), count: 2n ** 64n - 1n }
    expect(await rowsIn(tableOf(columns, [[[-20, 5000, -1]]]))).toEqual([expected])
  })
})

test('a column with too little room lets its pages go, and gives the same entries', async () => {
  const dictionary = upTo(200).map((at) => `word ${at}`)
  const levels = upTo(900).map((at) => Number(at % 3 > 0))
  const slots = upTo(600).map((at) => (at * 7) % 200)
  const pages = [
    { slots, levels },
    { values: dictionary, levels: levels.slice(0, 300) },
  ]
  const file = fileOf([text('x')], [{ rows: 1200, chunks: [{ dictionary, pages }] }])
  const expected = (await rowsIn(file)).flatMap(({ x }) => x ?? [])
  expect(expected).toEqual([...slots.map((slot) => dictionary[slot]), ...dictionary])

  const footer = await readFooter(sourceOf(file))
  const [chunk] = footer.groups[0].chunksOf(leavesOf(footer.schema))
  const reader = new ColumnReader(chunk, new RangeReader(footer.file, chunk, 64), 500, 1 << 20)
  const found = []
  while (!reader.hasEnded) {
    if (reader.readyRows === 0) await reader.fill()
    const [{ values }] = reader.take(Math.min(7, reader.readyRows))
    expect(values.bytes.length).toBeLessThan(500)
    for (let at = 0; at < values.count; at++) found.push(values.bytesOf(at).toString())
  }
  expect(found).toEqual(expected)
})

test.each([
  ['Snappy', snappyInPieces, (bytes) => snappy(bytes)],
  ['LZ4', lz4InPieces, (bytes) => lz4(bytes).subarray(4)],
])('%s in pieces gives what its library was given', async (_, inPieces, compress) => {
  const noise = createHash('shake128', { outputLength: 300_000 }).digest()
  const plain = Buffer.concat([noise, Buffer.alloc(600_000, 'ab'), Buffer.from(upTo(60_000).join(' GET /'))])
  const stored = compress(plain)
  for (const size of [7, 1000, stored.length]) {
    async function* chunks() {
      for (let at = 0; at < stored.length; at += size) yield stored.subarray(at, at + size)
    }
    const pieces = []
    for await (const piece of inPieces(chunks())) pieces.push(piece)
    expect(Buffer.concat(pieces).equals(plain)).toBe(true)
  }
})

test('days and times are printed as Date prints them', () => {
  const out = Buffer.alloc(64)
  for (let days = -99_999_999; days < 1e8; days += Math.abs(days) < 800_000 ? 97 : 99_991) {
    const expected = new Date(days * 86_400_000 + 45_296_789).toISOString()
    const ms = BigInt(Date.parse(expected))
    const moment = new Moment(3).set(Number(ms >> 32n), Number(BigInt.asIntN(32, ms)))
    expect(out.toString('latin1', 0, moment.print(out, 0))).toBe(expected)
    expect(out.toString('latin1', 0, printDay(out, 0, days))).toBe(expected.split('T')[0])
  }
})
