// An error offers --skip-bad only where skipping helps, and `all` never makes an empty success of bad input.

import { existsSync } from 'node:fs'
import { Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { ndjson, read } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'

const times = (count, line) => Array.from({ length: count }, (_, at) => `${line(at)}\n`).join('')
const ACCESS = times(
  300,
  (at) => `192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] "GET /${at} HTTP/1.1" 200 5 "-" "x"`,
)
const PROSE = times(300, (at) => (at === 7 ? '"Ahoy!"' : `and so on for line ${at}`))
const RECORDS = times(300, (at) => `{"a":${at},"b":"text"}`)
const BANNER = `starting\nup\n${RECORDS}`
const COUNT = ['--format', 'ndjson', '--agg', 'count()']
const OFFER = 'To pass over such records, use --skip-bad N.'

const query = (content, ...args) => sandbox({ in: content }).riffle(['query', 'in', '-q', ...args])
const lastLine = ({ stderr }) => stderr.trimEnd().split('\n').at(-1)
const job = (map) => `import { ndjson } from 'riffle-mr'\nexport default { input: ndjson(), map: ${map} }`
const run = (content, map, ...args) =>
  sandbox({ in: content, 'job.mjs': job(map) }).riffle(['run', 'job.mjs', 'in', '-q', ...args])

describe('the last line of an error', () => {
  test.each([
    ['a banner', BANNER, COUNT, OFFER],
    ['a bad stretch, late', `${RECORDS}${PROSE}`, COUNT, OFFER],
    ['another format', ACCESS, COUNT, 'The file looks like combined. Read it with --format combined.'],
    [
      'one compressed',
      gzipSync(ACCESS),
      COUNT,
      'The file looks like combined. Read it with --format combined.',
    ],
    ['no format', PROSE, COUNT, 'The first 300 records of this file are nearly all bad. Check the format.'],
    ['one bad value', `{"a":"x"}\n${RECORDS}`, ['--agg', 'sum(a)'], OFFER],
    [
      'a field of the wrong kind',
      RECORDS,
      ['--agg', 'sum(b)'],
      'The next 19 records fail too. Check the query, or leave such records out with --where.',
    ],
  ])('for %s is the same at any split size', async (_, content, args, expected) => {
    for (const plan of [[], ['--split-size', '2k', '--workers', '2']])
      expect(lastLine(await query(content, ...args, ...plan))).toBe(expected)
  })

  test('for an ambiguous date asks only for its order', async () => {
    const { stderr } = await query('d,n\n01/02/2024,1\n', '--select', 'date(d)')
    expect(stderr).toContain('--date-order')
    expect(stderr).not.toContain('--skip-bad')
  })

  test("for a job's own fault does not lead with skipping", async () => {
    expect((await run(RECORDS, '() => missing')).stderr).not.toContain('--skip-bad')
    expect(lastLine(await run(RECORDS, '(r) => { r.c.d }'))).toMatch(/^This is the first record/)
    expect(lastLine(await run(RECORDS, '(r) => { if (r.a === 9) r.c.d }'))).toBe(OFFER)
  })

  test("for a program's stream names the format's function", async () => {
    await expect(read(Readable.from([ACCESS]), ndjson()).toArray()).rejects.toThrow(
      /Read it with accessLog\(\)\.$/,
    )
  })

  test('for a pipe that has given only a banner offers skipping', async () => {
    const records = read(Readable.from(['starting\nup\n', RECORDS]), ndjson())
    await expect(records.toArray()).rejects.toThrow(/use \{ skipBad \}\.$/)
  })
})

describe('--skip-bad all', () => {
  test('skips any number, in splits that have nothing else too', async () => {
    const { stdout } = await query(ACCESS + RECORDS, ...COUNT, '--skip-bad', 'all', '--split-size', '2k')
    expect(stdout).toBe('300\n')
  })

  test.each([
    ['the format', ACCESS, COUNT],
    ['the query', RECORDS, ['--agg', 'sum(b)']],
  ])('fails if %s refuses every record, also from --state', async (_, content, args) => {
    const box = sandbox({ in: content })
    // What a bounded run has kept must not pass for good records.
    await box.riffle(['query', 'in', ...args, '--skip-bad', '999', '--state', 'state'])
    for (const more of [[], ['--state', 'state'], ['--state', 'state']]) {
      const { stderr } = await box.riffle(['query', 'in', ...args, '--skip-bad', 'all', '-o', 'out', ...more])
      expect(stderr).toContain('All 300 records were bad, so there is no answer. The first:\nin:1: ')
      expect(existsSync(box.path('out/_SUCCESS'))).toBe(false)
    }
  })

  test('fails if map throws for every record', async () => {
    expect((await run(BANNER, '(r) => { r.c.d }', '--skip-bad', 'all')).stderr).toContain('All 302 records')
  })

  test('takes a record with one good element as good, and no records as none bad', async () => {
    const lists = await query(
      '{"l":["x",1]}\n{"l":[2,"y"]}\n',
      '--unnest',
      'l',
      '--agg',
      'sum(l)',
      '--skip-bad',
      'all',
    )
    expect(lists.stdout).toBe('3\n')
    expect((await query('', ...COUNT, '--skip-bad', 'all')).stdout).toBe('0\n')
  })

  test('is an option of read()', async () => {
    const all = (text) => read(Readable.from([text]), ndjson(), { skipBad: 'all' }).toArray()
    expect(await all(BANNER)).toHaveLength(300)
    await expect(all('x\ny\n')).rejects.toThrow('All 2 records were bad')
  })
})
