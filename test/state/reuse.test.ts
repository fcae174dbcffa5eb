// What is reused, and what must not be. model.test.ts checks that the answer is right after any change.

import fs from 'node:fs'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { csv, lines, multiline, sum, syslog } from '../../dist/lib/index.js'
import { localDisk } from '../../dist/lib/storage/local-disk.js'
import { footerFile, footerFormat } from '../support/footer-format.js'
import { sandbox } from '../support/sandbox.js'
import { runInProcess } from './in-process.js'

const LINES = 1000
/** Lines of 100 bytes, so that the tail of a file, which an append spoils, has at most 82. */
const log = (count = LINES, start = 'a') =>
  Array.from({ length: count }, (_, n) => `${`${start} ${n} `.padEnd(99, '.')}\n`).join('')
const TAIL_LINES = 82
const counting = (input = lines()) => ({
  input,
  map: (record, emit) => emit(JSON.stringify(record).slice(-103, -92), 1),
  combine: sum,
})

/** A sandbox whose `run` uses --state, and checks the answer against a fresh run's. */
function setUp(files, job = counting()) {
  const box = sandbox(files)
  async function run(options = {}) {
    const { answer, ...counts } = await runInProcess(box, job, { state: box.path('state'), ...options })
    expect(answer).toEqual((await runInProcess(box, job, { ...options, before() {} })).answer)
    return counts
  }
  return {
    ...box,
    run,
    kept: (kind) => box.list('state').filter((name) => name.startsWith(`riffle-${kind}`)),
  }
}

test('a log is known through append, rename, copytruncate and gzip', async () => {
  const { run, path, write, read } = setUp({ 'in/log': log() })
  expect(await run()).toEqual({ mapped: LINES, reused: 0 })
  fs.appendFileSync(path('in/log'), 'half a li')
  expect((await run()).mapped).toBeLessThanOrEqual(TAIL_LINES + 1)
  fs.appendFileSync(path('in/log'), `ne\n${log(10)}`)
  expect((await run()).mapped).toBeLessThanOrEqual(TAIL_LINES + 11)

  write('in/log.1', read('in/log'))
  write('in/log', log(5, 'b'))
  expect(await run()).toEqual({ mapped: 5, reused: LINES + 11 })
  write('in/log.2.gz', gzipSync(read('in/log.1')))
  fs.renameSync(path('in/log'), path('in/log.1'))
  expect(await run({ workers: 3, splitSize: 777, reducers: 2 })).toEqual({ mapped: 0, reused: LINES + 16 })
  write('in/twin', read('in/log.1'))
  expect(await run()).toEqual({ mapped: 0, reused: LINES + 21 })
})

test.each([
  ['csv', csv(), 'a', 'title\n'],
  ['multiline', multiline({ start: /^a \d*0 / }), 'a', ''],
  ['syslog', syslog(), 'Mar  1 10:00:00 host app:', ''],
])('%s reuses all but the tail of a file that grew', async (_, format, start, header) => {
  const { run, path } = setUp({ 'in/log': header + log(2 * LINES, start) }, counting(format))
  const { mapped } = await run()
  fs.appendFileSync(path('in/log'), log(1, start))
  expect((await run()).reused).toBeGreaterThan(0.95 * mapped)
})

test('an edit in the middle costs its own extent, even with the size and time put back', async () => {
  const { run, path, write } = setUp({ 'in/log': log() })
  await run({ splitSize: 10_000 })
  const { atime, mtime } = fs.statSync(path('in/log'))
  fs.utimesSync(write('in/log', log().replace('a 550', 'b 550')), atime, mtime)
  expect(await run({ splitSize: 10_000 })).toEqual({ mapped: 100, reused: 900 })
})

test('a file is left unread only if it had been unchanged for a while when it was last read', async () => {
  const box = sandbox({ 'in/log': log() })
  const reads = vi.spyOn(localDisk, 'read')
  onTestFinished(() => void vi.restoreAllMocks())
  async function readsItAll(msSinceChange) {
    vi.spyOn(Date, 'now').mockReturnValue(fs.statSync(box.path('in/log')).ctimeMs + msSinceChange)
    reads.mockClear()
    await runInProcess(box, counting(), { state: box.path('state') })
    return reads.mock.calls.some(([, , end]) => end === 100 * LINES)
  }
  expect([await readsItAll(1000), await readsItAll(9000), await readsItAll(9000)]).toEqual([
    true,
    true,
    false,
  ])
  box.write('in/log', log(LINES, 'b'))
  expect(await readsItAll(9000)).toBe(true)
})

