import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { gunzipSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { example, jobText, sandbox } from '../support/sandbox.js'

test("results go to stdout, and a mapper's console.log does not", async () => {
  const box = sandbox({
    'job.ts': jobText('map(line: string, emit) { console.log("saw", line); emit(line, [1, null]) }'),
  })
  const { status, stdout, stderr } = await box.riffle(['run', 'job.ts', '-'], {
    input: gzipSync('b\ta\na\n'),
  })
  expect([status, stdout]).toEqual([0, 'a\t1\t\nb\\ta\t1\t\n'])
  expect(stderr).toMatch(/saw a\n.*Read 2 records/s)
})

test('a map-only job keeps input order, with a Transform, hooks and compressed parts', async () => {
  const job = jobText(
    `setup: async ({ params }) => params.mark,
    mapper: (task) => new Transform({ objectMode: true, transform(line, _, done) {
      setImmediate(done, null, [line + task.state, task.offset])
    } }),
    cleanup: (task) => task.count('cleaned'),
    reducers: 0,`,
    'import { Transform } from "node:stream"',
  )
  const box = sandbox({ 'job.js': job, input: 'c\nb\na\n' })
  const options = '-o out --split-size 3 --compress gz --param mark=! --report r.json --quiet'.split(' ')
  expect(await box.riffle(['run', 'job.js', 'input', ...options])).toMatchObject({ status: 0, stderr: '' })
  expect(box.list('out')).toEqual(['_SUCCESS', 'part-m-00000.gz', 'part-m-00001.gz'])
  const parts = box
    .list('out')
    .slice(1)
    .map((name) => gunzipSync(readFileSync(box.path('out', name))))
  expect(parts.join('')).toBe('c!\t0\nb!\t2\na!\t4\n')
  expect(box.json('r.json').counters.cleaned).toBe(2)
})

describe('a mapper that throws', () => {
  const job = jobText(
    `map(line, emit) {\n  emit(line, 1)\n  if (line.startsWith('bad')) throw new Error('no good')\n}`,
  )
  const files = { 'job.ts': job, 'input.log': `${'fine\n'.repeat(50)}bad \x1b[2J\nlast\n` }

  test('fails the job with its own source line and the input line', async () => {
    const box = sandbox(files)
    const { status, stderr } = await box.riffle([
      'run',
      'job.ts',
      'input.log',
      '-o',
      'out',
      '--split-size',
      '100',
    ])
    expect(status).toBe(1)
    expect(stderr).toMatch(/input\.log:51: Error: no good\n.*job\.ts:6:.*line\.startsWith.*--skip-bad/s)
    expect(stderr).not.toMatch('\x1b')
    expect([box.list(), box.litter()]).toEqual([['input.log', 'job.ts'], []])
  })

  test('adds nothing under --skip-bad, and is reported even with --quiet', async () => {
    const box = sandbox(files)
    const run = await box.riffle('run job.ts input.log --skip-bad 1 --rejects bad.ndjson --quiet'.split(' '))
    expect([run.status, run.stdout]).toEqual([0, `${'fine\t1\n'.repeat(50)}last\t1\n`])
    expect(run.stderr).toMatch('input.log:51')
    expect(box.json('bad.ndjson')).toMatchObject({ file: 'input.log', line: 51, text: 'bad \x1b[2J' })
  })

  test('has one allowance for all its tasks together', async () => {
    const box = sandbox({ ...files, 'more.log': 'bad\n' })
    const run = await box.riffle('run job.ts input.log more.log --skip-bad 1 --split-size 1k'.split(' '))
    expect([run.status, run.stdout]).toEqual([1, ''])
    expect(run.stderr).toMatch('than the 1 that --skip-bad allows')
  })
})

test('--salvage says what was lost, and the report accounts for each file', async () => {
  const box = sandbox({ 'cut.gz': gzipSync('one\ntwo\nthr', { level: 0 }).subarray(0, -9), whole: 'four\n' })
  const run = await box.riffle([
    'run',
    example('sort.ts'),
    'cut.gz',
    'whole',
    '--salvage',
    '--quiet',
    '--report',
    'r.json',
  ])
  expect([run.status, run.stdout]).toEqual([0, 'four\none\ntwo\n'])
  expect(run.stderr).toMatch('cut.gz')
  expect(box.json('r.json').files).toMatchObject([
    { file: 'cut.gz', codec: 'gzip', records: 2, damage: expect.stringMatching('cut') },
    { file: 'whole', codec: null, records: 1, bytes: 5 },
  ])
})

test.each([
  ['a syntax error', 'export default {{', 'job.ts:1:16'],
  ['a misspelt field', jobText('map() {}, reducer() {}'), 'has no field'],
])('%s is wrong usage', async (_name, source, message) => {
  const { status, stderr } = await sandbox({ 'job.ts': source, input: 'a' }).riffle([
    'run',
    'job.ts',
    'input',
  ])
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
})

test('a job and its input in the wrong order is wrong usage', async () => {
  const { status, stderr } = await sandbox({ 'in.log': 'a' }).riffle(['run', 'in.log', example('sort.ts')])
  expect([status, stderr]).toEqual([2, expect.stringContaining('Name the job first')])
})

describe('an endless job stops, and leaves nothing behind', () => {
  const files = {
    'job.ts': jobText('map(line, emit) { console.error("mapping"); emit(line.repeat(100)) }, reducers: 0'),
  }

  test('on Ctrl-C', async () => {
    const box = sandbox(files)
    const { child, done } = box.start(['run', 'job.ts', '-', '-o', 'out'])
    child.stdin.write('a line of text\n'.repeat(1000))
    await once(child.stderr, 'data')
    child.kill('SIGINT')
    expect([(await done).status, box.list(), box.litter()]).toEqual([130, ['job.ts'], []])
  })

  test('on a closed pipe', async () => {
    const box = sandbox(files)
    const { child, done } = box.start(['run', 'job.ts', '-'])
    child.stdin.write('a line of text\n'.repeat(5000))
    await once(child.stdout, 'data')
    child.stdout.destroy()
    expect((await done).stderr).not.toMatch('EPIPE')
    expect(box.litter()).toEqual([])
  })
})
