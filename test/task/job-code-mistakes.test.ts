// Mistakes that people make in job code, and their harmless look-alikes.

import { execFileSync } from 'node:child_process'
import { pbkdf2, randomBytes } from 'node:crypto'
import { promises, readFile } from 'node:fs'
import { Readable } from 'node:stream'
import { describe, expect, test } from 'vitest'
import { mapReduce, sum } from '../../dist/lib/index.js'
import { jobText, sandbox } from '../support/sandbox.js'

const PREAMBLE = `import { pbkdf2 } from 'node:crypto'
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms)), seen = new Set(), waiting = []`

async function riffle(command, fields, options = [], input = 'a\nb\na\n') {
  const box = sandbox({ 'job.ts': jobText(fields, PREAMBLE), in: input })
  return { box, ...(await box.riffle([command, 'job.ts', 'in', '-q', ...options])) }
}

const BY_LINE = 'map: (line, emit) => emit(line, 1)'

describe.each(['run', 'check'])('riffle %s refuses', (command) => {
  test.each([
    ['a timer in map', 'map(line, emit) { setTimeout(() => emit(line), 600) }', /await/],
    [
      'a swallowed error',
      `${BY_LINE}, reduce(key, _, emit) { sleep(600).then(() => emit(key)).catch(() => {}) }`,
      /await/,
    ],
    [
      'work on the thread pool',
      'map(line, emit) { pbkdf2(line, "", 5e5, 8, "sha1", () => emit(line)) }',
      /await/,
    ],
    [
      'a queue that an interval serves',
      'setup() { setInterval(() => waiting.pop()?.(), 500) }, map(line, emit) { waiting.push(() => emit(line)) }',
      /await/,
    ],
    [
      'a timer that is not referenced',
      'map(line, emit) { setTimeout(() => emit(line), 600).unref() }',
      /await/,
    ],
    ['a returned line', 'map: (line, emit) => line', /map returned 'a'/],
    [
      'a total returned for some keys',
      `${BY_LINE}, reduce: (key, _, emit) => key === 'a' ? emit(key) : 0`,
      /reduce returned 0/,
    ],
    [
      'values as JSON',
      `${BY_LINE}, reduce: (key, values, emit) => emit(key, JSON.stringify(values))`,
      /into text/,
    ],
    ['for…in', `${BY_LINE}, reduce(key, values, emit) { for (const at in values) emit(key, at) }`, /for…in/],
    ['a returned pair', 'map: (line) => [line, 1]', /map returned \[ 'a', 1 \].*emit/],
    [
      'a pair in one branch',
      'map(line, emit) { if (line === "b") return [line, 1]; emit(line) }',
      /in:2: .*map returned/,
    ],
    ['promised pairs', 'map: async (line) => [[line, 1]]', /map returned.*emit/],
    ['a returned object', 'map: (line) => ({ key: line, value: 1 })', /map returned.*emit/],
    [
      'a returned total',
      `${BY_LINE}, reduce(key, values, emit) { return [...values].length }`,
      /reduce returned 2/,
    ],
    ['values[1]', `${BY_LINE}, reduce: (key, values, emit) => emit(key, values[1])`, /no values\[1\]/],
    [
      'a second walk',
      `${BY_LINE}, reduce: (key, values, emit) => emit(key, [...values, ...values])`,
      /only once/,
    ],
  ])('%s', async (_name, fields, message) => {
    const { status, stderr, box } = await riffle(command, fields, command === 'run' ? ['-o', 'out'] : [])
    expect([status, stderr, box.list()]).toEqual([1, expect.stringMatching(message), ['in', 'job.ts']])
  })
})

test('a late pair for a named output fails the job, and --state keeps nothing of it', async () => {
  const fields = 'map(line, emit, task) { emit(line); setTimeout(() => task.output("late")(line), 600) }'
  const options = ['-o', 'out', '--state', 'state']
  const { status, box } = await riffle('run', fields, options)
  const again = await box.riffle(['run', 'job.ts', 'in', ...options])
  expect([status, again.status, again.stderr]).toEqual([1, 1, expect.stringContaining('await')])
})

test.each([
  ['an interval', `setup() { setInterval(() => {}, 100) }, ${BY_LINE}`],
  ['a long timer', 'map(line, emit) { setTimeout(() => {}, 1e8); emit(line, 1) }'],
  ['an emit that is kept and never called', 'map(line, emit) { waiting.push(emit); emit(line, 1) }'],
  ['a list of nothing', 'map: (line, emit) => [line].map((word) => emit(word, 1))'],
  [
    'a pair that cleanup emits',
    'map: (line) => waiting.push(line), cleanup: (_, emit) => waiting.splice(0).map((line) => emit(line, 1))',
  ],
])('%s is harmless', async (_name, fields) => {
  expect(await riffle('run', `${fields}, combine: r.sum`)).toMatchObject({
    status: 0,
    stdout: 'a\t2\nb\t1\n',
  })
})

