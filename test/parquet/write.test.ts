// What Riffle writes, as pyarrow and DuckDB read it.

import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { expect, test } from 'vitest'
import { toParquet, write } from '../../dist/lib/index.js'
import { jobText, sandbox } from '../support/sandbox.js'
import { python } from './support/python.js'

/** A type and its values; then pyarrow's type and the same values in Python; then DuckDB's type. */
const TYPES = [
  ['boolean', [true, false], 'pa.bool_()', '[True, False]', 'BOOLEAN'],
  ['int32', [-(2 ** 31), 7], 'pa.int32()', '[-2**31, 7]', 'INTEGER'],
  ['int64', [-1, 2n ** 63n - 1n], 'pa.int64()', '[-1, 2**63 - 1]', 'BIGINT'],
  ['float', [0.5, -Infinity], 'pa.float32()', '[0.5, float("-inf")]', 'FLOAT'],
  ['double', [0.1, 5e-324], 'pa.float64()', '[0.1, 5e-324]', 'DOUBLE'],
  ['string', ['', 'naïve 😀'], 'pa.string()', '["", "naïve 😀"]', 'VARCHAR'],
  ['binary', [Buffer.of(255, 0), Buffer.of()], 'pa.binary()', '[b"\\xff\\0", b""]', 'BLOB'],
  ['json', [{ a: [1] }, 'x'], 'pa.json_()', `['{"a":[1]}', '"x"']`, 'JSON'],
  ['date', ['1969-12-31', new Date('2024-02-29')], 'pa.date32()', '[-1, 19782]', 'DATE'],
  ['decimal(5,2)', ['-0.05', 1.1], 'pa.decimal128(5, 2)', '[D("-0.05"), D("1.10")]', 'DECIMAL(5,2)'],
  ['decimal(18,0)', [-(10n ** 17n), 1], 'pa.decimal128(18, 0)', '[-10**17, 1]', 'DECIMAL(18,0)'],
  [
    'decimal(38,1)',
    [`-${'9'.repeat(37)}.9`, 2],
    'pa.decimal128(38, 1)',
    '[D("-" + "9" * 37 + ".9"), 2]',
    'DECIMAL(38,1)',
  ],
  [
    'timestamp',
    [new Date(-1), new Date(1e12)],
    'pa.timestamp("ms", "UTC")',
    '[-1, 10**12]',
    'TIMESTAMP WITH TIME ZONE',
  ],
  [
    'timestamp(us)',
    ['1970-01-01T00:00:00.000001Z', new Date(1)],
    'pa.timestamp("us", "UTC")',
    '[1, 1000]',
    'TIMESTAMP WITH TIME ZONE',
  ],
  [
    'timestamp(ns)',
    ['1970-01-01T01:00:00.000000001+01:00', new Date(1)],
    'pa.timestamp("ns", "UTC")',
    '[1, 10**6]',
    expect.stringMatching(/^TIMESTAMP/),
  ],
  [
    [['int32']],
    [[[], null, [1, null]], []],
    'pa.list_(pa.list_(pa.int32()))',
    '[[[], None, [1, None]], []]',
    'INTEGER[][]',
  ],
  [
    [{ a: 'string', b: ['boolean'] }],
    [[{ a: 'x' }, null], [{ b: [true] }]],
    'pa.list_(pa.struct({"a": pa.string(), "b": pa.list_(pa.bool_())}))',
    '[[{"a": "x"}, None], [{"b": [True]}]]',
    'STRUCT(a VARCHAR, b BOOLEAN[])[]',
  ],
  [
    new Map([['int32', 'string']]),
    [
      new Map([
        [1, 'a'],
        [2, null],
      ]),
      new Map(),
    ],
    'pa.map_(pa.int32(), pa.string())',
    '[[(1, "a"), (2, None)], []]',
    'MAP(INTEGER, VARCHAR)',
  ],
]

const writeRows = (path, rows, schema, compress = undefined) =>
  pipeline(Readable.from(rows), write(path, toParquet({ schema }), { compress }))

