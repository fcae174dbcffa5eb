// Row groups of 128 MB, in the least memory that a job can have. The supervisor fails a job that passes its limit.

import { expect, test } from 'vitest'
import { jobText, sandbox } from '../support/sandbox.js'
import { python } from './support/python.js'

const ROWS = 122_880
const listOf = (count, item) => Array.from({ length: count }, (_, at) => item(at)).join(', ')
const WIDE = `select ${listOf(130, (at) => `(hash(i, ${at}) >> 12)::bigint as c${at}`)} from range(${ROWS}) t(i)`
const ONE_GROUP = 'PARQUET_VERSION V2, ROW_GROUP_SIZE 20000000'
const LONG = `select i, repeat(md5(i::text), 32) as body from range(${ROWS}) t(i)`

/** Every value is built, since the record escapes. `pick` chooses what is checked, in every 101st row. */
const jobFor = (pick) =>
  jobText(
    `input: r.parquet(), combine: r.sum, map(row, emit) { if (++rows % 101 === 1) emit('all', crc32(String(pick(row)))) }`,
    `import { crc32 } from 'node:zlib'\nlet rows = 0\nconst pick = (row) => ${pick}`,
  )

test.each([
  ['a page of 100 MB, in Snappy', LONG, 'row.body', 'body', 'CODEC snappy'],
  [
    'a page of 100 MB, in zstd, with its lengths first',
    LONG,
    'row.body',
    'body',
    'CODEC zstd, PARQUET_VERSION V2',
  ],
  [
    'a page of 100 MB, of split floats',
    'select sqrt(i) as x from range(16e6::int) t(i)',
    'Math.floor(row.x)',
    'floor(x)::int',
    ONE_GROUP,
  ],
  [
    'a page of 100 MB, of deltas',
    'select (hash(i) >> 1)::bigint as x from range(16e6::int) t(i)',
    'row.x',
    'x',
    ONE_GROUP,
  ],
  ['130 columns', WIDE, 'row.c129', 'c129', 'CODEC snappy'],
  ['130 dictionaries', WIDE, 'row.c129', 'c129', undefined],
  [
    'lists of structs',
    `select [{'n': hash(i, j), 'text': md5((i * j)::text)} for j in range(24)] as items from range(${ROWS}) t(i)`,
    'row.items[23].text',
    'items[24].text',
    'CODEC lz4_raw',
  ],
])('%s', async (_, sql, pick, picked, options) => {
  const box = sandbox({ 'job.js': jobFor(pick) })
  const script = `
import zlib
sql, picked, options = given
if options: duckdb.sql(f"COPY ({sql}) TO 'in' (FORMAT parquet, {options})")
else: pq.write_table(pa.table(duckdb.sql(sql)), 'in')
checked = duckdb.sql(f"SELECT ({picked})::text FROM read_parquet('in', file_row_number = true) WHERE file_row_number % 101 = 0").fetchall()
result = [pq.read_metadata('in').row_group(0).total_byte_size, sum(zlib.crc32(text.encode()) for text, in checked)]`
  const [groupBytes, total] = await python(box.folder, script, [sql, picked, options])
  expect(groupBytes).toBeGreaterThan(125e6)
  const { stdout, stderr } = await box.riffle(['run', 'job.js', 'in', '--memory', '256m'])
  expect(stdout, stderr).toBe(`all\t${total}\n`)
})
