import { appendFileSync, utimesSync } from 'node:fs'
import { Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { csv, json, lines, logfmt, multiline, ndjson, read, syslog } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'

const age = (path, seconds = 120) => utimesSync(path, Date.now() / 1000, Date.now() / 1000 - seconds)
const cut = (text) => Buffer.from(text).subarray(0, -1)

async function readAll(input, format, options = {}) {
  const stream = read(input, format, options)
  const records = await stream.toArray()
  return { records, unfinished: stream.files.flatMap(({ unfinishedBytes }) => unfinishedBytes ?? []) }
}

describe.each([
  ['ndjson', ndjson(), '{"a":1}\n{"a":2}\n', '{"a":'],
  ['ndjson with a BOM and CRLF', ndjson(), '\ufeff{"a":1}\r\n', `{"a":"${'é'.repeat(300)}x`],
  ['indented JSON', json(), '{\n "a": 1\n}\n', '{\n "a": ['],
  ['logfmt', logfmt(), 'a=1\n', 'a=2 b="x'],
  ['syslog', syslog({ year: 2024 }), 'Oct 11 22:14:15 web sshd[42]: a\n', 'Oct 11 22:'],
  ['a short row', csv(), 'a,b,c\n1,2,3\n', '4,5'],
  ['an open quote', csv(), 'a,b\n1,2\n', '3,"x'],
  ['an open quote over lines', csv(), 'a,b\r\n1,2\r\n', '3,"x\r\ny'],
  ['a cut character', lines(), 'one\n', cut('tw€')],
  ['a cut character before a delimiter', lines({ delimiter: ';;' }), 'one;;', cut('t\nw€')],
  [
    'a cut character in a stack trace',
    multiline(),
    '2024-01-31 09:00:00 a\r\n',
    cut('2024-01-31 09:00:01 b\r\n\tat\r\n\t€'),
  ],
])('half a record: %s', (_name, format, whole, half) => {
  const content = Buffer.concat([Buffer.from(whole), Buffer.from(half)])

  test('is left out of a new file once, at every split size', async () => {
    const box = sandbox({ whole, live: content })
    const { records } = await readAll(box.path('whole'), format)
    for (const size of [1, 2, 7, 64, content.length]) {
      const starts = Array.from({ length: Math.ceil(content.length / size) }, (_, at) => at * size)
      const splits = starts.map((start) => ({ path: box.path('live'), start, end: start + size }))
      expect(await readAll(splits, format)).toEqual({ records, unfinished: [Buffer.byteLength(half)] })
    }
  })

  test('fails an old file, a compressed one and a stream', async () => {
    const box = sandbox({ old: content, 'new.gz': gzipSync(content) })
    age(box.path('old'))
    for (const input of [box.path('old'), box.path('new.gz'), Readable.from([content])])
      await expect(readAll(input, format)).rejects.toThrow(/bad record|never closed|cut short/)
  })
})

test.each([
  [lines(), 'a\nb', ['a', 'b']],
  [ndjson(), '{"a":1}\n{"a":2}', [{ a: 1 }, { a: 2 }]],
  [csv(), 'a,b\n1,"x\ny"', [{ a: '1', b: 'x\ny' }]],
])('a whole last line with no terminator is kept: %#', async (format, text, records) => {
  expect(await readAll(sandbox({ text }).path('text'), format)).toEqual({ records, unfinished: [] })
})

test.each([
  ['a line that has ended', ndjson(), '{"a":1}\n{"a":\n'],
  ['the line before the last', csv(), 'a,b\n1\n1'],
  ['a stray quote that takes in rows', csv(), 'a,b\n1,"x\n2,y\n3,z'],
  ['a line that is too long', ndjson(), `{"a":1}\n"${'x'.repeat(64)}`],
])('%s is no half line', async (_name, format, text) => {
  await expect(readAll(sandbox({ text }).path('text'), format, { maxRecord: 64 })).rejects.toThrow(/text:2/)
})

test.each([
  ['c', [], [2]],
  ['c\nd', ['bc'], []],
])('a line to which %j is added after the listing', async (added, records, unfinished) => {
  // So long that the search for a byte order mark does not reach the end.
  const first = 'a'.repeat(1 << 20)
  const path = sandbox({ text: `${first}\nb` }).path('text')
  age(path)
  const format = lines()
  const growing = {
    ...format,
    read(source) {
      appendFileSync(path, added)
      return format.read(source)
    },
  }
  expect(await readAll(path, growing)).toEqual({ records: [first, ...records], unfinished })
})

test('a query says so, spends no --skip-bad, and under --state reads the line again', async () => {
  const box = sandbox({ 'in/a': 'bad\n{"n":1}\n{"n":2}\n{"n":', 'in/b': '{"n' })
  const args = ['query', 'in', '--agg', 'sum(n)', '--skip-bad', '1', '--state', 'state', '--quiet']
  const first = await box.riffle([...args, '--report', 'report.json'])
  expect(first.stdout).toBe('3\n')
  expect(first.stderr).toContain('in/a: Left out an unfinished last record of 5 bytes')
  expect(box.json('report.json').files).toMatchObject([
    { rejected: 1, unfinishedBytes: 5 },
    { unfinishedBytes: 3 },
  ])

  age(box.path('in/a'))
  expect((await box.riffle(args)).stderr).toContain('in/a:4: bad record')
  appendFileSync(box.path('in/a'), '4}\n')
  expect((await box.riffle(args)).stdout).toBe('7\n')
})

test('--state does not keep half a line as a bad record, since the file may be written again', async () => {
  const box = sandbox({ in: '{"n":1}\n{"n":' })
  const args = ['query', 'in', '--format', 'ndjson', '--agg', 'sum(n)', '--skip-bad', '1', '--state', 'state']
  age(box.path('in'))
  expect((await box.riffle(args)).stderr).toMatch(/Skipped 1 /)
  box.write('in', '{"n":1}\n{"n":')
  const { stderr } = await box.riffle(args)
  expect(stderr).toContain('Left out an unfinished last record')
  expect(stderr).not.toMatch(/Skipped/)
})
