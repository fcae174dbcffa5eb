// kernel/fields/forms.ts must agree with lib/query/runtime/spelling.ts. A bare field is read by the first wherever
// it can be, and `a ?? null` always by the second.

import { describe, expect, test } from 'vitest'
import { withDamaged } from '../formats/scan-support.js'
import { sandbox } from '../support/sandbox.js'
import { linesOf, ndjson, planIn, runPlan } from './in-process.js'

const NUMBERS = [
  '0',
  '-0',
  '-0.0',
  '7',
  '007',
  '-12.50',
  '0.000001',
  '0.0000009',
  '123456789012345',
  '99999999.9999999',
]
const GROUPED = ['1,5', '-0,50', '1.234', '1.234.567,89', "1'234", '(1,234.50)', '1 234', '1e5', '−5', '5-']
const TIMES = [
  '2024-02-29',
  '2024-02-29T23:59:59Z',
  '1999/12/31 00:00:00,5',
  '2100-02-28T01:02:03.123456789-03:30',
  '2000-10-10 13:55:36+0200',
  '29/Feb/2000:13:55:36 -0700',
  '1709287200',
  '1709287200.25',
  // Paris skips the first of these hours, and has the last one twice.
  '2024-03-31 02:30:00',
  '2024-03-31 03:10:00',
  '2024-10-27 02:30:00',
]
const DATES = [
  '31.1.2024',
  '01/02/2024',
  'Jan 5, 2024',
  'Mon, 5 January 2024 9:30 pm',
  '5-SEPT-2020 03:02:03.40 +02',
]
const WORDS = ['GET', '/2024/01/31', '10.0.0.1', '10.100.100.100', 'é', 'user1234', '5xx', 'N/A', '-', '#1']
const PIECES = [...'00123456789..,,-+:/ eETZé#\x01\xa0', 'Jan', '000']
const TEXTS = withDamaged(
  [...NUMBERS, ...GROUPED, ...TIMES, ...DATES, ...WORDS],
  PIECES,
  Number(process.env.FUZZ_RUNS ?? 2000),
)

/** Texts that begin alike share a `stem`. */
const RECORDS = TEXTS.map((a, id) => ({ id, a, stem: `s${a.slice(0, 10).replace(/[1-9]$/, '')}` }))
const table = (separator) =>
  linesOf(
    [['id', 'a', 'stem'], ...RECORDS.map(({ id, a, stem }) => [id, `"${a}"`, `"${stem}"`])].map((row) =>
      row.join(separator),
    ),
  )
const JSON_LINES = ndjson(RECORDS)

describe.each([
  ['JSON', JSON_LINES, { format: 'ndjson' }],
  ['JSON in Paris', JSON_LINES, { format: 'ndjson', tz: 'Europe/Paris' }],
  ['a table with points', table(','), { format: 'csv', flags: { '--decimal': '.' } }],
  ['a table with commas', table(','), { format: 'csv', flags: { '--decimal': ',' } }],
  ['a table with either', table(';'), { format: 'csv' }],
])('%s', (_, content, options) => {
  test.each([
    ['keys', (a) => ({ by: a })],
    ['order', (a) => ({ select: 'id', sort: a })],
    ['numbers', (a) => ({ select: `id, number(${a})` })],
    ['times', (a) => ({ select: `id, date(${a})` })],
    ['sums', (a) => ({ by: 'id', agg: `sum(${a})` })],
    ['sizes', (a) => ({ by: 'id', agg: `mean(${a}), median(${a}), min(${a})` })],
    ['extremes', (a) => ({ by: 'stem', agg: `min(${a}), max(${a}), distinct(${a})` })],
    ['extremes by a computed key', (a) => ({ by: 'stem.trim()', agg: `min(${a}), max(${a})` })],
  ])('%s', async (_, questionAbout) => {
    const box = sandbox({ in: content })
    async function rowsFor(operand) {
      const plan = await planIn(box, { ...options, ...questionAbout(operand) })
      return (await runPlan(box, plan, { skipBad: TEXTS.length })).text.split('\n')
    }
    const expected = await rowsFor('a ?? null')
    expect(expected.length).toBeGreaterThan(50)
    expect(await rowsFor('a')).toEqual(expected)
  })
})
