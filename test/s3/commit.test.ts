import { randomBytes } from 'node:crypto'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { read, write } from '../../dist/lib/index.js'
import { Committer } from '../../dist/lib/output/committer.js'
import { createOutputFile } from '../../dist/lib/output/part-files.js'
import { s3 } from '../../dist/lib/storage/s3/s3.js'
import { example, jobText } from '../support/sandbox.js'
import { bucket, first, is, refusal } from './bucket.js'

const COUNT = ['run', example('wordcount.ts')]
const lines = (count) => Array.from({ length: count }, () => randomBytes(48).toString('base64'))

async function staged(store, files, { output = 'out', overwrite = false } = {}) {
  const committer = await Committer.check(store.url(output), overwrite)
  await committer.begin()
  for (const [name, text] of Object.entries(files))
    await createOutputFile(`${committer.folderOf('attempt')}/${name}`, Readable.from([Buffer.from(text)]))
  await committer.commitTask('attempt', Object.keys(files))
  return committer
}

async function expectOnly(store, objects) {
  expect(await store.texts()).toEqual(objects)
  expect(await store.uploads()).toEqual([])
}

test('nothing is in the output before the commit, and _SUCCESS comes last', async () => {
  const store = await bucket()
  const files = { 'day=1/k=a%2Fb c/part-r-00000': 'a', 'day=2/k=+/part-r-00000': '' }
  const committer = await staged(store, files)
  expect(await store.keys('out')).toEqual([])
  await expect(read(store.url('out')).toArray()).rejects.toThrow('does not exist')
  await committer.commit()
  expect(await store.texts('out/')).toEqual({ ...files, _SUCCESS: '' })
  expect(await store.keys('.')).toEqual([])
  const written = store.requests.filter(
    ({ operation, key }) => /^(Put|Complete)$/.test(operation) && key.startsWith('out/'),
  )
  expect(written.at(-1).key).toBe('out/_SUCCESS')
})

test('a small file costs five requests', async () => {
  const counts = []
  for (const count of [1, 21]) {
    const store = await bucket()
    const files = Array.from({ length: count }, (_, at) => [`n=${at}/part-r-00000`, 'a'])
    await (await staged(store, Object.fromEntries(files))).commit()
    counts.push(store.requests.filter(({ key }) => !key.endsWith('_riffle-commit')).length)
  }
  expect(counts[1] - counts[0]).toBe(20 * 5)
})

test('a large output goes in parts, and is what the disk gets', async () => {
  const store = await bucket({}, { in: `${lines(200_000).join('\n')}\n` })
  for (const output of [store.url('out'), 'out'])
    await store.riffle(['sort', 'in', '-o', output, '--reducers', '1', '--memory', '256m'])
  expect((await store.get('out/part-r-00000')).equals(Buffer.from(store.box.read('out/part-r-00000')))).toBe(
    true,
  )
  expect(
    store
      .sent('UploadPart')
      .map(({ body }) => body.length >> 20)
      .sort(),
  ).toEqual([2, 5, 5])
})

test('the parts of a shared input get the numbers that they have on a disk', async () => {
  const objects = { 'in/a.gz': gzipSync(lines(2000).join('\n')), 'in/b': 'last\n' }
  const store = await bucket(
    {},
    { ...objects, 'job.ts': jobText('map: (line, emit) => emit(line, 1), reducers: 0') },
  )
  for (const output of [store.url('out'), 'out'])
    await store.riffle([
      'run',
      'job.ts',
      'in',
      '-o',
      output,
      '--workers',
      '2',
      '--memory',
      '512m',
      '--split-size',
      '8k',
    ])
  const local = store.box.list('out').map((name) => [`out/${name}`, store.box.read(`out/${name}`)])
  expect(local.length).toBeGreaterThan(5)
  await expectOnly(store, Object.fromEntries(local))
})

test('a job that fails aborts its uploads, and leaves the old output', async () => {
  const job = jobText(
    `map(line, emit) { if (line === 'bad') throw new Error('no'); emit(line, 1) }, reducers: 0`,
  )
  const old = { 'out/_SUCCESS': '', 'out/part-m-00000': 'old' }
  const store = await bucket(old, { 'job.ts': job, 'in/a': 'a long line\n', 'in/b': 'bad\n' })
  const args = [
    'run',
    'job.ts',
    'in',
    '-o',
    store.url('out'),
    '--overwrite',
    '--split-size',
    '1k',
    '--workers',
    '1',
  ]
  expect(await store.failure(args)).toContain('in/b:1')
  expect(store.sent('UploadPart')).toHaveLength(1)
  await expectOnly(store, old)
})