test("a file's name counts if the mapper or the format read it", async () => {
  const named = { ...lines(), read: (source) => (source.file ? lines().read(source) : []) }
  for (const job of [counting(named), { map: (_, emit, task) => emit(task.file, 1), combine: sum }]) {
    const { run, path } = setUp({ 'in/a': log(3) }, job)
    await run()
    expect((await run()).reused).toBe(3)
    fs.renameSync(path('in/a'), path('in/b'))
    expect((await run()).reused).toBe(0)
  }
})

test('what a format reads at an offset counts, and what it leaves unread does not', async () => {
  const blocks = [['a', 'b'], ['c'], ['d']]
  const without = (left) => (list) => list.filter((_, block) => block !== left)
  const job = { input: { ...footerFormat(), splittable: false }, map: (word, emit) => emit(word, 1) }
  const { run, write } = setUp({ 'in/a': footerFile(blocks, without(1)) }, job)
  const after = (content) => write('in/a', content) && run()
  await run()
  expect(await after(footerFile(blocks.with(1, ['x']), without(1)))).toEqual({ mapped: 0, reused: 3 })
  const otherFooter = footerFile(blocks, without(2))
  expect(await after(otherFooter)).toEqual({ mapped: 3, reused: 0 })
  expect(await after(footerFile(blocks.with(1, ['x']), without(2)))).toEqual({ mapped: 3, reused: 0 })
  await after(otherFooter)
  // Every byte that was read is still there, but the file now ends in another footer.
  expect(await after(Buffer.concat([otherFooter, footerFile([], () => [[0, 9]])]))).toEqual({
    mapped: 2,
    reused: 0,
  })
})

test('a changed footer maps every extent again', async () => {
  const blocks = Array.from({ length: 40 }, (_, n) => [log(10, `${n}`)])
  const { run, write } = setUp({ 'in/a': footerFile(blocks) }, counting(footerFormat()))
  await run({ splitSize: 10_000 })
  expect(await run()).toEqual({ mapped: 0, reused: 40 })
  write(
    'in/a',
    footerFile(blocks, (list) => list.toReversed()),
  )
  expect((await run()).reused).toBe(0)
})

test('whether a format could have random access counts', async () => {
  async function* read(source) {
    const first = await source.readAt(0, 1).then(String, () => 'refused')
    yield { records: [first], place: () => ({ offset: 0 }) }
  }
  const job = {
    input: { name: 'first', text: false, splittable: false, read },
    map: (one, emit) => emit(one),
  }
  const { run, write } = setUp({ 'in/a': 'abc' }, job)
  await run()
  for (const content of [gzipSync('abc'), 'abc']) {
    write('in/a', content)
    expect([(await run()).reused, (await run()).reused]).toEqual([0, 1])
  }
})

test("a map-only job's kept pairs are not decompressed for their file's name", async () => {
  const { run } = setUp(
    { 'in/a.br': brotliCompressSync(log(3)) },
    { map: (line, emit) => emit(line), reducers: 0 },
  )
  expect([(await run()).reused, (await run()).reused]).toEqual([0, 3])
})

test('code, parameters, side files and options are part of the key, and only the last key is kept', async () => {
  const { run, path, write, kept } = setUp({ 'in/a': log(3), 'side/deep/table': '1' })
  let options = {}
  for (const change of [
    { code: 'other' },
    { params: { a: 1 } },
    { params: { a: 2 } },
    { encoding: 'latin1' },
    { sideFiles: { side: path('side') } },
    () => write('side/deep/table', '2'),
  ]) {
    if (typeof change === 'function') change()
    else options = { ...options, ...change }
    expect([(await run(options)).reused, (await run(options)).reused]).toEqual([0, 3])
    expect([kept('data').length, kept('index').length]).toEqual([1, 1])
  }
})

test("a job's own partitions are kept only for the same number of reducers", async () => {
  const { run } = setUp({ 'in/a': log(30) }, { ...counting(), partition: (key, count) => key.length % count })
  const reused = async (reducers) => (await run({ reducers })).reused
  expect([await reused(2), await reused(2), await reused(3)]).toEqual([0, 30, 0])
})

test('what cleanup emits stays with its own extent', async () => {
  const job = {
    setup: () => ({ lines: 0 }),
    map: (_, _emit, task) => void task.state.lines++,
    cleanup: (task, emit) => task.phase === 'map' && emit('lines', task.state.lines),
    combine: sum,
  }
  const box = sandbox({ 'in/a': log(3), 'in/b': log(4) })
  const run = () => runInProcess(box, job, { state: box.path('state') })
  expect((await run()).answer.outputs.part).toBe('lines\t7\n')
  fs.rmSync(box.path('in/a'))
  expect(await run()).toMatchObject({ mapped: 0, answer: { outputs: { part: 'lines\t4\n' } } })
})

