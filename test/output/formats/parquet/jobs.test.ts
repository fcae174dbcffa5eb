// Parquet as the output of jobs and queries.

import { describe, expect, test } from 'vitest'
import { parquet, read } from '../../../../dist/lib/index.js'
import { jobText, sandbox } from '../../../support/sandbox.js'
import { rowGroupsOf, typesOf } from './footer.js'

const ndjson = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')
const partsOf = (box) =>
  box.list('out').flatMap((name) => (name.startsWith('part-') ? box.path('out', name) : []))

async function riffle(box, ...args) {
  const result = await box.riffle([...args, '--quiet'])
  expect(result.status, result.stderr).toBe(0)
  return result
}

/** Its types, and its rows as a query prints them. */
async function asParquet(input, ...args) {
  const box = sandbox(input)
  const path = box.write(
    'out',
    (await riffle(box, 'query', ...Object.keys(input), ...args, '--to', 'parquet')).bytes,
  )
  const types = typesOf(path)
  const select = Object.keys(types).map((name) => `r[${JSON.stringify(name)}]`)
  const hasRows = rowGroupsOf(path).length > 0
  return { types, rows: hasRows ? (await riffle(box, 'query', 'out', '--select', select.join())).stdout : '' }
}

/** Only its last record shows that `v` is a float and `late` is text. */
const LATE_TYPES = [
  ...Array.from({ length: 5000 }, (_, n) => ({ n, v: n, late: null })),
  { n: 5000, v: 0.5, late: 'x' },
]

