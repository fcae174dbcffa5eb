import { PassThrough } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { FORMATS } from '../../dist/lib/formats/registry.js'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { describeInput } from '../../dist/lib/query/describe/describe.js'
import { printDescriptions } from '../../dist/lib/query/describe/print.js'
import { Preview } from '../../dist/lib/query/preview.js'
import { sandbox } from '../support/sandbox.js'
import { linesOf, ndjson, planIn, runPlan } from './in-process.js'

/** The text for people, and the rows by field. */
async function described(files, options = {}) {
  const box = sandbox(files)
  const found = await describeInput(options, await Preview.of(settingsOf({ input: box.path('in') })))
  function printed(to) {
    const target = new PassThrough({ highWaterMark: 1 << 24 })
    printDescriptions(found, to, target, () => {})
    return String(target.read() ?? '').replaceAll(`${box.folder}/`, '')
  }
  const rows = printed('ndjson')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
  return {
    box,
    text: printed('table'),
    rows,
    kinds: Object.fromEntries(rows.map(({ field, kind }) => [field, kind])),
  }
}

/** Each field's name works in a query, which finds it in the same share of the records. */
async function expectQueriesToAgree({ box, rows }, options = {}) {
  const agg = ['count()', ...rows.map(({ field }, at) => `count(${field} != null) as c${at}`)]
  const { text } = await runPlan(box, await planIn(box, { ...options, agg }))
  const [all, ...counts] = text.split('\t').map(Number)
  expect(rows.map(({ share }) => Math.round(share * all))).toEqual(counts)
}

test('nested fields, lists, folders and mixed kinds, in the names that a query takes', async () => {
  const found = await described({
    'in/day=2024-03-01/a': ndjson([
      {
        ts: 1709251201,
        user: { id: '7', 'a b': 1, length: 3 },
        'log.level': 'info',
        ms: 5,
        line: 1,
        if: true,
      },
      { ts: 1709251202, log: { level: '-' }, ms: 'N/A', items: [{ 'unit-price': 2 }], class: null, '': 'x' },
      { ts: 1709251203, ms: 6, day: 'own', when: '01/02/2024', 'é"\x1b': 'x' },
      { ts: 1709251204, ms: 'slow' },
    ]),
  })
  expect(found.kinds).toEqual({
    ts: 'time (a number)',
    user: 'object',
    'user.id': 'number (as text)',
    'user["a b"]': 'number',
    'r["user.length"]': 'number',
    'log.level': 'text',
    log: 'object',
    ms: 'number 50%, "N/A" 25%, text 25%',
    'r["line"]': 'number',
    'r["if"]': 'boolean',
    items: 'list',
    'items[0]': 'object',
    'items[0]["unit-price"]': 'number',
    class: 'absent',
    'r[""]': 'text',
    day: 'time 75%, text 25%',
    when: 'time, needs --date-order',
    'r["é\\"\\u001b"]': 'text',
    _file: 'text',
  })
  expect(found.text).toMatch(/^Format: ndjson.*\nRead: +4 records, which is all of 1 file .*\nTime: +ts\n/)
  expect(found.text).toMatch(/^ms .* 100% +5 \| slow$/m)
  await expectQueriesToAgree(found)
})

test.each(FORMATS.filter(({ example }) => example))('the example of $name', async ({ name, example }) => {
  const options = name === 'custom' ? {} : { format: name }
  const found = await described({ in: example }, options)
  expect(found.rows.length).toBeGreaterThan(1)
  expect(found.text).not.toMatch(/bad record|not known/)
  await expectQueriesToAgree(found, options)
})

test("a table's column is one field in every file, read in each file's notation", async () => {
  const found = await described({
    'in/de.csv': 'Unit Price;Created At;a_b;A B\n1.234,5;31.01.2024;1;x\n',
    'in/us.csv': 'unit_price,created_at\n2.5,01/02/2024\n-,01/31/2024\n',
  })
  expect(found.kinds).toEqual({
    Unit_Price: 'number 67%, "-" 33%',
    Created_At: 'time',
    a_b: 'number',
    'r["A B"]': 'text',
    _file: 'text',
  })
  expect(found.text).toContain('Time:   Created_At\n')
})

