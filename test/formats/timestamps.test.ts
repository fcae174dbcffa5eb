import fc from 'fast-check'
import { expect, test } from 'vitest'
import { accessLog } from '../../dist/lib/formats/access-log/access-log.js'
import { MONTHS, zoneNamed } from '../../dist/lib/formats/time/calendar.js'
import { ORDINARY_ISO, ordinaryIsoMs } from '../../dist/lib/formats/time/ordinary.js'
import { timestampMs } from '../../dist/lib/formats/time/parse.js'
import { readColumns } from './scan-support.js'

const utc = zoneNamed()
const two = (number) => String(number).padStart(2, '0')

test('every path agrees with Date on days that exist, and refuses the others', async () => {
  const ordinary = new RegExp(`^${ORDINARY_ISO}$`)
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
    const isOrdinary = exists && !(month === 1 && day === 29)
    const expected = exists ? Date.parse(iso) : Number.NaN
    expect([timestampMs(iso, utc), timestampMs(clf, utc)]).toEqual([expected, expected])
    expect(ordinary.test(iso)).toBe(isOrdinary)
    if (isOrdinary) expect(ordinaryIsoMs(iso)).toBe(expected)
    lines.push(`[${iso}]`, `[${clf}]`)
    if (exists) scanned.push(...Array(2).fill({ cells: [new Date(expected)] }))
  }
  const { records } = await readColumns(accessLog('[$time_local]'), ['time'], lines.join('\n'))
  expect(records).toEqual(scanned)
})

test.each([
  '2020-09-05 01:02:03,4',
  '2020/9/5 1:02:03.400999 UTC',
  '5-SEPT-2020 03:02:03.40 +02',
  '2020-09-05t01:02:03.4z',
])('reads %s', (text) => expect(timestampMs(text, utc)).toBe(Date.parse('2020-09-05T01:02:03.400Z')))

test.each(['05/09/2020 01:02:03', '2020-09-05 24:00:00', '2020-09-05 01:02:03 CST', '1900-02-29 00:00:00'])(
  'refuses %s',
  (text) => expect(timestampMs(text, utc)).toBeNaN(),
)

test.each([
  ['Europe/Paris', '2021-03-28 01:59:59', '2021-03-28T00:59:59Z'],
  ['Europe/Paris', '2021-03-28 03:00:00', '2021-03-28T01:00:00Z'],
  ['Europe/Paris', '2021-10-31 02:30:00', '2021-10-31T00:30:00Z'],
  ['Europe/Paris', '2021-10-31 03:00:00', '2021-10-31T02:00:00Z'],
  ['Asia/Kathmandu', '2021-01-01 05:45:00', '2021-01-01T00:00:00Z'],
  ['-03:30', '2021-01-01 00:00:00', '2021-01-01T03:30:00Z'],
])('in %s, %s is %s', (name, text, instant) => {
  expect(timestampMs(text, zoneNamed(name))).toBe(Date.parse(instant))
})
