import { utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { SPELLINGS } from '../formats/time-spellings.js'
import { sandbox } from '../support/sandbox.js'
import { answer, linesOf, ndjson, planIn, runPlan } from './in-process.js'

const JUNE_2024 = new Date('2024-06-01Z')
const instants = (...times) => linesOf(times.map((time) => new Date(`${time}Z`).toISOString()))

async function answerOfJune(content, question, settings = {}) {
  const box = sandbox({ in: content })
  utimesSync(box.path('in'), JUNE_2024, JUNE_2024)
  return (await runPlan(box, await planIn(box, question), settings)).text
}

/** The same times in each kind of file. */
const FILES = Object.entries({
  lines: (times) => linesOf(times.map((time) => `${time} INFO started`)),
  multiline: (times) => linesOf(times.map((time) => `${time} INFO started\n\tat a.b(C.java:1)`)),
  ndjson: (times) => ndjson(times.map((time) => ({ time, due: '13/01/2024' }))),
  logfmt: (times) => linesOf(times.map((time) => `time="${time}" due=13/01/2024`)),
  csv: (times) => linesOf(['time,n', ...times.map((time) => `"${time}",1`)]),
})

test.each(FILES)('every spelling means the same in %s', async (format, fileOf) => {
  const content = fileOf(SPELLINGS.map(([text]) => text).filter((text) => !/^\d\d\.\d\d\./.test(text)))
  const expected = SPELLINGS.filter(([text]) => !/^\d\d\.\d\d\./.test(text)).map(([, utc]) => utc)
  expect(await answerOfJune(content, { format, select: 'date(time)' })).toBe(instants(...expected))
})

test.each(FILES)("the file's own dates settle their order in %s, in every split", async (format, fileOf) => {
  const content = fileOf(['3/2/2024 10:00:00', '3/14/2024 10:00:00', '4/1/2024 10:00:00'])
  for (const splitSize of [20, '1m'])
    expect(await answer(content, { format, select: 'date(time)' }, { splitSize })).toBe(
      instants('2024-03-02T10:00', '2024-03-14T10:00', '2024-04-01T10:00'),
    )
})

test.each(FILES)('what %s does not settle is asked for', async (format, fileOf) => {
  const ask = (time, options = {}) => answer(fileOf([time]), { format, select: 'date(time)', ...options })
  await expect(ask('3/2/2024 10:00:00')).rejects.toThrow(/day or the month first/)
  await expect(ask('2024-03-01 10:00:00 IST')).rejects.toThrow(/several time zones/)
  expect(await ask('24/03/01 10:00:00', { flags: { '--date-order': 'ymd' } })).toBe(
    instants('2024-03-01T10:00'),
  )
  expect(await ask('Mar 1 10:00:00', { flags: { '--year': '2019' } })).toBe(instants('2019-03-01T10:00'))
})

test('times are sorted as times, whatever their spelling', async () => {
  const times = ['Feb  1 10:00:00', '3/14/24', '2024-03-20 11:00:00 AM', '2024-03-20 01:00:00 PM', '1-Apr-24']
  const content = ndjson(times.toReversed().map((time) => ({ time })))
  expect(await answerOfJune(content, { select: 'time', sort: 'time' })).toBe(linesOf(times))
})

test('--since takes the same spellings', async () => {
  const content = ndjson(['11:59', '12:00'].map((clock) => ({ time: `2024-07-01T${clock}:00Z`, clock })))
  for (const since of ['Jul 1, 2024 2:00 PM CEST', '20240701120000'])
    expect(await answer(content, { since, select: 'clock' })).toBe('12:00\n')
})

test.each([
  ['a table', 'Date,Time,level\n3/2/2024,11:00 PM,INFO\n3/14/2024,10:00:00,WARN\n'],
  [
    'NDJSON',
    ndjson([
      { date: '2024-03-02', time: '23:00:00', level: 'INFO' },
      { date: '2024-03-14', time: '10:00:00', level: 'WARN' },
    ]),
  ],
])('a date and a time in two fields of %s are one time', async (_, content) => {
  expect(await answer(content, { since: '2024-03-03', select: 'level, time' })).toBe('WARN\t10:00:00\n')
  expect(await answer(content, { where: 'time < "2024-03-03"', select: 'level' })).toBe('INFO\n')
  expect(await answer(content, { select: 'bucket(time, "1h")' })).toBe(
    instants('2024-03-02T23:00', '2024-03-14T10:00'),
  )
  expect(await answer(content, { agg: 'min(time)' })).toBe(instants('2024-03-02T23:00'))
})
