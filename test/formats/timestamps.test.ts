import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { spell } from '../../dist/lib/base/message.js'
import { accessLog } from '../../dist/lib/formats/access-log/access-log.js'
import { MONTHS } from '../../dist/lib/formats/time/calendar.js'
import { openingTime } from '../../dist/lib/formats/time/opening.js'
import { TimeReader } from '../../dist/lib/formats/time/reader.js'
import { readColumns } from './scan-support.js'
import { SPELLINGS } from './time-spellings.js'

const JUNE_2024 = { writtenMs: () => Date.UTC(2024, 5, 1) }
const shown = (ms) => (typeof ms === 'number' ? new Date(ms).toISOString() : spell(ms.reason, 'query'))
const read = (text, options) => shown(new TimeReader(options).readOrCount(text, JUNE_2024))
const iso = (text) => new Date(`${text}Z`).toISOString()
const two = (number) => String(number).padStart(2, '0')

function timeOfLine(line) {
  const time = openingTime(line)
  return time && shown(new TimeReader().instant(time, JUNE_2024))
}

test('the reader and the kernel agree with Date on days that exist, and refuse the others', async () => {
  const lines = []
  const scanned = []
  const days = fc.tuple(fc.integer({ min: 1000, max: 2999 }), fc.nat(11), fc.nat(32), fc.nat(86_399))
  const offsets = fc.constantFrom('+00:00', '-03:30', '+14:00')
  for (const [[year, month, day, second], offset] of fc.sample(fc.tuple(days, offsets), {
    seed: 1,
    numRuns: 1500,
  })) {
    const clock = new Date(1000 * second).toISOString().slice(11, 19)
    const iso = `${year}-${two(month + 1)}-${two(day)}T${clock}${offset}`
    const clf = `${two(day)}/${MONTHS[month].slice(0, 3)}/${year}:${clock} ${offset.replace(':', '')}`
    const exists = new Date(Date.UTC(year, month, day)).getUTCDate() === day
    const expected = exists ? new Date(iso).toISOString() : expect.stringMatching(/^is not a date/)
    expect([read(iso), read(clf)]).toEqual([expected, expected])
    lines.push(`[${iso}]`, `[${clf}]`)
    if (exists) scanned.push(...Array(2).fill({ cells: [new Date(iso)] }))
  }
  const { records } = await readColumns(accessLog('[$time_local]'), ['time'], lines.join('\n'))
  expect(records).toEqual(scanned)
})

test.each(SPELLINGS)('%s is read whole, alone and at the start of a line', (text, utc) => {
  expect(read(text)).toBe(iso(utc))
  for (const line of [`${text} INFO up`, `[${text}] up`, `INFO [main] ${text} up`])
    expect(timeOfLine(line), line).toBe(iso(utc))
})

test('what Intl and Date print is read back', () => {
  const range = { min: new Date('1990-01-01Z'), max: new Date('2037-01-01Z'), noInvalidDate: true }
  const zones = fc.constantFrom(
    'UTC',
    'America/New_York',
    'Asia/Kolkata',
    'Europe/Berlin',
    'Pacific/Auckland',
  )
  const styles = fc.constantFrom('medium', 'long', 'full')
  const cases = fc.tuple(fc.noBias(fc.date(range)), zones, styles, fc.constantFrom('en-US', 'en-GB'))
  for (const [date, timeZone, dateStyle, locale] of fc.sample(cases, { seed: 2, numRuns: 200 })) {
    date.setUTCMilliseconds(0)
    const text = date.toLocaleString(locale, { timeZone, dateStyle, timeStyle: 'long' })
    for (const one of [text, date.toUTCString(), date.toString()])
      expect(read(one), one).toBe(date.toISOString())
  }
})

test.each([
  ['20240301', '2024-03-01T00:00'],
  ['202403011355', '2024-03-01T13:55'],
  ['20241010135536', '2024-10-10T13:55:36'],
  ['20241010135536123', '2024-10-10T13:55:36.123'],
  ['1709287200', '2024-03-01T10:00'],
  ['1709287200123456', '2024-03-01T10:00:00.123'],
])('the digits %s are %s, as text and as a number', (digits, utc) => {
  expect([read(digits), shown(new TimeReader().ofNumber(BigInt(digits)))]).toEqual([iso(utc), iso(utc)])
})

