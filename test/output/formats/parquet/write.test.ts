// `toParquet()` through `write()`, read back by `parquet()`. Other readers check it in test/parquet.

import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parquet, read, toParquet, write } from '../../../../dist/lib/index.js'
import { OutputBuffer, readyFormat } from '../../../../dist/lib/output/format.js'
import { sandbox } from '../../../support/sandbox.js'
import { rowGroupsOf, typesOf } from './footer.js'

async function written(records, schema = undefined, options = {}) {
  const path = sandbox().path('out.parquet')
  await pipeline(Readable.from(records), write(path, schema && toParquet({ schema }), options))
  return path
}

const rowsOf = (path) => read(path, parquet()).toArray()
const roundTrip = async (...args: Parameters<typeof written>) => rowsOf(await written(...args))
const column = (values) => values.map((v) => ({ v }))

describe('with no schema', () => {
  test.each([
    ['INT64', [1, -(2 ** 53) + 1, 2n ** 63n - 1n, null]],
    ['DOUBLE', [...Array(30_000).keys(), 1.5, Number.NaN, -0, 1e300, -Infinity]],
    ['STRING', [...Array(30_000).fill(null), 'x', '', '\ufeffé😀\0', '2024-01-31', '12']],
    ['STRING', [null]],
    ['BOOLEAN', [true, null, false]],
    ['BYTE_ARRAY', [Buffer.from([0xff, 0]), Buffer.alloc(0)]],
    ['TIMESTAMP(MILLIS)', [new Date(-1), new Date(8e15)]],
    ['TIMESTAMP(NANOS)', [new Date(5), '1969-12-31T23:59:59.999999999Z']],
  ])('a column is %s if its values need it', async (type, values) => {
    const path = await written(column(values))
    expect(typesOf(path)).toEqual({ v: type })
    expect(await rowsOf(path)).toEqual(column(values))
  })

  test('an integer of over 64 bits is a decimal', async () => {
    expect(await roundTrip(column([1, -(10n ** 37n)]))).toEqual(column(['1', `-1${'0'.repeat(37)}`]))
  })

  test('fields are gathered from every row, at every depth, whatever their names', async () => {
    const rows = [{ a: { x: [] } }, JSON.parse('{"__proto__":1,"a":{"x":[[null,2],null],"y.z":{}}}')]
    const [first, second] = await roundTrip(rows)
    expect(first.a).toEqual({ x: [], 'y.z': null })
    expect(Object.entries(second)).toEqual([
      ['a', rows[1].a],
      ['__proto__', 1],
    ])
  })

  test("a pair is the key's columns and then the value's", async () => {
    expect(await roundTrip([['a', 1]])).toEqual([{ key: 'a', value: 1 }])
    expect(await roundTrip([[['a', 2], { n: [1] }]])).toEqual([{ key1: 'a', key2: 2, n: [1] }])
    expect(await roundTrip([[null, { n: new Set([1]) }]])).toEqual([{ n: [1] }])
    expect(await roundTrip([['a', new Map([[1, 'x']])]])).toEqual([{ key: 'a', value: new Map([[1, 'x']]) }])
    expect(await roundTrip([])).toEqual([])
  })

  test.each([
    [[1, 2, 'x'], /column v:\n {2}1 in the row \{ v: 1 \}, which is record 1\n {2}'x' in .* record 3\n/],
    [[0.5, 1, 2n ** 60n], /0\.5 in .*\n {2}1152921504606846976n in /],
    [[{ a: [1] }, { a: [{}] }], /column v\.a:/],
    [[10n ** 38n], /column v:/],
    [['a', '\ud800'], /Record 2.*cannot hold '\\ud800', in the column v/is],
    [[new Date(Number.NaN)], /cannot hold Invalid Date/],
    [
      [Object.fromEntries(Array.from({ length: 10_001 }, (_, at) => [`id${at}`, 1]))],
      /more than 10,000 different fields/,
    ],
  ])('refuses what no type holds (%#)', async (values, problem) => {
    await expect(written(column(values))).rejects.toThrow(problem)
  })
})

