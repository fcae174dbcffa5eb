// A field that the first records lack is looked for by a job, if the input is too large to read on one core.

import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { compileQuery } from '../../dist/lib/query/compile.js'
import { Preview } from '../../dist/lib/query/preview.js'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'

const USUAL = `{"user":{"id":1},"note":"${'x'.repeat(200)}"}\n`
const RARE = '{"user":{"country":"fr"}}\n'

/** Each file is at least one batch. */
const manyFiles = (count, content) =>
  Object.fromEntries(upTo(count).map((at) => [`in/${1000 + at}`, content]))

test('only an input of many batches needs a job', async () => {
  async function jobsFor(count) {
    const preview = await Preview.of(settingsOf({ input: sandbox(manyFiles(count, USUAL)).folder }))
    const jobs = []
    const runJob = async (source) => jobs.push(source) && {}
    await expect(compileQuery({ by: ['rare'] }, preview, () => {}, runJob)).rejects.toThrow('"rare"')
    return jobs.length
  }
  expect([await jobsFor(5), await jobsFor(60)]).toEqual([0, 1])
})

test('a rare field is found at the end of a large file, past a bad record, and the search leaves nothing', async () => {
  const box = sandbox({ in: `${USUAL.repeat(100_000)}torn\n${RARE}` })
  const options = ['--skip-bad', '1', '--rejects', 'rejects', '--output', 'out']
  const { status, stderr } = await box.riffle(['query', 'in', '--by', 'user.country', ...options])
  expect(status, stderr).toBe(0)
  expect(box.parts('out').join('').split('\n').sort()).toEqual(['', '\t100000', 'fr\t1'])
  expect([box.list(), box.litter()]).toEqual([['in', 'out', 'rejects'], []])
})

test.each([
  [
    'a mistyped field',
    ['--by', 'user.contry'],
    'No record has a field "user.contry". The fields found are: user, user.id',
  ],
  ['the one of two that is missing', ['--by', 'user.country, city'], 'No record has a field "city"'],
  ['--since with no time', ['--since', '1d'], 'Name the field that holds the time with --time'],
])('%s is refused before any output', async (_, question, message) => {
  const box = sandbox({ ...manyFiles(60, USUAL), 'in/1059': USUAL + RARE })
  const { status, stdout, stderr } = await box.riffle(['query', 'in', ...question])
  expect(stderr).toContain(message)
  expect([status, stdout, box.litter()]).toEqual([2, '', []])
})

test.each([
  [
    'two fields in different files',
    USUAL,
    [RARE, '{"b":2}\n'],
    ['--agg', 'count(user.country), sum(b)'],
    '1\t2\n',
  ],
  ['a field that is only ever null', USUAL, [USUAL, '{"b":null}\n'], ['--agg', 'count(b)'], '0\n'],
  [
    'a time under another name',
    USUAL,
    [USUAL, '{"ts":1709287200}\n'],
    ['--since', '2024-01-01', '--agg', 'count()'],
    '1\n',
  ],
  ['a field of logfmt', 'a=1 b=2\n', ['a=1 b=2\n', 'a=1 c=3\n'], ['--agg', 'sum(c)'], '3\n'],
  [
    "a line's time",
    'up\n',
    ['up\n', '2024-01-31 09:00:00 down\n'],
    ['--format', 'lines', '--since', '2024-01-01'],
    '2024-01-31 09:00:00 down\n',
  ],
])('the job finds %s', async (_, usual, [first, second], question, expected) => {
  const box = sandbox({
    ...manyFiles(60, usual),
    'in/1058': usual + first,
    'in/1059': gzipSync(usual + second),
  })
  const { stdout, stderr } = await box.riffle(['query', 'in', ...question])
  expect(stdout, stderr).toBe(expected)
})

test('a pipe is searched to its end, and then read again by the query', async () => {
  const input = USUAL.repeat(50_000) + RARE
  const { stdout } = await sandbox().riffle(['query', '--by', 'user.country'], { input })
  expect(stdout).toBe('\t50000\nfr\t1\n')
})
