import { expect, test } from 'vitest'
import { ByteWriter } from '../../../dist/lib/bytes/byte-writer.js'
import { readVint, writeVint } from '../../../dist/lib/bytes/writables.js'
import { sequenceFile } from '../../../dist/lib/formats/sequence-file/sequence-file.js'
import { OutputBuffer } from '../../../dist/lib/output/format.js'
import { toSequenceFile } from '../../../dist/lib/output/formats/sequence-file.js'
import { attempt, partOf, recordsIn } from '../../formats/in-memory.js'

const roundTrip = (options, pairs) => recordsIn(sequenceFile(), partOf(toSequenceFile(options), pairs).file)

test.each([
  [{}, 600],
  [{ compression: 'record' }, 600],
  [{ compression: 'record', codec: 'gzip' }, 600],
  [{ compression: 'block' }, 3000],
  [{ compression: 'block', codec: 'gzip', metadata: { clé: 'x' } }, 3000],
])('parts written with %j join into one splittable file', async (options, count) => {
  const pairs = Array.from({ length: count }, (_, index) => [`${index} `.repeat(150), index])
  const parts = [pairs.slice(0, 10), pairs.slice(10)].map((some) => partOf(toSequenceFile(options), some))
  expect(parts[1].header).toEqual(parts[0].header)
  const file = Buffer.concat([parts[0].file, parts[1].body])
  const { records, perSplit, error } = await attempt(sequenceFile(), file, { splitBytes: file.length >> 3 })
  expect({ records, error }).toEqual({ records: pairs })
  expect(perSplit.filter(Boolean).length).toBeGreaterThan(1)
})

test.each(['none', 'record', 'block'])(
  'an empty part is a valid file with %s compression',
  async (compression) => {
    const { file } = partOf(toSequenceFile({ compression }), [])
    expect(file.toString('latin1', 0, 4)).toBe('SEQ\x06')
    expect(await recordsIn(sequenceFile(), file)).toEqual([])
  },
)

test.each([
  ['Text', 'é'],
  ['BytesWritable', Buffer.of(0, 255)],
  ['NullWritable', null],
  ['BooleanWritable', true],
  ['LongWritable', -(2n ** 63n)],
  ['LongWritable', 3],
  ['DoubleWritable', 0.1],
])('%s is chosen for %o', async (name, value) => {
  expect(
    partOf(toSequenceFile(), [[value, value]])
      .header.toString()
      .split(name),
  ).toHaveLength(3)
  expect(await roundTrip({}, [[value, value]])).toEqual([[value, value]])
})

test.each([
  ['IntWritable', -(2 ** 31), 2 ** 31],
  ['ShortWritable', 32767, 32768],
  ['ByteWritable', -128, 0.5],
  ['FloatWritable', 0.5, '1'],
  ['VIntWritable', -300, 2 ** 31],
  ['VLongWritable', 2n ** 63n - 1n, 2n ** 63n],
  ['Text', '', '\ud800'],
])('%s holds %o and refuses %o', async (valueClass, good, bad) => {
  expect(await roundTrip({ valueClass }, [['k', good]])).toEqual([['k', good]])
  expect(() => roundTrip({ valueClass }, [['k', bad]])).toThrow(`Hadoop's ${valueClass} cannot hold`)
})

test.each([
  [127, '7f'],
  [-112, '90'],
  [128, '8f80'],
  [300, '8e012c'],
  [-113, '8770'],
  [2 ** 48, '8901000000000000'],
  [-(2n ** 63n), '807fffffffffffffff'],
])('the vint for %o is %s', (value, hex) => {
  const out = new ByteWriter()
  writeVint(out, value)
  expect(out.written().toString('hex')).toBe(hex)
  expect(readVint(out.written(), 0)).toBe(value)
})

test('a refused pair says what to do, and leaves the writer usable', async () => {
  const out = new OutputBuffer()
  const writer = toSequenceFile().open(out)
  expect(() => writer.write(1, { a: 1 })).toThrow('toRecords()')
  writer.write('a', 1)
  expect(() => writer.write('b', 1.5)).toThrow("{ valueClass: 'DoubleWritable' }")
  expect(() => writer.write(2, 2)).toThrow('keyClass')
  writer.write('c', 3)
  writer.end()
  const records = await recordsIn(sequenceFile(), Buffer.concat([out.header, out.written()]))
  expect(records.join(' ')).toBe('a,1 c,3')
})

test("a value that holds the file's own sync is refused, until the metadata differs", async () => {
  const filler = ['k', Buffer.alloc(110_000)]
  const pairs = [['nested', partOf(toSequenceFile(), [filler, filler]).file]]
  expect(() => roundTrip({}, pairs)).toThrow('own sync marker')
  const [[, nested]] = await roundTrip({ metadata: { level: '2' } }, pairs)
  expect(nested.equals(pairs[0][1])).toBe(true)
})

test('wrong options are refused at once', () => {
  expect(() => toSequenceFile({ compression: 'BLOCK' })).toThrow('Choose from none, record, block')
  expect(() => toSequenceFile({ keyClass: 'String' })).toThrow('Choose from Text')
  expect(() => toSequenceFile({ codec: 'gzip' })).toThrow('needs compression')
})