test('each type is read as itself under each codec, with and without a dictionary', async () => {
  const box = sandbox()
  const schema = Object.fromEntries(TYPES.map(([type], at) => [`c${at}`, type]))
  const rows = [0, 1, 2].map((row) =>
    Object.fromEntries(TYPES.map(([, values], at) => [`c${at}`, values[row]])),
  )
  const files = ['snappy', 'gzip', 'zstd', 'brotli', 'lz4'].flatMap((codec) =>
    [1, 8000].map((copies) => ({ codec, copies })),
  )
  for (const [at, { codec, copies }] of files.entries())
    await writeRows(box.path(`${at}.parquet`), Array(copies).fill(rows).flat(), schema, codec)
  const script = `
from decimal import Decimal as D
three = pa.table({${TYPES.map(([, , type, values], at) => `"c${at}": pa.array(${values} + [None], ${type})`).join(', ')}})
result = []
for at, file in enumerate(given):
    expected = pa.concat_tables([three] * file['copies']).combine_chunks()
    found = pq.read_table(f'{at}.parquet', page_checksum_verification=True)
    in_duckdb = duckdb.sql(f"FROM '{at}.parquet'")
    differing = duckdb.sql(f"SELECT count(*) FROM (FROM '{at}.parquet' EXCEPT ALL FROM expected)").fetchall()[0][0]
    result.append({
        'unlike': [name for name in expected.column_names if not found[name].equals(expected[name])],
        'types': [str(one) for one in in_duckdb.types], 'rows': len(in_duckdb), 'differing': differing,
    })`
  const types = TYPES.map((one) => one[4])
  expect(await python(box.folder, script, files)).toEqual(
    files.map(({ copies }) => ({ unlike: [], types, rows: 3 * copies, differing: 0 })),
  )
})

test('the bounds of each row group lose no row that a filter wants', async () => {
  const box = sandbox()
  const rows = Array.from({ length: 1_050_000 }, (_, n) => ({
    n: n - 1_020_000,
    text: n % 2 ? 'é' : 'z',
    float: n === 5 ? Number.NaN : -0,
    price: 500_000 - n,
  }))
  await writeRows(box.path('f.parquet'), rows, {
    n: 'int64',
    text: 'string',
    float: 'double',
    price: 'decimal(30,0)',
  })
  const script = `
where = ['n < -1019990', 'n >= 29990', "text > 'z'", 'float = 0', 'float > 1', 'price < -549990']
file = pq.ParquetFile('f.parquet').metadata
result = {
    'counts': [duckdb.sql(f"SELECT count(*) FROM 'f.parquet' WHERE {one}").fetchall()[0][0] for one in where],
    'arrow': pq.read_table('f.parquet', filters=[('n', '>', -20002), ('n', '<', -19998)])['n'].to_pylist(),
    'bounds': [[s.min, s.max] for s in (file.row_group(1).column(at).statistics for at in (0, 1, 3))],
}`
  expect(await python(box.folder, script)).toEqual({
    counts: [10, 10, 525_000, 1_049_999, 1, 9],
    arrow: [-20_001, -20_000, -19_999],
    bounds: [
      [-20_000, 29_999],
      ['z', 'é'],
      ['-549999', '-500000'],
    ],
  })
})

test.each(['parquet', 'csv', 'ndjson'])('partitions of %s give their values back', async (to) => {
  const values = ['plain', '../a b', '50%', 'a=b:c', 'Zoë', 'end.', 'NULL', '', null]
  const rows = values.map((k, n) => ({ n, k, time: `2024-01-3${n % 2}T12:00:00Z` }))
  const box = sandbox({ in: rows.map((row) => `${JSON.stringify(row)}\n`).join('') })
  const args = [
    '--select',
    'n, k, bucket(time, "1d") as day',
    '--partition-by',
    'day, k',
    '--to',
    to,
    '-o',
    'out',
  ]
  expect((await box.riffle(['query', 'in', ...args])).status).toBe(0)
  const script = `
import pyarrow.dataset as ds
table = ds.dataset('out', format=given.replace('nd', ''), partitioning='hive').to_table().sort_by('n')
in_duckdb = duckdb.sql(f"SELECT n, k, day, typeof(day) FROM 'out/*/*/*.{given}' ORDER BY n").fetchall()
result = [[list(row.values()) for row in table.select(['n', 'k', 'day']).to_pylist()], in_duckdb]`
  const expected = rows.map(({ n, k, time }) => [n, k, time.slice(0, 10)])
  expect(await python(box.folder, script, to)).toEqual([expected, expected.map((row) => [...row, 'DATE'])])
})

