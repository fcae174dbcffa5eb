import { expect, test } from 'vitest'
import { csv } from '../../dist/lib/formats/csv/csv.js'
import { recordsIn } from './in-memory.js'

async function column(type, fields, { separator = ',', ...options } = {}) {
  const text = ['x', ...fields].map((field) => `"${field}"${separator}y\n`).join('')
  const records = await recordsIn(csv({ ...options, types: { x: type } }), text, { splitBytes: 5 })
  return records.map(({ x }) => (x instanceof Date ? x.toISOString() : x))
}

test.each([
  ['number', ['1234.5', ' +1,234.50 ', '1.234,5', '1 234,5', "1'234.5", '1.2345E+03', '1234,5'], 1234.5],
  ['number', ['-0.5', '-.5', '−0,5', '(0.50)', '0.5-', '-0,500'], -0.5],
  ['number', ['1.234'], 1.234],
  ['integer', ['1234567', '1,234,567', '1.234.567', '12,34,567', '1234567.00'], 1234567],
  ['bigint', ['9007199254740993', '9,007,199,254,740,993'], 9007199254740993n],
  ['boolean', ['true', 'TRUE', 'Yes', '1'], true],
  ['boolean', ['False', 'n', '0'], false],
  ['number?', ['', ' '], null],
  ['string?', [''], null],
  ['string', [' 007'], ' 007'],
  [
    'date',
    ['2024-01-31', '2024/1/31', '31/01/2024', '1/31/2024', '31.01.2024', '31-Jan-2024', 'January 31, 2024'],
    '2024-01-31T00:00:00.000Z',
  ],
  ['date', ['01.02.2024'], '2024-02-01T00:00:00.000Z'],
  [
    'date',
    [
      '2024-01-31T13:30Z',
      '2024-01-31 13:30:00',
      '2024-01-31T19:00:00.000+05:30',
      '2024-01-31 08:30:00 -0500',
      '1/31/2024 1:30 PM',
      'Wed, 31 Jan 2024 13:30:00 GMT',
    ],
    '2024-01-31T13:30:00.000Z',
  ],
])('%s reads %j', async (type, spellings, expected) => {
  for (const field of spellings) expect(await column(type, [field]), field).toEqual([expected])
})

test.each([
  [
    'number',
    ['n/a', 'NaN', '0x10', '1,2,3', '12 kg', '5%', '-', '.', '--1'],
    "in column 'x' is not a number",
  ],
  ['number', ['1,234'], "could be 1234 or 1.234. Pass { decimal: '.' }"],
  ['number', [''], "declare the type 'number?'"],
  ['number', ['9007199254740993'], "Declare the type 'bigint'"],
  ['number', ['1e999'], 'too large'],
  ['integer', ['1.5'], 'not a whole number'],
  ['bigint', ['1.5', '1.23457E+17'], 'not a whole number'],
  ['boolean', ['maybe', 'constructor'], 'not true or false'],
  ['date', ['01/02/2024', '1/2/24'], "Pass { dateOrder: 'dmy' }"],
  [
    'date',
    ['2023-02-29', '2024-13-01', '45322', '2024-01-31 25:00', '2024-01-31 09:00 XYZT', '1 Foo 2024'],
    'not a date',
  ],
  ['number', ['x'], 'it repeats the header'],
])('%s refuses %j', async (type, spellings, message) => {
  for (const field of spellings) await expect(column(type, [field]), field).rejects.toThrow(message)
})

test("an option or the column's other values settle a spelling with two meanings", async () => {
  await expect(column('number', ['1.234'], { separator: ';' })).rejects.toThrow('could be 1.234 or 1234')
  expect(await column('number', ['1.234'], { decimal: ',' })).toEqual([1234])
  expect(await column('number', ['1.234', '2,5'])).toEqual([1234, 2.5])
  expect(await column('number', ['1,234', '2.5'])).toEqual([1234, 2.5])
  await expect(column('number', ['2,5'], { decimal: '.' })).rejects.toThrow("with '.' as its decimal mark")
  expect((await column('date', ['01/02/2024'], { dateOrder: 'mdy' }))[0]).toMatch('2024-01-02')
  expect((await column('date', ['01/02/2024', '13/02/2024']))[0]).toMatch('2024-02-01')
})

test('a declared column is found however the header spells it, and below a title', async () => {
  const format = csv({ types: { userId: 'string' } })
  expect(await recordsIn(format, 'Users\nUSER ID,b\nx,y\n')).toEqual([{ userId: 'x', b: 'y' }])
  await expect(recordsIn(format, 'a,b\n1,2\nuserId,3\n')).rejects.toThrow(
    "no column 'userId' among [ 'a', 'b' ]",
  )
  await expect(recordsIn(format, 'user_id,User ID\n1,2\n')).rejects.toThrow('could be any of')
  expect(await recordsIn(format, '')).toEqual([])
})
