import fc from 'fast-check'
import { expect, test } from 'vitest'
import { SYSLOG_FIELDS, syslog, syslogParser } from '../../dist/lib/formats/syslog.js'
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
  expect(outcome(parse, `<0>1 - - - - - [a${flood}`)).toHaveProperty(piece === '[a]' ? 'record' : 'refused')
})
