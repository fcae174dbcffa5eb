import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { SYSLOG_FIELDS, syslogParser } from '../../dist/lib/formats/syslog/parser.js'
import { syslog } from '../../dist/lib/index.js'
import { edited, logFile, outcome, readLog } from './log-support.js'

const parse = syslogParser({ year: 2003 })
const time = new Date('2003-10-01T22:14:15Z')
const empty = {
  time,
  host: '',
  app: '',
  pid: '',
  message: '',
  facility: null,
  severity: null,
  msgid: '',
  data: {},
}
const sshd = { host: 'web', app: 'sshd', pid: '42', message: 'in: ok' }
const auth = { facility: 4, severity: 2 }

const LINES = [
  ['<34>Oct  1 22:14:15 web sshd[42]: in: ok', { ...sshd, ...auth }],
  ['Oct 01 22:14:15 web sshd[42]: in: ok', sshd],
  ['OCT 1 22:14:15.000 web sshd[42]: in: ok', sshd],
  ['Oct  1 2004 22:14:15 web sshd[42]: in: ok', { ...sshd, time: new Date('2004-10-01T22:14:15Z') }],
  ['2003-10-02T00:14:15.000123+02:00 web sshd[42]: in: ok', sshd],
  ['2003-10-01T22:14:15+0000 web sshd[42]: in: ok', sshd],
  ['2003-10-01 22:14:15 web sshd[42]: in: ok', sshd],
  ['<34>Oct  1 22:14:15 sshd[42]: in: ok', { ...sshd, ...auth, host: '' }],
  ['Oct  1 22:14:15 fe80::1 postfix/smtpd:  x', { host: 'fe80::1', app: 'postfix/smtpd', message: ' x' }],
  ['Oct  1 22:14:15 web last message repeated', { host: 'web', message: 'last message repeated' }],
  ['Oct  1 22:14:15 web kernel:', { host: 'web', app: 'kernel' }],
  ['<34>1 2003-10-01T22:14:15Z web sshd 42 ID7 - \ufeffin: ok', { ...sshd, ...auth, msgid: 'ID7' }],
  ['53 <34>1 2003-10-01T22:14:15Z web sshd 42 - in: ok', { ...sshd, ...auth }],
  ['Oct  1 22:14:15 web sshd[42]:in: ok', sshd],
  ['<34>Oct  1 22:14:15 sshd[42]:in: ok', { ...sshd, ...auth, host: '' }],
  ['Oct  1 22:14:15 web sshd:in: ok', { ...sshd, pid: '' }],
  ['Oct  1 22:14:15 web:514 sshd[42]: in: ok', { ...sshd, host: 'web:514' }],
  ['Oct  1 22:14:15 web Text Editor Helper (GPU)[42]: in: ok', { ...sshd, app: 'Text Editor Helper (GPU)' }],
  ['Oct  1 22:14:15 web Text Editor[42] <Note>: a', { ...sshd, app: 'Text Editor', message: '<Note>: a' }],
  ['Oct  1 22:14:15 web Text Editor: in: ok', { ...sshd, app: 'Text Editor', pid: '' }],
  [
    'Oct  1 22:14:15 web sshd: Child Process[7]: gone',
    { host: 'web', app: 'sshd', message: 'Child Process[7]: gone' },
  ],
  ['Oct  1 22:14:15 web link is down: eth0', { host: 'web', message: 'link is down: eth0' }],
  ['Oct  1 22:14:15 web auth.info sshd[42]: a', { host: 'web', message: 'auth.info sshd[42]: a' }],
  ['Oct  1 22:14:15 web http://a/b', { host: 'web', message: 'http://a/b' }],
  ['Oct  1 22:14:15 web 12:30 lunch', { host: 'web', message: '12:30 lunch' }],
  ['Wed 2003-10-01 22:14:15 UTC web sshd[42]: in: ok', sshd],
  ...['[ERROR] down', '[2003-10-01 22:14] up', '[a1][b2] x', '[me@example.com] in', '[1, 2]', '[x'].map(
    (message) => [`<34>1 2003-10-01T22:14:15Z web sshd 42 - ${message}`, { ...sshd, ...auth, message }],
  ),
  [
    '<34>1 2003-10-01T22:14:15Z host app - - [a b="c"] d',
    { ...auth, host: 'host', app: 'app', message: '[a b="c"] d' },
  ],
  ['<34>1 2003-10-01T22:14:15Z - - - - [origin][a@1]', { ...auth, data: { origin: {}, 'a@1': {} } }],
  ['<34>1 - - - - - -', { ...auth, time: null }],
  [
    String.raw`<34>1 2003-10-01T22:14:15Z - - - - [a@1 x="\"\]\\" ip="1" ip="2" ip="3"][b] [hi]`,
    { ...auth, data: { 'a@1': { x: '"]\\', ip: ['1', '2', '3'] }, b: {} }, message: '[hi]' },
  ],
]

