import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { json } from '../../dist/lib/index.js'
import { attempt, recordsIn } from './in-memory.js'
import { expectScansAgree, fuzz, slowLines, withDamaged } from './scan-support.js'

const CHUNKS = [1, 2, 7, 64, 1 << 16]
const EVENT = { eventVersion: '1.08', eventTime: '2024-03-01T10:00:00Z', eventName: 'PutObject' }
const TRAIL = JSON.stringify({ Records: [EVENT, EVENT] })
const DIGEST = '{"awsAccountId":"1","digestStartTime":"2024-03-01T10:00:00Z","logFiles":[{"s3Bucket":"b"}]}'

/** What is read, which must not depend on how the bytes arrive. */
async function readAnyhow(text, options = {}, limits = {}) {
  const results = []
  for (const chunkBytes of CHUNKS) {
    const { error, ...found } = await attempt(json(options), text, { ...limits, chunkBytes })
    found.rejected.sort((a, b) => a.place.offset - b.place.offset)
    results.push({ ...found, error: error && `${error.place.line}: ${error.message}` })
  }
  for (const result of results) expect(result, text).toEqual(results[0])
  return results[0]
}

test.each([
  ['[{"a":1},{"a":2}]', {}, [{ a: 1 }, { a: 2 }]],
  [' [ ]\n[\n]', {}, []],
  ['[1, "],\\"", null, [2], 12345678901234567890]', {}, [1, '],"', null, [2], 12345678901234567890n]],
  ['{"a":"é"}{"a":2}\r\n\ufeff{\r\n "a": 3\r\n}[4][5]', {}, [{ a: 'é' }, { a: 2 }, { a: 3 }, 4, 5]],
  ['[1,2] {"a":1}[]', { documents: true }, [[1, 2], { a: 1 }, []]],
  [`${TRAIL}{"Records":[]}\n${DIGEST}${TRAIL}`, {}, [EVENT, EVENT, EVENT, EVENT]],
  [DIGEST, {}, []],
  [
    '{"Records":[{"eventVersion":"2.1","eventTime":1}]}',
    {},
    [{ Records: [{ eventVersion: '2.1', eventTime: 1 }] }],
  ],
  ['{"items":[0],"data":{"x":{"items":[0]},"items":[1,2],"n":-1.5e3}}', { records: 'data.items' }, [1, 2]],
  ['{"data.items":[1]}{"d\\u0061ta":{"items":[2]}}', { records: '.data.items[]' }, [1, 2]],
  ['[{"a":[{"é":[1]},{"é":[[2]]}]}]{"a":[]}{"a":{"é":null}}[]', { records: 'a.é' }, [1, [2]]],
  ['[1]', { records: '.' }, [1]],
])('%s with %j', async (text, options, records) => {
  expect(await readAnyhow(text, options)).toMatchObject({ records, rejected: [], error: undefined })
})

test.each(['\n', '\r\n', '\r'])(
  'a record has its own line and offset, and its text is one line: %j',
  async (end) => {
    const text = '[\n  {\n    "a": "x  y"\n  },\n\n  2\n]'.replaceAll('\n', end)
    const { places, texts } = await readAnyhow(text)
    expect(texts).toEqual(['{ "a": "x  y" }', '2'])
    expect(places).toEqual([
      { line: 2, offset: text.indexOf('{') },
      { line: 6, offset: text.indexOf('2') },
    ])
  },
)

test.each([
  ['[{"a":1},\n{"a":2}', /^2: the JSON is cut short/],
  ['{"a":1}\n{"a":"x', /^2: the JSON is cut short/],
  ['[{"a":1},\n{"a":"x,\n"b":2}]', /^2: .*expected a closing quote, but found the end of the line/],
  ['[{"a":1},\n{"a":2,\n{"a":3}]', /^3: it is not JSON at byte 18: expected a name in quotes, but found "{"/],
  ['[{"a":1}\n}', /^2: .*expected "," or "\]"/],
  ['[{"a":1}]\nDone', /^2: .*expected "{" or "\["/],
])('%j fails the file, after its first record', async (text, problem) => {
  const { records, error } = await readAnyhow(text)
  expect(error).toMatch(problem)
  expect(records[0]).toEqual({ a: 1 })
})

test('a malformed element is a bad record, at the line of its fault', async () => {
  const { records, rejected } = await readAnyhow('[1,\n{\n"a": NaN\n},\n2\n3,,4,\n]')
  expect(records).toEqual([1, 4])
  expect(rejected.map(({ place, reason }) => `${place.line}: ${reason.split(': ')[1]}`)).toEqual([
    "3: expected a value, but found 'NaN'",
    '6: expected "," or "]", but found "3"',
    '6: expected a value, but found ","',
    '7: expected a value, but found "]"',
  ])
})

