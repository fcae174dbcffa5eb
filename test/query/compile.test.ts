import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { jobSource } from '../../dist/lib/query/code/job-source.js'
import { compileQuery } from '../../dist/lib/query/compile.js'
import { formatOf } from '../../dist/lib/query/formats.js'
import { planOf } from '../../dist/lib/query/plan/query.js'
import { Preview } from '../../dist/lib/query/preview.js'
import { sandbox } from '../support/sandbox.js'
import { answer, runPlan } from './in-process.js'

const REQUEST = '10.0.0.1 - - [17/May/2015:10:05:03 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl, 8"'

async function compile(files, options) {
  const preview = await Preview.of(settingsOf({ input: sandbox(files).folder }))
  return jobSource(await compileQuery(options, preview, () => {}))
}

test.each([
  [['combined'], [REQUEST, 'torn', REQUEST]],
  [['ndjson'], ['{"a":1,"b":2}', '{"a":3,"b":4}']],
  [['logfmt'], ['a=1 b="x, y"', 'a=2 b="z, w"']],
  [['syslog'], ['Oct 11 22:14:15 web sshd[42]: Accepted key']],
  [['app'], ['2016-12-20T00:00:36Z INFO server: started']],
  [['app'], ['[2016-12-20 00:00:36,888] INFO a', '[2016-12-20 00:00:37,888] WARN b']],
  [['app'], ['\tat a.b(C.java:1)', '\tat a.c(C.java:2)']],
  [['csv'], ['name;price', 'a;1,5', 'b;2,5']],
  [['tsv'], ['name\tnote', 'a\tx, y']],
  [['lines'], ['Call me, please', 'one', 'two, three, four', 'five']],
  [
    ['csv', 'lines'],
    ['a,1', 'b,2'],
  ],
  [
    ['logfmt', 'ndjson'],
    ['{"a":1}', 'a=1'],
  ],
  [['json'], ['[', '  {', '    "a": 1']],
  [
    ['lines', 'logfmt'],
    ['a=1', 'one', 'two', 'three'],
  ],
  [[], ['', ' ']],
])('%j is recognised in %j', (formats, lines) => {
  expect(formatsFitting('file', lines).map(({ name }) => name)).toEqual(formats)
})

test('files in different formats are ambiguous', async () => {
  const files = { 'a.gz': gzipSync(REQUEST), b: '{"a":1}\n' }
  await expect(compile(files, {})).rejects.toThrow(/a\.gz looks like combined, but .*b like ndjson/)
})

test('a field is looked for in every record, and the job does not depend on where it was', async () => {
  const early = '{"user":{"id":1}}\n'.repeat(10_000)
  const late = '{"user":{"country":"fr"}}\n'
  const options = { by: ['user.country'] }
  const job = await compile({ a: early, b: early + late }, options)
  expect(job).toEqual(await compile({ a: late }, options))
  await expect(compile({ a: early }, options)).rejects.toThrow(
    'No record has a field "user.country". The fields found are: user, user.id.',
  )
})

test('text with no readable timestamp has no time', async () => {
  await expect(compile({ a: '00:00:36 up\n' }, { format: 'lines', since: '1d' })).rejects.toThrow('"time"')
})

test("a multiline record's time is on its first line, for the field search as for the job", async () => {
  const options = { flags: { '--record-start': '^start' }, select: ['time'] }
  const onLaterLine = 'start\n2024-01-31 09:00:00 more\n'
  await expect(compile({ a: onLaterLine }, options)).rejects.toThrow('No record has a field "time"')
  await expect(compile({ a: `${onLaterLine}start 2024-01-31 09:00:00\n` }, options)).resolves.toBeDefined()
})

test('a job reads only the fields that are named, and holds no relative time', async () => {
  const now = Date.UTC(2015, 4, 17, 12, 5, 3)
  const plan = planOf({ by: ['path'], since: '2h' }, formatOf({ format: 'combined' }), [], undefined, now)
  expect([plan.fields, plan.period.time]).toEqual([['path'], ['time']])
  const box = sandbox({ in: `${REQUEST}\n${REQUEST.replace('10:05:03', '10:05:02')}\n` })
  expect((await runPlan(box, plan)).text).toBe('/a\t1\n')
})

test('a text field used as a condition is converted to a boolean', async () => {
  const table = 'ok,cached\ntrue,true\ntrue,FALSE\n1,\nyes,1\nfalse,true\n0,true\n,true\n'
  expect(await answer(table, { format: 'csv', where: 'ok', agg: 'count(), count(cached)' })).toBe('4\t2\n')
})

test.each([
  [{ by: ['a'], select: ['b'] }, 'cannot go with --by'],
  [{ top: '3' }, '--top needs --by'],
  [{ agg: ['b'] }, 'must be inside an aggregate'],
  [{ agg: ['sum()'] }, 'should be like sum(bytes)'],
  [{ by: ['a'], sort: ['b'] }, 'The columns are a, count()'],
  [{ by: ['a, a'] }, 'Two columns are called a'],
  [{ since: '1h' }, 'with --time'],
  [{ to: 'csv' }, 'needs --select'],
  [{ regex: '(a)' }, 'needs named groups'],
  [{ regex: '(?<a>a)', format: 'csv' }, 'lines or multiline, not csv'],
  [
    { flags: { '--decimal': ',' } },
    '--decimal is for --format csv or spaces or tsv, but the format here is logfmt',
  ],
  [{ format: 'lines', flags: { '--record-start': '^a' } }, '--record-start is for --format multiline'],
  [{ format: 'combined', flags: { '--log-format': '$a' } }, '--log-format is for --format custom'],
  [{ format: 'custom' }, 'needs --log-format'],
  [{ regex: '(?<a>a)', flags: { '--log-format': '$a' } }, 'lines or multiline, not custom'],
  [{ by: ['a'], tz: 'Mars' }, 'no time zone'],
])('%j is refused', async (options, message) => {
  await expect(compile({ a: 'a=1 b=2\n' }, options)).rejects.toThrow(message)
})
