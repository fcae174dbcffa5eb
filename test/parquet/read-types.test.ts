// Each type as pyarrow and DuckDB write it, against values that are written out here.

import { expect, test } from 'vitest'
import { parquet, read } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'
import { python } from './support/python.js'

const columnIn = async (path, options = {}) =>
  (await read(path, parquet(options)).toArray()).map(({ x }) => x)
const date = (text) => new Date(text)

/** A pyarrow array, what we should read, and the writer's options. */
const ARROW = [
  ['pa.array([True, None, False])', [true, null, false]],
  ['pa.array([-128, 127], pa.int8())', [-128, 127]],
  ['pa.array([0, 65535], pa.uint16())', [0, 65535]],
  ['pa.array([-2**31, 2**31 - 1], pa.int32())', [-(2 ** 31), 2 ** 31 - 1]],
  ['pa.array([2**32 - 1], pa.uint32())', [2 ** 32 - 1]],
  [
    'pa.array([-2**63, -2**53, 1 - 2**53, -1, 2**31, 2**53 - 1, 2**53 + 1, 2**63 - 1])',
    [-(2n ** 63n), -(2n ** 53n), 1 - 2 ** 53, -1, 2 ** 31, 2 ** 53 - 1, 2n ** 53n + 1n, 2n ** 63n - 1n],
  ],
  ['pa.array([7, 2**63, 2**64 - 1], pa.uint64())', [7, 2n ** 63n, 2n ** 64n - 1n]],
  ['pa.array([0.1, -0.0, float("nan"), float("-inf")])', [0.1, -0, Number.NaN, -Infinity]],
  ['pa.array([0.1], pa.float32())', [Math.fround(0.1)]],
  [
    'pa.array([1.5, -65504, 2**-24, float("inf"), float("nan")], pa.float32()).cast(pa.float16())',
    [1.5, -65504, 2 ** -24, Infinity, Number.NaN],
  ],
  ['pa.array(["", "naïve 😀", "\\ufeffa", "é" * 200])', ['', 'naïve 😀', '\ufeffa', 'é'.repeat(200)]],
  ['pa.array(["a", "b", "a"]).dictionary_encode()', ['a', 'b', 'a']],
  ['pa.array([b"\\xff\\x00", b""])', [Buffer.of(255, 0), Buffer.of()]],
  ['pa.array([b"abc"], pa.binary(3))', [Buffer.from('abc')]],
  ['pa.array([D("-0.05"), D("1.10"), D("0")], pa.decimal128(5, 2))', ['-0.05', '1.10', '0.00']],
  [
    'pa.array([D("-0.05"), D("123.45")], pa.decimal128(5, 2))',
    ['-0.05', '123.45'],
    'store_decimal_as_integer=True',
  ],
  [
    'pa.array([D("-9999999999999999.99")], pa.decimal128(18, 2))',
    ['-9999999999999999.99'],
    'store_decimal_as_integer=True',
  ],
  ['pa.array([D("-" + "9" * 38), D("-1")], pa.decimal128(38, 0))', [`-${'9'.repeat(38)}`, '-1']],
  ['pa.array([D("0." + "0" * 75 + "1")], pa.decimal256(76, 76))', [`0.${'0'.repeat(75)}1`]],
  [
    'pa.array([0, -1, 19782, -719528, -719529, 2932897], pa.date32())',
    ['1970-01-01', '1969-12-31', '2024-02-29', '0000-01-01', '-000001-12-31', '+010000-01-01'],
  ],
  ['pa.array([86399999], pa.time32("ms"))', ['23:59:59.999']],
  ['pa.array([3723000001], pa.time64("us"))', ['01:02:03.000001']],
  ['pa.array([3723000000001], pa.time64("ns"))', ['01:02:03.000000001']],
  ['pa.array([-1, 8640000000000001], pa.timestamp("ms", "UTC"))', [date(-1), '+275760-09-13T00:00:00.001Z']],
  [
    'pa.array([1700000000123000, 1700000000123456, -1], pa.timestamp("us"))',
    [date(1700000000123), '2023-11-14T22:13:20.123456Z', '1969-12-31T23:59:59.999999Z'],
  ],
  [
    'pa.array([1700000000000000000, 1699999999999999999, 2**63 - 1], pa.timestamp("ns", "Asia/Tokyo"))',
    [date(1700000000000), '2023-11-14T22:13:19.999999999Z', '2262-04-11T23:47:16.854775807Z'],
  ],
  [
    'pa.array([1700000000123000000, -1], pa.timestamp("ns"))',
    [date(1700000000123), '1969-12-31T23:59:59.999999999Z'],
    'use_deprecated_int96_timestamps=True',
  ],
  ['pa.array([bytes(range(16))], pa.uuid())', ['00010203-0405-0607-0809-0a0b0c0d0e0f']],
  [`pa.array(['{"a": [9007199254740993]}'], pa.json_())`, [{ a: [9007199254740993n] }]],
  ['pa.nulls(2)', [null, null]],
  ['pa.array([[1, None], [], None, [2]])', [[1, null], [], null, [2]]],
  ['pa.array([[[1], [], None], [[2, 3]]])', [[[1], [], null], [[2, 3]]], 'use_compliant_nested_type=False'],
  [
    'pa.array([{"a": 1, "b": {"c": ["x"]}}, {"a": None, "b": None}, None])',
    [{ a: 1, b: { c: ['x'] } }, { a: null, b: null }, null],
  ],
  ['pa.array([{"__proto__": 1}])', [JSON.parse('{"__proto__": 1}')]],
  [
    'pa.array([[(1, [{"k": "v"}]), (2, None)], [], None], pa.map_(pa.int64(), pa.list_(pa.struct([("k", pa.string())]))))',
    [
      new Map([
        [1, [{ k: 'v' }]],
        [2, null],
      ]),
      new Map(),
      null,
    ],
  ],
] as const

