// Each test leaves the pipe open until it has its answer, so a query that waited for more would never pass.

import { PassThrough } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { appLog, csv, json, lines, multiline, ndjson, read, syslog } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'
import { hasTerminals, onTerminal } from '../support/terminal.js'

const T = '2024-03-01T10:00:00Z'
const eventually = (get) => expect.poll(get, { timeout: 25_000, interval: 20 })

function following(...args) {
  const { child, done } = sandbox().start(['query', ...args])
  let printed = ''
  child.stdout.on('data', (chunk) => {
    printed += chunk
  })
  return { stdin: child.stdin, printed: () => printed, done }
}

/** What stands above the records, a record with a value, and the field that holds that. */
const FORMATS = Object.entries({
  lines: ['', (value) => value, 'line'],
  ndjson: ['', (value) => `{"a":"${value}"}`, 'a'],
  logfmt: ['', (value) => `a=${value} b=1`, 'a'],
  csv: ['name,n\n', (value) => `${value},1`, 'name'],
  app: ['', (value) => `${T} INFO ${value}`, 'message'],
  syslog: ['', (value) => `Mar  1 10:00:00 web app[1]: ${value}`, 'message'],
  combined: [
    '',
    (value) => `192.0.2.1 - ${value} [01/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5`,
    'user',
  ],
  container: ['', (value) => `${T} stdout F ${value}`, 'message'],
  w3c: ['#Fields: date time cs-username\n', (value) => `2024-03-01 10:00:00 ${value}`, 'user'],
  json: ['', (value) => `{\n  "a": "${value}"\n}`, 'a'],
})

describe.each(['1', '2'])('with %s workers', (workers) => {
  test.each(FORMATS)('a listing of %s prints each row as it comes', async (_, [header, lineOf, field]) => {
    const { stdin, printed, done } = following('--select', field, '--workers', workers)
    stdin.write(`${header}${lineOf('one')}\n`)
    await eventually(printed).toBe('one\n')
    stdin.write(`${lineOf('two')}\n`)
    await eventually(printed).toBe('one\ntwo\n')
    stdin.end()
    expect(await done).toMatchObject({ status: 0, stdout: 'one\ntwo\n' })
  })
})

test('a steady trickle is answered too', async () => {
  const { stdin, printed } = following('--select', 'n')
  stdin.write('name,n\n')
  for (let bytes = 0; printed() === ''; bytes += 4) {
    expect(bytes).toBeLessThan(4096)
    stdin.write('a,1\n')
    await sleep(20)
  }
})

test('a banner or a header that comes alone does not decide the format', async () => {
  const { stdin, printed } = following('--where', 'n > 1', '--select', 'name')
  stdin.write('name,n\n')
  await sleep(1000)
  stdin.write('ann,1\nbob,2\n')
  await eventually(printed).toBe('bob\n')
})

test.each([
  ['{"a":2,"error":"x"}\n', { status: 0, stdout: '1\t\n2\tx\n' }],
  ['{"a":2}\n', { status: 2, stderr: expect.stringContaining('No record had a field "error"') }],
])('a field that no record has yet is looked for while the rows are printed: %j', async (later, result) => {
  const { stdin, printed, done } = following('--select', 'a, error')
  stdin.write('{"a":1}\n')
  await eventually(printed).toBe('1\t\n')
  stdin.end(later)
  expect(await done).toMatchObject(result)
})

test('a pipe that pauses within a line gives the whole lines before it', async () => {
  const { stdin, printed, done } = following('--select', 'a, error')
  stdin.write('{"a":1}\n{"a":')
  await eventually(printed).toBe('1\t\n')
  stdin.end('2,"error":"x"}')
  expect(await done).toMatchObject({ status: 0, stdout: '1\t\n2\tx\n' })
})

test('compressed bytes that pause after a line feed are not taken for damaged', async () => {
  const gzip = gzipSync('{"a":1}\n')
  // A header whose comment is line feeds.
  const header = Buffer.concat([gzip.subarray(0, 10), Buffer.alloc(8, '\n')]).fill(0x10, 3, 4)
  const { stdin, done } = following('--select', 'a')
  stdin.write(header)
  await sleep(2000)
  stdin.end(Buffer.concat([Buffer.alloc(1), gzip.subarray(10)]))
  expect(await done).toMatchObject({ status: 0, stdout: '1\n' })
})