test('a job that is interrupted aborts even an upload that it had no time to note', async () => {
  const store = await bucket({}, { in: 'a\n' })
  await store.startUpload('elsewhere/part-r-00000')
  const { child, done } = store.box.start([...COUNT, 'in', '-o', store.url('out')], { input: '' })
  store.fault = first(1, is('UploadPart'), () => child.kill('SIGINT') && done)
  expect((await done).status).not.toBe(0)
  expect(await store.keys()).toEqual([])
  expect((await store.uploads()).map(({ key }) => key)).toEqual(['elsewhere/part-r-00000'])
})

test.each([
  ['input', (store) => [store.url('in/')]],
  ['output', (store) => ['in', '-o', store.url('out')]],
  ['side files', (store) => ['in', '--files', store.url('in')]],
])('Ctrl-C does not wait for a listing of the %s', async (_, argsFor) => {
  const store = await bucket({ 'in/a': 'a\n' }, { in: 'a\n' })
  const { child, done } = store.box.start([...COUNT, ...argsFor(store)], { input: '' })
  store.fault = first(1, is('List'), () => child.kill('SIGINT') && done)
  expect((await done).status).toBe(130)
})

test('a second Ctrl-C does not wait for the store, and the next job cleans up', async () => {
  const store = await bucket({}, { in: 'a\n' })
  const args = [...COUNT, 'in', '-o', store.url('out')]
  const { child, done } = store.box.start(args, { input: '' })
  let pressing = null
  onTestFinished(() => clearInterval(pressing))
  store.fault = ({ operation }) => {
    if (operation === 'UploadPart') pressing ??= setInterval(() => child.kill('SIGINT'), 100)
    return pressing ? done : undefined
  }
  await done
  expect(child.signalCode).toBe('SIGINT')
  store.fault = undefined
  await store.riffle(args)
  await expectOnly(store, { 'out/_SUCCESS': '', 'out/part-r-00000': 'a\t1\n' })
})

test('a task that is tried again leaves one file', async () => {
  const store = await bucket({}, { in: 'a\n' })
  store.fault = first(
    1,
    ({ key }) => key.endsWith('.upload'),
    () => refusal(500, 'InternalError'),
  )
  await store.riffle([...COUNT, 'in', '-o', store.url('out')], { env: { AWS_MAX_ATTEMPTS: '1' } })
  expect(store.sent('CreateUpload')).toHaveLength(2)
  await expectOnly(store, { 'out/_SUCCESS': '', 'out/part-r-00000': 'a\t1\n' })
})

test('of several jobs that commit at once, one wins', async () => {
  const store = await bucket()
  const names = ['a', 'b', 'c']
  const jobs = []
  for (const name of names)
    jobs.push(await staged(store, { 'part-r-00000': name, [`${name}-r-00000`]: name }))
  const results = await Promise.allSettled(jobs.map((job) => job.commit().finally(() => job.abort())))
  const [winner, ...others] = names.filter((_, at) => results[at].status === 'fulfilled')
  expect(others).toEqual([])
  for (const { reason } of results.filter(({ reason }) => reason))
    expect(reason.message).toContain('written by something else')
  await expectOnly(store, {
    'out/_SUCCESS': '',
    'out/part-r-00000': winner,
    [`out/${winner}-r-00000`]: winner,
  })
})

test('jobs that overwrite at once take turns, and are never mixed', async () => {
  const store = await bucket()
  const jobs = []
  for (const name of ['a', 'b'])
    jobs.push(await staged(store, { 'part-r-00000': name, [`${name}-r-00000`]: name }, { overwrite: true }))
  await Promise.all(jobs.map((job) => job.commit()))
  const last = String(await store.get('out/part-r-00000'))
  await expectOnly(store, { 'out/_SUCCESS': '', 'out/part-r-00000': last, [`out/${last}-r-00000`]: last })
})

test("a job that fails leaves another's uploads alone", async () => {
  const store = await bucket()
  const failing = await staged(store, { 'part-r-00000': 'a' })
  const other = await staged(store, { 'part-r-00000': 'b' }, { output: 'out/day=1' })
  await failing.abort()
  await other.commit()
  await expectOnly(store, { 'out/day=1/_SUCCESS': '', 'out/day=1/part-r-00000': 'b' })
})

