import { chmodSync, chownSync, statSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { openQuotingFile } from '../../dist/lib/output/quoting-file.js'
import { example, jobText, sandbox } from '../support/sandbox.js'

const modeOf = (path) => (statSync(path).mode & 0o777).toString(8)
const jobIn = (box, options) => new Job(example('wordcount.ts'), { input: box.path('in'), ...options })

test.each([
  ['data.json', '{"a":1}\n'],
  ['history.json', '{"reportVersion":1,"id":"a"}\n{"reportVersion":1,"id":"b"}\n'],
  ['index.html', '<!doctype html>\n<html lang="en">'],
])('%s is not replaced, and the job does not start', async (name, content) => {
  const box = sandbox({ in: 'a', [name]: content })
  await expect(jobIn(box, { report: box.path(name) }).submit()).rejects.toThrow('only an earlier report')
  expect(box.read(name)).toBe(content)
})

test.each([
  ['r.json', '{\n  "reportVersion": 1,\n  "id": "job_local1_0001",'],
  ['r.html', '<!doctype html>\n<html lang="en" data-riffle-report>\n'],
])('an earlier %s is replaced', async (name, opening) => {
  const box = sandbox({ in: 'a', [name]: opening + 'stale'.repeat(50_000) })
  await jobIn(box, { report: box.path(name) }).waitForCompletion()
  expect(box.read(name)).toContain('succeeded')
  expect(box.read(name)).not.toContain('stalestale')
})

test('a report that cannot be written refuses the job', async () => {
  const box = sandbox({ in: 'a' })
  symlinkSync('absent/r.json', box.path('r.json'))
  const job = jobIn(box, { report: box.path('r.json'), output: box.path('out') })
  await expect(job.submit()).rejects.toThrow('Cannot write the report')
  expect(box.list()).toEqual(['in', 'r.json'])
})

test('reports and rejects keep a private input private, and parameters secret', async () => {
  const box = sandbox({
    in: 'bad\n{}\n',
    'r.json': '',
    'job.ts': jobText('input: r.ndjson(), map: (_, emit, task) => emit(task.params.token.length)'),
  })
  chmodSync(box.path('in'), 0o600)
  const run = await box.riffle(
    'run job.ts in --skip-bad 1 --rejects bad --report r.json --param token=s3cret'.split(' '),
  )
  expect(run.stdout).toBe('6\n')
  expect([modeOf(box.path('bad')), modeOf(box.path('r.json'))]).toEqual(['600', '600'])
  expect(box.json('r.json').settings.params).toEqual({ token: '(hidden)' })
  expect(box.read('r.json')).not.toContain('s3cret')
})

test("a status names Hadoop's settings without their values", () => {
  const { status } = jobIn(sandbox(), { runner: 'yarn', define: { 'fs.s3a.secret.key': 's3cret' } })
  expect(status.settings.define).toEqual({ 'fs.s3a.secret.key': '(hidden)' })
})

async function modeAfterQuoting(box, sources, before = 0o644) {
  chmodSync(box.write('report', ''), before)
  await (await openQuotingFile(box.path('report'), sources)).close()
  return modeOf(box.path('report'))
}

test.each([
  ['755', '644', '644'],
  ['755', '640', '640'],
  ['755', '604', '600'],
  ['750', '644', '640'],
  ['700', '644', '600'],
])('an input whose folder is %s, and which is %s, gives %s', async (folder, file, expected) => {
  const box = sandbox({ public: '', 'logs/a': '' })
  chmodSync(box.path('public'), 0o644)
  chmodSync(box.path('logs'), folder)
  chmodSync(box.path('logs/a'), file)
  symlinkSync('logs/a', box.path('link'))
  expect(await modeAfterQuoting(box, [box.path('public'), box.path('link')])).toBe(expected)
})

test('an input of unknown readers counts as private, and a private report stays so', async () => {
  const box = sandbox({ in: '' })
  expect(await modeAfterQuoting(box, ['-'])).toBe('600')
  expect(await modeAfterQuoting(box, ['hdfs:///logs/a'])).toBe('600')
  expect(await modeAfterQuoting(box, [box.path('in')], 0o600)).toBe('600')
})

test.runIf(process.getuid() === 0)("another group's input is not shown to the report's group", async () => {
  const box = sandbox({ in: '' })
  chmodSync(box.path('in'), 0o640)
  chownSync(box.path('in'), 0, 4242)
  expect(await modeAfterQuoting(box, [box.path('in')])).toBe('600')
})
