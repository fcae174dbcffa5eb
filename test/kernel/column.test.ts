import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { plainNumber } from '../../dist/lib/formats/csv/numbers.js'
import { MONTHS } from '../../dist/lib/formats/time/calendar.js'
import { TimeReader } from '../../dist/lib/formats/time/reader.js'
import { Column, operandOf } from '../../dist/lib/kernel/column.js'
import {
  CLF_FORM,
  ENDS_WITH_TEST,
  EQUALS_TEST,
  INCLUDES_TEST,
  ISO_FORM,
  LOCAL_ISO_FORM,
  NOT_TESTED,
  PADDED_FORM,
  PLAIN_FORM,
  SCALE_BITS,
  SHORTEST_FORM,
  STARTS_WITH_TEST,
  UNKNOWN_FORM,
} from '../../dist/lib/kernel/constants.js'
import { fieldScanner, ScanProgram } from '../../dist/lib/kernel/field-scanner.js'
import { scanLines } from '../../dist/lib/kernel/scan.js'
import { queryKit } from '../../dist/lib/query/runtime/kit.js'
import { fuzz, withDamaged } from '../formats/scan-support.js'

const PROGRAM = new ScanProgram({ kind: 'json', keys: [{ parent: 0, name: 'a', column: 1 }] }, 2)