test('--overwrite replaces every partition of an output, and nothing else', async () => {
  const beside = { 'out.csv': 'mine', 'outer/part-r-00000': 'mine' }
  const store = await bucket({
    ...beside,
    'out/': '',
    'out/d=3/': '',
    'out/_SUCCESS': '',
    'out/d=1/part-r-00000': 'old',
    'out/d=2/k=&/part-r-00001': 'old',
  })
  await expect(staged(store, {})).rejects.toThrow('already exists')
  await (await staged(store, { 'd=1/part-r-00000': 'new' }, { overwrite: true })).commit()
  await expectOnly(store, { ...beside, 'out/_SUCCESS': '', 'out/d=1/part-r-00000': 'new' })
  await store.put('out/d=1/notes.txt', 'mine')
  await expect(staged(store, {}, { overwrite: true })).rejects.toThrow("holds 'd=1/notes.txt'")
  await expect(staged(store, {}, { output: 'out.csv', overwrite: true })).rejects.toThrow('is a file')
  expect(
    await store.failure([...COUNT, store.url('outer/p*'), '-o', store.url('outer'), '--overwrite']),
  ).toContain('holds the input')
})

test('the old output stays if an upload has gone before the commit', async () => {
  const old = { 'out/_SUCCESS': '', 'out/part-r-00000': 'old', 'out/part-r-00001': 'old' }
  const store = await bucket(old)
  const job = await staged(store, { 'part-r-00000': 'new', 'part-r-00001': 'new' }, { overwrite: true })
  await (await store.uploads())[1].abort()
  await expect(job.commit()).rejects.toThrow('NoSuchUpload')
  await expectOnly(store, old)
})

test('a first commit that is refused half way is undone', async () => {
  const store = await bucket()
  const job = await staged(store, { 'part-r-00000': 'a', 'part-r-00001': 'b' })
  store.fault = ({ operation, key }) =>
    operation === 'Complete' && key.endsWith('1') ? refusal(403, 'AccessDenied') : undefined
  await expect(job.commit()).rejects.toThrow('AccessDenied')
  await expectOnly(store, {})
})

test('a stale part that cannot be removed keeps _SUCCESS away, until a later job removes it', async () => {
  const store = await bucket({ 'out/_SUCCESS': '', 'out/part-r-00009': 'old' })
  const job = await staged(store, { 'part-r-00000': 'new' }, { overwrite: true })
  const body = Buffer.from(
    '<DeleteResult><Error><Key>out/part-r-00009</Key><Code>AccessDenied</Code></Error></DeleteResult>',
  )
  store.fault = first(Infinity, is('DeleteMany'), () => ({ status: 200, headers: {}, body }))
  await expect(job.commit()).rejects.toThrow(/part-r-00009: .*AccessDenied.*cut short/)
  await job.abort()
  await expect(read(store.url('out')).toArray()).rejects.toThrow('is not whole')
  store.fault = undefined
  await Committer.check(store.url('out'), true)
  await expectOnly(store, { 'out/_SUCCESS': '', 'out/part-r-00000': 'new' })
})

test('a job needs rights only below its output, where a missing key is refused too', async () => {
  const store = await bucket({}, { in: 'a\n' })
  store.fault = async ({ operation, key, query }, pass) => {
    const isAllowed = operation === 'DeleteMany' || (key || query.get('prefix') || '').startsWith('lake/out/')
    const reply = isAllowed && (await pass())
    return reply && (reply.status !== 404 || query.has('uploadId')) ? reply : refusal(403, 'AccessDenied')
  }
  for (const flags of [[], ['--overwrite']])
    await store.riffle([...COUNT, 'in', '-o', store.url('lake/out'), ...flags])
  expect(await store.riffle(['cat', store.url('lake/out')])).toBe('a\t1\n')
  await expectOnly(store, { 'lake/out/_SUCCESS': '', 'lake/out/part-r-00000': 'a\t1\n' })
})

test('a whole bucket can be the output, on a store that has no conditional writes', async () => {
  const store = await bucket({}, { in: 'a\n' })
  store.fault = ({ operation, headers }) =>
    operation !== 'Get' && (headers['if-match'] || headers['if-none-match'])
      ? refusal(501, 'NotImplemented')
      : undefined
  await store.riffle([...COUNT, 'in', '-o', store.url()])
  await expectOnly(store, { _SUCCESS: '', 'part-r-00000': 'a\t1\n' })
})

