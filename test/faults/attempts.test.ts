import { once } from 'node:events'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { example, jobText, sandbox } from '../support/sandbox.js'

function jobOf(fields, options = {}) {
  const box = sandbox({
    'job.ts': jobText(fields, 'import fs from "node:fs"; const kept = []'),
    input: 'a\nb\nc\n',
  })
  const settings = { input: box.path('input'), output: box.path('out'), tmp: box.tmp, workers: 1, ...options }
  return { box, job: new Job(box.path('job.ts'), settings) }
}

const outcomes = (job) => job.status.attempts.map(({ phase, state }) => `${phase} ${state}`)

test('a task is tried again after its worker or its process dies, and only its success counts', async () => {
  const { box, job } = jobOf(`map(line, emit, task) {
    task.count('lines')
    emit(line)
    task.output('copy')(line)
    if (line !== 'b') return
    if (task.id.endsWith('_0')) process.exit(3)
    if (task.id.endsWith('_1')) process.kill(process.pid, 'SIGKILL')
    if (task.id.endsWith('_2')) throw Object.assign(new Error('reset'), { code: 'ECONNRESET' })
  }`)
  const { counters } = await job.waitForCompletion()
  expect(outcomes(job)).toEqual([
    'map failed',
    'map failed',
    'map failed',
    'map succeeded',
    'reduce succeeded',
  ])
  expect([box.parts('out'), box.read('out/copy-m-00000')]).toEqual([['a\nb\nc\n'], 'a\nb\nc\n'])
  expect(counters).toMatchObject({ lines: 3, MAP_INPUT_RECORDS: 3 })
})

test.each([
  [
    'the same error at the same record twice',
    'map() { throw new Error("always") }',
    {},
    2,
    'input:1: Error: always',
  ],
  ['crashes up to --max-attempts', 'map() { process.exit(1) }', { maxAttempts: 3 }, 3, 'exited with code 1'],
  [
    'a spin',
    'map(line) { while (line === "b"); }',
    { taskTimeout: '300ms' },
    2,
    /input:2: .*\{ taskTimeout \}/,
  ],
  [
    'a promise that never settles',
    'map: (line) => line === "c" && new Promise(() => {})',
    {},
    2,
    /input:3: .*never come/,
  ],
])('%s ends the job', async (_name, fields, options, attempts, message) => {
  const { box, job } = jobOf(fields, options)
  await expect(job.waitForCompletion()).rejects.toThrow(message)
  expect([outcomes(job).length, box.list(), box.litter()]).toEqual([attempts, ['input', 'job.ts'], []])
})

test.each([
  ['the heap', 'kept.push(new Array(10_000).fill(kept.length))'],
  ['Buffers', 'kept.push(Buffer.alloc(1 << 18, 1))'],
])('a job that fills %s is told so, and its caller lives', async (_name, hoard) => {
  const { job } = jobOf(`map() { for (;;) ${hoard} }`, { memory: '256m' })
  await expect(job.waitForCompletion()).rejects.toThrow(
    /map task attempt_\w+ ran out of memory.*job's own code/,
  )
})

test('of two jobs aimed at one output, one wins whole', async () => {
  const box = sandbox({ first: 'one', second: 'two' })
  const jobs = ['first', 'second'].map(
    (name) =>
      new Job(example('wordcount.ts'), { input: box.path(name), output: box.path('out'), tmp: box.tmp }),
  )
  const ends = await Promise.allSettled(jobs.map((job) => job.waitForCompletion()))
  expect(ends.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected'])
  expect(box.parts('out')).toEqual([ends[0].status === 'fulfilled' ? 'one\t1\n' : 'two\t1\n'])
  expect([box.list(), box.litter()]).toEqual([['first', 'out', 'second'], []])
})

describe("a killed job's temporary files", () => {
  test.each([
    [[], true],
    [['--encrypt-spills'], false],
  ])('are private, and are removed by a later run (%j)', async (options, isReadable) => {
    const job = jobText('map: (line, emit) => emit(line), reduce() { console.error("reducing"); for (;;); }')
    const box = sandbox({ 'job.ts': job, input: 'a secret line\n' })
    // The runs of a pipe are always on disk.
    const { child, done } = box.start(['run', 'job.ts', '-', '-o', 'out', '-q', ...options], {
      input: box.read('input'),
    })
    await once(child.stderr, 'data')
    child.kill('SIGKILL')
    await done // which waits for the workers too, because they share its stderr

    const folder = join(box.tmp, box.litter()[0])
    const runs = readdirSync(folder).filter((name) => name.startsWith('attempt'))
    expect(statSync(folder).mode & 0o777).toBe(0o700)
    const readable = runs.map((name) => readFileSync(join(folder, name)).includes('a secret line'))
    expect(new Set(readable)).toEqual(new Set([isReadable]))
    await box.riffle(['run', example('sort.ts'), 'input', '-o', 'out'])
    expect([box.list(), box.litter()]).toEqual([['input', 'job.ts', 'out'], []])
  })
})
