// `--partition-by` and `partitioned()`, from the command to the folders and back.

import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Job, partitioned, toCsv, write } from '../../dist/lib/index.js'
import { hiveFolder, readHiveFolder } from '../../dist/lib/storage/hive-folders.js'
import { BIN, jobText, sandbox } from '../support/sandbox.js'

const ndjson = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')
const parsed = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
const filesIn = (box, folder = 'out') =>
  readdirSync(box.path(folder), { recursive: true })
    .filter((name) => /(^|\/)(part-|_SUCCESS|\w+-[mr]-)[^/]*$/.test(name))
    .sort()

async function query(box, ...args) {
  const result = await box.riffle(['query', '--quiet', ...args])
  expect(result.status, result.stderr).toBe(0)
  return result.stdout
}

const EVENTS = [
  { time: '2024-03-30T23:30:00.000Z', user: 'ann', n: 1 },
  { time: '2024-03-31T00:10:00.000Z', user: 'bo', n: 2 },
  { time: '2024-03-30T08:00:00.000Z', user: 'ann', n: 3 },
]

describe("a folder's name", () => {
  test.each([
    ['a/b', 'a%2Fb'],
    ['..', '.%2E'],
    ['../../x', '..%2F..%2Fx'],
    ['a\\b', 'a%5Cb'],
    ['50% = half?', '50%25 %3D half%3F'],
    ['10:00', '10%3A00'],
    ['a\nb\0', 'a%0Ab%00'],
    ['Zoë 日本', 'Zoë 日本'],
    ['end ', 'end%20'],
    ['', ''],
    ['NULL', '%4EULL'],
    ['__HIVE_DEFAULT_PARTITION__', '%5F_HIVE_DEFAULT_PARTITION__'],
    [undefined, '__HIVE_DEFAULT_PARTITION__'],
  ])('for %j is %j', (value, text) => {
    expect(hiveFolder('k', value)).toBe(`k=${text}`)
  })

  test('is one visible name, which reads back as it was given', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: fc.constantFrom(...'._/\\%= :2Fn') }),
    )
    fc.assert(
      fc.property(
        text.filter((name) => name !== ''),
        fc.option(text, { nil: undefined }),
        (name, value) => {
          const folder = hiveFolder(name, value)
          expect(folder).not.toMatch(/^[._]|[/\\:*?"<>|\0\n]|[. ]$/)
          expect(readHiveFolder(folder)).toEqual([name, value])
        },
      ),
      { seed: 19, numRuns: 2000 },
    )
  })
})