test.each(LINES)('%s', (line, expected) => {
  expect(parse(line)).toStrictEqual({ ...empty, ...expected })
  expect(Object.keys(parse(line))).toEqual(Object.keys(SYSLOG_FIELDS))
})

test('__proto__ and constructor are data', () => {
  const { data } = parse('<0>1 - - - - - [__proto__ constructor="a" __proto__="b"][constructor x="c"]')
  expect(JSON.stringify(data)).toBe(
    '{"__proto__":{"constructor":"a","__proto__":"b"},"constructor":{"x":"c"}}',
  )
})

test.each([
  ['hello', /not syslog/],
  ['2003-10-01 22:14:15,003 INFO started', /not syslog/],
  ['2003-10-01 22:14:15.003 UTC [71] LOG:  ready', /not syslog/],
  ['2003-10-01 22:14:15 UTC STATEMENT:  select 1', /not syslog/],
  ['2003-10-01 22:14:15 UTC:10.0.0.1(5432):me@db:[71]:LOG:  ready', /not syslog/],
  ['<192>Oct  1 22:14:15 a b: c', /priority, 192/],
  ['Feb 29 22:14:15 a b: c', /"Feb 29 22:14:15", is not a time in the year 2003/],
  ['<34>1 yesterday - - - - -', /"yesterday", is not a date/],
  ['<34>1 - - - - - [a x="1', /structured data is broken at column 19/],
])('refuses %s', (line, message) => {
  expect(() => parse(line)).toThrow(message)
})

test('a missing year is the latest in which the line is not newer than its file', async () => {
  const days = ['Dec 31', 'Jan  1', 'Jan  3', 'Feb 29']
  const source = {
    ...{ atStart: true, start: 0, end: Infinity, maxRecordBytes: 100, changedMs: Date.UTC(2023, 0, 2) },
    bytes: days.map((day) => Buffer.from(`${day} 12:00:00 a b: c\n`)),
  }
  const dates = []
  for await (const { records } of syslog().read(source))
    dates.push(records[0].time.toISOString().slice(0, 10))
  expect(dates).toEqual(['2022-12-31', '2023-01-01', '2023-01-03', '2020-02-29'])
})

test('the zone applies only to times without an offset', () => {
  const inParis = syslogParser({ year: 2003, timeZone: 'Europe/Paris' })
  expect(inParis('Oct  2 00:14:15 a b: c').time).toEqual(time)
  expect(inParis('2003-10-01T22:14:15Z a b: c').time).toEqual(time)
})

test('a time that repeats the last is read as if it stood alone', () => {
  const lines = [
    'web a: b',
    'web c: d',
    '+02:00 web a: b',
    '2004 web a: b',
    'db a: b',
    'a: b',
    'web a: b',
  ].map((rest) => `Oct  1 22:14:15 ${rest}`)
  const alone = lines.map((line) => syslogParser({ year: 2003 })(line))
  expect(lines.map(syslogParser({ year: 2003 }))).toEqual(alone)
  expect(new Set(alone.map((record) => Number(record.time))).size).toBe(3)
})

test('wrong options are refused at once', () => {
  expect(() => syslog({ year: 23 })).toThrow(/four digits, not 23/)
  expect(() => syslog({ timeZone: 'Mars' })).toThrow(/no time zone "Mars"/)
})

test('gives the same records at every split size', async () => {
  const lines = LINES.map(([line]) => line)
  const path = logFile(`-- Boot 1f --\n${lines.join('\r\n\n')}`)
  for (const splitSize of [13, 100, Infinity]) {
    const found = await readLog(path, syslog({ year: 2003 }), { splitSize })
    expect(found).toMatchObject({ records: lines.map(parse), texts: lines })
  }
})

