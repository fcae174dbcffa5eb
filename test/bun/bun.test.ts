// Under the real Bun, from npm: the stream operators run, and whatever needs workers is refused.

import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { beforeAll, expect, test } from 'vitest'
import { BIN, example, ROOT, sandbox } from '../support/sandbox.js'

const BUN_VERSION = '1.5.0'
const REFUSAL =
  "Jobs and the command need Node.js, because Bun does not limit a worker's memory. Run this with node."

let bun = ''
beforeAll(() => {
  const folder = mkdtempSync(join(tmpdir(), 'bun-'))
  const name = `@oven/bun-${process.platform}-${process.arch.replace('arm64', 'aarch64')}`
  execFileSync('npm', ['install', '--prefix', folder, '--no-audit', `${name}@${BUN_VERSION}`])
  bun = join(folder, 'node_modules', name, 'bin/bun')
  return () => rmSync(folder, { recursive: true })
})

function runBun(box, ...args) {
  mkdirSync(box.path('node_modules'))
  symlinkSync(ROOT, box.path('node_modules/riffle-mr'))
  const env = { ...process.env, TMPDIR: box.tmp, DO_NOT_TRACK: '1' }
  return spawnSync(bun, ['--no-install', ...args], {
    cwd: box.folder,
    env,
    encoding: 'utf8',
    timeout: 60_000,
  })
}

test.each([
  ['run', example('wordcount.ts')],
  ['query', '--format=lines'],
  ['sort', '--quiet'],
])('riffle %s is refused in one line', (...args) => {
  const run = runBun(sandbox({ 'in.txt': 'a\n' }), BIN, ...args, 'in.txt')
  expect(run).toMatchObject({ status: 2, stdout: '', stderr: `riffle: ${REFUSAL}\n` })
})

test('a Job is refused', () => {
  const program = `import { Job } from 'riffle-mr'
    try { new Job('job.ts', { input: 'in.txt' }) } catch (error) { console.log(error.name, error.message) }`
  expect(runBun(sandbox({ 'app.ts': program }), 'app.ts').stdout).toBe(`UsageError ${REFUSAL}\n`)
})

test('a pipeline reads, spills, reduces, sorts and writes', () => {
  const numbers = Array.from({ length: 100_000 }, (_, at) => at)
  const lines = gzipSync(`${numbers.toReversed().join('\n')}\n`)
  const box = sandbox({
    'in/a.gz': lines,
    'in/b.gz': lines,
    'app.ts': `import { pipeline } from 'node:stream/promises'
      import { mapReduce, read, sortBy, sum, write } from 'riffle-mr'
      await pipeline(
        read('in/*.gz'),
        mapReduce({ map: (line, emit) => emit(line, 1), combine: sum }, { memory: '1m' }),
        sortBy(([key]) => Number(key), { memory: '1m' }),
        write('out.tsv.gz'),
      )`,
  })
  expect(runBun(box, 'app.ts')).toMatchObject({ status: 0, stderr: '' })
  const written = gunzipSync(readFileSync(box.path('out.tsv.gz'))).toString()
  expect(written).toBe(numbers.map((number) => `${number}\t2\n`).join(''))
  expect(box.litter()).toEqual([])
})