test.each([
  ['{"time":12,"date":"2024-03-01"}\n', 'date\n'],
  ['{"time":"2024-03-01"}\n{"ts":1709251201}\n', 'time, or else ts\n'],
  ['date,time,n\n2024-03-01,10:00:00,1\n', 'time, or else date\n'],
  ['{"seen":"2024-03-01"}\n', "no field has a usual name for it. For --since, add --time 'seen'"],
  ['{"n":1709251201}\n', 'none found'],
])('the time of %j', async (content, expected) => {
  expect((await described({ in: content })).text).toContain(`Time:   ${expected}`)
})

test('a large input is sampled, to its end where it can be split, and the sample is owned up to', async () => {
  const early = `{"a":"${'x'.repeat(200)}"}\n`.repeat(60_000)
  const content = `${early}{broken\n{"late":1}\n`
  const plain = await described({ in: content })
  expect(plain.kinds.late).toBe('number')
  expect(plain.text).toMatch(/a sample of [23]\d,\d{3} records, from parts of 1 file.*\n.*\n.*1 bad record/)
  expect(plain.text).toMatch(/^a +text +>99%.*\nlate +number +<1%/m)
  expect((await described({ in: gzipSync(content) })).text).toMatch(/a sample of .* from the start of 1 file/)
  const many = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`in/${at}`, '{"a":1}\n']))
  expect((await described(many)).text).toContain('a sample of 48 records, from all of 48 of 60 files')
})

test('data is shown as text, however long, deep or wide', async () => {
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`k${at}`, at]))
  const deep = `{"deep":${'['.repeat(3000)}${']'.repeat(3000)}}\n`
  const { text, rows } = await described({
    in: ndjson([{ a: `\x1b[2J\u202e\n${'é'.repeat(1e5)}`, wide }]) + deep,
  })
  expect(text).toContain('\\x1b[2J\\u202e\\né')
  expect(text).toContain('Some fields are left out')
  expect(Math.max(...text.split('\n').map((line) => line.length))).toBeLessThan(130)
  expect(rows.length).toBeLessThan(120)
})

test.each([
  [
    { in: '{"a":1}\n{"a":2}\nnope\n' },
    {},
    /1 bad record left out.*--skip-bad.* in:3: .*\n +nope\n.*a +number/s,
  ],
  [{ in: 'one\ntwo\n' }, { format: 'ndjson' }, /2 bad records left out\. Try another --format/],
  [
    { 'in/a': '{"a":1}\n', 'in/b.csv': 'b,c\n1,2\n' },
    {},
    /not all in one format.*ndjson.*in\/a\n.*csv.*in\/b\.csv\n/s,
  ],
  [{ 'in/a.csv': '1,2\n3,4\n' }, {}, /not known, so read as lines.*--columns.*line +\S+ +100% +1,2/s],
  [
    { in: gzipSync(linesOf(Array.from({ length: 9e4 }, (_, a) => `a=${a} b=x`))).subarray(0, -9) },
    {},
    /all that could be read.*--salvage/s,
  ],
  [{ in: 'a,b;c\nd,e;f\n' }, {}, /not known, so read as lines.*could be csv or lines.*\nline +text/s],
  [{ in: '' }, {}, /no records/],
])('it helps with a flawed input: %#', async (files, options, expected) => {
  expect((await described(files, options)).text).toMatch(expected)
})

test('the command reads a pipe that never ends, and honours --to', async () => {
  const { child, done } = sandbox().start(['query', '--describe', '--to', 'csv'])
  const chunk = '{"a":"=1"}\n'.repeat(10_000)
  const feed = () => child.stdin.write(chunk, (error) => error || feed())
  feed()
  expect(await done).toMatchObject({
    status: 0,
    stdout:
      "field,kind,share,example,is_time,format\na,text,1,'=1,false,ndjson\n_file,text,1,stdin,false,ndjson\n",
    stderr: expect.stringContaining('from the start of stdin'),
  })
})

test('the command does not wait for the end of a slow pipe', async () => {
  const { child, done } = sandbox().start(['query', '--describe'])
  child.stdin.write('{"a":1}\n')
  expect((await done).stdout).toMatch(/a sample of 1 record, from the start of stdin.*\na +number/s)
})