test("a job's column that names its folder is read once", async () => {
  const output = 'output: r.partitioned(r.toParquet(), (_, { status }) => ({ status }))'
  const box = sandbox({
    in: '{"n":1,"status":200}\n',
    'job.ts': jobText(`input: r.ndjson(), map: (row, emit) => emit(null, row), ${output}`),
  })
  expect((await box.riffle(['run', 'job.ts', 'in', '-o', 'out'])).status).toBe(0)
  const script = `result = [pq.read_table('out').to_pylist(), duckdb.sql("FROM 'out/*/*.parquet'").fetchall()]`
  expect(await python(box.folder, script)).toEqual([[{ n: 1, status: 200 }], [[1, 200]]])
})

test('a file with no rows has its columns', async () => {
  const box = sandbox()
  await writeRows(box.path('f.parquet'), [], { a: ['string'] })
  const script = `result = [pq.read_table('f.parquet').shape, duckdb.sql("FROM 'f.parquet'").shape]`
  expect(await python(box.folder, script)).toEqual([
    [0, 1],
    [0, 1],
  ])
})

test('a query from Parquet to Parquet keeps the types, where the values would not show them', async () => {
  const box = sandbox()
  const table = `SELECT 1::INT AS small, 2::DOUBLE AS whole, 0.5::FLOAT AS float, '2024-01-31' AS text, 1.50::DECIMAL(5,2) AS price,
    NULL::DATE AS never, '[1, "a"]'::JSON AS json, [{'p': 3::DECIMAL(20,1), 'q': NULL::BLOB}] AS list, []::INT[] AS empty,
    MAP {'k': 1::DOUBLE} AS map, {'d': 2.0::DECIMAL(3,1), 'i': 1::INT} AS struct`
  await python(box.folder, `duckdb.sql(given).write_parquet('in.parquet')`, table)
  const queries = {
    whole: [],
    some: ['--select', 'price as p, list, struct, struct.d as d, whole'],
    keys: ['--by', 'price, small'],
  }
  for (const [name, args] of Object.entries(queries)) {
    const { status, stderr } = await box.riffle([
      'query',
      'in.parquet',
      ...args,
      '--to',
      'parquet',
      '-o',
      name,
    ])
    expect(status, stderr).toBe(0)
  }
  const script = `
def shown(sql):
    table = duckdb.sql(sql)
    return [table.columns, [str(one) for one in table.types], str(table.fetchall()).replace(' ', '')]
result = [[shown(f"FROM '{name}/*.parquet'"), shown(f"SELECT {columns} FROM 'in.parquet'")] for name, columns in given]`
  const columns = [
    ['whole', '*'],
    ['some', 'price AS p, list, struct, struct.d AS d, whole'],
    ['keys', 'price, small, 1::BIGINT AS "count()"'],
  ]
  for (const [written, expected] of await python(box.folder, script, columns))
    expect(written).toEqual(expected)
})

test("a file's type is not forced on values that do not fit it", async () => {
  const box = sandbox()
  // The sample is spread over the files, and so misses the second.
  const script = `
for at in range(200):
    odd = at == 1
    columns = {'n': pa.array([2**40 if odd else 1], pa.int64() if odd else pa.int32()), 'f': pa.array([0.1 if odd else 0.5], pa.float64() if odd else pa.float32())}
    pq.write_table(pa.table(columns), f'in{at:03}.parquet')`
  await python(box.folder, script)
  expect((await box.riffle(['query', 'in*', '--to', 'parquet', '-o', 'out'])).status).toBe(0)
  const totals = `result = duckdb.sql("SELECT max(n), min(f) FROM 'out/*.parquet'").fetchall()`
  expect(await python(box.folder, totals)).toEqual([[2 ** 40, 0.1]])
})
