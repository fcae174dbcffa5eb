import fc from 'fast-check'
import { expect, test } from 'vitest'
import { toLines, toNdjson, toTsv } from '../../../dist/lib/index.js'
import { OutputBuffer } from '../../../dist/lib/output/format.js'
import { encodedPair } from '../../kernel/records.js'
import { SEEDED } from '../../support/arbitraries.js'

function written(format, key, value) {
  const out = new OutputBuffer()
  format.open(out).write(key, value)
  return String(out.written())
}

/** What the undecoded path writes, or undefined if it declines. */
function copied(format, key, value) {
  const [block, out] = [encodedPair(key, value), new OutputBuffer()]
  if (format.open(out).writeEncoded(block, 0, 0) === block.end) return String(out.written())
  expect(out.at).toBe(0)
  return undefined
}

test.each([
  [toTsv(), 'a\tb\\\r\n', undefined, 'a\\tb\\\\\\r\\n\n'],
  [
    toTsv(),
    [1, null, new Date(0)],
    [2n ** 70n, { a: [1] }],
    '1\t\t1970-01-01T00:00:00.000Z\t1180591620717411303424\t{"a":[1]}\n',
  ],
  [toLines(), 'a\tb\\', null, 'a\tb\\\n'],
  [toLines(), 'key', 5, 'key\t5\n'],
  [toNdjson(), 'key', 2n ** 70n, '{"key":"key","value":1180591620717411303424}\n'],
])('%#: a pair as text', (format, key, value, expected) => {
  expect(written(format, key, value)).toBe(expected)
})

test('what a format cannot hold is refused', () => {
  expect(() => written(toLines(), 'two\nlines')).toThrow('line break')
  expect(() => written(toNdjson(), 'key', Number.NaN)).toThrow('cannot hold NaN')
  expect(() => written(toTsv(), 'key', '\ud800')).toThrow('surrogate')
})

test.each([
  [toTsv(), []],
  [toLines(), ['\n', '\r']],
])(
  '%#: copying a pair undecoded gives the same text, and declines only what needs more',
  (format, declined) => {
    const text = fc.string({ unit: fc.constantFrom(...'aaaaaaaaaaaaé]\t\n\r\\\x0b\0\x01'), maxLength: 9 })
    fc.assert(
      fc.property(text, fc.option(text, { nil: undefined }), (key, value) => {
        const isPlain = !declined.some((char) => `${key}${value}`.includes(char))
        expect(copied(format, key, value)).toBe(isPlain ? written(format, key, value) : undefined)
      }),
      { ...SEEDED, numRuns: 1000 },
    )
  },
)
