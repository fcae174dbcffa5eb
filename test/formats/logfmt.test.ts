import fc from 'fast-check'
import { expect, test } from 'vitest'
import { logfmt, logfmtParser } from '../../dist/lib/formats/logfmt.js'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { logFile, outcome, readLog } from './log-support.js'

const parse = logfmtParser()

test.each([
  ['at=info  path=/a?b=c\tms=12', { at: 'info', path: '/a?b=c', ms: '12' }],
  [String.raw`msg="a \"b\"\n\u00e9 C:\dir\\" n=1`, { msg: 'a "b"\né C:\\dir\\', n: '1' }],
  ['debug a= b="" c=1 c=2', { debug: '', a: '', b: '', c: '2' }],
  [String.raw`"user id"=1 "a=\"b\""="x y" ""=`, { 'user id': '1', 'a="b"': 'x y', '': '' }],
])('%s', (line, expected) => {
  expect(parse(line)).toStrictEqual(expected)
})

test('__proto__ and constructor are data', () => {
  expect(JSON.stringify({ ...parse('__proto__=a constructor=b') })).toBe(
    '{"__proto__":"a","constructor":"b"}',
  )
})

test.each([
  ['just words', /no key=value/],
  ['a=1 msg="cut', /value of msg has no closing quote/],
  ['a = 1', /= at column 3 follows no key/],
  ['a=1 "two words" b=2', /quote at column 5/],
  ['{"a":"b=c"}', /quote at column 2/],
])('refuses %s', (line, message) => {
  expect(() => parse(line)).toThrow(message)
})

test('gives the same records at every split size', async () => {
  const path = logFile('a=é\r\n \nb="x y"')
  for (const splitSize of [1, 3, Infinity]) {
    const found = await readLog(path, logfmt(), { splitSize })
    expect(found).toMatchObject({ records: [{ a: 'é' }, { b: 'x y' }], texts: ['a=é', 'b="x y"'] })
  }
})

test('is recognised though its lines open with a quoted key', () => {
  expect(formatsFitting('a.log', ['"user id"=1 ms=2', '"user id"=2 ms=3'])).toMatchObject([
    { name: 'logfmt' },
  ])
})

test('any pairs come back as they were written', () => {
  const pairs = fc.array(fc.tuple(fc.stringMatching(/^[\w.]{1,4}$/), fc.string({ unit: 'binary' })), {
    minLength: 1,
  })
  const property = fc.property(pairs, (entries) => {
    const line = entries.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(' ')
    expect(parse(line)).toEqual(Object.fromEntries(entries))
  })
  fc.assert(property, { seed: 1 })
})

test('any text gives a record or names its fault', () => {
  for (const line of fc.sample(fc.string({ unit: fc.constantFrom(...'ab= "\\') }), {
    seed: 1,
    numRuns: 2000,
  })) {
    const { record, refused } = outcome(parse, line)
    if (refused) expect(refused).toMatch(/not logfmt|no closing quote/)
    else expect(record === undefined).toBe(line.trim() === '')
  }
})
