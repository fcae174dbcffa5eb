import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { BIN, example, ROOT, sandbox } from '../support/sandbox.js'

const numbers = (count) => Array.from({ length: count }, (_, at) => `${at}\n`).join('')
const program = (body) => `import * as r from '${ROOT}dist/lib/index.js'
  import { pipeline } from 'node:stream/promises'
  ${body}`

function bash(box, script) {
  const env = { ...process.env, TMPDIR: box.tmp, NODE: process.execPath, BIN }
  const prelude = 'set -o pipefail; riffle() { "$NODE" "$BIN" "$@"; };'
  return spawnSync('bash', ['-c', prelude + script], { cwd: box.folder, env, encoding: 'utf8' })
}

test.each([
  'riffle cat in',
  'riffle sort -q in',
  'riffle query -q in --format lines --by line --to table',
  'riffle query -q in --format lines --explain',
  `riffle check ${example('wordcount.ts')} in`,
  'riffle --help',
  '"$NODE" write.mjs',
  '"$NODE" job.mjs',
])('%s fails if its last write is cut short', (command) => {
  const box = sandbox({
    in: numbers(10),
    out: 'x'.repeat((1 << 20) - 1),
    'write.mjs': program(`await pipeline(['one line'], r.write(process.stdout))`),
    'job.mjs': program(
      `await new r.Job('${example('sort.ts')}', { input: 'in', output: process.stdout }).waitForCompletion()`,
    ),
  })
  // The limit on a file's size stands in for a disk with room for one more byte.
  const { status, stderr } = bash(box, `trap '' XFSZ; ulimit -f 1024; ${command} >>out`)
  expect([status, stderr]).toEqual([1, expect.stringMatching(/the disk is full|EFBIG/)])
})

test.each(['sort -q in', 'query -q in --format lines --select line --to table'])(
  'the report of %s agrees with exit status 0 when stdout is closed',
  (command) => {
    const box = sandbox({ in: numbers(100_000) })
    const { status, stderr } = bash(box, `riffle ${command} --report r.json | head -1`)
    expect([status, stderr]).toEqual([0, ''])
    expect(box.json('r.json')).toMatchObject({ state: 'succeeded', outputClosed: true })
    expect(box.read('r.json')).not.toContain('EPIPE')
  },
)

test('a closed stdout ends cat quietly', () => {
  const { status, stderr } = bash(sandbox({ in: numbers(100_000) }), 'riffle cat in | head -1')
  expect([status, stderr]).toEqual([0, ''])
})

test('any other closed pipe is a failure', () => {
  const box = sandbox({ in: numbers(10_000).replaceAll('\n', 'bad\n') })
  const { status, stderr } = bash(
    box,
    `mkfifo pipe; head -1 pipe >/dev/null &
    riffle query in --format ndjson --agg 'count()' --skip-bad 99999 --rejects pipe -o out`,
  )
  expect([status, stderr]).toEqual([1, expect.stringContaining('EPIPE')])
  expect(existsSync(box.path('out'))).toBe(false)
})
