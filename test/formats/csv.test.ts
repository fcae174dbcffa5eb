import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { csv, tsv } from '../../dist/lib/formats/csv/csv.js'
import { DamageError } from '../../dist/lib/input/format.js'
import { attempt, recordsIn } from './in-memory.js'

const CLEAN = [
  { name: 'Ann', age: '31' },
  { name: 'Bé', age: '4' },
]

const textOf = (chars, maxLength) => fc.string({ unit: fc.constantFrom(...chars), maxLength })

describe('a file as people save it', () => {
  test.each([
    'name,age\nAnn,31\nBé,4',
    'name;age\r\nAnn;31\r\nBé;4\r\n',
    'name\tage\rAnn\t31\rBé\t4\r',
    'name|age\r\nAnn|31\nBé|4\r',
    'sep=;\r\nname;age\r\nAnn;31\r\nBé;4\r\n',
    '"name","age"\n"Ann","31"\n"Bé","4"',
    'name, age\nAnn, "31"\nBé, 4\n',
    'name ,age \nAnn,31\nBé,4\n',
    '\n\nname,age\n\nAnn,31\n  \n,\nBé,4\n,,,\n',
    'name,age\r\r\nAnn,31\r\r\nBé,4\r\r\n',
    'name,age,\nAnn,31,\nBé,4,\n',
    'name,age\nAnn,31,\nBé,4,\n',
    'name,age,,\nAnn,31\nBé,4,\n',
    'Members\nname,age\nAnn,31\nBé,4\n',
    'Members;\n;\nname;age\nAnn;31\nBé;4\n',
    'Members, by age\n\nname;age\nAnn;31\nBé;4\n',
    '# Exported\n# by a, b, c\nname,age\nAnn,31\nBé,4\n',
  ])('%j', async (text) => {
    for (const options of [{}, { chunkBytes: 1 }, { splitBytes: 1 }, { splitBytes: 7 }])
      expect(await recordsIn(csv(), text, options)).toEqual(CLEAN)
  })

  test.each([
    ['Members\nname,city\nAnn,Rome\nBo,Oslo\n', /the header has 1.*skipLines/, { skipLines: 1 }],
    ['Members,\nname,city\nAnn,Rome\n', '{ skipLines: 1 } if it is a title', { skipLines: 1 }],
    ['Members, 2024\n\nname,age\nAnn,3\n', '{ skipLines: 2 } if it is a title', { skipLines: 2 }],
    ['Members,,\n\nBy,Al,\nname,b,c\nAnn,x,y\n', '{ skipLines: 3 } if it is a title', { skipLines: 3 }],
    ['Who,,What\nname,b,c\nAnn,1,2\n', '{ skipLines: 1 } if it is a title', { skipLines: 1 }],
    ['name;fee, EUR\nAnn;1,5\n', "separated by ',' or by ';'", { separator: ';' }],
    ['name,age\nAnn\nBo,4\n', /found 1 field, but the header has 2.*padRows/, { padRows: true }],
    ['name,note\nAnn,"Hi" she said\n', /text follows a closing quote.*quotes: false/, { quotes: false }],
    ['name,note\nAnn,"Hi\nBo,x\n', /never closed.*quotes: false/, { quotes: false }],
  ])('%j gets a message, and its advice works', async (text, message, options) => {
    await expect(recordsIn(csv(), text)).rejects.toThrow(message)
    expect((await recordsIn(csv(options), text))[0].name).toBe('Ann')
  })

  test.each([
    ['', []],
    ['a,b\n', []],
    ['a\n1\n\n""\nx;y\n', [{ a: '1' }, { a: '' }, { a: 'x;y' }]],
    ['a;b\n1,5;2,5\n', [{ a: '1,5', b: '2,5' }]],
    ['a,b\n x ,5" \\n\n', [{ a: ' x ', b: '5" \\n' }]],
    ['a,b\na,b\n', [{ a: 'a', b: 'b' }]],
    [
      '#id,b\nx,y\n#z,w\n',
      [
        { '#id': 'x', b: 'y' },
        { '#id': '#z', b: 'w' },
      ],
    ],
    [',a,a,a_2,\n1,2,3,4,5\n', [{ column1: '1', a: '2', a_3: '3', a_2: '4', column5: '5' }]],
    ['"a\nb",c\n"1\r\n""2""",3\n', [{ 'a\nb': '1\r\n"2"', c: '3' }]],
  ])('%j', async (text, expected) => {
    expect(await recordsIn(csv(), text, { splitBytes: 2 })).toEqual(expected)
  })

  test('__proto__ is a column like any other', async () => {
    const [record] = await recordsIn(csv({ types: { ['__proto__']: 'date' } }), '__proto__,b\n2024-01-31,2\n')
    expect(Object.getPrototypeOf(record)).toBe(Object.prototype)
    expect(JSON.stringify(record)).toBe('{"__proto__":"2024-01-31T00:00:00.000Z","b":"2"}')
  })

  test('tsv() prefers tabs', async () => {
    expect(await recordsIn(tsv(), 'a,b\tc\n1,2\t\\t\n')).toEqual([{ 'a,b': '1,2', c: '\\t' }])
    expect(await recordsIn(tsv(), 'a\n1,2\n3,4\n')).toEqual([{ a: '1,2' }, { a: '3,4' }])
    expect(await recordsIn(tsv(), 'a,b\n1,2\n')).toEqual([{ a: '1', b: '2' }])
  })
})

