// A job that fits in memory with one worker succeeds with any number.

import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { upTo } from '../support/read.js'
import { jobText, sandbox } from '../support/sandbox.js'

const TEXT = `${upTo(20_000).join('\n')}\n`
const TABLES = {
  Buffers: 'Buffer.alloc(230 << 20, 1)',
  'the heap': 'Array.from({ length: 220 }, () => new Array(1 << 17).fill(0.5))',
}

async function run(fields, input, preamble = 'let table') {
  const box = sandbox({ 'job.ts': jobText(fields, preamble), in: TEXT, 'in.gz': gzipSync(TEXT) })
  const options = '--workers 2 --memory 512m --split-size 10k --report report.json -q'.split(' ')
  const result = await box.riffle(['run', 'job.ts', input, ...options], { input: TEXT })
  return { ...result, report: box.json('report.json') }
}

/** Its tasks are slow enough for both workers to get one. */
const echoWith = (
  table,
) => `async setup() { table ??= ${table}; await new Promise((wake) => setTimeout(wake, 50)) },
  map: (line, emit) => emit(line), reducers: 0`

test.each([
  ['Buffers', 'in'],
  ['Buffers', '-'],
  ['the heap', 'in.gz'],
])('a table in %s that fits only once is loaded by one worker, reading %s', async (kind, input) => {
  const { stdout, stderr, report } = await run(echoWith(TABLES[kind]), input)
  expect([stderr, stdout]).toEqual(['', TEXT])
  expect(report.attempts.map(({ error }) => error).join()).toContain('goes on with 1')
})

test('a table that the job file makes as it loads is also left to one worker', async () => {
  const preamble = `globalThis.table = ${TABLES['the heap']}`
  expect((await run('map: (line, emit) => emit(line), reducers: 0', 'in', preamble)).stdout).toBe(TEXT)
})

test('a job that does not fit with one worker either is told so', async () => {
  const { status, stderr } = await run(echoWith('Buffer.alloc(600 << 20, 1)'), 'in.gz')
  expect([status, stderr]).toEqual([1, expect.stringMatching(/ran out of memory.*raise --memory/)])
})

test('a run that passes the limit while it is made in memory is made again on disk', async () => {
  // The workers' process may have 448 MiB. This leaves room for a spill, but not for the run of 100 MB.
  const job = `map(line, emit) { emit(line, line.padEnd(5000)) }, reduce: (line, _, emit) => emit(line),
    cleanup({ phase }) { if (phase === 'map') globalThis.kept = Buffer.alloc((400 << 20) - process.memoryUsage.rss(), 1) }`
  const box = sandbox({ 'job.ts': jobText(job), in: TEXT })
  const options = '--workers 1 --memory 480m --report report.json -q'.split(' ')
  const { stdout, stderr } = await box.riffle(['run', 'job.ts', 'in', ...options])
  expect([stderr, stdout.length]).toEqual(['', TEXT.length])
  expect(box.json('report.json').attempts.map(({ state }) => state)).toContain('killed')
})

const failingAfterPrinting = (value) => `reducers: 1, map: (line, emit) => emit(Number(line)),
  async reduce(key, _, emit, task) {
    emit(key, ${value})
    if (key === 19_000 && task.id.endsWith('_0')) await new Promise(() => setTimeout(() => process.exit(3), 300))
  }`

test('a task that has begun to print goes on where it was, unless it then prints something else', async () => {
  expect((await run(failingAfterPrinting('undefined'), 'in')).stdout).toBe(TEXT)
  const { status, stderr } = await run(failingAfterPrinting('task.id.at(-1)'), 'in')
  expect([status, stderr]).toEqual([1, expect.stringContaining('gave other output')])
})
