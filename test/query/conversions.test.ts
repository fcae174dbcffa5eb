// duration(), date() with a format, --only-matching, and the order of times.

import { describe, expect, test } from 'vitest'
import { duration } from '../../dist/lib/query/runtime/duration.js'
import { sandbox } from '../support/sandbox.js'
import { answer, linesOf, ndjson } from './in-process.js'

describe('duration', () => {
  test.each([
    ['1m2s', 62_000],
    ['250µs', 0.25],
    ['250\u03bcs', 0.25],
    ['17ns', 0.000017],
    ['1.005s', 1005],
    ['-1h2m3.5s', -3_723_500],
    ['1.1h', 3_960_000],
    ['1.5 s', 1500],
    ['1 hour, 30 Min', 5_400_000],
    ['2.5e-05s', 0.025],
    ['PT1S', 1000],
    ['P1DT0,5S', 86_400_500],
    ['P0Y0M1W', 604_800_000],
    ['PT-1M-0.5S', -60_500],
    ['00:01:02.5', 62_500],
    ['-00:00:01.1234567', -1123.4567],
    ['1.00:00:01', 86_401_000],
    ['2-00:00:00', 172_800_000],
    ['2 days, 0:00:01', 172_801_000],
    ['-1 day, 23:59:59', -1000],
    ['0', 0],
    ['', undefined],
  ])('%s', (text, ms) => expect(duration(text, 'x')).toBe(ms))

  test.each([
    ['12', /no unit/],
    ['01:02', /hours and minutes, or minutes and seconds/],
    ['P1M', /length varies/],
    ...['3M', '1,500ms', '1m2', '1.2.3s', 's', 'P', 'PT', '00:61:00', '1s ago', '--1s'].map((text) => [
      text,
      /not a duration/,
    ]),
  ])('%s is refused', (text, problem) => expect(() => duration(text, 'x')).toThrow(problem))

  test('sums are exact, a unit is for bare numbers, and a mark is absent', async () => {
    const text = ndjson(['100µs', '0.2ms', '-', 0.0004, '1e-4'].map((took) => ({ took })))
    expect(await answer(text, { agg: 'sum(duration(took, "s")), count(duration(took, "s"))' })).toBe(
      '0.8\t4\n',
    )
  })
})

test.each([
  ['01.03.24-13h05', '%d.%m.%y-%Hh%M', {}, '2024-03-01T13:05:00.000Z'],
  ['01.07.24-13h05', '%d.%m.%y-%Hh%M', { tz: 'Europe/Paris' }, '2024-07-01T13:05:00.000+02:00'],
  ['2024|061 1pm -0100', '%Y|%j %I%p %z', {}, '2024-03-01T14:00:00.000Z'],
  ['0301 13:05', '%m%d %R', { flags: { '--year': '2020' } }, '2020-03-01T13:05:00.000Z'],
  [202403, '%Y%m', {}, '2024-03-01T00:00:00.000Z'],
  ['-', '%F', {}, ''],
])('date(%j, %j)', async (at, format, options, time) => {
  expect(await answer(ndjson([{ at }]), { select: `date(at, "${format}")`, ...options })).toBe(`${time}\n`)
})

test.each([
  ['date(at, "%F")', /at is '30.02.2024', which does not fit '%F'/],
  ['date(at, "%d.%m.%Y")', /a day that does not exist/],
  ['date(at, "dd.MM.yyyy")', /^--select: the format "dd.MM.yyyy" has no conversion/],
  ['date(at, "%Y %q")', /^--select: .* has %q/],
  ['date(at, "%H:%M")', /^--select: .* has no date/],
  ['date(at, at)', /^--select: .* a format in quotes/],
  ['date(date(at), "%F")', /^--select: .* a time already/],
  ['duration(at, "fortnight")', /^--select: .* the unit of a bare number/],
  ['duration(+at)', /^--select: .* needs a unit/],
])('%s is refused', (select, problem) =>
  expect(answer(ndjson([{ at: '30.02.2024' }]), { select })).rejects.toThrow(problem),
)

test('--only-matching counts what it leaves out, at any split size and from --state', async () => {
  const box = sandbox({ in: linesOf(['start', 'user 17', '', 'idle', 'user 4', 'stop']) })
  const query = ['query', 'in', '--regex', 'user (?<id>\\d+)', '--select', 'id']
  expect((await box.riffle(query)).stderr).toContain('add --only-matching')
  for (const more of [
    ['--split-size', '5'],
    ['--state', 'kept'],
    ['--state', 'kept'],
  ]) {
    const { stdout, stderr } = await box.riffle([...query, '--only-matching', ...more])
    expect(stdout).toBe('17\n4\n')
    expect(stderr).toContain('Left out 3 records that --regex does not match.')
  }
  await expect(answer('{"a":1}\n', { onlyMatching: true })).rejects.toThrow(/needs --regex/)
})

describe('--sort time', () => {
  const IN_ORDER = [
    '2024-03-01T12:00:01+02:00',
    1709287202000,
    '2024-03-01 10:00:02,000001',
    '1709287202000001999',
    '1709287202.0007',
    '2024-03-01T05:00:02.0008-05:00',
    1709287203,
    'Fri, 01 Mar 2024 10:00:04 GMT',
    '20240301T100005Z',
    '01/Mar/2024:11:00:06 +0100',
    20240301100007,
  ]
  const records = IN_ORDER.map((time, n) => ({ time, n })).reverse()
  const texts = {
    ndjson: ndjson(records),
    logfmt: linesOf(records.map(({ time, n }) => `time="${time}" n=${n}`)),
    csv: linesOf(['time,n', ...records.map(({ time, n }) => `"${time}",${n}`)]),
  }

  test.each(Object.keys(texts))('mixed spellings and units in %s', async (format) => {
    const places = [...IN_ORDER.keys()]
    expect(await answer(texts[format], { format, select: 'n', sort: 'time' })).toBe(linesOf(places))
    expect(await answer(texts[format], { format, select: 'n', sort: '-time', limit: '3' })).toBe('10\n9\n8\n')
  })

  test('one instant stays in input order, and a date may be in another column', async () => {
    const same = ['2024-03-01T11:00:00+01:00', '2024-03-01T10:00:00Z'].map((time, n) => ({ time, n }))
    expect(await answer(ndjson(same), { select: 'n', sort: 'time' })).toBe('0\n1\n')
    const table = 'date,time,n\n2024-03-02,09:00:00,1\n2024-03-01,10:00:00,0\n'
    expect(await answer(table, { select: 'n', sort: 'time' })).toBe('0\n1\n')
  })

  test.each([
    ['syslog', (time) => `<13>1 ${time} host app - - - hello`],
    ['container', (time) => `${time} stdout F hello`],
    ['app', (time) => `${time} INFO hello`],
    ['lines', (time) => `${time} hello`],
    ['multiline', (time) => `${time} hello\n  more`],
  ])('across hosts in %s', async (format, lineAt) => {
    const box = sandbox({
      'in/a': linesOf(['2024-03-01T10:00:00Z', '2024-03-01T10:00:02Z'].map(lineAt)),
      'in/b': linesOf([lineAt('2024-03-01T05:00:01-05:00')]),
    })
    const { stdout } = await box.riffle([
      'query',
      'in',
      '--format',
      format,
      '--select',
      '_file, time',
      '--sort',
      'time',
    ])
    expect(stdout).toBe(linesOf([...'aba'].map((host, n) => `in/${host}\t2024-03-01T10:00:0${n}.000Z`)))
  })
})
