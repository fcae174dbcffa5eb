// One input that cannot be split, mapped by several workers.

import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { upTo } from '../support/read.js'
import { jobText, sandbox } from '../support/sandbox.js'

const ENDS = ['\n', '\r\n', '\r']
const LINES = upTo(3000).map((number) => `line ${number} ${'é'.repeat(number % 11)}`)
const TEXT = LINES.map((line, index) => line + ENDS[index % 3]).join('')
const ECHO = 'map: (line, emit) => emit(line), reducers: 0'
const linesOf = (lines) => lines.map((line) => `${line}\n`).join('')

async function run(fields, { files = { 'in.gz': gzipSync(TEXT) }, input = '', options = [] } = {}) {
  const box = sandbox({ 'job.ts': jobText(fields), ...files })
  const settings = [
    '--workers',
    '3',
    '--memory',
    '512m',
    '--split-size',
    '4k',
    '--report',
    'report.json',
    '-q',
  ]
  const result = await box.riffle(['run', 'job.ts', Object.keys(files)[0] ?? '-', ...settings, ...options], {
    input,
  })
  expect(box.litter()).toEqual([])
  return { ...result, box, report: box.json('report.json') }
}

test.for(['gzip', 'zstd', 'xz', 'stdin'])(
  '%s: every line is mapped once, in order',
  async (form, { skip }) => {
    let stored = TEXT
    try {
      if (form !== 'stdin') stored = execFileSync(form, { input: TEXT })
    } catch (error) {
      if (process.env.CI) throw error
      skip()
    }
    const source = form === 'stdin' ? { files: {}, input: stored } : { files: { in: stored } }
    const { stdout, report } = await run(ECHO, source)
    expect(stdout).toBe(linesOf(LINES))
    expect(report.counters).toMatchObject({
      MAP_INPUT_RECORDS: LINES.length,
      BYTES_READ: Buffer.byteLength(stored),
    })
    expect(new Set(report.attempts.map(({ worker }) => worker)).size).toBeGreaterThan(1)
  },
)

test('part files are numbered in the order of the input', async () => {
  const files = { 'in/a.gz': gzipSync(TEXT), 'in/b': 'last\n' }
  const { box } = await run(ECHO, {
    files: { 'in/a.gz': files['in/a.gz'], ...files },
    options: ['in/b', '-o', 'out'],
  })
  expect(box.parts('out').length).toBeGreaterThan(5)
  expect(box.parts('out').join('')).toBe(linesOf([...LINES, 'last']))
})

test('records that are longer than all the slots together are read whole', async () => {
  const lines = ['first', 'x'.repeat(70_000), 'between', 'y'.repeat(9000), 'last']
  const { stdout } = await run(ECHO, { files: { 'in.gz': gzipSync(lines.join('\n')) } })
  expect(stdout).toBe(linesOf(lines))
})

test.each([
  ['in.gz', {}],
  ['stdin', { files: {}, input: TEXT }],
])('an error in %s names its line', async (name, source) => {
  const { status, stderr } = await run(
    'map(line) { if (line.startsWith("line 2718 ")) throw new Error("no") }',
    source,
  )
  expect([status, stderr]).toEqual([1, expect.stringContaining(`${name}:2718: Error: no`)])
})

test('a quoted line break does not start a segment, and each segment has the header', async () => {
  const rows = upTo(4000).map((id) => `${id},"one\n${id},two"\n`)
  const fields = 'input: r.csv(), map: (row, emit) => emit(row.id, row.note.length), reducers: 0'
  const members = [`id,note\n`, ...upTo(8).map((n) => rows.slice(500 * (n - 1), 500 * n).join(''))]
  const { stdout } = await run(fields, {
    files: { 'in.gz': Buffer.concat(members.map((text) => gzipSync(text))) },
  })
  expect(stdout).toBe(linesOf(upTo(4000).map((id) => `${id}\t${8 + String(id).length}`)))
})

test("a format of the job's own may read its bounds just once", async () => {
  const fields = `input: { name: 'bytes', text: false, splittable: true, async *read({ bytes, start, end }) {
      for await (const chunk of bytes) {
        yield { records: [Math.min(chunk.length, end - start)], place: () => ({ offset: start }) }
        if ((start += chunk.length) >= end) return
      }
    } }, map: (length, emit) => emit('bytes', length), combine: r.sum`
  expect((await run(fields)).stdout).toBe(`bytes\t${Buffer.byteLength(TEXT)}\n`)
})

test('damage fails the job, or with --salvage ends the input where one worker would end it', async () => {
  const stored = gzipSync(TEXT)
  const files = { 'in.gz': stored.subarray(0, stored.length >> 1) }
  expect(await run(ECHO, { files })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--salvage'),
  })
  const shared = await run(ECHO, { files, options: ['--salvage'] })
  const alone = await run(ECHO, { files, options: ['--salvage', '--workers', '1'] })
  expect(shared.stdout.length).toBeGreaterThan(10_000)
  expect([shared.stdout, shared.report.counters.SALVAGED_FILES]).toEqual([alone.stdout, 1])
})

const FAULTS = {
  'an error': 'throw Object.assign(new Error("reset"), { code: "ECONNRESET" })',
  'a lost worker': 'process.exit(3)',
  'a lost process': 'process.kill(process.pid, "SIGKILL")',
}

/** A job that counts its lines by their last digit, and fails once, late. */
const failingOnce = (fault, fold) => `map(line, emit, task) {
    task.count('lines')
    emit(line.split(' ')[1].at(-1), 1)
    const fs = require('node:fs')
    if (!line.startsWith('line 2500 ') || fs.existsSync('failed')) return
    fs.writeFileSync('failed', '')
    ${FAULTS[fault]}
  }, ${fold}`
const FOLDS = {
  'a kept table': 'combine: r.sum',
  runs: 'reduce: (key, ones, emit) => emit(key, [...ones].length)',
}
const COUNTS = linesOf(upTo(10).map((digit) => `${digit - 1}\t300`))

test.each(
  Object.keys(FAULTS).flatMap((fault) =>
    Object.keys(FOLDS).flatMap((fold) => ['in.gz', 'in'].map((input) => [fault, fold, input])),
  ),
)('after %s, with %s, each record of %s counts once', async (fault, fold, input) => {
  const files = { [input]: input === 'in' ? TEXT : gzipSync(TEXT) }
  const { stdout, report } = await run(failingOnce(fault, FOLDS[fold]), { files })
  expect([stdout, report.counters.lines]).toEqual([COUNTS, LINES.length])
  expect(report.counters.NUM_FAILED_MAPS).toBeGreaterThan(0)
})

test('a segment of a pipe is tried again, but a pipe whose reader is lost fails the job', async () => {
  const source = { files: {}, input: TEXT }
  expect((await run(failingOnce('a lost worker', 'combine: r.sum'), source)).stdout).toBe(COUNTS)
  const box = sandbox({ 'job.ts': jobText(failingOnce('a lost process', 'combine: r.sum')) })
  const { child, done } = box.start(['run', 'job.ts', '-', '--workers', '2', '--memory', '512m', '-q'])
  child.stdin.write(TEXT)
  expect(await done).toMatchObject({ status: 1, stdout: '' })
})

test('a slow pipe is printed as it comes', async () => {
  const box = sandbox({ 'job.ts': jobText(ECHO) })
  const { child, done } = box.start(['run', 'job.ts', '-', '--workers', '2', '--memory', '512m', '-q'])
  child.stdin.write(linesOf(LINES))
  await once(child.stdout, 'data')
  child.stdin.end('last\n')
  expect((await done).stdout).toBe(linesOf([...LINES, 'last']))
})
