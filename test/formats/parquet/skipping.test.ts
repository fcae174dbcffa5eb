// Statistics may spare a query some row groups, and must never change its answer.

import { expect, test } from 'vitest'
import { planIn, runPlan } from '../../query/in-process.js'
import { sandbox } from '../../support/sandbox.js'
import { BYTES, bare, CONVERTED, DOUBLE, INT32, INT64, leaf, OPTIONAL, tableOf } from './craft.js'

const typed = (type, converted, more = {}) => leaf('x', type, OPTIONAL, { 6: CONVERTED[converted], ...more })
const [WHOLE, FLOAT, TEXT, DATE] = [typed(INT64), typed(DOUBLE), typed(BYTES, 'text'), typed(INT32, 'date')]
const TIME = leaf('time', INT64, OPTIONAL, { 6: CONVERTED.micros })
const MILLIS = leaf('ts', INT64)
const DECIMAL = typed(INT64, 'decimal', { 7: 2, 8: 18 })
const DAY_MICROS = 86_400e6

async function run(file, question) {
  const box = sandbox({ in: file })
  const { text, counters } = await runPlan(box, await planIn(box, question))
  return { text, skipped: counters.SKIPPED_ROW_GROUPS ?? 0 }
}

/** How many groups are skipped. Each list has one group's values. */
async function skippedIn(column, groups, question, edit = undefined, footer = {}) {
  const rows = groups.map((values) => values.map((value) => [value]))
  const asked = typeof question === 'string' ? { where: question } : question
  const { text, skipped } = await run(tableOf([column], rows, edit, footer), asked)
  expect(
    await run(
      tableOf([column], rows, () => undefined),
      asked,
    ),
  ).toEqual({ text, skipped: 0 })
  return skipped
}

const TENS = [[1, 10], [11, null, 20], [21, 30], [null]]
const WORDS = [
  ['a', 'bb'],
  ['bc', 'é'],
  ['\uffff', '😀'],
]
const DAYS = [[0, DAY_MICROS - 1], [DAY_MICROS, DAY_MICROS + 1], [2 * DAY_MICROS]]

test.each([
  [WHOLE, TENS, 'x == 20', 3],
  [WHOLE, TENS, 'x > 20', 3],
  [WHOLE, TENS, 'x >= 20', 2],
  [WHOLE, TENS, '11 > x', 3],
  [WHOLE, TENS, 'x <= 11', 2],
  [WHOLE, TENS, 'x in [5, 25]', 2],
  [WHOLE, TENS, 'x > 10 && x < 21 && x % 2 == 0', 3],
  [WHOLE, TENS, 'x > 25 || x % 2 == 0', 0],
  [WHOLE, TENS, '!(x > 5)', 0],
  [WHOLE, TENS, 'x != 5', 0],
  [WHOLE, TENS, 'x == null', 0],
  [WHOLE, TENS, '(x ?? 99) > 50', 0],
  [WHOLE, TENS, 'x == "20"', 1],
  [WHOLE, [[2n ** 53n], [2n ** 53n + 1n]], 'x > 9007199254740992', 1],
  [FLOAT, [[Number.NaN, 1], [-0], [Number.NaN], [Infinity]], 'x >= 0 && x < 1', 2],
  [DECIMAL, [[100, 199], [201]], 'x > 2', 1],
  [DECIMAL, [[123456789012345678n], [123456789012345679n]], 'x > 1234567890123456.78', 0],
  [TEXT, WORDS, 'x == "bb"', 2],
  [TEXT, WORDS, 'x == "😀"', 2],
  [TEXT, WORDS, 'x.startsWith("b")', 1],
  [TEXT, WORDS, 'x > "\\uff00"', 0],
  [TEXT, [['10', '100', '9'], ['5']], 'x > 50', 0],
  [TEXT, [['10', '007', '9']], 'x == 7', 0],
  [TEXT, [['2024-01-01T23:00:00-05:00']], 'x > "2024-01-02"', 0],
  [DATE, [[0, 1], [2]], 'x >= "1970-01-03"', 1],
  [DATE, [[0, 1], [2]], 'x == "1970-01-02"', 1],
  [DATE, [[0, 1], [2]], { time: 'x', since: '1970-01-03', tz: 'Asia/Tokyo' }, 1],
  [TIME, DAYS, { since: '1970-01-02 00:00:00.001' }, 1],
  [TIME, DAYS, { until: '1970-01-02' }, 2],
  [TIME, DAYS, 'time >= "1970-01-03"', 2],
  [TIME, [[0, null]], { since: '1970-01-02' }, 0],
  [MILLIS, [[1.7e12, 1.71e12], [1.8e12]], { since: '2025-01-01' }, 1],
  [MILLIS, [[1.6e9, 1.8e9, 1.7e12]], { since: '2025-01-01' }, 0],
])('case %# skips what it can, and no more', async (column, groups, question, expected) => {
  expect(await skippedIn(column, groups, question)).toBe(expected)
})

const asEarly = ({ 5: max, 6: min, ...rest }) => ({ ...rest, 1: max, 2: min })

test('early statistics are signed, so they serve only for signed numbers', async () => {
  expect(await skippedIn(WHOLE, TENS, 'x > 20', asEarly)).toBe(3)
  expect(await skippedIn(typed(INT64, 'uint64'), [[-1, 5]], 'x > 10', asEarly)).toBe(0)
  const signed = () => ({ 1: Buffer.from('a'), 2: Buffer.from('é') })
  expect(await skippedIn(TEXT, [['a', 'é', 'b']], 'x == "b"', signed)).toBe(0)
})

test('unsigned numbers are judged as such', async () => {
  const unsigned = () => ({ 5: bare(INT64, -1), 6: bare(INT64, 5) })
  expect(await skippedIn(typed(INT64, 'uint64'), [[-1, 5]], 'x > 10', unsigned)).toBe(0)
  expect(await skippedIn(typed(INT64, 'uint64'), [[-1, 5]], 'x < 5', unsigned)).toBe(1)
})

test('bounds that are cut, NaN, or in no declared order rule out nothing that is there', async () => {
  const cut = () => ({ 5: Buffer.from('ab'), 6: Buffer.from('ab') })
  expect(await skippedIn(TEXT, [['abc', 'abd']], 'x == "abd"', cut)).toBe(0)
  const notANumber = () => ({ 5: bare(DOUBLE, Number.NaN), 6: bare(DOUBLE, 5) })
  expect(await skippedIn(FLOAT, [[5, Number.NaN, 1]], 'x < 2', notANumber)).toBe(0)
  expect(await skippedIn(TEXT, WORDS, 'x == "bb"', undefined, { 7: undefined })).toBe(0)
})
