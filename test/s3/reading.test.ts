import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { read } from '../../dist/lib/index.js'
import { s3 } from '../../dist/lib/storage/s3/s3.js'
import { example, jobText } from '../support/sandbox.js'
import { bucket } from './bucket.js'

const numbered = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, at) => make(at)))
const logs = (count) =>
  numbered(count, (at) => [`logs/${at % 7}/${at}.json.gz`, gzipSync(`{"user":"u${at % 5}","n":${at}}\n`)])
const manyLines = (count) => Array.from({ length: count }, (_, at) => `line ${at % 1000} of many\n`).join('')

test('small objects cost one request each, several at a time, and give what the same files do', async () => {
  const objects = logs(120)
  const store = await bucket(objects, objects)
  store.fault = () => delay(20)
  for (const command of [['run', example('wordcount.ts')], ['cat'], ['sort']]) {
    Object.assign(store, { requests: [], mostAtOnce: 0 })
    expect(await store.riffle([...command, store.url('logs/')])).toBe(
      await store.riffle([...command, 'logs']),
    )
    expect(store.sent('Get')).toHaveLength(120)
    expect(store.requests.length).toBeLessThan(125)
    expect(store.mostAtOnce).toBeGreaterThan(4)
  }
  Object.assign(store, { requests: [], mostAtOnce: 0 })
  expect(await read(store.url('logs')).toArray()).toEqual(await read(store.box.path('logs')).toArray())
  expect(store.sent('Get')).toHaveLength(120)
  expect(store.mostAtOnce).toBeGreaterThan(4)
  expect(store.mostAtOnce).toBeLessThanOrEqual(32)
})

test('a reader that is not pulled holds only a few megabytes', async () => {
  const store = await bucket(
    numbered(20, (at) => [`in/${at}`, `${at}\n`.padEnd(1 << 20, `${'x'.repeat(99)}\n`)]),
  )
  for await (const _ of read(store.url('in'))) break
  expect(store.sent('Get').length).toBeLessThanOrEqual(9)
})

test('a query is previewed, described and joined with a table, with one listing', async () => {
  const objects = { ...logs(30), 'users.csv': 'user,team\nu0,red\nu1,blue\n' }
  const store = await bucket(objects, objects)
  const query = (at) => [
    'query',
    at('logs/'),
    '--lookup',
    `${at('users.csv')} as u on user == u.user`,
    '--by',
    'u.team',
    '--agg',
    'sum(n)',
  ]
  const rows = await store.riffle(query(store.url))
  expect(rows).toContain('red\t75')
  expect(rows).toBe(await store.riffle(query(String)))
  expect(store.sent('List').filter(({ query }) => query.get('prefix') === 'logs/')).toHaveLength(1)
  expect(await store.riffle(['query', store.url('logs/'), '--describe'])).toMatch(/user.*text/)
  expect(await store.riffle(['query', store.url('logs/3/3.json.gz'), '--select', '_file'])).toContain(
    store.url('logs/3/3.json.gz'),
  )
})

test('a large object is read in ranges, and each record once', async () => {
  const objects = { big: manyLines(300_000) }
  const store = await bucket(objects, objects)
  const count = (input) => store.riffle(['run', example('wordcount.ts'), input, '--split-size', '1m'])
  expect(await count(store.url('big'))).toBe(await count('big'))
  const starts = store.sent('Get').map(({ headers }) => Number(/\d+/.exec(headers.range)[0]))
  expect(starts).toEqual(expect.arrayContaining([0, 1 << 20, 2 << 20, 3 << 20]))

  store.requests = []
  const { identity } = await s3.stat(store.url('big'))
  expect(String(await s3.readRange(store.url('big'), 7, 3 << 20, identity))).toBe(
    objects.big.slice(7, 3 << 20),
  )
  expect(store.requests.map(({ operation }) => operation)).toEqual(['Head', 'Get'])
})

test('odd keys are all read, as they are stored', async () => {
  const names = [
    'a b',
    'a+b',
    'a%20b',
    'a%2Fb',
    'é/日本 😀',
    "q?x=1&y#z!'()*",
    '<&>',
    '[1]',
    '{a,b}',
    'tab\there',
  ]
  const store = await bucket({
    ...Object.fromEntries(names.map((name) => [`in/${name}`, `${name}\n`])),
    'in/empty': '',
    'in/folder/': '',
    'in/old_$folder$': '',
    'in/.hidden': 'no\n',
  })
  await store.put('in/encoded', gzipSync('encoded\n'), { 'content-encoding': 'gzip' })
  const stream = read(store.url('in'))
  expect((await stream.toArray()).sort()).toEqual([...names, 'encoded'].sort())
  const listed = stream.files.map(({ file }) => file.slice(store.url('in/').length))
  expect(listed.sort()).toEqual([...names, 'empty', 'encoded'].sort())
  for (const name of names) expect(await read(store.url(`in/${name}`)).toArray()).toEqual([name])
  expect(await read([store.url('in/empty'), store.url('in/folder')]).toArray()).toEqual([])
})

test('a listing goes on past a thousand keys, and costs nothing for each folder', async () => {
  const store = await bucket(numbered(1010, (at) => [`in/n=${at}/deep/file`, '']))
  for (const input of ['in/', 'in/**/file', 'in/n=*/deep/*']) {
    store.requests = []
    const stream = read(store.url(input))
    await stream.toArray()
    expect(stream.files).toHaveLength(1010)
    expect(store.requests.length).toBeLessThan(8)
  }
})

