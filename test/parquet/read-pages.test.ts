// The same rows with each codec, encoding and version of page. The script that writes them says what they are.

import { expect, test } from 'vitest'
import { parquet } from '../../dist/lib/index.js'
import { readAll } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'
import { python } from './support/python.js'

const ROWS = `
import random
random.seed(1)
def maybe(value): return None if random.random() < 0.1 else value
def word(): return random.choice(['/api/users/', '/é/', '']) + str(random.randrange(400))
rows = [{
  'flag': maybe(random.random() < 0.3),
  'small': maybe(random.choice([at, -2**31, 2**31 - 1]) if at > 9000 else at),
  'large': maybe(random.randrange(-2**63, 2**63) if at > 15000 else at * 10**6),
  'ratio': maybe(random.random()),
  'text': maybe(word()),
  'code': maybe(b'%03d' % random.randrange(1000)),
  'tags': maybe([maybe({'name': word(), 'n': at}) for _ in range(random.choice([0, 1, 2, 3, 300 * (at % 500 == 0)]))]),
} for at in range(20000)]
table = pa.Table.from_pylist(rows, pa.schema([
  ('flag', pa.bool_()), ('small', pa.int32()), ('large', pa.int64()), ('ratio', pa.float64()), ('text', pa.string()),
  ('code', pa.binary(3)), ('tags', pa.list_(pa.struct([('name', pa.string()), ('n', pa.int64())])))]))
result = [{**row, 'large': str(row['large']), 'code': row['code'] and row['code'].decode()} for row in rows]
`

const comparable = (row) => ({
  ...row,
  large: String(row.large ?? 'None'),
  code: row.code?.toString() ?? null,
})

async function expectAllSame(script) {
  const box = sandbox()
  const expected = JSON.stringify(await python(box.folder, ROWS + script))
  expect(box.list().length).toBeGreaterThan(3)
  for (const name of box.list()) {
    const { records } = await readAll(box.path(name), parquet(), { splitBytes: 100_000 })
    expect(JSON.stringify(records.map(comparable)) === expected, name).toBe(true)
  }
}

test("pyarrow's codecs, in both versions of page, with checksums", () =>
  expectAllSame(`
for codec in ['none', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4']:
  for version in ['1.0', '2.0']:
    pq.write_table(table, f'{codec}-{version}', compression=codec, data_page_version=version, row_group_size=9000,
      data_page_size=20000, dictionary_pagesize_limit=30000, write_page_checksum=True, write_page_index=True)`))

test("pyarrow's encodings", () =>
  expectAllSame(`
choices = {
  'plain': {'flag': 'PLAIN'},
  'delta': {'flag': 'RLE', 'small': 'DELTA_BINARY_PACKED', 'large': 'DELTA_BINARY_PACKED', 'text': 'DELTA_BYTE_ARRAY',
    'code': 'DELTA_BYTE_ARRAY', 'tags.list.element.name': 'DELTA_LENGTH_BYTE_ARRAY'},
  'split': {**{name: 'BYTE_STREAM_SPLIT' for name in ['small', 'large', 'ratio', 'code']}, 'text': 'DELTA_LENGTH_BYTE_ARRAY'},
}
for name, encodings in choices.items():
  for version in ['1.0', '2.0']:
    pq.write_table(table, f'{name}-{version}', use_dictionary=False, column_encoding=encodings, data_page_version=version)`))

test("DuckDB's codecs, in both of its versions", () =>
  expectAllSame(`
for codec in ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw']:
  for version in ['V1', 'V2']:
    duckdb.sql(f"""COPY (FROM "table") TO '{codec}-{version}' (FORMAT parquet, CODEC {codec}, PARQUET_VERSION {version})""")`))