const DUCKDB = [
  ['18446744073709551615::UBIGINT', 2n ** 64n - 1n],
  ['12.5::DECIMAL(4, 2)', '12.50'],
  ['1234567890123456.78::DECIMAL(18, 2)', '1234567890123456.78'],
  ["'-12345678901234567890123456789.012'::DECIMAL(38, 3)", '-12345678901234567890123456789.012'],
  ["'2024-01-31'::DATE", '2024-01-31'],
  ["'24:00:00'::TIME", '24:00:00.000000'],
  ["'2024-01-31 09:30:00'::TIMESTAMP_S", date('2024-01-31T09:30Z')],
  ["'2024-01-31 09:30:00.000001+02'::TIMESTAMPTZ", '2024-01-31T07:30:00.000001Z'],
  ["'infinity'::TIMESTAMP", '+294247-01-10T04:00:54.775807Z'],
  ["INTERVAL '14 months 3 days 5 seconds'", { months: 14, days: 3, milliseconds: 5000 }],
  ["'ffeeddcc-bbaa-9988-7766-554433221100'::UUID", 'ffeeddcc-bbaa-9988-7766-554433221100'],
  ["'b'::ENUM('a', 'b')", 'b'],
  [`'{"a": null}'::JSON`, { a: null }],
  ["'\\xFF'::BLOB", Buffer.of(255)],
  ['[1, 2]::INT[2]', [1, 2]],
  [
    "MAP { {'a': 1}: 'x', {'a': 2}: 'y' }",
    new Map([
      [{ a: 1 }, 'x'],
      [{ a: 2 }, 'y'],
    ]),
  ],
] as const

test("pyarrow's types arrive exact, with and without a dictionary", async () => {
  const box = sandbox()
  const writes = ARROW.map(
    ([array, , options = ''], at) =>
      `  pq.write_table(pa.table({'x': ${array}}), f'${at}-{on}', use_dictionary=on, ${options})`,
  )
  await python(
    box.folder,
    ['from decimal import Decimal as D', 'for on in [True, False]:', ...writes].join('\n'),
  )
  for (const [at, [array, expected]] of ARROW.entries())
    for (const on of ['True', 'False'])
      expect(await columnIn(box.path(`${at}-${on}`)), array).toEqual(expected)
})

test("DuckDB's types arrive exact, in both of its versions", async () => {
  const box = sandbox()
  const script = `
for at, value in enumerate(given):
  for version in ['V1', 'V2']:
    duckdb.sql(f"COPY (SELECT {value} AS x UNION ALL SELECT NULL) TO '{at}-{version}' (FORMAT parquet, PARQUET_VERSION {version})")`
  await python(
    box.folder,
    script,
    DUCKDB.map(([value]) => value),
  )
  for (const [at, [value, expected]] of DUCKDB.entries())
    for (const version of ['V1', 'V2'])
      expect(await columnIn(box.path(`${at}-${version}`)), value).toEqual([expected, null])
})

test('timeZone places the timestamps that are local, and no others', async () => {
  const box = sandbox()
  const script = `
for name, zone in [('local', None), ('utc', 'UTC')]:
  pq.write_table(pa.table({'x': pa.array([0, 1], pa.timestamp('us', zone))}), name)`
  await python(box.folder, script)
  const inTokyo = (name) => columnIn(box.path(name), { timeZone: 'Asia/Tokyo' })
  expect(await inTokyo('local')).toEqual([date('1969-12-31T15:00Z'), '1969-12-31T15:00:00.000001Z'])
  expect(await inTokyo('utc')).toEqual([date(0), '1970-01-01T00:00:00.000001Z'])
})

test('a type that is not read is refused by name', async () => {
  const box = sandbox()
  await python(box.folder, `duckdb.sql("COPY (SELECT 1 AS id, 2::VARIANT AS v) TO 'in' (FORMAT parquet)")`)
  await expect(read(box.path('in'), parquet()).toArray()).rejects.toThrow(/column "v" .* VARIANT/)
})
