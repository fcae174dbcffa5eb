import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { read, w3c } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'
import { attempt, recordsIn } from './in-memory.js'
import { choicesOf, expectScansAgree, fuzz, slowLines, withDamaged } from './scan-support.js'

const time = new Date('2024-03-01T10:00:00Z')
const SOFTWARE = '#Software: Microsoft Internet Information Services 10.0'

const IIS = {
  header: `${SOFTWARE}\r\n#Version: 1.0\r\n#Date: 2024-03-01 09:00:00\r\n#Fields: date time cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs-version cs(User-Agent) cs(Cookie) cs(Referer) cs-host sc-status sc-win32-status sc-bytes time-taken X-Forwarded-For\r\n`,
  entry: String.raw`2024-03-01 10:00:00 GET /c++/a.aspx q=a+b%20c 443 CORP\ann fe80::1%3 HTTP/2 curl/8 - - a.example 500 64 512 15 -`,
  record: {
    ...{ time, method: 'GET', path: '/c++/a.aspx', query: 'q=a+b%20c', s_port: 443, user: 'CORP\\ann' },
    ...{ ip: 'fe80::1%3', protocol: 'HTTP/2', agent: 'curl/8', cs_cookie: '', referrer: '' },
    ...{ cs_host: 'a.example', host: 'a.example', status: 500, sc_win32_status: 64, bytes: 512 },
    ...{ time_taken: 15, request_time: 0.015, x_forwarded_for: '' },
  },
  changes: [
    [
      'curl/8',
      'Bot/1+(x;++http://b.example)+(+http://c)',
      { agent: 'Bot/1 (x; +http://b.example) (+http://c)' },
    ],
    ['8 - ', '8 a=x+y;+b=2 ', { cs_cookie: 'a=x+y; b=2' }],
    ['ann', 'Ann+Lee', { user: 'CORP\\Ann Lee' }],
    [/CORP\S+/, 'ann+1@a.example', { user: 'ann+1@a.example' }],
    [/-$/, '192.0.2.1,+192.0.2.2 ', { x_forwarded_for: '192.0.2.1, 192.0.2.2' }],
    [' 15 ', ' 120050 ', { time_taken: 120_050, request_time: 120.05 }],
    [
      '500 64 512 15',
      '- - - -',
      { status: 0, sc_win32_status: null, bytes: 0, time_taken: null, request_time: null },
    ],
    [' 64 ', ' 18446744071562067968 ', { sc_win32_status: '18446744071562067968' }],
    [':00 ', ':00.25 ', { time: new Date('2024-03-01T10:00:00.250Z') }],
  ],
}

const CLOUDFRONT = {
  header:
    '#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs(Host) cs-uri-stem sc-status cs(User-Agent) cs-uri-query x-host-header time-taken cs-protocol-version sc-content-type\n',
  entry:
    '2024-03-01 10:00:00 LAX1 392 192.0.2.1 d1.cloudfront.net /a 200 curl+8 - a.example 0.082 HTTP/2.0 -'.replaceAll(
      ' ',
      '\t',
    ),
  record: {
    ...{
      time,
      x_edge_location: 'LAX1',
      bytes: 392,
      ip: '192.0.2.1',
      cs_host: 'd1.cloudfront.net',
      path: '/a',
    },
    ...{ status: 200, agent: 'curl+8', query: '', x_host_header: 'a.example', host: 'a.example' },
    ...{ time_taken: 0.082, request_time: 0.082, protocol: 'HTTP/2.0', sc_content_type: '' },
  },
  changes: [
    ['curl+8', 'A%20%22caf%C3%A9%22%20100%25%20%FF%0A', { agent: 'A "café" 100% %FF%0A' }],
    ['curl+8', 'A%2520(b)', { agent: 'A (b)' }],
    ['/a', '/%7Eann/a%2520b%20c%2Fd', { path: '/~ann/a%20b%20c%2Fd' }],
    [/-$/, 'text/html;%20charset=utf-8', { sc_content_type: 'text/html; charset=utf-8' }],
    [/$/, '  ', {}],
    ['\t200', '\t000', { status: 0 }],
    ['0.082', '82', { time_taken: 82, request_time: null }],
  ],
}