test.each([
  ['05/09/2020 01:02:03', 'could have the day or the month first. Pass --date-order dmy or --date-order mdy'],
  ['24/03/01 10:00:00', 'could have the day or the year first. Pass --date-order dmy or --date-order ymd'],
  ['2020-09-05 01:02:03 CST', /is in CST, the name of several time zones.* --tz$/],
  ['2020-09-05 01:02:03 Europe/Atlantis', /unknown time zone/],
  ['10:00:00', /no date/],
  ...[
    '2020-09-05 24:00:00',
    '2020-09-05 13:00:00 PM',
    '2020-09-05 01:02:03 XYZT',
    '2020-09-05 01:02:03 and more',
    '1900-02-29 00:00:00',
    '1.2.3',
    'May 5',
  ].map((text) => [text, /^is not a date/]),
])('%s is refused', (text, reason) => expect(read(text)).toMatch(reason))

test.each([
  ['2021-03-28 01:59:59', { timeZone: 'Europe/Paris' }, '2021-03-28T00:59:59'],
  ['2021-03-28 03:00:00', { timeZone: 'Europe/Paris' }, '2021-03-28T01:00:00'],
  ['2021-10-31 02:30:00', { timeZone: 'Europe/Paris' }, '2021-10-31T00:30:00'],
  ['2021-10-31 03:00:00', { timeZone: 'Europe/Paris' }, '2021-10-31T02:00:00'],
  ['2021-01-01 05:45:00', { timeZone: 'Asia/Kathmandu' }, '2021-01-01T00:00:00'],
  ['2021-01-01 00:00:00', { timeZone: '-03:30' }, '2021-01-01T03:30:00'],
  ['2024-03-01 10:00:00 IST', { timeZone: 'Asia/Kolkata' }, '2024-03-01T04:30:00'],
  ['2024-07-01 10:00:00 IST', { timeZone: 'Europe/Dublin' }, '2024-07-01T09:00:00'],
  ['2024-03-01 10:00:00 CST', { timeZone: 'America/New_York' }, '2024-03-01T16:00:00'],
  ['2024-03-01 10:00:00 CST', { timeZone: '+08:00' }, '2024-03-01T02:00:00'],
  ['2024-03-01 10:00:00 PST', { timeZone: 'Asia/Singapore' }, '2024-03-01T18:00:00'],
  ['2024-03-01 10:00:00 PST', { timeZone: 'Asia/Manila' }, '2024-03-01T02:00:00'],
  ['24/03/01 10:00:00', { dateOrder: 'ymd' }, '2024-03-01T10:00:00'],
  ['01/02/2024', { dateOrder: 'dmy' }, '2024-02-01T00:00:00'],
  ['03/01 10:00:00', { dateOrder: 'ymd' }, '2024-03-01T10:00:00'],
  ['Mar  1 10:00:00', { year: 2019 }, '2019-03-01T10:00:00'],
])('%s with %j is %s', (text, options, utc) => expect(read(text, options)).toBe(iso(utc)))

test('a zone that only shares an offset does not settle a name', () => {
  expect(read('2024-07-01 10:00:00 IST', { timeZone: 'Europe/Paris' })).toMatch(/several time zones/)
})

describe("a line's time", () => {
  test.each([
    'I0301 10:00:00.000000       1 main.go:10] ok',
    'E20240301 10:00:00.000 7 main.cc:1] bad',
    '1709287200.000 180 192.0.2.1 TCP_MISS/200',
    '\x1b[32m2024-03-01 10:00:00\x1b[0m up',
    '[Fri Mar 01 10:00:00.000456 2024] [ssl:warn] certificate expired 2020-01-01 00:00:00',
    'localhost - frank [01/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1"',
    'I, [2024-03-01T10:00:00.000001 #7]  INFO -- : up',
    '7:M 01 Mar 2024 10:00:00.000 * Ready',
    'api.log.1.2024-02-28_13:53:08 2024-03-01 10:00:00.000 25 INFO up',
    'web1 2024-03-01 10:00:00 up',
    '1234567890 2024-03-01 10:00:00 up',
    '- 1709287200 2024.03.01 node7 Mar 1 02:00:00 up',
    'level=info ts=2024-03-01T10:00:00Z msg=up',
    '2024-03-01 10:00:00 GET /',
    '2024-03-01 10:00:00 -1.5 degrees',
    '2024-03-01 10:00:00 amazing',
    'Mar  1 10:00:00 2001:db8::1 sshd: up',
  ])('opens %j', (line) => expect(timeOfLine(line)).toBe('2024-03-01T10:00:00.000Z'))

  test.each([
    'certificate expired 2020-01-01 00:00:00',
    'WARN expired 2020-01-01 00:00:00',
    'ERROR:app:expired 2020-01-01 00:00:00',
    'INFO user=5 expires=2020-01-01T00:00:00',
    'opened /logs/2020-01-01T00:00:00',
    'order 1234567890 shipped',
    '00:11:22:33:44:55 is up',
    '3:16 is a verse',
  ])('is not in %j', (line) => expect(timeOfLine(line)).toBeUndefined())
})