test("joins a message's indented lines at every split size, and takes journalctl's indent off", async () => {
  const header = 'Oct  1 22:14:15 web app[1]: '
  const messages = ['Traceback:\n  File "é.py"\n\nOct  1 22:14:15 quoted b: c', 'ok', 'stack\n\tframe']
  const texts = messages.map((text) => header + text.replace(/\n(?!\t)/g, `\n${' '.repeat(header.length)}`))
  const content = `${texts[0]}\n-- Boot 1f --\n${texts[1]}\n░░ Subject: a\n\n${texts[2]}\n`
  for (const path of [logFile(content), logFile(content.replaceAll('\n', '\r\n'))]) {
    for (const splitSize of [1, 7, 30, 100, Infinity]) {
      const found = await readLog(path, syslog({ year: 2003 }), { splitSize })
      expect(found).toMatchObject({ records: messages.map((message) => ({ app: 'app', message })), texts })
    }
  }
})

test('a line that is not indented, or that follows no message, is a bad record', async () => {
  const path = logFile('  stray\nOct  1 22:14:15 a b: c\nplain\n-- Reboot --\n  stray\n')
  const { records, rejected } = await readLog(path, syslog(), { skipBad: 9 })
  expect(records).toMatchObject([{ message: 'c' }])
  expect(rejected.map(({ line }) => line)).toEqual([1, 3, 4])
})

test.each([
  [true, 'Oct  1 22:14:15 web app[1]: Traceback', ...Array(9).fill('      File "a.py"')],
  [true, 'Oct  1 22:14:15 web Text Editor[1]:hi'],
  [true, 'Oct  1 22:14:15 log system: ERROR in a message'],
  [true, '2003-10-01 22:14:15 web kernel: up'],
  [true, 'Wed 2003-10-01 22:14:15 UTC web sshd[42]: in'],
  [false, '2003-10-01 22:14:15.003 UTC [71] LOG:  ready'],
  [false, '2003-10-01 22:14:15.003 UTC [71] me@db ERROR:  no such table'],
  [false, '2003-10-01 22:14:15 UTC postgres DETAIL:  a key'],
  [false, '2003-10-01 22:14:15 INFO Started: now'],
  [false, '2003-10-01 22:14:15 [main] app.Db: up'],
  [false, '2003-10-01 22:14:15,003 worker app.db: up'],
  [false, '2003-10-01T22:14:15+00:00 worker WARN: slow'],
  [false, '2003-10-01 22:14:15 worker Job Done: 5'],
  [false, '10-01 22:14:15.003  1702  2395 D Window: hidden'],
  [false, '2003/10/01 22:14:15 http server: up'],
  [false, 'Oct  1 22:14:15 worker ERROR:root:down'],
])('is recognised, %s: %s', (expected, ...lines) => {
  expect(formatsFitting('a.log', lines).some(({ name }) => name === 'syslog')).toBe(expected)
})

test('a damaged line gives a whole record or is refused', () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom('', ...'<>[]"\\ :-=9')), {
    maxLength: 3,
  })
  for (const [[line], some] of fc.sample(fc.tuple(fc.constantFrom(...LINES), edits), {
    seed: 1,
    numRuns: 3000,
  })) {
    const text = edited(line, some)
    const { record } = outcome(parse, text)
    if (record) expect(text.endsWith(record.message) && !Number.isNaN(Number(record.time)), text).toBe(true)
  }
})

test.each([' ', ':', 'a', '[', 'a[', '\\', '[a]', ' a="1"'])('ends on a long run of %j', (piece) => {
  const flood = piece.repeat(100_000)
  expect(parse(`Oct  1 22:14:15 ${flood}:x ${flood}`).time).toEqual(time)
  expect(parse(`<0>1 - - - - - [x y${flood}`).message).toBe(`[x y${flood}`)
  expect(outcome(parse, `<0>1 - - - - - [a@1 x="1"${piece === '[a]' ? ']' : ''}${flood}`)).toHaveProperty(
    piece === '[a]' ? 'record' : 'refused',
  )
})

test('a line reads the same after others of its day as it does alone', () => {
  const options = { year: 2024, timeZone: 'Europe/Paris' }
  const parse = syslogParser(options)
  const times = [
    '01:59:59',
    '03:00:00',
    '03:00:00 PM',
    '03:00:00 UTC',
    '03:00:00 2020',
    '03:00:00.5',
    '23:59:60',
  ]
  const lines = times.map((time) => `Mar 31 ${time} web cron[7]: ran`)
  expect(lines.map((line) => parse(line))).toEqual(lines.map((line) => syslogParser(options)(line)))
  expect(parse(lines[1]).time).toEqual(new Date('2024-03-31T01:00:00Z'))
})