describe('--partition-by', () => {
  const byDay = ['--select', 'bucket(time, "1d") as day, user, n', '--partition-by', 'day', '-o', 'out']

  test.each([
    ['tsv', 'user\tn\nann\t1\nann\t3\n'],
    ['csv', 'user,n\nann,1\nann,3\n'],
    ['ndjson', '{"user":"ann","n":1}\n{"user":"ann","n":3}\n'],
  ])('writes a day as its date, and %s that reads back', async (to, first) => {
    const box = sandbox({ in: ndjson(EVENTS) })
    await query(box, 'in', ...byDay, '--to', to)
    expect(filesIn(box)).toEqual([
      '_SUCCESS',
      `day=2024-03-30/part-r-00000.${to}`,
      `day=2024-03-31/part-r-00000.${to}`,
    ])
    expect(box.read(`out/day=2024-03-30/part-r-00000.${to}`)).toBe(first)
    expect(await query(box, 'out', '--select', 'day, user, n')).toBe(
      '2024-03-30\tann\t1\n2024-03-30\tann\t3\n2024-03-31\tbo\t2\n',
    )
  })

  test("a day is the zone's, and an hour at midnight is still a time", async () => {
    const box = sandbox({ in: ndjson(EVENTS) })
    await query(box, 'in', ...byDay, '--tz', 'Europe/Berlin')
    expect(box.read('out/day=2024-03-31/part-r-00000.tsv')).toBe('user\tn\nann\t1\nbo\t2\n')
    await query(box, 'in', '--by', 'bucket(time, "1h") as hour', '--partition-by', 'hour', '-o', 'hours')
    expect(box.list('hours')).toContain('hour=2024-03-31T00%3A00%3A00.000Z')
  })

  test('nests several columns in the order given, and compresses each file', async () => {
    const box = sandbox({ in: ndjson(EVENTS) })
    await query(
      box,
      'in',
      '--by',
      'user, n > 1 as big',
      '--agg',
      'sum(n) as n',
      '--partition-by',
      'big, user',
      '--to',
      'csv',
      '--compress',
      'gz',
      '-o',
      'out',
    )
    expect(filesIn(box).slice(1)).toEqual(
      ['false/user=ann', 'true/user=ann', 'true/user=bo'].map(
        (folder) => `big=${folder}/part-r-00000.csv.gz`,
      ),
    )
    expect(gunzipSync(readFileSync(box.path('out/big=true/user=ann/part-r-00000.csv.gz'))).toString()).toBe(
      'n\n3\n',
    )
  })

  test('with no --select, writes whole records, and a table with its header', async () => {
    const box = sandbox({ in: ndjson(EVENTS), 'in.csv': 'city;n\nOslo;1\n;2\n' })
    await query(box, 'in', '--partition-by', 'bucket(time, "1mo") as month, user', '-o', 'out')
    expect(box.read('out/month=2024-03-01/user=bo/part-r-00000.txt')).toBe(ndjson([EVENTS[1]]))
    await query(box, 'in.csv', '--partition-by', 'city', '-o', 'table')
    expect(box.read('table/city=Oslo/part-r-00000.csv')).toBe('n\n1\n')
    expect(box.read('table/city=__HIVE_DEFAULT_PARTITION__/part-r-00000.csv')).toBe('n\n2\n')
  })

  test('with no --select, a log that needs its #Fields line reads back the same', async () => {
    const log = '#Fields: date time c-ip sc-status\n2024-01-31 10:00:00 1.2.3.4 200\n'
    const box = sandbox({ in: log })
    await query(box, 'in', '--partition-by', 'status', '-o', 'out')
    expect(await query(box, 'out', '--to', 'ndjson')).toBe(await query(box, 'in', '--to', 'ndjson'))
  })

  test.each(['csv', 'parquet'])("a table's column leaves the %s files, however it is spelled", async (to) => {
    const box = sandbox({ 'in.csv': 'Home City,n\nOslo,x\n' })
    await query(box, 'in.csv', '--partition-by', 'home_city', '--to', to, '-o', 'out')
    expect(await query(box, 'out', '--to', 'csv')).toBe('n,home_city\nx,Oslo\n')
  })

  test("a small CSV partition reads back, although a field's lines have tabs", async () => {
    const rows = [{ n: '1', trace: `Error${'\n\tat main'.repeat(9)}`, k: 'a' }]
    const box = sandbox({ in: ndjson(rows) })
    await query(box, 'in', '--select', 'n, trace, k', '--partition-by', 'k', '--to', 'csv', '-o', 'out')
    expect(parsed(await query(box, 'out', '--to', 'ndjson'))).toEqual(rows)
  })

  test("a log's own time can name the folders", async () => {
    const box = sandbox({ in: '1.2.3.4 - - [31/Jan/2024:00:00:00 +0000] "GET / HTTP/1.1" 200 5\n' })
    await query(box, 'in', '--partition-by', 'time', '--to', 'parquet', '-o', 'out')
    expect(await query(box, 'out', '--select', 'time, status')).toBe('2024-01-31\t200\n')
  })

  test("a new folder stands in for the input's, unless JSON would keep that", async () => {
    const box = sandbox({ 'in/day=old/a': ndjson([EVENTS[0]]) })
    const args = ['in', '--partition-by', 'bucket(time, "1d") as day', '-o', 'out']
    expect((await box.riffle(['query', ...args, '--to', 'ndjson'])).stderr).toContain(
      'clash with the field day',
    )
    await query(box, ...args, '--to', 'parquet')
    expect(await query(box, 'out', '--select', 'day')).toBe('2024-03-30\n')
  })

  test('no value leaves the folder, and each comes back', async () => {
    const values = [
      '..',
      '../../escape',
      '/etc/x',
      'a\\b',
      '.',
      '%2F',
      'a=b',
      'ü',
      'x\ty',
      '',
      null,
      'null',
      '_SUCCESS',
    ]
    const rows = values.map((k, n) => ({ n, k }))
    const box = sandbox({ in: ndjson(rows) })
    await query(box, 'in', '--select', 'n, k', '--partition-by', 'k', '--to', 'ndjson', '-o', 'a/out')
    expect([box.list(), box.list('a')]).toEqual([['a', 'in'], ['out']])
    expect(box.list('a/out')).toHaveLength(values.length + 1)
    expect(parsed(await query(box, 'a/out', '--select', 'n, k', '--sort', 'n', '--to', 'ndjson'))).toEqual(
      rows,
    )
  })

  test('writes no file for no rows, and --overwrite leaves no old partition', async () => {
    const box = sandbox({ in: ndjson(EVENTS) })
    await query(box, 'in', ...byDay, '--reducers', '3')
    expect(filesIn(box)).toHaveLength(3)
    await query(box, 'in', ...byDay, '--where', 'n > 9', '--overwrite')
    expect(box.list('out')).toEqual(['_SUCCESS'])
  })

  test('the rows and their order do not depend on how the work was shared', async () => {
    const rows = Array.from({ length: 30_000 }, (_, n) => ({ n, k: (n * n) % 7, pad: 'x'.repeat(n % 90) }))
    const box = sandbox({ in: ndjson(rows) })
    const expected = rows.toSorted((a, b) => a.k - b.k).map(({ n, k }) => `${k}\t${n}\n`)
    for (const tuning of [
      '--workers 1',
      '--workers 2 --split-size 64k --reducers 5',
      '--reducers 0',
      '--state state',
      '--state state --split-size 100k',
    ]) {
      await query(
        box,
        'in',
        '--select',
        'n, k, pad',
        '--partition-by',
        'k',
        '-o',
        'out',
        '--overwrite',
        ...tuning.split(' '),
      )
      expect(await query(box, 'out', '--select', 'k, n'), tuning).toBe(expected.join(''))
    }
  })

  test.skipIf(process.platform === 'win32')('a thousand partitions take few open files', () => {
    const box = sandbox({ in: ndjson(Array.from({ length: 3000 }, (_, n) => ({ n, k: n % 1000 }))) })
    const script = 'ulimit -n 128 && exec "$@" query in --select n,k --partition-by k -o out --memory 256m'
    const { status, stderr } = spawnSync('sh', ['-c', script, 'sh', process.execPath, BIN], {
      cwd: box.folder,
    })
    expect(status, String(stderr)).toBe(0)
    expect(filesIn(box)).toHaveLength(1001)
    expect(box.read('out/k=7/part-r-00000.tsv')).toBe('n\n7\n1007\n2007\n')
  })

  test.each([
    [
      ['--select', 'user, n', '--partition-by', 'user'],
      '--partition-by writes folders, so it needs --output.',
    ],
    [
      ['--select', 'n', '--partition-by', 'user', '-o', 'out'],
      'there is no column user. Add it to the columns, which are n.',
    ],
    [['--select', 'n', '--partition-by', 'n', '-o', 'out'], 'leaves nothing to write'],
    [['--partition-by', 'bucket(time, "1d") as time', '-o', 'out'], 'would clash with the field time.'],
    [['--partition-by', 'n > 1 as User', '--to', 'parquet', '-o', 'out'], 'would clash with the field user.'],
    [['--select', 'n, user as N', '--partition-by', 'N', '-o', 'out'], 'would clash with the field n.'],
    [['--partition-by', '_file', '-o', 'out'], 'would clash with the field _file.'],
    [['--agg', 'count(), sum(n)', '--partition-by', '1', '-o', 'out'], '--partition-by needs --by'],
    [
      ['--select', 'n, [user] as u', '--partition-by', 'u', '-o', 'out'],
      "in:1: [ 'ann' ] cannot name a partition of u.",
    ],
    [
      ['--select', 'n, user.repeat(90) as u', '--partition-by', 'u', '-o', 'out'],
      "a folder's name can have 255 bytes",
    ],
  ])('refuses %j', async (args, problem) => {
    const box = sandbox({ in: ndjson(EVENTS) })
    const { status, stderr } = await box.riffle(['query', 'in', ...args])
    expect(stderr).toContain(problem)
    expect(status).not.toBe(0)
    expect(box.list()).toEqual(['in'])
  })
})