test.each([
  [
    { header: false },
    [
      ['a', 'b'],
      ['1 ', '2'],
    ],
  ],
  [
    { columns: ['x', 'y'] },
    [
      { x: 'a', y: 'b' },
      { x: '1 ', y: '2' },
    ],
  ],
  [{ columns: ['x', 'y'], header: true }, [{ x: '1 ', y: '2' }]],
  [{ header: false, skipLines: 1 }, [['1 ', '2']]],
  [{ trim: true }, [{ a: '1', b: '2' }]],
  [{ separator: ':' }, [{ 'a,b': '1 ,2' }]],
])('the options %j', async (options, expected) => {
  expect(await recordsIn(csv(options), 'a,b\n1 ,2\n', { splitBytes: 1 })).toEqual(expected)
})

test.each([
  { separator: '||' },
  { columns: ['a', 'a'] },
  { skipLines: -1 },
  { types: { a: 'int' } },
  { decimal: ';' },
])('the options %j are refused', (options) =>
  expect(() => csv(options)).toThrow(`The option ${Object.keys(options)[0]} is`),
)

test('records and bad rows know their line, offset and text', async () => {
  const text = Buffer.concat([
    Buffer.from('a,b\r\n"é\n",1\n\n1,2,3\n"x\n'),
    Buffer.of(0xff),
    Buffer.from('",2\né,3'),
  ])
  for (const chunkBytes of [1, 100]) {
    const { places, texts, rejected } = await attempt(csv(), text, { chunkBytes })
    expect(texts).toEqual(['"é\n",1', 'é,3'])
    expect(places).toEqual([
      { offset: 5, line: 2 },
      { offset: 28, line: 8 },
    ])
    expect(rejected).toMatchObject([
      { place: { offset: 14, line: 5 }, text: '1,2,3', reason: expect.stringContaining('found 3 fields') },
      { place: { offset: 20, line: 6 }, reason: expect.stringContaining('not valid UTF-8') },
    ])
  }
})

describe('long rows', () => {
  const long = 'line\n'.repeat(40_000)

  test('a field and a header may be longer than a block', async () => {
    expect(await recordsIn(csv(), `a,b\n"${long}",1\n2,3`)).toEqual([
      { a: long, b: '1' },
      { a: '2', b: '3' },
    ])
    const names = Array.from({ length: 9000 }, (_, index) => `column ${index}`)
    const [record] = await recordsIn(csv(), `${names.join(';')}\n${names.map(() => 1).join(';')}\n`)
    expect(Object.keys(record)).toEqual(names)
  })

  test('an open quote is refused at its own line, within the limit', async () => {
    const text = `a,b\n1,2\n3,"${long}`
    const { error, rejected } = await attempt(csv(), text, { maxRecordBytes: 1000 })
    expect(rejected).toMatchObject([
      { reason: expect.stringMatching(/1000 bytes.*Close the quote/), place: { line: 3 } },
    ])
    expect(error).toMatchObject({ message: expect.stringContaining('never closed'), place: { line: 3 } })
    const cut = await attempt(csv(), text)
    expect(cut.error).toBeInstanceOf(DamageError)
    expect(cut.records).toEqual([{ a: '1', b: '2' }])
  })
})

test.each([
  ['a,b\n"1,""",5"\n', {}, false, true],
  ['a,b\n"1\n",2\n', {}, false, false],
  ['a,b\n5","x\ny",2"\n', {}, false, false],
  ['a,b\n1,"2', {}, false, false],
  ['sep=,\na,b\n1,2\n', {}, false, false],
  ['a,b\n1,2\n', {}, true, false],
  ['a,b\n"1\n",2\n', { multiline: false }, true, true],
  ['a,b\n"1\n",2\n', { quotes: false }, true, true],
])('whether %j with %j (compressed: %s) is split: %s', async (text, options, compressed, expected) => {
  async function* bytes() {
    yield Buffer.from(text)
  }
  expect(await csv(options).splittable({ compressed, bytes })).toBe(expected)
})

describe('random files', () => {
  const sizes = fc.record({
    splitBytes: fc.integer({ min: 1, max: 20 }),
    chunkBytes: fc.integer({ min: 1, max: 20 }),
  })

  test('well-formed ones read as csv-parse reads them', async () => {
    const field = fc.oneof(
      textOf('aé1\\', 3),
      textOf('a,"\r\né ', 4).map((text) => `"${text.replaceAll('"', '""')}"`),
    )
    const row = fc
      .tuple(field, field, fc.constantFrom('\n', '\r\n', '\r'))
      .map(([a, b, end]) => `${a},x,${b}${end}`)
    const property = fc.asyncProperty(fc.array(row), sizes, async (rows, options) => {
      const text = `a,b,c\n${rows.join('')}`
      const expected = parse(text, { columns: true, record_delimiter: ['\r\n', '\n', '\r'] })
      expect(await recordsIn(csv(), text, options)).toEqual(expected)
    })
    await fc.assert(property, { seed: 4, numRuns: 300 })
  })

  test('any text gives one answer or one clear error, however it is cut', async () => {
    const settings = fc.constantFrom({}, { header: false }, { trim: true }, { multiline: false })
    const text = fc.array(textOf('a1é,,;"" \n\n\r', 8)).map((pieces) => pieces.join(''))
    const property = fc.asyncProperty(text, settings, sizes, async (content, given, options) => {
      const outcome = async (cuts) => {
        const { records, places, rejected, error } = await attempt(csv(given), content, cuts)
        if (error) expect(error.name, error.stack).toBe('InputError')
        const offsets = [...places, ...rejected.map(({ place }) => place)].map(({ offset }) => offset)
        return { records, offsets, error: error?.message }
      }
      expect(await outcome(options)).toEqual(await outcome({}))
    })
    await fc.assert(property, { seed: 4, numRuns: 1000 })
  })
})