test('a failed run keeps what it finished; files of others are never removed', async () => {
  let failsAt = 'a 950'
  const { map, ...job } = counting()
  const failing = (line, emit) => {
    if (line.startsWith(failsAt)) throw new Error('no')
    map(line, emit)
  }
  const others = ['notes.txt', 'riffle-data-mine', 'riffle-index-0.bak']
  const files = Object.fromEntries(others.map((name) => [`state/${name}`, 'mine']))
  const { run, list } = setUp({ ...files, 'in/a.gz': gzipSync(log()) }, { ...job, map: failing })
  await expect(run({ splitSize: 10_000 })).rejects.toThrow(/a\.gz:951: /)
  failsAt = 'nothing'
  expect(await run()).toEqual({ mapped: 99, reused: 901 })
  expect(list('state')).toEqual(expect.arrayContaining(others))
})

test('damage to any file of the folder, before the job or during it, is computed again', async () => {
  const { run, path, list, kept } = setUp({ 'in/a': log() })
  const spoil = (name) =>
    fs.writeFileSync(path('state', name), Buffer.alloc(fs.statSync(path('state', name)).size))
  await run()
  for (const kind of ['data', 'index']) {
    spoil(kept(kind)[0])
    expect((await run()).mapped).toBeGreaterThan(0)
    expect((await run()).mapped).toBe(0)
  }
  let victim = kept('data')[0]
  await run({
    before(method) {
      if (method === 'runReduceTask' && victim) spoil(victim)
      if (method === 'runReduceTask') victim = undefined
    },
  })
  expect((await run()).mapped).toBe(0)
  expect(list('state')).toHaveLength(3)
})

test('kept bad records count against --skip-bad, at the line where they now stand', async () => {
  const text = Buffer.from(log().replace('a 700', 'a\xff700').replace('a 800', 'a\xff800'), 'latin1')
  const { run, write } = setUp({ 'in/a': text })
  await run({ skipBad: 2, splitSize: 10_000 })
  write('in/a', text.fill('\n', 15_050, 15_051))
  expect((await run({ skipBad: 2 })).mapped).toBe(101)
  await expect(run({ skipBad: 1 })).rejects.toThrow(/a:802: bad record/)
})

test('a salvaged file is never taken for a whole one', async () => {
  const whole = gzipSync(log(4 * LINES))
  const { run, write } = setUp({ 'in/a.gz': whole })
  await run({ splitSize: 50_000 })
  write('in/a.gz', whole.subarray(0, -900))
  await expect(run()).rejects.toThrow(/\{ salvage \}/)
  expect((await run({ salvage: true, splitSize: 50_000 })).reused).toBe(0)
  await expect(run()).rejects.toThrow(/\{ salvage \}/)
})

test('the slivers that frequent runs leave are joined', async () => {
  const box = sandbox({ 'in/a': log(4 * LINES) })
  const run = (options = {}) => runInProcess(box, counting(), { state: box.path('state'), ...options })
  await run({ splitSize: 10_000 })
  fs.appendFileSync(box.path('in/a'), log(1))
  await run()
  expect(box.list('state')).toHaveLength(3)
})

test('very many small files are kept in groups, and a change to one file leaves the other groups valid', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 2001 }, (_, n) => [`in/${n}`, n % 9 ? '' : log(1, `${n}`)]),
  )
  const box = sandbox({ ...files, 'in/7': Buffer.from('\n\xff\n', 'latin1') })
  const run = (state) => runInProcess(box, counting(), { state, skipBad: 1 })
  const later = Date.now() + 60_000
  const now = vi.spyOn(Date, 'now').mockReturnValue(later)
  onTestFinished(() => now.mockRestore())
  await run(box.path('state'))
  expect(box.list('state').length).toBeLessThan(60)
  box.write('in/18', log(1, 'xx'))
  const { answer, reused } = await run(box.path('state'))
  expect(answer).toEqual((await run(undefined)).answer)
  expect(reused).toBeGreaterThan(100) // of 224, and no group has much more than half the files
})

test('of two jobs that start together, one has the folder', async () => {
  const box = sandbox({ 'in/a': log(1) })
  const { promise: gate, open } = gated()
  const job = { map: () => gate }
  const start = () => runInProcess(box, job, { state: box.path('state') })
  const runs = [start(), start()]
  await expect(Promise.race(runs)).rejects.toThrow(/is locked: another job/)
  open()
  await Promise.any(runs)
  expect((await start()).reused).toBe(1)
})

function gated() {
  let open = () => {}
  const promise = new Promise<void>((resolve) => {
    open = resolve
  })
  return { promise, open }
}
