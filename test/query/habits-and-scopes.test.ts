import { Writable } from 'node:stream'
import { expect, test } from 'vitest'
import { formatOf } from '../../dist/lib/query/formats.js'
import { planOf } from '../../dist/lib/query/plan/query.js'
import { TableView } from '../../dist/lib/query/view/table.js'
import { sandbox } from '../support/sandbox.js'

const FILES = {
  'a.ndjson':
    '{"s":200,"tags":["a","b"],"path":"/a","v":"007","this":1}\n{"s":404,"tags":[],"path":"","ms":null}\n',
  'a.csv': 'name,zip\nAl,007\n',
  'access.log': '10.0.0.1 - - [20/May/2015:17:05:09 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"\n',
}

const plan = (options, format = 'ndjson') => planOf(options, formatOf({ format }), [])

async function answer(...args) {
  const { stdout, stderr, status } = await sandbox(FILES).riffle(['query', ...args])
  expect(status, stderr).toBe(0)
  return stdout
}

test.each([
  ['where', '!s in [200]', 'Write !(s in [200])'],
  ['where', 's == [200, 404]', 'Write s in [200, 404]'],
  ['where', 's != (200, 404)', 'Write !(s in (200, 404))'],
  ['where', 'tags == []', 'Write tags.length == 0'],
  ['where', 'path == /a/', 'Write /a/.test(path)'],
  ['where', 'path ~ "a"', '/pattern/.test(x)'],
  ['where', '~(s > 200)', 'write !(s > 200)'],
  ['where', 'time > 2015-12-18', 'write "2015-12-18"'],
  ['where', 'time > 12/18/2015', 'write "12/18/2015"'],
  ['where', '"city" == "Paris"', 'write r["city"]'],
  ['where', 'path == "a" || "b" || "c"', 'Write path in ["a", "b"]'],
  ['where', 'path.startswith("/")', 'x.startsWith(y)'],
  ['where', 'count() > 1', 'only in --agg'],
  ['select', 'max(a, b)', 'Math.max(a, b)'],
  ['select', 'tags[-1]', 'Write tags.at(-1)'],
  ['select', 'first || " " || last', 'To join texts, write +'],
  ['select', '*', 'leave out --select'],
  ['select', 's,', 'an empty expression'],
  ['select', 's++', 'a record cannot change'],
  ['select', 'tags.join`-`', 'cannot be part of a query'],
  ['select', '({ get a() { return 1 } })', 'cannot be part of a query'],
  ['unnest', 'line.split() as word', 'needs a separator'],
  ['by', '"Unit Price"', 'write r["Unit Price"]'],
  ['by', '1', 'Name a field'],
  ['sort', '3', 'there is no column 3'],
  ['sort', '"city"', 'write r["city"]'],
  ['agg', 'distinct("city")', 'write r["city"]'],
  ['agg', 'percentile(ms, 0.95)', 'a percentage, such as 95. For 0.95%, write p0095(x)'],
  ['agg', 'percentile(ms, -5)', 'should be like'],
])('--%s %s is refused with what to write', (option, text, advice) => {
  expect(() => plan({ [option]: [text] })).toThrow(advice)
})

test.each([
  'a || b || "none"',
  'a || "x" || "y"',
  'flags & ~4',
  'x > 1000/60/60',
  '"web" as source',
  'r["-1"]',
])('%s is no mistake', (text) => expect(plan({ select: [text] }).columns).toHaveLength(1))

test("a method of text on a format's time is refused before any record", () => {
  expect(() => plan({ by: ['time.slice(0, 7)'] }, 'combined')).toThrow('String(time).slice')
})

test("a function's names hide fields only within it", async () => {
  const columns = [
    'tags.some(s => s == "a") && s == 200',
    '(s => s + 1)(s)',
    '(function f(n) { return n > 1 ? n * f(n - 1) : 1 })(3)',
    '(() => { try { return JSON.parse(path) } catch (error) { return error.name } })()',
    'this',
  ]
  expect(await answer('a.ndjson', '--select', columns.join(), '--limit', '1')).toBe(
    'true\t201\t6\tSyntaxError\t1\n',
  )
})

