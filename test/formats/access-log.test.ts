import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { accessLog, accessLogFields, accessLogParser } from '../../dist/lib/formats/access-log/access-log.js'
import { offerOf } from '../../dist/lib/formats/columns/offers.js'
import { parseLines } from '../../dist/lib/input/read-lines.js'
import { attempt, recordsIn } from './in-memory.js'
import { logFile, outcome, readLog } from './log-support.js'
import {
  choicesOf,
  expectSameReading,
  expectScansAgree,
  fuzz,
  slowLines,
  withDamaged,
} from './scan-support.js'

const TIME = '10/Oct/2000:13:55:36 -0700'
const COMMON = `10.0.0.1 - frank [${TIME}] "GET /a.gif?x=1 HTTP/1.0" 200 2326`
const COMBINED = `${COMMON} "http://example.com/" "Mozilla/4.08 [en]"`
const time = new Date('2000-10-10T20:55:36Z')
const request = { method: 'GET', path: '/a.gif', query: 'x=1', protocol: 'HTTP/1.0' }
const common = { ip: '10.0.0.1', user: 'frank', time, ...request, status: 200, bytes: 2326 }
const combined = { ...common, referrer: 'http://example.com/', agent: 'Mozilla/4.08 [en]' }
const notHttp = (path) => ({ method: '', path, query: '', protocol: '' })

