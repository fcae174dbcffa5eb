// Random tables, as the text of a file and as the records that it holds. Their columns are:
//   id    the row's number          k     anything            t     a time
//   n, m  numbers                   s     words               tags  a list, in JSON
//   d     a duration
// Any but `id` may have gaps and marks. Now and then `n`, `m`, `t` or `d` has a word, which makes a bad record.

import fc from 'fast-check'
import { numberIn } from './reference-values.js'

const oneOf = fc.constantFrom
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })))
const digits = (least, most) =>
  fc.string({ unit: oneOf(...'0123456789'), minLength: least, maxLength: most, size: 'max' })
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''))
const sign = oneOf('', '', '-')
const leading = oneOf(...'123456789')

const numeral = weighted(
  [6, fc.integer({ min: -3, max: 12 }).map(String)],
  [
    4,
    oneOf(
      '007',
      '7',
      '7.0',
      '1.10',
      '1.1',
      '0.10',
      '0.1',
      '-0.50',
      '-0.5',
      '0.0',
      '+7',
      ' 7',
      '.5',
      '0.0000001',
    ),
  ],
  [4, joined(sign, digits(1, 3), oneOf('.'), digits(1, 2))],
  [1, joined(sign, leading, digits(13, 19))],
  [
    1,
    oneOf('9007199254740991', '9007199254740992', '9007199254740993', '-9007199254740993', '999999999999999'),
  ],
  [1, joined(sign, leading, digits(0, 14), oneOf('.'), digits(4, 40))],
  [1, oneOf('1e3', '2.5e-7', '0.30000000000000004', '1.5e300', '-1.5e300', '3.141592653589793')],
)

function spellingsOf(ms) {
  const iso = (hours = 0) => new Date(ms + hours * 3_600_000).toISOString().slice(0, -1)
  const [, day, month, year, clock] = new Date(ms).toUTCString().split(' ')
  return [
    `${iso()}Z`,
    `${iso().slice(0, 19)}Z`,
    `${iso()}456Z`,
    `${iso(2)}+02:00`,
    `${iso(-5.5).slice(0, 19)}-05:30`,
    iso().replace('T', ' '),
    iso().replace('T', ' ').replace('.', ','),
    iso().slice(0, 10),
    `${day}/${month}/${year}:${clock} +0000`,
    `${day} ${month} ${year}`,
    `${iso().slice(5, 7)}/${day}/${year}`,
  ]
}

/** Days past the 12th, so that none could be a month. */
const time = fc
  .tuple(oneOf(2023, 2024), oneOf(0, 9), oneOf(14, 15), oneOf(0, 1, 23), oneOf(0, 500, 59_999))
  .chain(([year, month, day, hour, ms]) => oneOf(...spellingsOf(Date.UTC(year, month, day, hour) + ms)))

const amount = joined(digits(1, 3), oneOf('', '.5', '.1', '.007'))
const duration = fc.oneof(
  joined(amount, oneOf('', ' '), oneOf('ns', 'µs', 'ms', 's', 'm', 'h')),
  joined(leading, oneOf('m', 'h2m'), amount, oneOf('s')),
  joined(oneOf('PT', 'PT1H', 'PT3M'), amount, oneOf('S')),
  joined(digits(1, 2), oneOf(':00:0', ':59:3'), leading, oneOf('', '.1', '.000250')),
)

const word = oneOf(
  'a',
  'b',
  'ab',
  'B',
  'é',
  '東京',
  '😀',
  '\uff5e',
  'a"b',
  'a,b',
  'a\\b',
  'a\tb',
  'a\nb',
  'a\x01',
  'a=b',
  '/x',
  '10.0.0.1',
  'true',
)
const gap = oneOf(undefined, null, '', '-', 'N/A', 'NULL', 'NaN')
const column = (usual) => weighted([24, usual], [5, gap], [1, oneOf('oops')])
const element = weighted([4, word], [2, numeral.filter((text) => text !== ' 7')], [1, oneOf('', '-')])

const row = fc.record({
  k: weighted([6, word], [4, numeral], [1, time], [2, gap]),
  n: column(numeral),
  m: column(fc.integer({ min: 0, max: 9 }).map(String)),
  t: column(time),
  d: column(duration),
  s: weighted([6, fc.array(element, { maxLength: 4 }).map((words) => words.join(' '))], [1, gap]),
  tags: weighted([6, fc.array(element, { maxLength: 3 })], [1, word], [1, oneOf(undefined, null)]),
  // How it is written. The kernel leaves a line with a very long field to the format's parser.
  isBare: fc.boolean(),
  isReversed: fc.boolean(),
  isEscaped: weighted([5, oneOf(false)], [1, oneOf(true)]),
  isLong: weighted([150, oneOf(false)], [1, oneOf(true)]),
})

const NAMES = ['id', 'k', 'n', 'm', 't', 'd', 's']
const isJsonLiteral = (text) => /^(?:true|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e-?\d+)?)$/.test(text)
const escaped = (json) =>
  json.replace(/(?<!\\)[kné東]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
const namesIn = (row, names) =>
  (row.isReversed ? names.toReversed() : names).filter((name) => row[name] !== undefined)
const textRecord = (row, none) =>
  Object.fromEntries(NAMES.map((name) => [name, row[name] === null ? '' : (row[name] ?? none)]))

/** For each format: a row's line, and the record that the line stands for. */
const WRITERS = {
  csv(row) {
    const cell = (text) => (/[",\n]/.test(text) || !row.isBare ? `"${text.replaceAll('"', '""')}"` : text)
    return {
      line: [...NAMES, 'pad'].map((name) => cell(row[name] ?? '')).join(','),
      record: textRecord(row, ''),
    }
  },
  logfmt(row) {
    const quoted = (text) => (row.isEscaped ? escaped(JSON.stringify(text)) : JSON.stringify(text))
    const cell = (text) => (row.isBare && /^[^\0- "=\\]*$/.test(text) ? text : quoted(text))
    const pairs = namesIn(row, [...NAMES, 'pad']).map((name) => `${name}=${cell(row[name] ?? '')}`)
    return { line: pairs.join(' '), record: textRecord(row, undefined) }
  },
  ndjson(row) {
    const isBare = (value) => row.isBare && typeof value === 'string' && isJsonLiteral(value)
    const quoted = (value) =>
      row.isEscaped && value ? escaped(JSON.stringify(value)) : JSON.stringify(value)
    const json = (value) =>
      Array.isArray(value) ? `[${value.map(json)}]` : isBare(value) ? value : quoted(value)
    const typed = (value) =>
      Array.isArray(value) ? value.map(typed) : isBare(value) ? (numberIn(value) ?? true) : value
    const names = namesIn(row, [...NAMES, 'tags', 'pad'])
    return {
      line: `{${names.map((name) => `${quoted(name)}:${json(row[name])}`).join(row.isReversed ? ', ' : ',')}}`,
      record: Object.fromEntries(names.map((name) => [name, typed(row[name])])),
    }
  },
}

export const FORMATS = Object.keys(WRITERS)

export const tableIn = (format, maxLength = 40) =>
  fc.array(row, { minLength: 1, maxLength, size: 'max' }).map((rows) => {
    const written = rows.map((row, id) =>
      WRITERS[format]({ ...row, id: String(id), pad: row.isLong ? 'x'.repeat(70_000) : undefined }),
    )
    const header = format === 'csv' ? [[...NAMES, 'pad'].join()] : []
    return {
      text: [...header, ...written.map(({ line }) => line), ''].join('\n'),
      records: written.map(({ record }) => record),
      isTyped: format === 'ndjson',
    }
  })
