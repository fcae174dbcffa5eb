// The parts that work on bytes, without any process.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Metrics } from '../../../dist/lib/base/metrics.js'
import { ByteSpan } from '../../../dist/lib/bytes/byte-span.js'
import { ByteWriter } from '../../../dist/lib/bytes/byte-writer.js'
import { copyBytesKey, writeKey } from '../../../dist/lib/bytes/keys.js'
import { AggregateStage } from '../../../dist/lib/hadoop/streaming/aggregate.js'
import { doubleText, floatText } from '../../../dist/lib/hadoop/streaming/java-text.js'
import { FieldFinder, parseKeyFields, writeSortable } from '../../../dist/lib/hadoop/streaming/key-fields.js'
import { PROTOCOLS } from '../../../dist/lib/hadoop/streaming/protocols.js'
import { RepeatCounter } from '../../../dist/lib/hadoop/streaming/repeats.js'
import { sinkStage } from '../../../dist/lib/hadoop/streaming/stage.js'
import { itemText } from '../../../dist/lib/hadoop/streaming/typed-bytes.js'

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')

function spanOf(content) {
  const buffer = new ByteWriter()
  buffer.append(Buffer.from(content))
  return new ByteSpan().over(buffer, 0, buffer.at)
}

function collector(encoding) {
  const pairs = []
  return {
    pairs,
    stage: sinkStage((...sides) => pairs.push(sides.map((side) => side.asBuffer().toString(encoding)))),
  }
}

/** Decodes bytes that arrive in two pieces, and checks that the place of the cut does not matter. */
function decode(protocol, bytes, io = {}) {
  const results = Array.from({ length: bytes.length + 1 }, (_, cut) => {
    const { pairs, stage } = collector(protocol.endsWith('text') ? 'utf8' : 'hex')
    const decoder = PROTOCOLS[protocol].decoder(stage, { outputSeparator: '\t', keyFields: 1, ...io })
    const buffer = new ByteWriter()
    for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut)]) {
      buffer.append(piece)
      buffer.discard(decoder(buffer, false))
    }
    expect(decoder(buffer, true)).toBe(buffer.at)
    return pairs
  })
  for (const result of results) expect(result).toEqual(results[0])
  return results[0].map((pair) => pair.join('|'))
}

test('lines end at LF, CRLF, CR or the end of the output', () => {
  expect(decode('text', Buffer.from('a\tb\tc\r\n\n\td\re\t\nf'))).toEqual(['a|b\tc', '|', '|d', 'e|', 'f|'])
  expect(decode('keyonlytext', Buffer.from('a\tb\r'))).toEqual(['a\tb|'])
})

test('a line with too few separators is all key', () => {
  const io = { outputSeparator: '::', keyFields: 2 }
  expect(decode('text', Buffer.from('a::b:::c\na::b:\n'), io)).toEqual(['a::b|:c', 'a::b:|'])
})

test('rawbytes and typedbytes are cut into pairs', () => {
  expect(decode('rawbytes', hex('00000002 0a00 00000000 00000000 00000001 ff'))).toEqual(['0a00|', '|ff'])
  expect(decode('typedbytes', hex('07 00000001 61  09 0a 00000001 01ff 0201 09ff ff'))).toEqual([
    '070000000161|090a0000000101ff020109ffff',
  ])
})

test.for([
  ['rawbytes', '00000001 61', 'in the middle of a pair'],
  ['rawbytes', 'ffffffff', 'a length is -1'],
  ['typedbytes', '0101 08 7fffffff 0101', 'in the middle of a pair'],
  ['typedbytes', '0b', '11 is not a type code'],
  ['typedbytes', '09'.repeat(1100), 'nested more than'],
])('broken %s is an error, never the end of the output', ([protocol, bytes, message]) => {
  expect(() => decode(protocol, hex(bytes))).toThrow(message)
})

test('numbers and typed items are printed as Java prints them', () => {
  expect([16, -0, 0.001, 0.00099, 9999999.5, 1e7, -1.5e300].map(doubleText).join(' ')).toBe(
    '16.0 -0.0 0.001 9.9E-4 9999999.5 1.0E7 -1.5E300',
  )
  expect([0.1, 1 / 3, 0].map(Math.fround).map(floatText)).toEqual(['0.1', '0.33333334', '0.0'])
  const item = spanOf(hex('09 0a 00000002 010a 0201 0109 00 00000002 00fe 03 ffffffff ff'))
  expect(itemText(item, 0, item.end)).toBe('[{9=00fe, 10=true}, -1]')
})

test('a span is the same key as a Buffer, and comes back whole', () => {
  const property = fc.property(fc.uint8Array({ max: 3 }), (bytes) => {
    const [fromSpan, fromBuffer, back] = [new ByteWriter(), new ByteWriter(), new ByteWriter()]
    writeKey(fromSpan, spanOf(bytes))
    writeKey(fromBuffer, bytes)
    copyBytesKey(back, fromSpan, 0, fromSpan.at)
    return fromSpan.written().equals(fromBuffer.written()) && back.written().equals(bytes)
  })
  fc.assert(property, { seed: 1 })
})