test('archives are read as folders, with few requests', async () => {
  const members = numbered(60, (at) => [`logs/${at}.log`, manyLines(3000 + at)])
  const store = await bucket({}, members)
  for (const [name, flags] of [
    ['a.tar', '-cf'],
    ['a.tar.gz', '-czf'],
  ]) {
    execFileSync('tar', [flags, name, 'logs'], { cwd: store.box.folder })
    await store.put(name, readFileSync(store.box.path(name)))
    for (const inner of ['', '/logs/1?.log']) {
      store.requests = []
      expect(await store.riffle(['cat', store.url(name + inner)])).toBe(
        await store.riffle(['cat', name + inner]),
      )
      expect(store.sent('Get').length).toBeLessThan(10)
    }
  }
})

test('side files and folders are fetched', async () => {
  const job = jobText(
    `map: (line, emit, task) => emit(line, ['word', 'dir/sub/b'].map((name) => {
      const [alias, ...rest] = name.split('/')
      return readFileSync([task.sideFile(alias), ...rest].join('/'), 'utf8')
    }).join())`,
    "import { readFileSync } from 'node:fs'",
  )
  const store = await bucket({ in: 'x\n', 'side/word': 'one', 'side/dir/sub/b': 'two' }, { 'job.ts': job })
  const files = `${store.url('side/word')},${store.url('side/dir')}`
  expect(await store.riffle(['run', 'job.ts', store.url('in'), '--files', files])).toBe('x\tone,two\n')
})

test('a Streaming job reads and writes objects', async () => {
  const store = await bucket({ 'in/a': 'b\na\n', 'in/b.gz': gzipSync('a\n'), 'in/_skipped': 'z\n' })
  const commands = ['-mapper', 'cat', '-reducer', 'uniq']
  await store.riffle(['streaming', '-input', store.url('in'), '-output', store.url('out'), ...commands])
  expect(await store.texts('out/')).toEqual({ _SUCCESS: '', 'part-00000': 'a\t\nb\t\n' })
})

test('half a line in a new object is a bad record, since an object is always whole', async () => {
  const store = await bucket({ 'a.ndjson': '{"n":1}\n{"n":2}\n{"n":' })
  expect(await store.failure(['query', store.url('a.ndjson'), '--agg', 'sum(n)'])).toContain(
    `${store.url('a.ndjson')}:3`,
  )
})

test('--state fetches an object only when its ETag is new', async () => {
  const store = await bucket({ ...logs(20), 'logs/big': manyLines(200_000) })
  async function fetched() {
    store.requests = []
    const args = ['run', example('wordcount.ts'), store.url('logs')]
    const kept = await store.riffle([...args, '--state', 'state', '--report', 'report.json'])
    const keys = store.sent('Get').map(({ key }) => key)
    expect(kept).toBe(await store.riffle(args))
    return keys
  }
  expect((await fetched()).filter((key) => key !== 'logs/big')).toHaveLength(20)
  await store.put('logs/0/0.json.gz', await store.get('logs/0/0.json.gz'))
  expect(await fetched()).toEqual([])
  expect(JSON.stringify(store.box.json('report.json'))).toContain('"codec":"gzip"')
  await store.put('logs/1/1.json.gz', gzipSync('changed\n'))
  await store.put('logs/new', 'new\n')
  expect((await fetched()).sort()).toEqual(['logs/1/1.json.gz', 'logs/new'])
  await store.put('logs/big', `${manyLines(200_000)}more\n`)
  expect(new Set(await fetched())).toEqual(new Set(['logs/big']))
})

test('--state keeps nothing of a job whose own code reads S3', async () => {
  const job = jobText(
    `async map(line, emit, task) { emit(line, (await r.read(task.params.table).toArray())[0]) }`,
  )
  const store = await bucket({ table: 'one\n' }, { 'job.ts': job, in: 'x\n' })
  const run = () =>
    store.riffle(['run', 'job.ts', 'in', '--param', `table=${store.url('table')}`, '--state', 'state'])
  expect(await run()).toBe('x\tone\n')
  await store.put('table', 'two\n')
  expect(await run()).toBe('x\ttwo\n')
})

test('small archives are fetched several at a time', async () => {
  const store = await bucket({}, { a: 'a\n', b: 'b\n' })
  execFileSync('tar', ['-czf', 'one.tgz', 'a', 'b'], { cwd: store.box.folder })
  for (let at = 0; at < 12; at++) await store.put(`in/${at}.tgz`, readFileSync(store.box.path('one.tgz')))
  store.fault = () => delay(50)
  expect(await store.riffle(['cat', store.url('in/')])).toBe('a\nb\n'.repeat(12))
  expect(store.sent('Get')).toHaveLength(12)
  expect(store.mostAtOnce).toBeGreaterThan(4)
})

test('a key cannot lead a side file out of its folder', async () => {
  const store = await bucket({ 'side/up': 'x' }, { in: 'a\n' })
  // MinIO stores no such key, but S3 does.
  store.fault = async ({ operation }, pass) => {
    const reply = await pass()
    return operation === 'List'
      ? { ...reply, body: Buffer.from(String(reply.body).replace('side/up', 'side/../../../up')) }
      : reply
  }
  const args = ['run', example('wordcount.ts'), 'in', '--files', store.url('side')]
  expect(await store.failure(args)).toContain('its name leads out of its folder')
  expect(store.box.litter()).toEqual([])
})

test('a Delta table is not read as a folder', async () => {
  const store = await bucket({ 'lake/t/_delta_log/0.json': '{}', 'lake/t/a.parquet': 'a\n' })
  expect(await store.failure(['cat', store.url('lake')])).toContain(
    `${store.url('lake/t')} is a Delta or Hudi table`,
  )
  expect(await store.riffle(['cat', store.url('lake/t/**/*.parquet')])).toBe('a\n')
})