test('write() makes an object only at its end, and replaces one only if asked', async () => {
  const store = await bucket()
  const url = store.url('a b/lines.gz')
  await pipeline(['one'], write(url))
  await expect(pipeline(['two'], write(url))).rejects.toThrow('already exists')
  await pipeline(['three'], write(url, undefined, { overwrite: true }))
  expect(String(gunzipSync(await store.get('a b/lines.gz')))).toBe('three\n')
  await pipeline([], write(store.url('empty')))

  store.fault = first(1, is('Complete'), () => store.put('raced', 'theirs'))
  await expect(pipeline(['ours'], write(store.url('raced')))).rejects.toThrow('written by something else')
  async function* failing() {
    while (store.sent('UploadPart').every(({ key }) => key !== 'failed')) yield* lines(1000)
    throw new Error('the source broke')
  }
  await expect(pipeline(failing(), write(store.url('failed')))).rejects.toThrow('the source broke')
  await vi.waitFor(async () => expect(await store.uploads()).toEqual([]), 10_000)
  expect(await store.keys()).toEqual(['a b/lines.gz', 'empty', 'raced'])
  expect(String(await store.get('raced'))).toBe('theirs')
})

test('a job that stalls in its commit, and is taken over, removes nothing', async () => {
  const store = await bucket({ 'out/_SUCCESS': '', 'out/part-r-00001': 'old' })
  const job = await staged(store, { 'part-r-00000': 'stalled' }, { overwrite: true })
  store.fault = first(1, is('Complete'), async () => {
    const { holder, ...lapsed } = JSON.parse(await store.get('out/_riffle-commit'))
    await store.put('out/_riffle-commit', JSON.stringify(lapsed))
    const files = { 'part-r-00000': 'later', 'part-r-00001': 'later' }
    await (await staged(store, files, { overwrite: true })).commit()
  })
  await expect(job.commit()).rejects.toThrow('another job took it over')
  await job.abort()
  await expectOnly(store, { 'out/_SUCCESS': '', 'out/part-r-00000': 'later', 'out/part-r-00001': 'later' })
})

test('a job that stalls in its commit, and is taken over, empties none of the later parts', async () => {
  const store = await bucket()
  const names = Array.from({ length: 40 }, (_, at) => `part-r-${String(at).padStart(5, '0')}`)
  const parts = (textOf, folder = '') =>
    Object.fromEntries(names.map((name, at) => [folder + name, textOf(at)]))
  await (await staged(store, { [names[0]]: 'old' })).commit()
  // The empty ones wait behind as many as are completed at once.
  const job = await staged(
    store,
    parts((at) => (at < 32 ? 'stalled' : '')),
    { overwrite: true },
  )
  const replies = []
  const stalled = new Promise((onStalled) => {
    store.fault = first(32, is('Complete'), async (pass) => {
      const reply = await pass()
      return new Promise((resolve) => replies.push(() => resolve(reply)) === 32 && onStalled())
    })
  })
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] })
  onTestFinished(() => void vi.useRealTimers())
  const committing = job.commit().catch((error) => error)
  await stalled
  const { holder, ...lapsed } = JSON.parse(await store.get('out/_riffle-commit'))
  await store.put('out/_riffle-commit', JSON.stringify(lapsed))
  await (
    await staged(
      store,
      parts(() => 'later'),
      { overwrite: true },
    )
  ).commit()
  vi.setSystemTime(Date.now() + 20_000)
  for (const reply of replies) reply()
  expect((await committing).message).toContain('another job took it over')
  await expectOnly(store, { 'out/_SUCCESS': '', ...parts(() => 'later', 'out/') })
})

test('the store lists a folder, and creates only what is not there', async () => {
  const store = await bucket({ 'in/sub/a': 'a', 'in/': '' })
  await s3.create(store.url('in/b'), [Buffer.from('one')])
  await expect(s3.create(store.url('in/b'), [Buffer.from('two')])).rejects.toMatchObject({ code: 'EEXIST' })
  const entries = await s3.list(store.url('in'))
  expect(await Promise.all(entries.map(async ({ name, info }) => [name, (await info()).kind]))).toEqual([
    ['b', 'file'],
    ['sub', 'folder'],
  ])
  expect(String(await s3.readRange(store.url('in/b'), 1, Infinity))).toBe('ne')
  expect(await store.uploads()).toEqual([])
})

test('partitions of Parquet are written, replaced and read back', async () => {
  const rows = (days) => days.map((day, n) => `${JSON.stringify({ day, n })}\n`).join('')
  const store = await bucket({ first: rows(['a/b', 'c d', 'a/b']), second: rows(['a/b', 'é+']) })
  const output = ['--to', 'parquet', '--partition-by', 'day', '-o', store.url('lake'), '--overwrite']
  for (const input of ['first', 'second'])
    await store.riffle(['query', store.url(input), '--select', 'day, n', ...output])
  expect(await store.keys('lake/')).toHaveLength(3)
  const args = ['query', store.url('lake'), '--select', 'day, n', '--sort', 'n', '--to', 'ndjson']
  expect((await store.riffle(args)).split('\n').sort()).toEqual(rows(['a/b', 'é+']).split('\n').sort())
})