describe.each([
  ['IIS', IIS],
  ['CloudFront', CLOUDFRONT],
])('%s', (_, { header, entry, record, changes }) => {
  const names = Object.keys(record)

  test('is recognised, and read by the kernel', async () => {
    expect(formatsFitting('a.log', (header + entry).split(/\r?\n/)).map(({ name }) => name)).toEqual(['w3c'])
    expect(Object.entries((await recordsIn(w3c(), header + entry))[0])).toEqual(Object.entries(record))
    const spaced = entry.replace('curl', entry.includes('\t') ? 'a%20b' : 'a+b')
    expect(await slowLines(w3c(), names, `${header}${entry}\n${spaced}`)).toEqual([])
  })

  test.each(changes)('reads %s as %s', async (from, to, changed) => {
    expect(await recordsIn(w3c(), header + entry.replace(from, to))).toStrictEqual([
      { ...record, ...changed },
    ])
  })

  test('is read without its header, given the names', async () => {
    const fieldNames = /#Fields.*/.exec(header)[0]
    expect(await recordsIn(w3c({ fieldNames }), `${entry}\n${entry}`, { splitBytes: 9 })).toEqual([
      record,
      record,
    ])
  })

  test('gives the same through the kernel on damaged lines', () => {
    const lines = [entry, ...changes.map(([from, to]) => entry.replace(from, to))]
    const pieces = [
      ...' \t"\\-+%#:./?09aé\0',
      '%20',
      `\n${header}`,
      `\n${SOFTWARE}\n${CLOUDFRONT.header}\n${header}`,
    ]
    return expectScansAgree(w3c(), header + withDamaged(lines, pieces).join('\n'), choicesOf(names))
  })
})

test.each([
  [
    'the error log of HTTP.sys',
    '#Software: Microsoft HTTP API 2.0\n#Fields: date time cs-uri s-reason\n2024-03-01 10:00:00 /a?b Timer',
    { time, path: '/a', query: 'b', s_reason: 'Timer' },
  ],
  [
    'quoted strings',
    '#Fields: time-taken cs(User-Agent) bytes\n#Software: Apache Tomcat/10\n0.004 "A+b ""c"" d"  7',
    { time_taken: 0.004, request_time: 0.004, agent: 'A+b "c" d', bytes: 7 },
  ],
  [
    'a time under a #Date',
    '#Date: 2024-03-01 00:00:07\n#Fields: time c-ip\n10:00:00 ::1',
    { time, ip: '::1' },
  ],
  ['an open file', '#Fields: c-ip\n::1\n\0\0\0', { ip: '::1' }],
  ['joined files', '#Fields: s-ip\n\uFEFF#Fields: c-ip\n::1', { ip: '::1' }],
  [
    'any name',
    '#Fields: constructor sc(X-Id) c-ip c-ip\na b c d',
    { constructor: 'a', sc_x_id: 'b', ip: 'c', c_ip: 'd' },
  ],
])('reads %s', async (_, content, record) => expect(await recordsIn(w3c(), content)).toEqual([record]))

