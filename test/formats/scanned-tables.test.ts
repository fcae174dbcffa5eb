import { describe, expect, test } from 'vitest'
import { offerOf } from '../../dist/lib/formats/columns/offers.js'
import { csv, tsv } from '../../dist/lib/formats/csv/csv.js'
import { LOCAL_ISO_FORM } from '../../dist/lib/kernel/constants.js'
import { attempt } from './in-memory.js'
import { expectScansAgree, slowLines, withDamaged } from './scan-support.js'

const HEADER = 'id,name,day,price'
const NAMES = [...HEADER.split(','), 'absent']
const ORDINARY = [
  '1,Ann,2024-01-31,9.50',
  '2,"Lee, ""Bo""",2024-02-29,"1"',
  '3,Zoë 日本語,2024-03-01,',
  `"4",5'11" tall,"2024-03-02",""`,
  '5,a name that is longer than four vectors of sixteen bytes together are,2024-03-03,-1',
]
const ODD = [
  HEADER,
  "6,'=1+1,2024-03-04,2",
  '7,"Cy" ,2024-03-05,3',
  '8,short',
  '-,"-",-,-',
  '-,-,-,',
  ',,,',
  '9,Di,2024-03-06,4,,',
]
const PIECES = [...`,,," '=\t1-xé\r`, '""', '",', ',"', '"a,b"', 'id']

test('the kernel reads ordinary rows by itself', async () => {
  expect(await slowLines(csv(), NAMES, [HEADER, ...ORDINARY].join('\r\n'))).toEqual([])
})

const types = { id: 'integer', day: 'date', price: 'number?' }

test.each([
  ['commas', csv, {}, ','],
  ['semicolons', csv, {}, ';'],
  ['padding', csv, {}, ', '],
  ['tabs', tsv, {}, '\t'],
  ['spaces', csv, { separator: ' ' }, ' '],
  ['runs of spaces', csv, { separator: 'spaces' }, '  '],
  ['single spaces', csv, { separator: 'spaces' }, ' '],
  ['no quotes', csv, { quotes: false }, ','],
  ['short rows', csv, { padRows: true }, ','],
  ['trimming', csv, { trim: true }, ','],
  ['formulas as they are', csv, { unescapeFormulas: false }, ','],
  ['given columns', csv, { columns: HEADER.split(',') }, ','],
  ['types', csv, { types }, ','],
  ['a type under a loose name', csv, { types: { ID: 'bigint' } }, ','],
  ['a separator at the end', csv, {}, ',', ','],
])('it agrees with the parser on damaged rows, with %s', async (_, table, options, separator, end = '') => {
  // The rows that show the dialect are sound.
  const sound = Array(40).fill(ORDINARY[0].replace('Ann', '"Ann"'))
  const damaged = withDamaged([...ORDINARY, ...ODD], PIECES)
  const content = [HEADER, ...sound, ...damaged]
    .map((row) => (row + end).replaceAll(',', separator))
    .join('\n')
  for (const [multiline, chunkBytes] of [
    [false, 1 << 16],
    [true, 1 << 16],
    [true, 397],
  ]) {
    const format = table({ ...options, multiline })
    await expectScansAgree(format, content, [NAMES, [], ['name'], ['price', 'id']], {
      options: { chunkBytes },
    })
  }
})

describe.each(['id', '"id"', "'=id", '"""id"', 'i"d', 'é', '1'])('a header that opens with %j', (first) => {
  const content = [`${first},n`, 'a,1', `${first},n`, `\xa0${first} ,n`, 'b,2'].join('\n')

  test('is refused as a repeat by the types', () =>
    expectScansAgree(csv({ types: { n: 'number' }, separator: ',' }), content, [[], ['n']]))

  test('is left to the parser when it is repeated', async () => {
    expect(await slowLines(csv({ separator: ',' }), ['n'], content)).toContain(`${first},n`)
  })
})

test('a time is known by its form, though the next field looks like its fraction', async () => {
  const forms = []
  async function* read(source) {
    for await (const batch of offerOf(csv()).columns(['at'])(source)) {
      const [, times] = batch.columns()
      times.readForms()
      forms.push([times.form(0), times.number(0)])
      yield batch
    }
  }
  await attempt({ ...csv(), read }, 'at,n\n2024-01-31 09:30:00,5\n')
  expect(forms).toEqual([[LOCAL_ISO_FORM, Date.parse('2024-01-31T09:30:00Z')]])
})

test('a row that only begins as the header does is ordinary', async () => {
  expect(await slowLines(csv(), ['n'], 'user,n\nuser1,1\nuser2,2')).toEqual([])
})

test.each([',', ', '])('it reads rows of any length by itself, separated by %j', async (separator) => {
  const rows = Array.from({ length: 400 }, (_, at) => {
    const text = 'x'.repeat(at >> 1)
    return [at, at % 2 === 0 ? text : `"${text},"`, 'y'.repeat(at % 67), at].join(separator)
  })
  const content = [['id', 'text', 'more', 'n'].join(separator), ...rows].join('\n')
  expect(await slowLines(csv(), ['text', 'n'], content)).toEqual([])
  await expectScansAgree(csv(), content, [['text', 'n'], ['more']])
})
