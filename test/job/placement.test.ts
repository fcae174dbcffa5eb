// Which jobs run in the submitting thread, and what a query starts.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { listJobInputs } from '../../dist/lib/job/job-inputs.js'
import { fitsOwnThread, needsTls } from '../../dist/lib/job/placement.js'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { namesSmallInput } from '../../dist/lib/workers/small-input.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const BOUNDED = { name: 'query', source: '', query: '', isBounded: true }
const ROWS = '{"a":"x","n":1}\n{"a":"y","n":2}\n{"a":"x","n":3}\n'
const SUMS = ['--by', 'a', '--agg', 'sum(n)', '--format', 'ndjson', '-q']
const FILES = {
  small: ROWS,
  large: ROWS.repeat(50_000),
  disguised: gzipSync(ROWS),
  blocks: 'SEQ\x06rest',
  ...Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`many/${at}`, ROWS])),
  'few/a': ROWS,
}

test.each([
  [true, 'small', {}, BOUNDED],
  [true, 'small', { taskTimeout: 0, workers: 2, memory: '512m' }, BOUNDED],
  [false, 'small', {}, { ...BOUNDED, isBounded: false }],
  [false, 'small', { taskTimeout: '1s' }, BOUNDED],
  [false, 'small', { state: 'kept' }, BOUNDED],
  [false, 'small', { files: ['side'] }, BOUNDED],
  [false, 'large', {}, BOUNDED],
  [false, 'disguised', {}, BOUNDED],
  [false, 'blocks', {}, BOUNDED],
  [false, 'many', {}, BOUNDED],
])('fitsOwnThread is %s for %s with %j', async (expected, name, options, code) => {
  const settings = settingsOf({ input: sandbox(FILES).path(name), ...options })
  const files = Object.values(await listJobInputs(settings, undefined)).flat()
  expect(await fitsOwnThread(code, settings, files)).toBe(expected)
})

test('only a query on local paths does without the extra certificates', () => {
  expect(needsTls(BOUNDED, settingsOf({ input: 'a', output: 'b' }))).toBe(false)
  expect(needsTls(BOUNDED, settingsOf({ input: 'swebhdfs://127.0.0.1/a' }))).toBe(true)
  expect(needsTls(BOUNDED, settingsOf({ input: 'a', output: 'swebhdfs://127.0.0.1/b' }))).toBe(true)
  expect(needsTls('job.ts', settingsOf({ input: 'a' }))).toBe(true)
})

test('the size of the input is guessed from the arguments', () => {
  const { path } = sandbox(FILES)
  for (const name of ['small', 'few', 'few/*']) expect(namesSmallInput([path(name), ...SUMS])).toBe(true)
  for (const name of ['large', 'many', 'missing']) expect(namesSmallInput([path(name), ...SUMS])).toBe(false)
  expect(namesSmallInput(SUMS)).toBe(false)
})

test.each([
  [['small'], '', 'x\t4\ny\t2\n'],
  [['small', '-o', 'out', '--workers', '2', '--encrypt-spills'], '', 'x\t4\ny\t2\n'],
  [['disguised'], 'supervisor.js\n', 'x\t4\ny\t2\n'],
  [['large'], 'supervisor.js\n', 'x\t200000\ny\t100000\n'],
])('a query of %j starts only %j', async (args, started, rows) => {
  const box = sandbox({
    ...FILES,
    'spy.mjs': `
      import { ChildProcess } from 'node:child_process'
      import { basename } from 'node:path'
      const { spawn } = ChildProcess.prototype
      ChildProcess.prototype.spawn = function (options) {
        console.error(basename(options.args.find((word) => word.endsWith('.js')) ?? options.file))
        return spawn.call(this, options)
      }`,
  })
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(box.path('spy.mjs'))}` }
  const { status, stdout, stderr } = await box.riffle(['query', ...args, ...SUMS], { env })
  expect([status, stderr]).toEqual([0, started])
  expect(args.includes('-o') ? box.parts('out').join('') : stdout).toContain(rows)
  expect(box.litter()).toEqual([])
})

function queryJob(box, map, isBounded) {
  const source = `import { defineJob, lines, sum } from 'riffle-mr'
    export default defineJob({ input: lines(), map(line, emit) { ${map} }, combine: sum })`
  return [
    { ...BOUNDED, source, isBounded },
    { input: box.path('small'), output: box.path('out'), tmp: box.tmp },
  ] as const
}

test.each([true, false])(
  "an error names the record and not the query's code (isBounded: %s)",
  (isBounded) => {
    const box = sandbox({ small: ROWS })
    // In a process of its own, because vitest rewrites this thread's stack traces.
    const code = `
    import { Job } from '${pathToFileURL(join(ROOT, 'dist/lib/index.js'))}'
    const job = new Job(...${JSON.stringify(queryJob(box, "throw new Error('no')", isBounded))})
    await job.waitForCompletion().catch((error) => console.log(error.message))`
    const printed = String(execFileSync(process.execPath, [sandbox().write('host.mjs', code)]))
    expect(printed).toContain('small:1: Error: no')
    expect(printed).not.toMatch(/job\.mjs|<query>/)
    expect([box.list(), box.litter()]).toEqual([['small'], []])
  },
)

test('a job that is killed in the middle of a task in its own thread leaves nothing behind', async () => {
  const box = sandbox({ small: ROWS })
  const job = new Job(...queryJob(box, "process.emit('mapping'); emit(line, 1)", true))
  process.once('mapping', () => void job.kill())
  await expect(job.waitForCompletion()).rejects.toThrow('killed')
  expect([box.list(), box.litter()]).toEqual([['small'], []])
})
