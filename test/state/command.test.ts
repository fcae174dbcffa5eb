import { appendFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { jobText, sandbox } from '../support/sandbox.js'

test('after a kill, the same command carries on; standard input is mapped every time', async () => {
  const job = jobText(`
    map(line, emit) {
      if (line === 'b' && process.env.DIE) process.kill(process.ppid, 'SIGKILL')
      while (line === 'b' && process.env.DIE);
      emit(line, 1)
    },
    reducers: 0`)
  const box = sandbox({ 'job.ts': job, 'in/1': 'a\na\n', 'in/2': 'b\n' })
  const args = ['run', 'job.ts', 'in', '-', '--state', 'in/state', '--workers', '1']
  expect((await box.riffle(args, { env: { DIE: '1' } })).status).toBe(null)

  const resumed = await box.riffle(args, { input: 'c\n' })
  expect(resumed.stdout).toBe('a\t1\na\t1\nb\t1\nc\t1\n')
  expect(resumed.stderr).toContain('2 mapped and 2 reused')
})

test("a crash names its line, even in a compressed file's later extent", async () => {
  const lines = Array.from({ length: 3000 }, (_, n) => `${n + 1}\n`).join('')
  const job = jobText('map(line) { if (line === "2500") process.exit(1) }')
  const box = sandbox({ 'job.ts': job, 'a.gz': gzipSync(lines) })
  const flags = ['--state', 'state', '--split-size', '4k', '--max-attempts', '1']
  expect((await box.riffle(['run', 'job.ts', 'a.gz', ...flags])).stderr).toMatch(/a\.gz:2500: the map task/)
})

test('a query reuses what it has read', async () => {
  const box = sandbox({ 'in/1.ndjson': '{"k":"a"}\n{"k":"b"}\n', 'in/2.ndjson': '{"k":"b"}\n' })
  const args = ['query', 'in', '--by', 'k', '--agg', 'count()', '--state', 'state', '--report', 'report.json']
  await box.riffle(args)
  appendFileSync(box.path('in/2.ndjson'), '{"k":"b"}\n')
  expect((await box.riffle(args)).stdout).toMatch(/a\t1\nb\t3\n|b\t3\na\t1\n/)
  expect(box.json('report.json').counters.REUSED_INPUT_RECORDS).toBe(2)
})