test('a value within a text is as it would be printed', async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the query's template
  const times = '"at " + time, `${time}`, String(time).slice(0, 13)'
  expect(await answer('access.log', '--select', times, '--tz', '+02:00')).toBe(
    'at 2015-05-20T19:05:09.000+02:00\t2015-05-20T19:05:09.000+02:00\t2015-05-20T19\n',
  )
  expect(await answer('a.ndjson', '--select', '"<" + ms + ">"')).toBe('<>\n<>\n')
  expect(await answer('a.ndjson', '--agg', 'max(String(v)), max(v) + "!"')).toBe('007\t007!\n')
  expect(await answer('a.csv', '--select', 'name + zip, zip + zip')).toBe('Al007\t14\n')
})

test('a mark for no value is absent in a sum of fields, and text beside a word', async () => {
  const box = sandbox({ 'in.csv': 'a,b\n1,2\nN/A,5\n-,-\nNA,x\n' })
  const { stdout, stderr } = await box.riffle(['query', 'in.csv', '--select', 'a + b'])
  expect(stdout).toBe('3\n\n\nNAx\n')
  expect(stderr.match(/\d in [ab]/g).sort()).toEqual(['1 in b', '2 in a'])
})

test('== null is true of whatever is absent, and === null of JSON only if it is null', async () => {
  expect(await answer('access.log', '--select', 'referrer == null, agent == null')).toBe('true\tfalse\n')
  expect(await answer('a.ndjson', '--select', 'path == null, path === null, ms === null')).toBe(
    'false\tfalse\tfalse\ntrue\tfalse\ttrue\n',
  )
})

test('--sort finds a column by its quoted name, and count(*) is count()', async () => {
  expect(await answer('a.ndjson', '--select', "s as 'the code'", '--sort', '"the code" desc')).toBe(
    '404\n200\n',
  )
  expect(await answer('a.ndjson', '--by', 's', '--sort', 'COUNT(*) desc, s desc')).toBe('404\t1\n200\t1\n')
})

test('--unnest takes a list', async () => {
  expect(await answer('a.ndjson', '--unnest', 'tags as a, tags as b', '--select', 'a + b')).toBe(
    'aa\nab\nba\nbb\n',
  )
})

test.each([
  [{ where: ['s in [1, 2] && path.includes("a")'], by: ['bucket(time, "1h")'], agg: ['p95(a * b)'] }, true],
  [{ unnest: ['line.split(" ") as word'], select: ['line'] }, false],
  [{ select: ['id << 1000000000'] }, false],
  [{ select: ['path.repeat(1e8)'] }, false],
  [{ where: ['/(a+)+$/.test(path)'] }, false],
  [{ select: ['(() => { for (;;); })()'] }, false],
  [{ select: ['[...tags]'] }, false],
])('whether the cost of %j follows the size of its input', (options, isBounded) => {
  expect(plan(options).isBounded).toBe(isBounded)
})

test('the table keeps the digits of an exact sum', () => {
  let shown = ''
  const target = new Writable({
    write(chunk, _encoding, done) {
      shown += chunk
      done()
    },
  })
  const view = new TableView(target, { columns: ['sum'], firstAggregate: 0, width: 80 })
  view.write('[["number","12345678901234567.25"]]\n')
  view.flush()
  expect(shown).toContain('12,345,678,901,234,567.25')
})

test('riffle check says why it cannot check a printed query', async () => {
  const box = sandbox(FILES)
  box.write('job.js', (await box.riffle(['query', 'a.ndjson', '--by', 's', '--explain'])).stdout)
  const { status, stderr } = await box.riffle(['check', 'job.js', 'a.ndjson'])
  expect([status, stderr]).toEqual([2, expect.stringContaining('printed by riffle query --explain')])
})
