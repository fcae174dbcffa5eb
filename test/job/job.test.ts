import { describe, expect, test } from 'vitest'
import { Job, JobKilledError, UsageError } from '../../dist/lib/index.js'
import { example, jobText, sandbox } from '../support/sandbox.js'

function wordCount(options = {}, files = {}) {
  const box = sandbox({ 'in/book.txt': 'the cat\nthe hat\n', ...files })
  const paths = Object.entries({ input: 'in', output: 'out', ...options }).map(([name, value]) => [
    name,
    ['input', 'output', 'report'].includes(name) ? box.path(value) : value,
  ])
  return { box, job: new Job(example('wordcount.ts'), { tmp: box.tmp, ...Object.fromEntries(paths) }) }
}

test('a job passes through its states, and leaves its output, its report and nothing else', async () => {
  const { box, job } = wordCount(
    { reducers: 2, report: 'report.json', overwrite: true },
    { 'out/part-r-00009': 'old' },
  )
  const states = [job.state]
  const progress = []
  job.on('state', (state) => states.push(state)).on('progress', ({ map }) => progress.push(map))
  await job.submit()
  await expect(job.submit()).rejects.toThrow('already been submitted')
  const status = await job.waitForCompletion()

  expect(states).toEqual(['defined', 'running', 'succeeded'])
  expect(progress).toEqual(progress.toSorted())
  expect(job.progress).toMatchObject({ map: 1, reduce: 1 })
  expect(status.counters).toMatchObject({
    MAP_INPUT_RECORDS: 2,
    MAP_OUTPUT_RECORDS: 4,
    REDUCE_OUTPUT_RECORDS: 3,
  })
  expect(box.list('out')).toEqual(['_SUCCESS', 'part-r-00000', 'part-r-00001'])
  expect(box.parts('out').join('')).toBe('cat\t1\nhat\t1\nthe\t2\n')
  expect(box.json('report.json')).toMatchObject({ id: job.id, state: 'succeeded', settings: { reducers: 2 } })
  expect(await job.results().toArray()).toEqual([
    ['cat', 1],
    ['hat', 1],
    ['the', 2],
  ])
  expect([box.list(), box.litter()]).toEqual([['in', 'out', 'report.json'], []])
})

describe('submission is refused, and touches nothing', () => {
  test.each([
    ['an existing output', {}, { 'out/part-r-00000': 'old' }, 'already exists'],
    ['an output that is a file', { overwrite: true }, { out: 'text' }, 'is a file'],
    ["a folder that is no job's output", { overwrite: true }, { 'out/notes.txt': 'mine' }, 'notes.txt'],
    ['an output inside the input', { output: 'in/out' }, {}, 'lies inside the input'],
    [
      'an input inside the output',
      { input: 'out/part-r-00000', overwrite: true },
      { 'out/part-r-00000': 'a' },
      'holds the input',
    ],
    ['a missing input', { input: 'nowhere' }, {}, 'does not exist'],
    ['too many maps', { splitSize: 1, maxMaps: 3 }, {}, 'exceeds the limit of 3'],
  ])('%s', async (_name, options, files, message) => {
    const { box, job } = wordCount(options, files)
    const before = box.list()
    await expect(job.submit()).rejects.toThrow(message)
    expect([job.state, box.list(), box.litter()]).toEqual(['failed', before, []])
    for (const [name, content] of Object.entries(files)) expect(box.read(name)).toBe(content)
  })

  test.each([
    [{ memory: '10m' }, 'the minimum is'],
    [{ memory: 'lots' }, '{ memory } must be a size'],
    [{ workers: 0 }, '{ workers } must be a whole number'],
    [{ wokers: 2 }, 'no option'],
    [{ encoding: 'klingon' }, '{ encoding } cannot be'],
  ])('%o', (options, message) => {
    expect(() => wordCount(options)).toThrow(message)
    expect(() => wordCount(options)).toThrow(UsageError)
  })
})

test('kill() ends a spinning job, and keeps the earlier output', async () => {
  const spin = jobText('map(line, emit, task) { task.status("spinning"); for (;;); }')
  const box = sandbox({ 'job.ts': spin, input: 'a\n', 'out/part-r-00000': 'old' })
  const job = new Job(box.path('job.ts'), {
    input: box.path('input'),
    output: box.path('out'),
    overwrite: true,
    tmp: box.tmp,
  })
  await job.submit()
  await expect.poll(() => job.status.attempts.at(0)?.status, { timeout: 30_000 }).toBe('spinning')
  await job.kill()
  await expect(job.waitForCompletion()).rejects.toThrow(JobKilledError)
  expect([job.state, box.parts('out'), box.list(), box.litter()]).toEqual([
    'killed',
    ['old'],
    ['input', 'job.ts', 'out'],
    [],
  ])
})

test.each([
  ['every line', 'emit(line)', (line) => [line]],
  [
    'some lines, some twice',
    'for (let n = line.length % 3; n > 0; n--) emit(line)',
    (line) => Array(line.length % 3).fill(line),
  ],
  [
    'lines among other keys',
    'emit(line.length % 50 ? line : line.slice(1))',
    (line) => [line.length % 50 ? line : line.slice(1)],
  ],
])('%s, emitted unchanged, sort as their text does', async (_name, body, keysOf) => {
  const lines = Array.from(
    { length: 4000 },
    (_, n) => `${(n * 7919) % 1000}${'é\0\x01 '[n % 4].repeat(n % 997 ? n % 61 : 40_001)}`,
  )
  const box = sandbox({
    'job.ts': jobText(`map(line, emit) { ${body} }, output: r.toLines()`),
    in: lines.join('\n'),
  })
  const expected = lines.flatMap(keysOf).sort()
  expect((await box.riffle(['run', 'job.ts', 'in', '-q'])).stdout).toBe(`${expected.join('\n')}\n`)
})
