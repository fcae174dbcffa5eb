import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ndjson, parseJsonLine as parse } from '../../dist/lib/formats/ndjson.js'
import { edited, logFile, outcome, readLog } from './log-support.js'

test('every value is a record and blank lines pass, at every split size', async () => {
  const path = logFile('\ufeff{"é":[1]}\r\n\n \t\nnull\n{oops\n0\n"x"')
  for (const splitSize of [1, 2, 5, Infinity]) {
    const found = await readLog(path, ndjson(), { splitSize, skipBad: 1 })
    expect(found.records).toEqual([{ é: [1] }, null, 0, 'x'])
    expect(found.texts).toEqual(['{"é":[1]}', 'null', '0', '"x"'])
    expect(found.rejected).toMatchObject([{ line: 5, reason: expect.stringContaining('not JSON') }])
  }
})

test.each([
  ['9007199254740991', 9007199254740991],
  ['9007199254740992', 9007199254740992n],
  ['[-9007199254740993, 1]', [-9007199254740993n, 1]],
  [
    '[12345678901234567890.5,12345678901234567890e1]',
    [Number('12345678901234567890.5'), 1.2345678901234568e20],
  ],
  ['[0.12345678901234567890, 1e-00000000000000000001]', [Number('0.12345678901234567890'), 0.1]],
  [
    '["a\\": 12345678901234567890\\\\",12345678901234567890]',
    ['a": 12345678901234567890\\', 12345678901234567890n],
  ],
  ['{"a":12345678901234567890,"a":1}', { a: 1 }],
  [`1${'0'.repeat(400)}`, 10n ** 400n],
])('only large integers become bigints: %s', (line, expected) => {
  expect(parse(line)).toEqual(expected)
})

test('__proto__ and constructor are data', () => {
  const record = parse('{"__proto__":12345678901234567890,"constructor":{"__proto__":{"a":1}}}')
  expect(Object.entries(record)[0]).toEqual(['__proto__', 12345678901234567890n])
  expect(JSON.stringify(record.constructor)).toBe('{"__proto__":{"a":1}}')
})

test('deep nesting does not overflow the stack', () => {
  const depth = 50_000
  let value = parse(`${'['.repeat(depth)}12345678901234567890${']'.repeat(depth)}`)
  for (let level = 0; level < depth; level++) value = value[0]
  expect(value).toBe(12345678901234567890n)
})

test('indented JSON is refused with the way out', () => {
  expect(() => parse('[')).toThrow(/one whole value on each line/)
  expect(() => parse('{"a":1},')).toThrow(/one whole value on each line/)
})

test('a large integer is exact beside any JSON', () => {
  const property = fc.property(fc.json(), fc.bigInt({ min: 2n ** 53n, max: 2n ** 90n }), (json, large) => {
    const [value, exact] = parse(`[${JSON.stringify(json)}, ${-large}]`)
    expect([value, exact]).toEqual([json, -large])
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test('a damaged line is read as JSON.parse reads it, or refused', () => {
  const line = '{"a":[12345678901234567890,"\\"12345678901234567890"],"b":-1.5e3}'
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\,.e-0 ')), { maxLength: 2 })
  const rounded = (value) =>
    JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? Number(part) : part))
  for (const some of fc.sample(edits, { seed: 1, numRuns: 1000 })) {
    const text = edited(line, some)
    const { record, refused } = outcome(parse, text)
    if (refused) expect(() => JSON.parse(text)).toThrow()
    else expect(rounded(record)).toBe(JSON.stringify(JSON.parse(text)))
  }
})
