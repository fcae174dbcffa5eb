// `queryKit()` is public, so the jobs that earlier releases printed must give the answers that they gave.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Clock } from '../../dist/lib/query/runtime/clock.js'
import { earlierKit } from '../../dist/lib/query/runtime/earlier-jobs.js'
import { Spelling } from '../../dist/lib/query/runtime/spelling.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const FOLDER = join(ROOT, 'test/fixtures/printed-jobs/0.1.0')
const JOBS = readdirSync(FOLDER).filter((name) => name.endsWith('.job'))
const read = (name) => readFileSync(join(FOLDER, name), 'utf8')

test.each(JOBS)('%s', async (name) => {
  const input = join(FOLDER, name.replace(/\.[^.]+\.job$/, ''))
  const box = sandbox({ 'job.js': read(name) })
  const { stdout, stderr } = await box.riffle(['run', 'job.js', input, '--split-size', '100'])
  expect(stdout, stderr).toBe(read(name.replace(/job$/, 'out')))
})

test('they call every name that is kept for them', () => {
  const called = JOBS.flatMap((name) => /const \{ (.*) \} = queryKit/.exec(read(name))[1].split(', '))
  expect(called).toEqual(expect.arrayContaining(Object.keys(earlierKit(new Spelling(new Clock())))))
})