test('a wrong path is answered with the arrays that are there', async () => {
  const { rejected } = await readAnyhow('{"tags":[],"data":{"items":[{"ids":[1]}]}}', { records: 'items' })
  expect(rejected[0].reason).toMatch(/no array at items\. .*: tags, data\.items, data\.items\.ids$/)
})

test('a record that is too long is skipped, and a document is told where its arrays are', async () => {
  const long = `{"rows":[${'1,'.repeat(50)}1]}`
  const { records, rejected } = await readAnyhow(`[1,${long},2]\n${long}{}`, {}, { maxRecordBytes: 40 })
  expect(records).toEqual([1, 2, {}])
  expect(rejected).toMatchObject([
    { place: { line: 1, offset: 3 }, reason: expect.stringMatching(/longer than.*maxRecord }$/) },
    { place: { line: 2 }, reason: expect.stringMatching(/records } one of its arrays: rows$/) },
  ])
})

test('any array is read as JSON.parse reads it', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.jsonValue()),
    fc.nat(2),
    fc.nat(99),
    async (values, indent, size) => {
      const text = JSON.stringify({ before: values, rows: values, after: values }, null, indent)
      const records = await recordsIn(json({ records: 'rows' }), text, { chunkBytes: size + 1 })
      const rounded = (_, part) => (typeof part === 'bigint' ? Number(part) : part)
      expect(JSON.stringify(records, rounded)).toBe(JSON.stringify(values))
    },
  )
  await fc.assert(property, { seed: fuzz.seed, numRuns: 100 })
})

test('a damaged document is read as JSON.parse reads it, or refused', async () => {
  const value = { n: -1.5, s: 'a\\"]\n', rows: [{ a: [1, { b: '},\\' }] }, 'x', 10, {}], z: [true, null] }
  const texts = [0, 1].map((indent) => JSON.stringify(value, null, indent))
  for (const text of withDamaged(texts, [...'"\\,:[]{} \n\r0eu'])) {
    const { records, rejected, error } = await readAnyhow(text, { records: 'rows' }, { maxRecordBytes: 90 })
    let expected = null
    try {
      expected = text.trim() === '' ? [] : JSON.parse(text).rows
    } catch {}
    if (Array.isArray(expected)) expect([records, rejected, error], text).toEqual([expected, [], undefined])
    else expect(error ?? rejected[0], text).toBeDefined()
  }
})

test('the kernel scans indented records, and agrees with the parser', async () => {
  const text = JSON.stringify([{ a: 1, b: { c: 'é' } }, { a: [2] }, { b: null }], null, 2)
  expect(await slowLines(json(), ['a', 'b.c'], text)).toEqual([])
  await expectScansAgree(json(), `${text}[3,{"a":01},{"a":12345678901234567890}]`, [['a'], ['a', 'b'], []])
})

test.each([{}, { lines: true }])("journalctl's message in bytes is text, with %j", async (options) => {
  const text = '{"__REALTIME_TIMESTAMP":"1","MESSAGE":[27,195,169]}\n{"MESSAGE":[65]}\n{"MESSAGE":"x"}\n'
  const records = await recordsIn(json(options), text)
  expect(records.map(({ MESSAGE }) => MESSAGE)).toEqual(['\x1bé', [65], 'x'])
  await expectScansAgree(json(options), text, [['MESSAGE']])
})

test('options that contradict each other are refused', () => {
  expect(() => json({ records: 'a', lines: true })).toThrow('{ records } cannot go with { lines }')
})

describe('recognition', () => {
  const formatsOf = (text) => formatsFitting('file', text.split('\n')).map(({ name }) => name)

  test.each([
    ['[]', 'json'],
    ['[{"a":1},\n{"a":2}]', 'json'],
    ['[{"a":NaN}]', 'json'],
    ['{"a":1}{"a":2}', 'json'],
    ['{}\n[]\n{\n "a": 1\n}', 'json'],
    ['{ "rows": [\n{"a":1},\n{"a":2}\n]}', 'json'],
    [`${DIGEST}\n${TRAIL}`, 'json'],
    [DIGEST, 'ndjson'],
    ['{"data":{"items":[1]}}', 'ndjson'],
    ['[1,2]\n[3,4]', 'ndjson'],
    ['[{"a":1}]\n[]', 'ndjson'],
    ['{"a":\n{"a":2}\n{"a":3}', 'ndjson'],
    ['{"__REALTIME_TIMESTAMP":"1"}', 'journal'],
  ])('%j is %s', (text, name) => expect(formatsOf(text)).toEqual([name]))

  test.each(['[    0.000000] Linux version 6', '[section]\nkey=value', '[1] one\n[2] two'])(
    '%j is not JSON',
    (text) => expect(formatsOf(text)).not.toContain('json'),
  )
})