/** Escaped texts are laid side by side, so that a read past the end of one meets the next. */
function columnOf(values) {
  const escaped = (json) => json.replace(/(?<=^")[ #-[]/, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)
  const bytes = Buffer.from(values.map((value) => `{"a":${escaped(JSON.stringify(value))}}\n`).join(''))
  const { ranges, declined } = fieldScanner().scan(PROGRAM, { ...scanLines(bytes), bytes })
  expect(declined).toHaveLength(0)
  return new Column(fieldScanner(), ranges[1])
}

function* formsOf(texts, decimalMark = '.', hasGroups = false) {
  for (let first = 0; first < texts.length; first += 1000) {
    const some = texts.slice(first, first + 1000)
    const column = columnOf(some)
    column.readForms(decimalMark, hasGroups)
    for (const [row, text] of some.entries())
      yield { text, form: column.form(row), number: column.number(row) }
  }
}

describe('forms', () => {
  const NUMBERS = [
    '0',
    '-0',
    '7',
    '007',
    '-12.50',
    '0.000001',
    '0.0000009',
    '123456789012345',
    '99999999.9999999',
  ]
  const SHORT_DATES = ['3/14/24', '1-Mar-24', 'Oct 11 22:14:15', '14.03.24 9:30', '1 Mar 2024 1:00\u202fPM']
  const GROUPED = [...SHORT_DATES, '1,5', '1.234.567,89', "1'234", '(1,234.50)', '1 234', '1e5', '−5', '5-']
  const TIMES = [
    '2024-02-29',
    '2024-02-29T23:59:59Z',
    '1999/12/31 00:00:00,5',
    '2100-02-28T01:02:03.123456789-03:30',
    '2000-10-10 13:55:36+0200',
    '29/Feb/2000:13:55:36 -0700',
  ]
  const DATES = ['31.1.2024', 'Jan 5, 2024', 'Mon, 5 January 2024 9:30 pm', '5-SEPT-2020 03:02:03.40 +02']
  const WORDS = [
    'GET',
    '/2024/01/31',
    '10.0.0.1',
    'é',
    'user1234',
    '5xx',
    '550e8400-e29b-41d4-a716-446655440000',
  ]
  const PIECES = [...'00123456789..,,-+:/ eETZé\0\x01\xa0', 'Jan', '000']
  const PADDED = [
    `Jan 5, 2024${' '.repeat(60)}`,
    `Jan 5, 2024${'\xa0'.repeat(30)}`,
    '\xa02024-02-29T23:59:59Z',
  ]
  const texts = withDamaged(
    [...NUMBERS, ...GROUPED, ...TIMES, ...DATES, ...PADDED, ...WORDS],
    PIECES,
    10 * fuzz.numRuns,
  )
  const utc = new TimeReader()

  test.each(['.', ',', ''])('are given to just the short decimals, if their mark is %j', (mark) => {
    const decimal = new RegExp(String.raw`^-?(\d+)(?:[${mark}](\d+))?$`)
    for (const { text, form, number } of formsOf(texts, mark)) {
      const [, whole, fraction = ''] = decimal.exec(text) ?? []
      const value = Number(text.replace(',', '.'))
      const spelling = String(value) === text ? SHORTEST_FORM : PADDED_FORM
      const expected =
        whole && (whole + fraction).length <= 15 ? [spelling, fraction.length, value] : undefined
      expect(
        form >= SHORTEST_FORM ? [form & ~SCALE_BITS, form & SCALE_BITS, number] : undefined,
        text,
      ).toEqual(expected)
    }
  })

  test('are given to times as the parsers read them', () => {
    const east = new TimeReader({ timeZone: '+01:00' })
    for (const { text, form, number } of formsOf(texts)) {
      if (TIMES.includes(text)) expect(form).toBeOneOf([ISO_FORM, LOCAL_ISO_FORM, CLF_FORM])
      else if (form < ISO_FORM || form > CLF_FORM) continue
      const ms = utc.read(text)
      const withOffset = /^\d{4}/.test(text) ? ISO_FORM : CLF_FORM
      expect([form, number], text).toEqual([east.read(text) === ms ? withOffset : LOCAL_ISO_FORM, ms])
    }
  })

  test('agree with Date from the year 1000 to 9999', () => {
    const range = { min: new Date('1000-01-01Z'), max: new Date('9999-12-31Z'), noInvalidDate: true }
    const dates = fc.sample(fc.noBias(fc.date(range)), fuzz)
    const spellings = dates.flatMap((date) => {
      const [year, month, day, clock] = date.toISOString().split(/[-T.]/)
      return [date.toISOString(), `${day}/${MONTHS[month - 1].slice(0, 3)}/${year}:${clock} +0000`]
    })
    expect(Array.from(formsOf(spellings), ({ number }) => number)).toEqual(
      dates.flatMap((date) => [+date, date - date.getUTCMilliseconds()]),
    )
  })

  test.each([false, true])('call no number or time plain, if grouping is %s', (hasGroups) => {
    for (const { text, form } of formsOf(texts, '.', hasGroups)) {
      if (WORDS.includes(text)) expect(form, text).toBe(PLAIN_FORM)
      if (form !== PLAIN_FORM) continue
      const bare = text.trim()
      const isNumber = hasGroups
        ? plainNumber(bare, '.') || plainNumber(bare, ',')
        : /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(bare)
      const isTime = ['dmy', 'mdy'].some((order) => queryKit(undefined, order).ordered(text, '')?.isTime)
      expect(isNumber || isTime || text.includes('\0') || text.includes('\x01'), text).toBeFalsy()
    }
  })

  test("are given to JSON's numbers, whatever the mark of texts", () => {
    const column = columnOf([1.25, -3, 1e21, true])
    column.readForms(',')
    expect([0, 1, 2, 3].map((row) => column.form(row))).toEqual([
      SHORTEST_FORM | 2,
      SHORTEST_FORM,
      UNKNOWN_FORM,
      UNKNOWN_FORM,
    ])
    expect([column.number(0), column.number(1)]).toEqual([1.25, -3])
  })
})

describe('texts', () => {
  const unit = fc.constantFrom(...'AAAB é😀', 'A'.repeat(15))
  const values = fc.array(
    fc.oneof(
      { arbitrary: fc.string({ unit }), weight: 9 },
      { arbitrary: fc.constantFrom(1, null), weight: 1 },
    ),
    { minLength: 1 },
  )
  const cases = fc.sample(fc.tuple(values, fc.string({ unit, minLength: 1, maxLength: 3 })), fuzz)
  const forTexts = (some, model, otherwise) =>
    some.map((one) => (typeof one === 'string' ? model(one) : otherwise))

  test.each([
    ['equal', EQUALS_TEST, (text, other) => text === other],
    ['include', INCLUDES_TEST, (text, other) => text.includes(other)],
    ['start with', STARTS_WITH_TEST, (text, other) => text.startsWith(other)],
    ['end with', ENDS_WITH_TEST, (text, other) => text.endsWith(other)],
  ])('%s another as strings do', (_, kind, passes) => {
    for (const [some, other] of cases) {
      const all = [...some, other]
      const expected = forTexts(all, (text) => Number(passes(text, other)), NOT_TESTED)
      expect([...columnOf(all).test(kind, operandOf(other))]).toEqual(expected)
    }
  })

  test('are split as strings are', () => {
    for (const [some, separator] of cases) {
      const { parts, firsts } = columnOf(some).split(operandOf(separator))
      const partsOf = (row) =>
        Array.from({ length: firsts[row + 1] - firsts[row] }, (_, n) => parts.text(firsts[row] + n))
      expect(some.map((_, row) => partsOf(row))).toEqual(forTexts(some, (text) => text.split(separator), []))
    }
  })

  test('are split until there is no room, even if every byte is a separator', () => {
    const column = columnOf(Array(3).fill('a'.repeat(54_000)))
    const splits = [1, 2, 3].map(() => column.split(operandOf('a')))
    expect(splits.map((split) => split?.firsts[3])).toEqual([162_003, 162_003, undefined])
    expect(splits[1].parts.text(162_002)).toBe('')
  })

  test('are decoded together', () => {
    for (const [some] of cases) {
      const column = columnOf(some)
      expect(some.map((_, row) => column.text(row))).toEqual(some.map(String))
    }
  })
})