describe('the built-in forms', () => {
  const parse = accessLogParser()

  test('give plain records with the listed fields', () => {
    expect(parse(COMBINED)).toStrictEqual(combined)
    expect(Object.keys(combined)).toEqual(accessLogFields())
    expect(Object.keys(parse(COMBINED))).toEqual(accessLogFields())
    expect(parse(COMMON)).toStrictEqual({ ...common, referrer: '', agent: '' })
    expect(accessLogParser('common')(COMBINED)).toStrictEqual(common)
  })

  test.each([
    ['escaped quotes', '[en]', String.raw`\"a\" \x22b\x22 \\`, { agent: 'Mozilla/4.08 "a" "b" \\' }],
    [
      'escaped UTF-8',
      'a.gif',
      String.raw`caf\xC3\xA9\xff/\xc3\xa9`,
      { path: String.raw`/caf\xC3\xA9\xff/é` },
    ],
    ['a bare quote in the URL', 'a.gif', 'a" b', { path: '/a" b' }],
    ['TLS on the plain port', /GET.*1\.0/, String.raw`\x16\x03\x01`, notHttp(String.raw`\x16\x03\x01`)],
    ['no request', /GET.*1\.0/, '-', notHttp('')],
    ['an empty request', /GET.*1\.0/, '', notHttp('')],
    ['a request of words', /GET.*1\.0/, 'HELP me', notHttp('HELP me')],
    ['HTTP/0.9', ' HTTP/1.0', '', { protocol: '' }],
    ['HTTP/2', 'HTTP/1.0', 'HTTP/2', { protocol: 'HTTP/2' }],
    ['spaces in the URL', 'a.gif', 'a b c', { path: '/a b c' }],
    ['spaces in the user', 'frank', 'frank [de] zappa', { user: 'frank [de] zappa' }],
    ['no user', 'frank', '-', { user: '' }],
    ['IPv6', '10.0.0.1', '2001:db8::1', { ip: '2001:db8::1' }],
    ['forwarded addresses', '10.0.0.1', '10.0.0.1, 10.0.0.2', { ip: '10.0.0.1, 10.0.0.2' }],
    ['a virtual host', /^/, 'example.com:443 ', {}],
    ['dashes for numbers', '200 2326', '- -', { status: 0, bytes: 0 }],
    ['extra fields', /$/, ' "10.0.0.9" rt=0.5', {}],
    ['extra fields after bytes', / "http.*/, ' 0.005 "x"', { referrer: '', agent: '' }],
    ['an agent cut short', ' [en]"', '', { agent: 'Mozilla/4.08' }],
    ['a referrer cut short', /\.com.*/, '', { referrer: 'http://example', agent: '' }],
    ['no agent', / "Moz.*/, '', { agent: '' }],
    ['a month in capitals', 'Oct', 'OCT', {}],
    ['a month in full', 'Oct', 'october', {}],
    ['an ISO time', TIME, '2000-10-10T22:55:36+02:00', {}],
    ['a fraction', ':36 ', ':36.25 ', { time: new Date('2000-10-10T20:55:36.250Z') }],
    ['a leap day', '10/Oct', '29/Feb', { time: new Date('2000-02-29T20:55:36Z') }],
  ])('read %s', (_, from, to, changes) => {
    expect(parse(COMBINED.replace(from, to))).toStrictEqual({ ...combined, ...changes })
  })

  test.each([
    ['hello', /not in the common or combined log format/],
    [COMMON.replace('10/Oct', '31/Apr'), /its time, "31\/Apr.*is not a time/],
    [COMMON.replace('Oct', 'Okt'), /is not a time/],
    [COMMON.replace('2326', '23x'), /its bytes, "23x", is not a number/],
    [COMMON.slice(0, -14), /found no status/],
    [`Oct 10 13:55:36 web nginx: ${COMMON}`, /something stands before the address/],
  ])('refuse %s, whichever fields are wanted', (line, message) => {
    expect(() => parse(line)).toThrow(message)
    expect(() => accessLogParser('combined', { fields: ['path'] })(line)).toThrow(message)
  })

  test('take a time without an offset in the given zone', () => {
    const line = COMMON.replace(' -0700', '')
    expect(parse(line).time).toEqual(new Date('2000-10-10T13:55:36Z'))
    expect(accessLogParser('common', { timeZone: 'America/Los_Angeles' })(line).time).toEqual(time)
  })

  test('give the same records at every split size', async () => {
    const path = logFile(`${COMBINED}\r\n\r\nnonsense\n${COMMON}`)
    for (const splitSize of [1, 7, 64, Infinity]) {
      const found = await readLog(path, accessLog({ fields: ['bytes', 'path'] }), { splitSize, skipBad: 1 })
      expect(found.records).toStrictEqual(Array(2).fill({ path: '/a.gif', bytes: 2326 }))
      expect(found.texts).toEqual([COMBINED, COMMON])
      expect(found.rejected).toMatchObject([{ line: 3, text: 'nonsense' }])
    }
  })
})

const APACHE = String.raw`%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"`
const CUSTOM = [
  [
    `# the default
     log_format  main  '$remote_addr - $remote_user [$time_local] "$request" '  # who and what
                       '$status $body_bytes_sent "$http_referer" '
                       "\\"$http_user_agent\\" \\"$http_x_forwarded_for\\"";`,
    `${COMBINED} "-"`,
    { ...combined, http_x_forwarded_for: '' },
  ],
  [
    `log_format json escape=json '{"at":"$time_iso8601",' '"status":$status,"ua":"$http_user_agent","up":"$upstream_response_time"}';`,
    String.raw`{"at":"2000-10-10T20:55:36+00:00","status":404,"ua":"a\"b\u00e9\n","up":""}`,
    { time, status: 404, agent: 'a"bé\n', upstream_response_time: null },
  ],
  [`log_format raw escape=none '"$a" $status';`, String.raw`"x\x22\" 200`, { a: 'x\\x22\\', status: 200 }],
  [
    '$upstream_addr $upstream_status $upstream_response_time $request_time $bytes_sent $body_bytes_sent',
    '10.0.0.1:80, 10.0.0.2:80 : unix:/s 502, - : 200 0.100, 0.200 : - 0.301 99 9',
    {
      upstream_addr: '10.0.0.1:80, 10.0.0.2:80 : unix:/s',
      upstream_status: 200,
      upstream_response_time: 0.3,
      request_time: 0.301,
      bytes_sent: 99,
      bytes: 9,
    },
  ],
  [
    '$upstream_status $upstream_response_time $msec',
    '200 0.100 971211336.000',
    { upstream_status: 200, upstream_response_time: 0.1, time },
  ],
  [
    String.raw`'$msec\t$request_method\t$scheme://$host$request_uri\t$status'`,
    '971211336.000\tGET\thttps://example.com/a.gif?x=1\t200\textra',
    { time, method: 'GET', scheme: 'https', host: 'example.com', path: '/a.gif', query: 'x=1', status: 200 },
  ],
  [
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this is nginx's own syntax.
    '${remote_addr}|$uri$is_args$args|$http_user_agent',
    '::1|/a?b|curl 8',
    { ip: '::1', path: '/a', query: 'b', agent: 'curl 8' },
  ],
  [
    '$time_local $request $host $uri',
    `${TIME} GET /a.gif?x=1 HTTP/1.0 example.com /b`,
    { time, ...request, host: 'example.com', uri: '/b' },
  ],
  [
    '$__proto__ $constructor $path "$request"',
    'a b c "GET /a.gif?x=1 HTTP/1.0"',
    { ['__proto__']: 'a', constructor: 'b', $path: 'c', ...request },
  ],
  ...[APACHE, APACHE.replaceAll('\\', ''), `"${APACHE}"`, `LogFormat "${APACHE}" combined`].map((format) => [
    format,
    COMBINED,
    { ip: '10.0.0.1', remote_ident: '', ...combined },
  ]),
  [
    'LogFormat "%v:%p %a %s %>s %m %U%q %D \\\n %400,501{X-Id}i 100%%" mine',
    'example.com:80 ::1 302 200 GET /a?b 1500  7 100%',
    {
      ...{ server_name: 'example.com', server_port: 80, ip: '::1', original_status: 302, status: 200 },
      ...{ method: 'GET', path: '/a', query: 'b', request_time_us: 1500, http_x_id: '7' },
    },
  ],
  ['[%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t] %b', '[10/Oct/2000 13:55:36.000 -0700] -', { time, bytes: 0 }],
  ['%{%Y-%m-%dT%H:%M:%S%z}t %{usec}t', '2000-10-10T13:55:36-0700 1', { time, time_us: '1' }],
  [
    '%{%F %T %Z}t %u',
    '2000-10-10 13:55:36 CST frank',
    { time_text: '2000-10-10 13:55:36 CST', time: null, user: 'frank' },
  ],
  ['"$remote_addr "\n  "$status";', '::1 200', { ip: '::1', status: 200 }],
  [
    '%{%D %R}t %u',
    '10/11/00 13:55 frank',
    { time_text: '10/11/00 13:55', time: new Date('2000-10-11T13:55Z'), user: 'frank' },
  ],

  ['%{%Y-%m-%d}tT%{%T}t.%{msec_frac}tZ %a', '2000-10-10T20:55:36.000Z ::1', { time, ip: '::1' }],
  ['[%{%d/%b/%Y}t:%{%T}t %{%z}t]', `[${TIME}]`, { time }],
  ['%{%Y}t-%{%m}t-%{%d}t %{%H}t:%{%M}t:%{%S}t,%{usec_frac}t', '2000-10-10 20:55:36,000999', { time }],
  ['%{sec}t.%{msec_frac}t %b', '971211336.000 1', { time, bytes: 1 }],
  ['%{begin:sec}t%{begin:usec_frac}t', '971211336000999', { time }],
  ['%{begin:%F %T}t %{end:%F %T}t %b', '2000-10-10 20:55:36 2000-10-10 20:55:37 1', { time, bytes: 1 }],
  [
    '%{%F}t\t%a\t%{%r}t %{%Z}t',
    '2000-10-10\t::1\t10:55:36 PM CEST',
    { time_text: '2000-10-10', ip: '::1', time },
  ],
  [
    '%{%a %b %e %T %Y}t %b',
    'Tue Oct 10 20:55:36 2000 1',
    { time_text: 'Tue Oct 10 20:55:36 2000', time, bytes: 1 },
  ],
  ['%t %{%D}t', `[${TIME}] 10/10/00`, { time, time_text: '10/10/00' }],
  ['%{%T week %V}t %b', '20:55:36 week 41 1', { time_text: '20:55:36 week 41', bytes: 1 }],

  ...[
    '2001:db8::1',
    '::',
    '2001:0:1:2:3:4:5:6',
    '::ffff:10.0.0.1',
    'fe80::1%eth0',
    '[::1]',
    '10.0.0.1',
  ].flatMap((ip) => [
    ['$remote_addr:$remote_port $status', `${ip}:5555 200`, { ip, remote_port: 5555, status: 200 }],
    ['%A:%p:%{X}i', `${ip}:80:443`, { server_addr: ip, server_port: 80, http_x: '443' }],
  ]),

  ...[
    ['/b?c', '/b', 'c'],
    ['-', '', ''],
    ['*', '*', ''],
  ].map(([uri, path, query]) => [
    '$host$request_uri $server_protocol $a',
    `my-host${uri} HTTP/1.1 /x`,
    { host: 'my-host', path, query, protocol: 'HTTP/1.1', a: '/x' },
  ]),
  [
    '"$scheme://$host$request_uri" $status',
    '"http://_-" 400',
    { scheme: 'http', host: '_', path: '', query: '', status: 400 },
  ],
  ['$uri$is_args$args $status', '/a-- 200', { path: '/a-', query: '', status: 200 }],
  ['%U%q %>s', '/a- 200', { path: '/a-', query: '', status: 200 }],

  ...['/a', '/my file.pdf', '/a - 2 b 2024.pdf'].flatMap((path) => [
    ['"%m %U%q %H" %>s', `"GET ${path}?x=1 HTTP/1.0" 200`, { ...request, path, status: 200 }],
    ['%U %>s %b', `${path} 200 512`, { path, status: 200, bytes: 512 }],
    ['$uri $server_protocol', `${path} HTTP/2.0`, { path, protocol: 'HTTP/2.0' }],
  ]),
  ['$time_local $country', `${TIME} EST`, { time, country: 'EST' }],
  ['$a $time_local $b', 'x 1 2000-10-10 10:55:36 PM CEST y', { a: 'x 1', time, b: 'y' }],
  ['%^FB %D', '120 450', { first_byte_time_us: 120, request_time_us: 450 }],
]

describe("a server's own format", () => {
  test.each(CUSTOM)('%s', (format, line, expected) => {
    const record = accessLogParser(format)(line)
    expect(Object.entries(record)).toEqual(Object.entries(expected))
    expect(Object.getPrototypeOf(record)).toBe(Object.prototype)
    expect(accessLogFields(format)).toEqual(Object.keys(expected))
  })

  test('may have its last field cut short, but not missing', () => {
    const parse = accessLogParser('$status "$a" "$b"')
    expect(parse('200 "x" "y')).toEqual({ status: 200, a: 'x', b: 'y' })
    expect(() => parse('200 "x"')).toThrow(`it does not fit the log format: found no b after '" "'`)
  })

  test('is refused, with the cause, if it cannot be used', () => {
    expect(() => accessLog('combnied')).toThrow(/"combnied" is not a log format/)
    expect(() => accessLog('%h %Z')).toThrow(/%Z, which is not one of Apache's/)
    expect(() => accessLog('$host$status')).toThrow(/nothing between host and status/)
    expect(() => accessLog('common', { fields: ['agent'] })).toThrow(/no field "agent". It has ip, user/)
  })
})

describe('two entries on one line', () => {
  const JSON_LINE = '{"at":"2000-10-10T20:55:36Z","status":200,"bytes":5}'
  test.each([
    ['combined', COMBINED + COMBINED],
    ['combined', `${COMBINED} ${COMBINED}`],
    ['combined', `${COMMON} ${COMMON}`],
    ['common', `${COMBINED}${COMMON}`],
    ...['a.gi', 'example', 'Mozi'].map((cut) => ['combined', COMBINED.split(cut)[0] + COMBINED]),
    ['$time_iso8601 $status $bytes_sent $uri', '2000-10-10T20:55:36Z 200 5 /a'.repeat(2)],
    ['$msec "$request" $status $bytes_sent $a', '1.5 "GET / HTTP/1.1" 200 5 x'.repeat(2)],
    ['{"at":"$time_iso8601","status":$status,"bytes":$bytes_sent}', JSON_LINE.repeat(2)],
  ])('are refused by %s in %s', async (format, line) => {
    const { records, rejected } = await attempt(accessLog(format), line)
    expect([records, rejected.length]).toEqual([[], 1])
    expect(rejected[0].reason).toMatch(/two entries|is not a number/)
  })

  test.each([
    ['combined', COMBINED.replace('[en]', COMBINED.replaceAll('"', '\\"'))],
    ['combined', `${COMBINED} [${TIME}] 0.5`],
    ['$time_iso8601 $status $a', '2000-10-10T20:55:36Z 200 retry at 2000-10-10T20:55:37Z 3 times'],
  ])('are not seen by %s in %s', async (format, line) => {
    expect(await recordsIn(accessLog(format), line)).toHaveLength(1)
  })
})

describe("the kernel's scan", () => {
  test('reads ordinary lines by itself', async () => {
    const odd = COMBINED.replace('Oct', 'OCT')
    const ordinary = [
      COMBINED,
      COMMON,
      `${COMBINED} "10.0.0.9" rt=0.5`,
      ...[
        ['[en]', String.raw`\"é\" \x22 \\`],
        ['a.gif', 'café'],
        ['HTTP/1.0', 'HTTP/2'],
        ['10.0.0.1', '2001:db8::1'],
        ['200 2326', '304 -'],
        ['10/Oct', '29/Feb'],
        [TIME, '2000-10-10T22:55:36.5+02:00'],
      ].map(([from, to]) => COMBINED.replace(from, to)),
    ]
    expect(await slowLines(accessLog(), accessLogFields(), [...ordinary, odd].join('\n'))).toEqual([odd])
    expect(await recordsIn(accessLog(), `${COMBINED}\n${odd}`)).toStrictEqual([combined, combined])
  })

  test.each([
    ['$remote_addr:$remote_port $host$request_uri $status', '10.0.0.1:5555 a.example:80/b?c 200'],
    ['%{%F}tT%{%T}t.%{msec_frac}tZ "%m %U%q %H"', '2000-10-10T20:55:36.000Z "GET /a?b HTTP/1.1"'],
    ['$uri$is_args$args $status', '/a- 200'],
  ])('reads ordinary lines of %s by itself', async (format, line) => {
    expect(await slowLines(accessLog(format), accessLogFields(format), line)).toEqual([])
  })

  const pieces = [
    ...' "\\-?/,:;|\t[]0139.+xZé\u2028\0',
    ...[', ', ' : ', '" ', ' "', '" "', '\\"', '\\\\', '\\x2d', '\\x3F', '\\u002d', ' - ', '- ', ' [', 'Feb'],
    ...[' HTTP/1.1', ' UTC', ' +01', ':80 ', '999999999999', '::', ' 200', ` ${COMBINED}`],
  ]

  async function expectAgreement(text, lines, numRuns) {
    const format = accessLog(text)
    const plain = (source) => parseLines(source, accessLogParser(text))
    const content = withDamaged(lines, pieces, numRuns).join('\n')
    expectSameReading(await attempt(format, content), await attempt({ ...format, read: plain }, content))
    if (offerOf(format)) await expectScansAgree(format, content, choicesOf(accessLogFields(text)), { plain })
  }

  test.each([
    ['combined', COMBINED],
    ['combined', COMMON],
    ['combined', `example.com:443 ${COMBINED}`],
    ['common', COMBINED],
    ['$a $b', 'a b'],
    ...CUSTOM,
  ])('agrees with the plain path on damaged lines of %s', (format, line) => expectAgreement(format, [line]))

  const VALUES = {
    remote_addr: ['::1', '10.0.0.1, 10.0.0.2'],
    server_addr: ['2001:0::1', '10.0.0.1'],
    server_port: ['80', '-'],
    uri: ['/a', '/a 1 b', '/a 200'],
    server_protocol: ['HTTP/1.1', '-'],
    remote_user: ['frank', '-', 'a b'],
    time_local: [TIME, '2000-10-10 13:55:36.25Z', '2000-10-10T13:55:36+02:00'],
    msec: ['971211336.0005', '1'],
    time_ms: ['1971211336000', '12'],
    time_us: ['1971211336000999', '9971211336000999', '12'],
    request: ['GET /a?b HTTP/1.1', 'GET /",;|] HTTP/2', '-'],
    request_uri: ['/a?b?c', '/', '-'],
    args: ['?a', 'a', '-', ''],
    status: ['200', '-', '007'],
    request_time: ['0.250', '3', '-'],
    upstream_status: ['200', '502, 200', '502 : -'],
    upstream_response_time: ['0.1234567', '0.1, 0.2'],
    a: ['x', '-', '', String.raw`\"é\x41\\`],
    b: ['two words', '1', '"'],
  }

  test('agrees with the plain path in any format', async () => {
    const gap = fc.constantFrom(
      ' ',
      ' ',
      ...'\t|,;:/+=',
      ', ',
      ' - ',
      ' "',
      '" ',
      '" "',
      ' [',
      '] ',
      ' x=',
      '" é',
    )
    const items = fc.uniqueArray(fc.tuple(gap, fc.constantFrom(...Object.keys(VALUES))), {
      minLength: 1,
      maxLength: 4,
      selector: ([, name]) => name,
    })
    const ends = fc.tuple(
      fc.constantFrom('', '', '"', '['),
      fc.constantFrom('', '', '"', ']', '"}', ' ms', ','),
    )
    const formats = fc.tuple(fc.constantFrom('default', 'json', 'none'), ends, items)
    for (const [escaping, [first, last], some] of fc.sample(formats, {
      ...fuzz,
      numRuns: fuzz.numRuns / 5,
    })) {
      const written = (textOf) =>
        some.map(([gap, name], at) => (at ? gap : first) + textOf(name, at)).join('') + last
      const lines = [0, 1, 2, 3, 4, 5].map((n) =>
        written((name, at) => VALUES[name][(n >> (at % 2)) % VALUES[name].length]),
      )
      await expectAgreement(
        `log_format any escape=${escaping} '${written((name) => `$${name}`)}';`,
        lines,
        60,
      )
    }
  })

  test.each([' ', '"', '\\', ' [', '" ', '\\"', '1', ', ', 'A ', '\\xff'])(
    'ends on a long run of %j',
    (piece) => {
      const flood = piece.repeat(200_000 / piece.length)
      const parse = accessLogParser()
      expect(outcome(parse, `x${flood}`)).toHaveProperty('refused')
      expect(parse(COMBINED.replace('a.gif', `${flood}x`)).status).toBe(200)
    },
  )
})