test.each([
  '(line, emit) => line.match(/x/) && emit(line)',
  '(line) => seen.add(line)',
  '(line, emit) => line === "a" || line.length',
])('map: %s may emit nothing', async (map) =>
  expect(await riffle('run', `map: ${map}`)).toMatchObject({ status: 0, stdout: '' }),
)

test('an emit is waited for beyond the time that an idle timer gets', async () => {
  const { status, stderr } = await riffle('run', 'map(line, emit) { setTimeout(() => emit(line), 12_000) }')
  expect([status, stderr]).toEqual([1, expect.stringContaining('await')])
})

test('values can be logged, and a reducer can gather pairs for cleanup', async () => {
  const reduce = 'reduce: (key, values, _, task) => (console.log(values), task.state = [key, 1])'
  const cleanup = 'cleanup(task, emit) { if (task.state) emit(...task.state) }'
  expect(await riffle('run', `${BY_LINE}, ${reduce}, ${cleanup}`)).toMatchObject({
    status: 0,
    stdout: 'b\t1\n',
  })
})

describe('mapReduce', () => {
  const pairsOf = (job) => Readable.from(['a']).compose(mapReduce(job)).toArray()
  const quietly = (emit) => () => {
    try {
      emit('late')
    } catch {
      // as careless code does
    }
  }

  test.each([
    ['a timer', (_, emit) => void setTimeout(quietly(emit), 200)],
    ['work on the thread pool', (_, emit) => pbkdf2('', '', 3e5, 8, 'sha1', quietly(emit))],
    ['a promised read', (_, emit) => void promises.readFile(process.execPath).then(quietly(emit))],
    ['a request and then a timer', (_, emit) => readFile('.', () => setTimeout(quietly(emit), 100))],
  ])('fails for an emit that comes after %s', (_name, map) =>
    expect(pairsOf({ map })).rejects.toThrow('await'),
  )

  test('refuses a returned value', () =>
    expect(pairsOf({ map: (line, emit) => emit(line), reduce: () => 5 })).rejects.toThrow(
      'reduce returned 5',
    ))

  test('ends while an interval runs', async () => {
    let [interval, watchdog, ticks] = [undefined, undefined, 0]
    function map(line, emit) {
      interval = setInterval(() => ticks++, 5000)
      watchdog = setTimeout(() => {}, 1e8)
      randomBytes(1)
      emit(line, 1)
    }
    expect([await pairsOf({ map, combine: sum }), ticks]).toEqual([[['a', 1]], 0])
    clearInterval(interval)
    clearTimeout(watchdog)
  })
})

describe('--skip-bad', () => {
  const numbers = String(execFileSync('seq', ['60']))

  test("drops a bad record's pairs and no others, although emits overlap", async () => {
    const fields = `setup: () => new Set(), async map(line, emit, task) {
      const work = sleep(2).then(() => { emit('n', 1); task.state.delete(work) })
      task.state.add(work)
      if (line !== '17') task.state.add(sleep(2).then(() => task.output('copy')(line)))
      if (line % 16 === 1) await Promise.all(task.state)
      if (line === '17') throw new Error('bad')
    }, cleanup: (task) => Promise.all(task.state), combine: r.sum`
    const { box } = await riffle('run', fields, ['--skip-bad', '1', '-o', 'out'], numbers)
    expect([box.parts('out'), box.read('out/copy-m-00000').split('\n').length - 1]).toEqual([['n\t59\n'], 59])
  })

  test('in a map-only job, skips what the output refuses and nothing that it takes', async () => {
    const fields = `map(line, emit) { emit(line, new (class extends Set {})(line)); emit(line, line === 'b' ? NaN : 1) }, reducers: 0, output: r.toNdjson()`
    const { stdout } = await riffle('run', fields, ['--skip-bad', '3'])
    expect(stdout).toBe((await riffle('run', fields, [], 'a\na\n')).stdout)
    expect(stdout.split('\n').length).toBe(5)
  })

  test("passes class instances to the job's own format, as a run without it does", async () => {
    const output = `{ name: 'urls', open: (out) => ({ write: (_, url) => out.text(url.pathname), end() {} }) }`
    const fields = `map: (line, emit) => emit(line, new URL('x:' + line)), reducers: 0, output: ${output}`
    expect((await riffle('run', fields, ['--skip-bad', '3'])).stdout).toBe('aba')
  })
})
