// What job code reads is part of an entry's evidence. test/watch has every way of reading.

import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { BIN, jobText, ROOT, sandbox } from '../support/sandbox.js'

const INPUT = { 'in/1': 'a\nb\n', 'in/2': 'a\n' }
const wanting = (expression, preamble = '') =>
  jobText(
    `async map(line, emit) { if (line === ${expression}) emit(line, 1) }, combine: r.sum`,
    `import fs from 'node:fs'\n${preamble}`,
  )

function setUp(files) {
  const box = sandbox({ ...INPUT, ...files })
  /** `command` names its paths from the sandbox, whichever folder it is run `from`. */
  function run({ env = {}, from = '.', bin = BIN, command = ['run', box.path('job.js')] } = {}) {
    const rest = [
      box.path('in'),
      '--workers',
      '1',
      '--state',
      box.path('state'),
      '--report',
      box.path('r.json'),
    ]
    const stdout = execFileSync(process.execPath, [bin, ...command, ...rest], {
      cwd: box.path(from),
      env: { ...process.env, ...env },
      stdio: 'pipe',
    })
    return { stdout: stdout.toString(), mapped: box.json('r.json').counters.MAP_INPUT_RECORDS }
  }
  return { ...box, run }
}

test('a variable counts only if it was read, and its value is not stored', () => {
  const { run, list, read } = setUp({ 'job.js': wanting('WANTED', 'const WANTED = process.env.WANTED[0]') })
  expect(run({ env: { WANTED: 'a password' } })).toEqual({ stdout: 'a\t2\n', mapped: 3 })
  for (const name of list('state')) expect(read(`state/${name}`)).not.toContain('password')
  expect(run({ env: { WANTED: 'a password', OTHER: '1' } })).toEqual({ stdout: 'a\t2\n', mapped: 0 })
  expect(run({ env: { WANTED: 'b' } })).toEqual({ stdout: 'b\t1\n', mapped: 3 })
})

test.each([
  ['a file that an earlier task cached', "(cached ??= JSON.parse(fs.readFileSync('w.json')))", 'w.json', ''],
  ['a required module', "require(['.', 'w.json'].join('/'))", 'w.json', ''],
  [
    'an imported module',
    "(await import(new URL('w.mjs', import.meta.url))).default",
    'w.mjs',
    'export default ',
  ],
  ['a package outside the bundle', 'native', 'node_modules/native/index.js', 'module.exports = '],
])('%s', (_, expression, file, opening) => {
  const { run, write } = setUp({
    'job.js': wanting(expression, expression === 'native' ? "import native from 'native'" : 'let cached'),
    'node_modules/native/package.json': '{ "gypfile": true }',
    [file]: `${opening}"a"`,
  })
  run()
  expect(run()).toEqual({ stdout: 'a\t2\n', mapped: 0 })
  write(file, `${opening}"b"`)
  expect(run()).toEqual({ stdout: 'b\t1\n', mapped: 3 })
})

test('extents that were finished before a read do not depend on it', () => {
  const { run } = setUp({ 'in/3': 'c\n', 'job.js': wanting("(line === 'c' ? process.env.WANTED : 'a')") })
  run()
  expect(run({ env: { WANTED: 'c' } })).toEqual({ stdout: 'a\t2\nc\t1\n', mapped: 1 })
})

test('work that used the clock is not kept, and the summary says why', async () => {
  const box = sandbox({ ...INPUT, 'job.js': wanting('(Date.now() && line)') })
  const run = () => box.riffle(['run', 'job.js', 'in', '--state', 'state'])
  await run()
  expect((await run()).stderr).toMatch(/3 mapped and 0 reused.* not kept .* used the clock\.\n/)
  expect(box.list('state')).toEqual([])
})

test("the engine's clock and randomness, console.log and a reducer's clock do not count", () => {
  const job = `
    input: r.syslog(),
    map(record, emit, task) { console.log(record); task.status('busy'); emit('n', new Date(0)) },
    reduce: (key, values, emit) => emit(key, Date.now() && [...values].length)`
  const line = 'Mar  1 10:00:00 host app: text\n'
  const { run } = setUp({ 'in/1': line, 'in/2': line + line, 'job.js': jobText(job) })
  run()
  expect(run()).toEqual({ stdout: 'n\t3\n', mapped: 0 })
})

test.each([
  ['a job', undefined],
  ['a query', ['query', '--format', 'lines', '--by', 'line']],
])('%s reuses its work from another folder', (_, command) => {
  const { run } = setUp({
    'job.js': wanting('wanted', "import wanted from './wanted.cjs'"),
    'wanted.cjs': "module.exports = 'a'",
    'deep/er/file': '',
  })
  run({ command })
  expect(run({ command, from: 'deep/er' }).mapped).toBe(0)
})

test.each(['process.cwd().at(-1)', "fs.readFileSync('w', 'utf8')"])(
  '%s follows the working folder',
  (code) => {
    const { run } = setUp({ 'job.js': wanting(code), 'a/w': 'a', 'b/w': 'b' })
    run({ from: 'a' })
    expect(run({ from: 'b' }).stdout).toBe('b\t1\n')
  },
)

test('another build of the same version maps again, even if only its kernel differs', () => {
  const { run, path } = setUp({ 'job.js': wanting('line') })
  for (const name of ['bin', 'dist', 'package.json'])
    fs.cpSync(join(ROOT, name), path('engine', name), { recursive: true })
  fs.symlinkSync(join(ROOT, 'node_modules'), path('engine/node_modules'))
  const mapped = () => run({ bin: path('engine/bin/riffle.js') }).mapped
  expect([mapped(), mapped()]).toEqual([3, 0])
  const emptyCustomSection = Buffer.from([0, 1, 0])
  fs.appendFileSync(path('engine/dist/lib/kernel/kernel.wasm'), emptyCustomSection)
  expect(mapped()).toBe(3)
})
