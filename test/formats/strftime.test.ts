import { expect, test } from 'vitest'
import { TimeReader } from '../../dist/lib/formats/time/reader.js'
import { TimeFormat } from '../../dist/lib/formats/time/strftime.js'

/** Paris is an hour ahead of UTC on all of these days. */
function read(format, text) {
  const parts = new TimeFormat(format).read(text)
  const ms = parts && new TimeReader({ timeZone: 'Europe/Paris', year: 2020 }).instant(parts)
  return typeof ms === 'number' ? new Date(ms) : undefined
}

test.each([
  ['%F %T', '2024-03-01 10:20:30', '2024-03-01T09:20:30Z'],
  ['%Y%m%d%H%M%S%3N', '20241112131415016', '2024-11-12T12:14:15.016Z'],
  ['%FT%T.%fZ', '2024-03-01T10:20:30.123999Z', '2024-03-01T10:20:30.123Z'],
  ['%a, %d %b %Y %T GMT', 'Fri, 01 Mar 2024 10:20:30 GMT', '2024-03-01T10:20:30Z'],
  ['%d/%b/%Y:%T %z', '01/MAR/2024:10:20:30 -0700', '2024-03-01T17:20:30Z'],
  ['%F %R%:z', '2024-03-01 10:20+05:30', '2024-03-01T04:50Z'],
  ['%F %R %Z', '2024-03-01 10:20 PST', '2024-03-01T18:20Z'],
  ['%F %R %Z', '2024-03-01 10:20 Asia/Tokyo', '2024-03-01T01:20Z'],
  ['%A %B %-d, %Y %-I:%M %p', 'Friday March 1, 2024 1:05 pm', '2024-03-01T12:05Z'],
  ['%D %r', '03/01/69 12:00:00 AM', '1969-02-28T23:00Z'],
  ['%d.%m.%y', '1.3.24', '2024-02-29T23:00Z'],
  ['%b %e %T', 'Mar  1 10:20:30', '2020-03-01T09:20:30Z'],
  ['%Y-%j', '2024-366', '2024-12-30T23:00Z'],
  ['%Y-%m', '2024-02', '2024-01-31T23:00Z'],
  ['%s.%f', '1709288430.5', '2024-03-01T10:20:30.500Z'],
  ['%s', '-1', '1969-12-31T23:59:59Z'],
  ['100%% (%F) %%T', '100% (2024-03-02) %T', '2024-03-01T23:00Z'],
])('%s reads %s', (format, text, time) => {
  expect(read(format, text)).toEqual(new Date(time))
  expect(text).toMatch(new RegExp(`^${new TimeFormat(format).pattern}$`))
})

test.each([
  ['%F', '2024-03-01 10:20'],
  ['%F', '2023-02-29'],
  ['%F %R', '2024-03-01 24:00'],
  ['%F %R', '2024-03-01 01:10 PM'],
  ['%d %b %Y', '1 Mai 2024'],
  ['%a %F', 'Foo 2024-03-01'],
  ['%F %R %Z', '2024-03-01 10:20 noon'],
  ['%Y-%j', '2023-366'],
  ['%Y-%j', '2023-000'],
  ['%T', '10:20:30'],
])('%s does not read %s', (format, text) => expect(read(format, text)).toBeUndefined())

test.each([
  ['%Y-%W', /%W, which cannot be read/],
  ['%Y%', /%, which cannot be read/],
  ['%F %I:%M', /no %p/],
  ['%F %H:%M %p', /goes with %I/],
  ['%Y-%M-%d', /A month is %m/],
  ['yyyy-MM-dd', /no conversion/],
])('%s says why it reads nothing', (format, problem) =>
  expect(new TimeFormat(format).problem).toMatch(problem),
)
