import { spawnSync } from 'node:child_process'
import { renameSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { folderValuesOf } from '../../dist/lib/storage/hive-folders.js'
import { sandbox } from '../support/sandbox.js'
import { planIn, runPlan } from './in-process.js'

const DAYS = {
  'in/day=2024-03-01/hour=9/a.ndjson': '{"n":1}\n{"n":2}\n',
  'in/day=2024-03-02/hour=10/a.ndjson': '{"n":4}\n',
  'in/day=__HIVE_DEFAULT_PARTITION__/hour=09/a.ndjson': '{"n":8}\n',
}

async function ask(files, question) {
  const box = sandbox(files)
  return (await runPlan(box, await planIn(box, question))).text.replaceAll(`${box.folder}/`, '')
}

test.each([
  ['a=1/b=x=y/c=3.log', { a: '1', b: 'x=y' }],
  ['t=10%3A00/a%3Db=%C3%A9%2f%25+/f', { t: '10:00', 'a=b': 'é/%+' }],
  ['p=100%/q=%E9%zz/=1/f', { p: '100%', q: 'é%zz' }],
  ['a=1/a=2/b=3/../f', { a: '2' }],
])('the folders of %s', (file, values) => {
  expect(Object.fromEntries(folderValuesOf(file))).toEqual(values)
})

describe('fields of the path', () => {
  test.each([
    ['ndjson', '{"n":1}\n{ "\\u006e": 2 }\n'],
    ['logfmt', 'n=1\nn=2\n'],
    ['csv', 'n,file\n1,x\n2,"y\nz"\n'],
    ['lines', 'one\ntwo\n'],
    ['syslog', 'Oct 11 22:14:15 web sshd[42]: a\nOct 11 22:14:16 web sshd[42]: b\n'],
    ['common', '192.0.2.1 - - [10/Oct/2000:13:55:36 -0700] "GET /a HTTP/1.0" 200 1\n'.repeat(2)],
  ])('are in every record of %s', async (format, text) => {
    const files = { 'in/k=10/é': text, 'in/k=9/b.gz': gzipSync(text), 'in/c': text }
    expect(await ask(files, { format, by: 'k, _file', agg: 'count(), sum(k)' })).toBe(
      '\tin/c\t2\t0\n9\tin/k=9/b.gz\t2\t18\n10\tin/k=10/é\t2\t20\n',
    )
    expect(await ask(files, { format, where: 'k > 9', select: 'k + 1, _file.split("/").at(-1)' })).toBe(
      '11\té\n11\té\n',
    )
  })

  test.each([
    [{ by: 'hour', agg: 'sum(n)' }, '09\t8\n9\t3\n10\t4\n'],
    [{ agg: 'min(day), max(hour), distinct(day), count(day)' }, '2024-03-01\t10\t2\t3\n'],
    [{ select: 'n', since: '2024-03-02', time: 'day' }, '4\n'],
    [{ unnest: 'day.split("-") as part', by: 'part', limit: '1' }, '01\t2\n'],
    [{ where: 'n > 2', to: 'ndjson' }, '{"n":4,"day":"2024-03-02","hour":"10"}\n{"n":8,"hour":"09"}\n'],
    [{ where: 'n == 4' }, '{"n":4}\n'],
  ])('%j', async (question, expected) => {
    expect((await ask(DAYS, question)).split('\n').sort()).toEqual(expected.split('\n').sort())
  })

  test('are text as a condition, even beside JSON', async () => {
    const files = { 'in/ok=false/a': '{"n":1}\n', 'in/ok=true/a': '{"n":2}\n' }
    expect(await ask(files, { where: 'n && ok', select: 'n' })).toBe('2\n')
    expect(await ask(files, { agg: 'count(ok)' })).toBe('1\n')
  })

  test("give way to a record's own", async () => {
    const json = { 'in/k=1/a': '{"k":"own","_file":"x"}\n{"k":null}\n{}\n' }
    expect(await ask(json, { select: 'k, _file' })).toBe('own\tx\n\tin/k=1/a\n1\tin/k=1/a\n')
    expect(await ask(json, { by: 'k' })).toBe('\t1\n1\t1\nown\t1\n')
    expect(await ask({ 'in/k=1/j=2/a.csv': 'K,n\nown,5\n' }, { to: 'csv' })).toMatch(
      /^K,n,j\r?\nown,5,2\r?\n$/,
    )
    expect(await ask({ 'in/app=x/a': 'Oct 11 22:14:15 web sshd[42]: a\n' }, { by: 'app' })).toBe('sshd\t1\n')
  })

  test('join a whole record only if the input does not spell them out', async () => {
    const { stdout } = await sandbox(DAYS).riffle([
      'query',
      'in/day=2024-03-02',
      '--where',
      'day',
      '--to',
      'ndjson',
    ])
    expect(stdout).toBe('{"n":4,"hour":"10"}\n')
  })

  test.skipIf(spawnSync('tar', ['--version']).error)('come from inside an archive too', async () => {
    const box = sandbox({ 'j=5/a': '{"n":1}\n', 'j=6/a': '{"n":2}\n', 'in/k=1/b.tar': '' })
    spawnSync('tar', ['cf', 'in/k=1/b.tar', 'j=5', 'j=6'], { cwd: box.folder })
    const { stdout } = await box.riffle(['query', 'in', '--where', 'j > 5', '--select', '_file, k, n'])
    expect(stdout).toBe('in/k=1/b.tar/j=6/a\t1\t2\n')
  })

  test('follow a file that moves between runs with --state', async () => {
    const box = sandbox({ 'in/k=1/a': '{"n":1}\n' })
    const run = async () => (await box.riffle(['query', 'in', '--by', 'k, _file', '--state', 'state'])).stdout
    expect(await run()).toBe('1\tin/k=1/a\t1\n')
    renameSync(box.path('in/k=1'), box.path('in/k=2'))
    expect(await run()).toBe('2\tin/k=2/a\t1\n')
  })
})

describe('skipping files', () => {
  test.each([
    ['day >= "2024-03-02"', 1],
    ['n > 0 && (hour == 9 && day)', 1],
    ['day == null', 1],
    ['day != "2024-03-01"', 2],
    ['!(hour < 10)', 1],
    ['hour in [9, 11] && n < 8', 2],
    ['/03-01/.test(_file)', 1],
    ['hour > 99', 0],
    ['hour == 10 || n == 1', 3],
    ['hour == 10 || Math.random() < 2', 3],
    ['line.includes(hour)', 3],
  ])('by %s keeps the answer, and reads %i', async (where, files) => {
    const box = sandbox(DAYS)
    const args = ['query', 'in', '--where', where, '--agg', 'sum(n)']
    const all = await runPlan(box, await planIn(box, { where, agg: 'sum(n)', allFiles: true }))
    const { stdout, stderr } = await box.riffle(args)
    expect(stdout).toBe(all.text)
    expect(stderr).toContain(`from ${files} file`)
    expect(stderr.includes(`Skipped ${3 - files} of 3 files`)).toBe(files < 3)
  })

  test('leaves damaged files and other formats alone, in the printed job too', async () => {
    const box = sandbox({ 'in/k=1/a.gz': '\x1f\x8b no', 'in/k=2/a.log': 'plain\n', 'in/k=3/a': '{"n":3}\n' })
    const args = ['query', 'in', '--agg', 'sum(n)', '--where']
    expect((await box.riffle([...args, 'k == 3'])).stdout).toBe('3\n')
    expect((await box.riffle([...args, 'k == 4'])).stdout).toBe('0\n')
    expect((await box.riffle([...args, 'k == 3', '--all-files'])).status).not.toBe(0)
    box.write('job.js', (await box.riffle([...args, 'k == 3', '--explain'])).stdout)
    expect((await box.riffle(['run', 'job.js', 'in'])).stdout).toBe('3\n')
  })

  test('does not go by a folder whose field the records have', async () => {
    const files = { 'in/k=1/a': '{"k":2,"n":1}\n', 'in/k=2/a': '{"k":3,"n":2}\n' }
    expect(await ask(files, { where: 'k == 2', select: 'n' })).toBe('1\n')
    expect(await ask(files, { where: 'k == 3', select: 'n' })).toBe('2\n')
  })

  test('reads a file that lacks the folder', async () => {
    const files = {
      'in/k=1/a.csv': 'n,m\n1,1\n',
      'in/k=2/a.csv': 'n,m\n2,2\n',
      'in/old.csv': 'k,n\n2,4\n1,8\n',
    }
    expect(await ask(files, { where: 'k == 2', select: 'n' })).toBe('2\n4\n')
  })

  test('knows a field that only the skipped files have', async () => {
    const files = { 'in/k=1/a': '{"n":1}\n', 'in/k=2/a': '{"m":2}\n' }
    expect(await ask(files, { where: 'k == 1', agg: 'count(), sum(m)' })).toBe('1\t0\n')
    await expect(ask(files, { where: 'k == 1', agg: 'sum(x)' })).rejects.toThrow('No record has a field "x"')
  })

  test('fails on a value that the condition cannot read', async () => {
    const files = { 'in/day=latest/a': '{"n":1}\n', 'in/day=2024-03-01/a': '{"n":1}\n' }
    await expect(ask(files, { where: 'day > "2024-03-02"' })).rejects.toThrow('latest')
  })

  test('stops at a late record that contradicts its folder', async () => {
    const files = { 'in/k=1/a': `${'{"n":1}\n'.repeat(500)}{"k":2}\n`, 'in/k=2/a': '{"n":2}\n' }
    await expect(ask(files, { where: 'k == 1', agg: 'count()' })).rejects.toThrow(/a:501: .* --all-files/)
    expect(await ask(files, { where: 'k == 1', agg: 'count()', allFiles: true })).toBe('500\n')
  })
})
