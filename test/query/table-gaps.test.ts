import { expect, test } from 'vitest'
import { sandbox } from '../support/sandbox.js'
import { ndjson } from './in-process.js'

/** The rows of a table of records at these times, with single spaces and no bars. */
async function rowsOf(times, ...args) {
  const box = sandbox({
    in: ndjson(times.map((time, at) => ({ time, sent: time, host: 'ab'[at % 2], ms: 5 }))),
  })
  const { stdout, stderr } = await box.riffle(['query', 'in', '--to', 'table', ...args])
  expect(stdout, stderr).not.toBe('')
  return stdout
    .split('\n')
    .slice(1, -1)
    .map((line) => line.replace(/[█-▏]/g, '').trim().replace(/ +/g, ' '))
}

const DAYS = ['2024-03-02', '2024-03-03', '2024-03-05']
const BY_DAY = ['--by', 'bucket(time, "1d") as day']
const inMarch = (rows) => rows.split(', ').map((row) => row.replace(/0\d/, '2024-03-$&'))

test.each([
  [BY_DAY, '02 1, 03 1, 04 0, 05 1'],
  [[...BY_DAY, '--agg', 'sum(ms) + 1, max(ms)'], '02 6 5, 03 6 5, 04 1, 05 6 5'],
  [
    [...BY_DAY, '--since', '2024-03-01 09:00', '--until', '2024-03-07', '--sort', '-day'],
    '06 0, 05 1, 04 0, 03 1, 02 1, 01 0',
  ],
  [[...BY_DAY, '--since', '2024-03-07', '--until', '2024-03-09'], '07 0, 08 0'],
  [['--by', 'bucket(sent, "1d")', '--since', '2024-03-01'], '02 1, 03 1, 04 0, 05 1'],
  [[...BY_DAY, '--by', 'host'], '02 a 1, 03 b 1, 04 0, 05 a 1'],
  [
    ['--by', 'host', ...BY_DAY, '--until', '2024-03-06'],
    'a 02 1, a 03 0, a 04 0, a 05 1, b 03 1, b 04 0, b 05 0',
  ],
  ...[
    ['--top', '9'],
    ['--limit', '9'],
    ['--having', 'count > 0'],
    ['--sort', 'count'],
  ].map((more) => [[...BY_DAY, ...more], '02 1, 03 1, 05 1']),
])('%j', async (args, rows) => expect(await rowsOf(DAYS, ...args)).toEqual(inMarch(rows)))

test('buckets follow the calendar and the clocks', async () => {
  const inParis = (times, width) => rowsOf(times, '--by', `bucket(time, "${width}")`, '--tz', 'Europe/Paris')
  expect(await inParis(['2024-01-31', '2024-04-01'], '1mo')).toEqual([
    '2024-01-01 1',
    '2024-02-01 0',
    '2024-03-01 0',
    '2024-04-01 1',
  ])
  expect(await inParis(['2024-10-26', '2024-10-29'], '1d')).toEqual([
    '2024-10-26 1',
    '2024-10-27 0',
    '2024-10-28 0',
    '2024-10-29 1',
  ])
  expect(await inParis(['2024-10-27 01:30', '2024-10-27 03:30'], '1h')).toEqual(
    ['01:00 +02:00 1', '02:00 +02:00 0', '02:00 +01:00 0', '03:00 +01:00 1'].map(
      (row) => `2024-10-27 ${row}`,
    ),
  )
  expect(await inParis(['2024-03-31 01:30', '2024-03-31 06:30'], '2h')).toEqual(
    ['00:00 +01:00 1', '03:00 +02:00 0', '04:00 +02:00 0', '06:00 +02:00 1'].map(
      (row) => `2024-03-31 ${row}`,
    ),
  )
})

test('a stray time costs three rows, and no time none', async () => {
  expect(await rowsOf([null, '1970-01-01', '2024-03-01'], '--by', 'bucket(time, "1s")')).toEqual([
    '1',
    '1970-01-01 00:00:00 1',
    '1970-01-01 00:00:01 0',
    '⋮ all empty',
    '2024-02-29 23:59:59 0',
    '2024-03-01 00:00:00 1',
  ])
})