test.each([
  ['2024-03-01 10:00:00 ::1', 1, /no #Fields line stands above it.*fieldNames/],
  [
    '#Fields: date time c-ip\n\n2024-03-01 10:00:00',
    3,
    /has 2 values, but the #Fields line above it names 3/,
  ],
  ['#a\n#Fields: date time\n2024-02-30 10:00:00', 3, /"2024-02-30 10:00:00", are not a time/],
  ['#Fields: time\n10:00:00', 2, /no #Date line/],
  ['#Fields: sc-status\nOK', 2, /its sc-status, "OK", is not a number/],
])('refuses %j', async (content, line, reason) => {
  expect((await attempt(w3c(), content)).rejected).toMatchObject([
    { place: { line }, reason: expect.stringMatching(reason) },
  ])
})

test.each([
  '#Software: Microsoft Exchange Server\n#Fields: date-time,client-ip,s-name\n2024-03-01T10:00:00Z,::1,a',
  '#Time Format: Local\n#Fields: date time action src-ip\n2024-03-01 10:00:00 DROP ::1',
])('leaves %j to other formats', (content) => {
  expect(formatsFitting('a.log', content.split('\n')).map(({ name }) => name)).not.toContain('w3c')
})

describe('splits', () => {
  test('share a file whose server wrote the same header again', async () => {
    const content = `${IIS.header}${IIS.entry}\r\n`.repeat(3).replace('03-01 09', '02-29 09')
    for (const splitBytes of [1, 50, 400]) {
      const { records, perSplit } = await attempt(w3c(), content, { splitBytes, chunkBytes: 7 })
      expect(records).toEqual(Array(3).fill(IIS.record))
      expect(perSplit.length).toBeGreaterThan(2)
    }
  })

  const line = fc.constantFrom(
    ...[
      '#Fields: date time c-ip',
      '#Fields: date time s-ip',
      '#Fields: time c-ip s-ip',
      '\uFEFF#Fields: a b c',
    ],
    ...['#Date: 2024-03-01', '#Date: 2024-03-02', SOFTWARE, '#Software: other', '#Remark: #Fields: a', ''],
    ...Array(8).fill('2024-03-01 10:00:00 a;+#b'),
    ...Array(4).fill('10:00:00 a b'),
  )
  const file = fc.tuple(fc.array(line, { maxLength: 14, size: 'max' }), fc.constantFrom('\n', '\r\n', '\r'))

  /** The records of the splits that start at every place which `findCuts` allows. */
  async function readAtCuts(bytes, chunkBytes) {
    async function* from(start) {
      for (let at = start; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes)
    }
    const cuts = await w3c().findCuts(from(0))
    const starts = [0]
    let offset = 0
    for await (const chunk of cuts.bytes) {
      const cut = cuts.lastCutIn(chunk)
      if (cut >= 0 && offset + cut > 0) starts.push(offset + cut)
      offset += chunk.length
    }
    const records = []
    for (const [at, start] of starts.entries()) {
      const bounds = { atStart: at === 0, start, end: starts[at + 1] ?? Infinity, maxRecordBytes: 1000 }
      const source = { ...bounds, bytes: from(start), head: () => from(0), reject() {} }
      for await (const batch of w3c().read(source)) records.push(...batch.records)
    }
    return { records, starts }
  }

  test('give the records of the whole file, whatever its directives', async () => {
    let cuts = 0
    for (const [[lines, end], size] of fc.sample(fc.tuple(file, fc.integer({ min: 1, max: 40 })), fuzz)) {
      const content = ['#Fields: date time c-ip', ...lines].join(end)
      const { records } = await attempt(w3c(), content)
      expect(
        (await attempt(w3c(), content, { splitBytes: size, chunkBytes: 41 - size })).records,
        content,
      ).toEqual(records)
      const found = await readAtCuts(Buffer.from(content), size)
      expect(found.records, content).toEqual(records)
      cuts += found.starts.length - 1
    }
    expect(cuts).toBeGreaterThan(100)
  })
})

test('a log whose fields change is read by queries, --state and read()', async () => {
  const first = `#Fields: date time cs-uri-stem sc-status\n${'2024-03-01 10:00:00 /a 500\n'.repeat(9000)}`
  const second = `#Fields: date time sc-status cs-uri-stem time-taken\n${'2024-03-01 11:00:00 200 /b 15\n'.repeat(9000)}`
  const box = sandbox({ 'a.log': first, 'b.log.gz': gzipSync(first + second + first) })
  async function query(...args) {
    const { stdout, stderr } = await box.riffle(['query', ...args, '--by', 'path, status', '--workers', '2'])
    return stdout || stderr
  }
  expect(await query('b.log.gz', '--split-size', '20k')).toBe('/a\t500\t18000\n/b\t200\t9000\n')
  expect(await query('a.log', '--state', 'state')).toBe('/a\t500\t9000\n')
  box.write('a.log', first + second)
  expect(await query('a.log', '--state', 'state')).toBe('/a\t500\t9000\n/b\t200\t9000\n')
  expect((await read(box.path('a.log'), w3c()).toArray()).at(-1).request_time).toBe(0.015)
})