test('lines that come after their record was printed are given under its first line', async () => {
  const { stdin, printed, done } = following('--where', 'level == "ERROR"')
  stdin.write(`${T} ERROR failed\n\tat a\n`)
  await eventually(printed).toBe(`${T} ERROR failed\n\tat a\n`)
  stdin.end(`\tat b\n${T} INFO up\n`)
  expect((await done).stdout).toBe(`${T} ERROR failed\n\tat a\n${T} ERROR failed\n\tat b\n`)
})

describe('read()', () => {
  test.each([
    ['lines', lines(), 'a\n', 'a'],
    ['ndjson', ndjson(), '{"a":1}\n', { a: 1 }],
    ['json', json(), '[{"a":1},', { a: 1 }],
    ['csv', csv(), 'a,b\nx,1\n', { a: 'x', b: '1' }],
    ['appLog', appLog(), 'INFO:app:up\n', { level: 'INFO' }],
    ['syslog', syslog(), 'Mar  1 10:00:00 web app: up\n', { message: 'up' }],
  ])('gives a record of %s when it comes, and can then be left', async (name, format, text, record) => {
    const pipe = new PassThrough()
    pipe.write(name === 'json' ? `${text}\n` : text)
    const [first] = await read(pipe, format).take(1).toArray()
    expect([first]).toMatchObject([record])
  })

  test('waits for the end of a multiline() record', async () => {
    const pipe = new PassThrough()
    const records = read(pipe, multiline()).toArray()
    pipe.write(`${T} failed\n`)
    await sleep(600)
    pipe.end('\tat a\n')
    expect(await records).toEqual([`${T} failed\n\tat a`])
  })
})

describe.runIf(hasTerminals)('on a terminal', () => {
  const OPEN = 'so far. The input is still open.'

  test.each([
    ['--workers', '1'],
    ['--workers', '2', '--split-size', '4k'],
  ])('a grouped query redraws its table, and ends with the result alone: %s %s', async (...options) => {
    const box = sandbox()
    const query = ['query', '--by', 'k', '--agg', 'count() as n, p50(ms) as ms', '--top', '2']
    const { stdin, screen, done } = onTerminal(box, [...query, ...options])
    stdin.write('{"k":"c","ms":7}\n')
    await eventually(screen).toEqual(['k n ms', 'c 1 7', `1 row ${OPEN}`])
    // More drafts than a task keeps runs, and more bytes than a segment.
    for (let round = 1; round <= 10; round++) {
      stdin.write(`${'{"k":"b","ms":5}\n'.repeat(options.length > 2 ? 100 : 1)}{"k":"a","ms":${round}}\n`)
      await eventually(screen).toContain(`a ${round} ${Math.ceil(round / 2)}`)
    }
    stdin.end('{"k":"a","ms":11}\n')
    expect(await done).toMatchObject({ status: 0 })
    expect(screen()).toEqual(
      options.length > 2 ? ['k n ms', 'b 1,000 5', 'a 11 6'] : ['k n ms', 'a 11 6', 'b 10 5'],
    )
    expect(box.litter()).toEqual([])
  })

  test('a table that is taller than the screen keeps its two ends', async () => {
    const { stdin, screen } = onTerminal(sandbox(), ['query', '--by', 'k'])
    stdin.write(Array.from({ length: 30 }, (_, k) => `{"k":${k}}\n`).join(''))
    const rows = (...keys) => keys.map((key) => `${key} 1`)
    await eventually(screen).toEqual([
      'k count()',
      ...rows(0, 1, 2, 3),
      '… 22 more',
      ...rows(26, 27, 28, 29),
      `30 rows ${OPEN}`,
    ])
  })

  test('a total that --having drops is no row', async () => {
    const { stdin, screen } = onTerminal(sandbox(), ['query', '--agg', 'count() as n', '--having', 'n > 1'])
    stdin.write('{"k":1}\n')
    await eventually(screen).toEqual(['n', `0 rows ${OPEN}`])
    stdin.write('{"k":1}\n')
    await eventually(screen).toEqual(['n', '2', `1 row ${OPEN}`])
  })

  test('a pause within a stack trace does not change the totals', async () => {
    const { stdin, screen, done } = onTerminal(sandbox(), ['query', '--by', 'level'])
    stdin.write(`${T} INFO up\n${T} ERROR failed\n`)
    await eventually(screen).toContain('INFO 1')
    await sleep(500)
    stdin.end('\tat a\n')
    await done
    expect(screen()).toEqual(['level count()', 'ERROR 1', 'INFO 1'])
  })
})