describe('partitioned()', () => {
  const job = (rest = '', format = 'r.toNdjson({ valuesOnly: true })') =>
    jobText(`input: r.ndjson(), ${rest || 'map: (event, emit) => emit(event.user, event.n), combine: r.sum'},
      output: r.partitioned(${format}, (user) => ({ day: new Date(Date.UTC(2024, 0, 2)), user }))`)

  test("writes a job's pairs whole, and counts each once", async () => {
    const box = sandbox({ in: ndjson(EVENTS), 'job.ts': job('', 'r.toCsv()') })
    const run = new Job(box.path('job.ts'), { input: box.path('in'), output: box.path('out') })
    const { counters, outputRecords } = await run.waitForCompletion()
    expect(box.read('out/day=2024-01-02/user=ann/part-r-00000.csv')).toBe('key,value\nann,4\n')
    expect({ ...counters, outputRecords }).toMatchObject({
      MAP_INPUT_RECORDS: 3,
      REDUCE_OUTPUT_RECORDS: 2,
      outputRecords: 2,
    })
    const pairs = []
    for await (const pair of run.results()) pairs.push(pair)
    expect(pairs).toEqual([
      ['ann', 4],
      ['bo', 2],
    ])
  })

  test('named outputs stay at the top, and all of it can be replaced', async () => {
    const map = "map(event, emit, task) { emit(event.user, event.n); task.output('all')(null, event.n) }"
    const box = sandbox({ in: ndjson(EVENTS), 'job.ts': job(map) })
    for (const again of [[], ['--overwrite']]) {
      const { status, stderr } = await box.riffle(['run', 'job.ts', 'in', '-o', 'out', ...again])
      expect(status, stderr).toBe(0)
    }
    expect(box.list('out')).toEqual(['_SUCCESS', 'all-m-00000', 'day=2024-01-02'])
    expect(box.read('out/all-m-00000')).toBe('1\n2\n3\n')
  })

  test('--skip-bad skips a record that can name no partition, with all its pairs', async () => {
    const map =
      "reducers: 0, map(event, emit) { emit('all', event.n); emit(event.n === 2 ? [] : event.user, event.n) }"
    const box = sandbox({ in: ndjson(EVENTS), 'job.ts': job(map) })
    const { status, stderr } = await box.riffle(['run', 'job.ts', 'in', '-o', 'out', '--skip-bad', '1'])
    expect(status, stderr).toBe(0)
    expect(stderr).toContain('in:2: [] cannot name a partition of user.')
    expect(box.read('out/day=2024-01-02/user=all/part-r-00000.ndjson')).toBe('1\n3\n')
  })

  test('a pair that its format refuses fails the job, and leaves nothing', async () => {
    const box = sandbox({
      in: ndjson(EVENTS),
      'job.ts': job('map: (event, emit) => emit(event.user, 1 / (event.n - 2))'),
    })
    const { status, stderr } = await box.riffle(['run', 'job.ts', 'in', '-o', 'out'])
    expect(stderr).toContain("At the key 'day=2024-01-02/user=bo': JSON cannot hold Infinity.")
    expect([status, box.list(), box.litter()]).toEqual([1, ['in', 'job.ts'], []])
  })

  test('needs a folder, a format and an object of names', async () => {
    const box = sandbox({
      in: 'a\n',
      'job.ts': jobText('map: (line, emit) => emit(line, 1), output: r.partitioned(r.toTsv(), (key) => key)'),
    })
    expect((await box.riffle(['run', 'job.ts', 'in'])).stderr).toContain('the job needs an output folder')
    expect((await box.riffle(['run', 'job.ts', 'in', '-o', 'out'])).stderr).toContain(
      "function returned 'a'.",
    )
    expect(() => partitioned(toCsv, () => ({}))).toThrow('such as toCsv() with its brackets')
    const stream = write(
      box.path('file'),
      partitioned(toCsv(), () => ({ a: 1 })),
    )
    expect(String(await new Promise((failed) => stream.on('error', failed)))).toContain(
      "only be a job's output",
    )
  })
})