describe('with a schema', () => {
  test.each([
    ['int32', [-(2 ** 31), 7n], [-(2 ** 31), 7], [2 ** 31, 1.5, '1']],
    ['int64', [-1, 2n ** 62n], [-1, 2n ** 62n], [2 ** 53, 2n ** 63n, 0.5, '1', true]],
    ['float', [0.5, Infinity], [0.5, Infinity], [1e39, '1']],
    ['double', [0.1, 5n], [0.1, 5], [2n ** 53n + 1n]],
    ['boolean', [false], [false], [0, 'true']],
    ['string', [''], [''], [1, '\udc00', Buffer.from('a')]],
    ['binary', [Uint8Array.of(1)], [Buffer.of(1)], ['a']],
    ['json', [{ a: [2n ** 70n] }, 'x'], [{ a: [2n ** 70n] }, 'x'], [Number.NaN]],
    [
      'decimal(4,2)',
      [1.5, '-99.990', 3n, 1e-2],
      ['1.50', '-99.99', '3.00', '0.01'],
      [100, 0.001, 'x', '', [1], 0.1 + 0.2],
    ],
    ['decimal(18,0)', ['9'.repeat(18)], ['9'.repeat(18)], ['9'.repeat(19)]],
    [
      'decimal(38,9)',
      [`-${'8'.repeat(29)}.1`, 1e21],
      [`-${'8'.repeat(29)}.100000000`, `1${'0'.repeat(21)}.000000000`],
      [1e29],
    ],
    [
      'timestamp',
      ['2024-01-31T02:00:00+02:00'],
      [new Date('2024-01-31')],
      ['2024-01-31T00:00:00', '2024-02-30T00:00:00Z', '2024-01-31T00:00:00.0001Z', 5],
    ],
    ['timestamp(ns)', [new Date(1)], [new Date(1)], [new Date('2300-01-01')]],
    [['int32'], [[], [null, 1], Int32Array.of(2)], [[], [null, 1], [2]], [1, ['x']]],
    [new Map([['string', 'int32']]), [{ a: 1 }], [new Map([['a', 1]])], [new Map([[null, 1]]), [1]]],
    [{ a: 'int32' }, [{}], [{ a: null }], [1, { a: 'x' }]],
  ])(
    '%j holds what fits, and names the column and record of what does not',
    async (type, given, expected, misfits) => {
      expect(await roundTrip(column(given), { v: type })).toEqual(column(expected))
      for (const misfit of misfits)
        await expect(written(column([null, misfit]), { v: type })).rejects.toThrow(
          /Record 2.*does not fit the column v/is,
        )
    },
  )

  test('a key fills the first columns, fields go by name, and other values in order', async () => {
    const schema = { k: 'string', n: 'int32', tags: ['string'] }
    const pairs = [
      ['a', { tags: ['x'] }],
      ['b', 1],
      ['c', [2, []]],
      [['d', 3], ['y']],
      [null, { k: 'e' }],
      { n: 4 },
    ]
    expect((await roundTrip(pairs, schema)).map(Object.values)).toEqual([
      ['a', null, ['x']],
      ['b', 1, null],
      ['c', 2, []],
      ['d', 3, ['y']],
      ['e', null, null],
      [null, 4, null],
    ])
    await expect(written([{ m: 1 }], schema)).rejects.toThrow('The schema has no column m.')
    await expect(written([['a', [1, [], 2]]], schema)).rejects.toThrow(
      "needs more than the schema's 3 columns",
    )
    await expect(written([['a', { k: 'b' }]], schema)).rejects.toThrow('both fill the column k')
  })

  test.each([
    [{}, 'has no columns'],
    [{ a: { b: 'integer' } }, "gives a.b the type 'integer'. The types are boolean, "],
    [{ a: 'decimal(39,0)' }, 'gives a the type'],
    [{ a: ['int32', 'string'] }, 'gives a the type'],
    [['a'], 'must be an object of names and types'],
  ])('refuses the schema %j at once', (schema, problem) => {
    expect(() => toParquet({ schema })).toThrow(problem)
  })

  test('nested rows come back, and one that is refused halfway leaves no trace', async () => {
    const schema = { a: [{ b: ['int32'], c: new Map([['string', ['boolean']]]) }], z: 'string' }
    const maybe = (arbitrary) => fc.option(arbitrary, { freq: 3 })
    const list = (element) => maybe(fc.array(element, { maxLength: 12 }))
    const entries = fc.array(fc.tuple(fc.string({ maxLength: 2 }), list(maybe(fc.boolean()))), {
      maxLength: 3,
    })
    const item = fc.record({
      b: list(maybe(fc.integer({ min: 0, max: 3 }))),
      c: maybe(entries.map((all) => new Map(all))),
    })
    const row = fc.record({ a: list(maybe(item)), z: fc.constantFrom('x', null, 5) })
    const format = await readyFormat(toParquet({ schema }), undefined)
    const box = sandbox()
    await fc.assert(
      fc.asyncProperty(fc.array(row, { maxLength: 30 }), async (rows) => {
        const out = new OutputBuffer()
        const writer = format.open(out)
        for (const one of rows) {
          if (one.z === 5) expect(() => writer.write(null, one)).toThrow('column z')
          else writer.write(null, one)
        }
        writer.end()
        expect(await rowsOf(box.write('file', out.written()))).toEqual(rows.filter(({ z }) => z !== 5))
      }),
      { seed: 19, numRuns: 100 },
    )
  })
})

test('a long file has several row groups, whose dictionaries may fill up, and whose bounds are right', async () => {
  const noise = (n) =>
    Buffer.from(Int32Array.from({ length: 60 }, (_, at) => Math.sin(n * 60 + at) * 2 ** 31).buffer)
  const rows = Array.from({ length: 90_000 }, (_, n) => ({
    n: 5 - n,
    few: `é${n % 3}`,
    late: n < 20_000 ? Buffer.of(1) : noise(n),
  }))
  const path = await written(rows)
  const groups = rowGroupsOf(path)
  expect(groups.length).toBeGreaterThan(1)
  const [n, few] = groups[0].bounds
  expect(n.map((bound) => Number(bound.readBigInt64LE()))).toEqual([6 - groups[0].rows, 5])
  expect(few.map(String)).toEqual(['é0', 'é2'])
  const back = await rowsOf(path)
  expect(back).toHaveLength(rows.length)
  expect(
    back.findIndex(
      (row, at) => row.n !== rows[at].n || row.few !== rows[at].few || !row.late.equals(rows[at].late),
    ),
  ).toBe(-1)
})

test.each([
  [undefined, 'SNAPPY'],
  ['gz', 'GZIP'],
  ['zstd', 'ZSTD'],
  ['br', 'BROTLI'],
  ['lz4', 'LZ4_RAW'],
])('compress: %s is the codec of the pages', async (compress, codec) => {
  const path = await written(column(['a']), undefined, { compress })
  expect(rowGroupsOf(path)[0].codec).toBe(codec)
  expect(await rowsOf(path)).toEqual(column(['a']))
})

test('a codec around the whole file is refused', () => {
  expect(() => write('out.parquet.gz')).toThrow("pass { compress: 'gzip' }")
})