describe('--to parquet', () => {
  test.each([
    '--workers 1',
    '--split-size 20k',
    '--split-size 20k --state state',
    '--split-size 20k --reducers 3',
  ])('all parts have one schema, with %s', async (tuning) => {
    const box = sandbox({ in: ndjson(LATE_TYPES) })
    const sort = tuning.includes('reducers') ? ['--sort', 'n'] : []
    await riffle(
      box,
      'query',
      'in',
      '--select',
      'n,v,late',
      ...sort,
      '--to',
      'parquet',
      '-o',
      'out',
      ...tuning.split(' '),
    )
    if (!/workers|state/.test(tuning)) expect(partsOf(box).length).toBeGreaterThan(1)
    for (const part of partsOf(box))
      expect(typesOf(part)).toEqual({ n: 'INT64', v: 'DOUBLE', late: 'STRING' })
    expect((await riffle(box, 'query', 'out', '--to', 'ndjson')).stdout).toBe(ndjson(LATE_TYPES))
  })

  test('stdout gets one file from many tasks, with --compress inside it', async () => {
    const box = sandbox({ in: ndjson(LATE_TYPES) })
    const { bytes } = await riffle(
      box,
      'query',
      'in',
      '--to',
      'parquet',
      '--split-size',
      '20k',
      '--compress',
      'zstd',
    )
    expect(rowGroupsOf(box.write('out', bytes))[0].codec).toBe('ZSTD')
    expect((await riffle(box, 'query', 'out', '--to', 'ndjson')).stdout).toBe(ndjson(LATE_TYPES))
  })

  test.each([
    ['INT64', ['1', '', '-9223372036854775808']],
    ['DECIMAL(38,0)', ['1', '99999999999999999999']],
    ['DECIMAL(18,2)', ['19.90', '-0.05', '']],
    ['DOUBLE', ['1', '0.25', '1e+21']],
    ['BOOLEAN', ['true', 'false', '']],
    ['DATE', ['2024-02-29', '']],
    ['TIMESTAMP(MILLIS)', ['2024-01-31T10:00:00.250Z']],
    ['TIMESTAMP(MICROS)', ['2024-01-31T10:00:00.250001Z']],
    ['STRING', ['007', '7']],
    ['STRING', ['1.1', '1.10']],
    ['STRING', ['1', '-0']],
    ['STRING', ['1', 'N/A']],
    ['STRING', ['1', 'true']],
    ['STRING', ['2023-02-29']],
    ['STRING', ['2024-01-31T10:00:00+02:00']],
    ['STRING', ['9'.repeat(39)]],
  ])("a table's column is %s for %j, and prints as it was written", async (type, cells) => {
    const csv = `id,v\n${cells.map((cell, id) => `${id},${cell}\n`).join('')}`
    const expected = {
      types: { id: 'INT64', v: type },
      rows: cells.map((cell, id) => `${id}\t${cell}\n`).join(''),
    }
    expect(await asParquet({ 'in.csv': csv })).toEqual(expected)
    expect(await asParquet({ 'in.csv': csv }, '--by', 'id,v', '--agg', 'count() as n')).toMatchObject({
      types: expected.types,
    })
  })

  test("a table's columns keep their order, and are there with no rows", async () => {
    const box = sandbox({ 'in.csv': 'name,2024,2023\nx,1,2\n' })
    for (const where of ['true', 'name == "y"']) {
      const { bytes } = await riffle(box, 'query', 'in.csv', '--header', '--where', where, '--to', 'parquet')
      const file = bytes.toString('latin1')
      expect(file.slice(file.indexOf('schema'))).toMatch(/^schema.{1,20}name.{1,20}2024.{1,20}2023/s)
    }
    expect((await riffle(box, 'query', 'in.csv', '--header', '--to', 'csv')).stdout).toBe(
      'name,2024,2023\nx,1,2\n',
    )
  })

  describe('where a point may separate thousands', () => {
    const input = { 'in.csv': `price;n\n${'1,50;12\n'.repeat(20_000)}2,75;1.234\n` }
    const last = ['--where', 'price == "2,75"']

    test.each([
      [[], '2,75\t1234\n'],
      [['--select', 'n, n || 0 as m'], '1234\t1234\n'],
      [['--by', 'n', '--agg', 'max(n) as most, first(n) as one'], '1234\t1234\t1234\n'],
    ])('a number keeps its value, with %j', async (args, rows) => {
      expect((await asParquet(input, '--decimal', ',', ...last, ...args)).rows).toBe(rows)
    })

    test('a fraction stays one, and a doubtful number is refused', async () => {
      expect((await asParquet(input, '--decimal', '.', ...last)).rows).toBe('2,75\t1.234\n')
      const { stderr } = await sandbox(input).riffle(['query', 'in.csv', '--to', 'parquet'])
      expect(stderr).toContain("in.csv:20002: n is '1.234', which could be 1.234 or 1234. Pass --decimal")
    })

    test('so does a total in NDJSON', async () => {
      const args = ['--decimal', ',', '--agg', 'max(n) as n', '--to', 'ndjson']
      expect((await riffle(sandbox(input), 'query', 'in.csv', ...args)).stdout).toBe('{"n":1234}\n')
    })
  })

  test("JSON's strings stay strings, also as keys, and totals keep every digit", async () => {
    const input = {
      in: '{"zip":"10115","n":0.1,"big":"0.1234567890123456789"}\n{"zip":"10115","n":0.2,"big":"1"}\n',
    }
    expect(
      await asParquet(input, '--by', 'zip', '--agg', 'count() as c, sum(n) as n, sum(big) as big'),
    ).toEqual({
      types: { zip: 'STRING', c: 'INT64', n: 'DOUBLE', big: 'DECIMAL(38,19)' },
      rows: '10115\t2\t0.3\t1.1234567890123456789\n',
    })
  })

  test('no records give a file with its columns, or the totals of none', async () => {
    const input = { in: '{"a":"x","time":"2024-01-31T00:00:00Z"}\n' }
    const none = ['--where', 'a == "y"']
    expect(await asParquet(input, ...none, '--select', 'a, bucket(time, "1h") as hour')).toEqual({
      types: { a: 'STRING', hour: 'TIMESTAMP(MILLIS)' },
      rows: '',
    })
    expect(await asParquet(input, ...none, '--agg', 'count() as n')).toEqual({
      types: { n: 'INT64' },
      rows: '0\n',
    })
    expect((await asParquet(input, '--agg', 'count() as n', '--having', 'n > 1')).rows).toBe('')
  })

  test.each([[[]], [['--split-size', '20k']], [['--skip-bad', 'all']]])(
    'a column of two kinds fails with a record of each, under %j',
    async (tuning) => {
      const box = sandbox({ in: ndjson([...LATE_TYPES, { n: 'many' }]) })
      const { status, stderr } = await box.riffle(['query', 'in', '--to', 'parquet', '-o', 'out', ...tuning])
      expect(stderr).toMatch(
        /the column n:\n {2}0 in the row .*, from in:1\n {2}'many' in the row .*, from in(:5002|, byte \d+)\n.*String\(n\)/,
      )
      expect([status, box.list(), box.litter()]).toEqual([1, ['in'], []])
    },
  )

  test("a whole record leaves a partition's field to its folder", async () => {
    const box = sandbox({ in: '{"k":"a","n":{"x":[1]}}\n' })
    await riffle(box, 'query', 'in', '--to', 'parquet', '--partition-by', 'k', '-o', 'out')
    expect(typesOf(box.path('out/k=a/part-r-00000.parquet'))).toEqual({ element: 'INT64' })
    expect((await riffle(box, 'query', 'out', '--to', 'ndjson')).stdout).toBe('{"n":{"x":[1]},"k":"a"}\n')
  })

  test("a whole record's fields from its folders get the types that they spell", async () => {
    const box = sandbox({ 'in/k=7/ok=true/zip=007/a': '{"id":"1"}\n' })
    await riffle(box, 'query', 'in', '--to', 'parquet', '-o', 'out')
    expect(typesOf(partsOf(box)[0])).toEqual({ id: 'STRING', k: 'INT64', ok: 'BOOLEAN', zip: 'STRING' })
  })

  test('the printed job writes the same', async () => {
    const box = sandbox({ in: '{"k":"a","n":1}\n' })
    const args = ['--select', 'k,n', '--to', 'parquet', '--partition-by', 'k']
    box.write('job.js', (await riffle(box, 'query', 'in', ...args, '--explain')).stdout)
    await riffle(box, 'run', 'job.js', 'in', '-o', 'out')
    expect((await riffle(box, 'query', 'out', '--select', 'k,n')).stdout).toBe('a\t1\n')
  })

  test('refuses a codec that Parquet lacks, before any work', async () => {
    const box = sandbox({ in: '{"a":1}\n' })
    const { stderr } = await box.riffle([
      'query',
      'in',
      '--to',
      'parquet',
      '--compress',
      'deflate',
      '-o',
      'out',
    ])
    expect(stderr).toContain(
      "For Parquet, --compress cannot be 'deflate'. It takes snappy, gzip, brotli, zstd, lz4.",
    )
  })
})

