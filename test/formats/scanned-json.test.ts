import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ndjson } from '../../dist/lib/formats/ndjson.js'
import { choicesOf, expectScansAgree, fuzz, isObject, slowLines, withDamaged } from './scan-support.js'

/** Every value that a name leads to, with each of its dots between two keys or within one. */
function valuesNamed(value, name) {
  if (!isObject(value)) return []
  return Object.entries(value).flatMap(([key, inner]) => {
    if (key === name) return [inner]
    return name.startsWith(`${key}.`) ? valuesNamed(inner, name.slice(key.length + 1)) : []
  })
}

const model = {
  pathOf: (name) => name.split('.'),
  cellOf(record, name) {
    const values = valuesNamed(record, name)
    return values.length > 1 ? 'a line in which a name is ambiguous must be declined' : values[0]
  },
}

const NAMES = ['a', 'b', 'a.b', 'a.b.c', 'a.é', '', '__proto__', 'a key that is longer than two vectors']
const ORDINARY = [
  '{}',
  '{"a":1,"b":"x"}',
  '{"b":true,"z":null,"a":false}',
  ' { "a" : [ 1 , { } , [ ] ] ,\t"b": { "a": "inner" } } ',
  '{"a":{"b":{"c":-0.50,"d":1e3},"é":"日本語 😀"},"b":null}',
  '{"a.b":{"c":12345678901234567890},"b":-1.5E-7,"":0}',
  '{"a":{"b.c":[9007199254740993,"1"]},"b":0.1234567890123456789}',
  '{"a.b.c":"","b":-0,"__proto__":{"a":1}}',
  String.raw`{"a":"\"\\\/\b\f\n\r\t\u0000\u00e9\u20AC\ud83d\ude00","z":{"\u0061":"\ud83d"},"b":"\\"}`,
  '{"a key that is longer than two vectors":"and a value that is longer than that, too","z":[[true],"]"]}',
]
const ODD = [
  '{"a":1,"a":2}',
  '{"a":{"b":1},"a.b":2}',
  String.raw`{"\u0061":1}`,
  String.raw`{"a":"\ud83d"}`,
  `{"z":${'['.repeat(99)}${']'.repeat(99)}}`,
  '\ufeff{"a":1}',
  '[{"a":1}]',
  'null',
]
const PIECES = [
  ...'{}[]":,\\ \t-+.019eEuab/é\0\x1f\x7f\xa0\r',
  ...['"a":', '"b":{', ',"a":2', 'true', 'false', 'null', '\\"', '\\u00', '\\ud83d', '\\ude00', '999999999'],
]

test('the kernel reads ordinary lines by itself, and leaves odd ones', async () => {
  expect(await slowLines(ndjson(), NAMES, [...ORDINARY, ...ODD].join('\n'))).toEqual(ODD)
})

test('it agrees with the parser on damaged lines', async () => {
  const lines = withDamaged([...ORDINARY, ...ODD], PIECES)
  await expectScansAgree(ndjson(), lines.join('\n'), [...choicesOf(NAMES), ['a.b.c', 'a.é', 'a.b.c']], model)
})

test('it agrees with the parser on any nesting of keys', async () => {
  const key = fc.constantFrom('a', 'b', 'c', 'a.b', 'b.c', 'a.b.c', 'a.', '')
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(key, tie('value'), { maxKeys: 3 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.double(), fc.string({ unit: 'binary' }), fc.jsonValue({ maxDepth: 2 })),
      tie('object'),
    ),
  }))
  const lines = fc.sample(object, fuzz).map((one) => JSON.stringify(one))
  await expectScansAgree(ndjson(), lines.join('\n'), choicesOf(['a', 'a.b', 'a.b.c', 'b.c', 'a..b']), model)
})