function sortable(options, key) {
  const [finder, out] = [new FieldFinder(' '), new ByteWriter()]
  finder.open(spanOf(key))
  writeSortable(out, finder, parseKeyFields('options', options))
  return out.written()
}

test.for([
  [
    '-k2,2n',
    [
      'a',
      'a -10',
      'a -9.5',
      'a -9',
      'a x',
      'a .05',
      'a 1e3',
      'a 02',
      'a 9007199254740992',
      'a 9007199254740993',
    ],
  ],
  ['-k2,2nr -k1,1', ['b 10', 'a 9', 'b 9.0', 'a -1', 'a']],
  ['-r', ['b', 'ab', 'a', '']],
  ['-n -k1.2,1.3r -k2', ['xzz 1', 'ybbz 9', 'xbba 10']],
])('%s sorts as Hadoop does', ([options, keys]) => {
  const sorted = keys.toReversed().sort((a, b) => sortable(options, a).compare(sortable(options, b)))
  expect(sorted).toEqual(keys)
})

test('the bytes of any two numbers sort as their values do', () => {
  const number = fc.integer({ min: -20_000, max: 20_000 }).map((hundredths) => hundredths / 100)
  const property = fc.property(number, number, (a, b) => {
    return sortable('-n', a.toFixed(3)).compare(sortable('-n', String(b))) === Math.sign(a - b)
  })
  fc.assert(property, { seed: 1, examples: [[1.5, 1.5]] })
})

test.for([
  ['repeat', (index) => ['', 'a', 'ab', 'a'.repeat(28), 'b'.repeat(40), `k${index % 9}`][index % 6], true],
  ['do not repeat', (index) => (index % 10 === 0 ? 'a' : `k${index}`), false],
])("when pairs %s, each key's values leave the cache complete and in order", async ([, keyAt, shrinks]) => {
  const valueAt = (index) => (index % 5003 === 0 ? 'long'.repeat(9) : index % 3001 < 9 ? '' : '1')
  const [given, passed, metrics] = [new Map(), new Map(), new Metrics()]
  const note = (lists, key, values) => lists.set(key, (lists.get(key) ?? '') + values)
  let records = 0
  const next = sinkStage((key, value, times = 1) => {
    records++
    note(passed, String(key.asBuffer()), `${value.asBuffer()},`.repeat(times))
  })
  const counter = new RepeatCounter(16 << 10, metrics, next)
  const [buffer, key, value] = [new ByteWriter(), new ByteSpan(), new ByteSpan()]
  const total = 110_000
  for (let index = 0; index < total; index++) {
    buffer.at = 0
    buffer.text(keyAt(index) + valueAt(index))
    counter.take(key.over(buffer, 0, keyAt(index).length), value.over(buffer, key.end, buffer.at))
    note(given, keyAt(index), `${valueAt(index)},`)
    if (index % 1000 === 0) await counter.settle()
  }
  await counter.end()
  expect(passed.size).toBe(given.size)
  expect([...given].find(([name, values]) => passed.get(name) !== values)).toBeUndefined()
  expect(records + metrics.counters.get('MAP_OUTPUT_RECORDS')).toBe(total)
  expect(records < total / 2).toBe(shrinks)
})

async function aggregate(role, pairs) {
  const output = collector('utf8')
  const stage = new AggregateStage(role, output.stage)
  for (const [key, value] of pairs) stage.take(spanOf(key), spanOf(value))
  await stage.end()
  return output.pairs
}

test.for([
  ['LongValueSum', ['9007199254740993', '+1', '-3'], '9007199254740991'],
  ['LongValueMax', ['-9', '-10'], '-9'],
  ['LongValueMin', ['9', '10'], '9'],
  ['DoubleValueSum', ['15.5', '5e-1'], '16.0'],
  ['StringValueMax', ['9', '10'], '9'],
  ['StringValueMin', ['9', '10'], '10'],
  ['UniqValueCount', ['a', 'b', 'a'], '2'],
  ['ValueHistogram', ['a', 'b\t2', 'b'], '2\t1\t3\t3\t2.0\t1.0'],
])('%s gives one result, combined or not', async ([name, values, result]) => {
  const pairs = values.map((value) => [`${name}:a:b`, value])
  expect(await aggregate('reducer', pairs)).toEqual([['a:b', result]])
  expect(await aggregate('reducer', await aggregate('combiner', pairs))).toEqual([['a:b', result]])
})

test('aggregate names what it cannot fold', async () => {
  await expect(aggregate('reducer', [['LongValueSum:a', '1.5']])).rejects.toThrow(
    /'LongValueSum:a': '1.5' is not a whole/,
  )
  await expect(aggregate('reducer', [['Sum:a', '1']])).rejects.toThrow('The functions are LongValueSum')
})