describe('toParquet() in a job', () => {
  const SCHEMA = "r.toParquet({ schema: { n: 'int32', v: 'int32' } })"
  const job = (output, more = '') =>
    jobText(
      `input: r.ndjson(), reducers: 0, map({ n, v }, emit, task) { emit(n, v); ${more} }, output: ${output}`,
    )

  test.each([SCHEMA, `r.partitioned(${SCHEMA}, (n) => ({ odd: n % 2 }))`])(
    'a value that does not fit %s names its record, which can be skipped',
    async (output) => {
      const box = sandbox({ in: ndjson(LATE_TYPES), 'job.ts': job(output) })
      const { stderr } = await box.riffle(['run', 'job.ts', 'in', '-o', 'out'])
      expect(stderr).toContain('in:5001: 0.5 does not fit the column v. Its type is int32')
      await riffle(box, 'run', 'job.ts', 'in', '-o', 'out', '--skip-bad', '1')
      expect((await riffle(box, 'query', 'out', '--agg', 'count(), sum(v)')).stdout).toBe('5000\t12497500\n')
    },
  )

  test.each([
    '',
    "{ schema: { status: 'int32', ok: 'boolean', day: 'timestamp', k: 'string', n: 'int64' } }",
  ])('a column is left to its folder, and comes back as it was, with toParquet(%s)', async (options) => {
    const day = new Date('2024-01-31')
    const rows = [
      { status: 200, ok: true, day, k: '007', n: 1 },
      { status: null, ok: false, day, k: 'a/b', n: 2 },
    ]
    const map = 'map: (row, emit) => emit(null, { ...row, day: new Date(row.day) })'
    const output = (folders) =>
      `output: r.partitioned(r.toParquet(${options}), (_, { n, ...row }) => (${folders}))`
    const box = sandbox({
      in: ndjson(rows),
      'job.ts': jobText(`input: r.ndjson(), ${map}, ${output('row')}`),
      'clash.ts': jobText(`input: r.ndjson(), ${map}, ${output("{ status: '2xx' }")}`),
      'back.ts': jobText('input: r.parquet(), map: ({ status, n }, emit) => emit(n, typeof status)'),
    })
    await riffle(box, 'run', 'job.ts', 'in', '-o', 'out')
    const file = box.path('out/status=200/ok=true/day=2024-01-31/k=007/part-r-00000.parquet')
    expect(typesOf(file)).toEqual({ n: 'INT64' })
    expect(await read(box.path('out'), parquet()).toArray()).toEqual(rows)
    expect((await riffle(box, 'run', 'back.ts', 'out')).stdout).toBe('1\tnumber\n2\tobject\n')
    const skipping = await box.riffle(['query', 'out', '--where', 'status == 200', '--select', 'k, n'])
    expect([skipping.stdout, skipping.stderr]).toEqual(['007\t1\n', expect.stringContaining('1 of 2')])
    const { stderr } = await box.riffle(['run', 'clash.ts', 'in', '-o', 'other'])
    expect(stderr).toContain('The column status has 200, but its folder has another value')
  })

  test('a named output needs its schema, and all of it can be replaced', async () => {
    const box = sandbox({
      in: '{"n":1,"v":2}\n',
      'bad.ts': job('r.toParquet()', "task.output('more')(n, v)"),
      'job.ts': job(
        'r.toParquet()',
        `task.output('more', ${SCHEMA})(n, v); task.output('text', r.toTsv())(n, v)`,
      ),
    })
    expect((await box.riffle(['run', 'bad.ts', 'in', '-o', 'out'])).stderr).toContain(
      'needs its schema in advance',
    )
    await riffle(box, 'run', 'job.ts', 'in', '-o', 'out')
    await riffle(box, 'run', 'job.ts', 'in', '-o', 'out', '--overwrite')
    expect(box.list('out')).toEqual([
      '_SUCCESS',
      'more-m-00000.parquet',
      'part-m-00000.parquet',
      'text-m-00000',
    ])
  })
})
