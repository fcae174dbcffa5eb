// A record over the limit is one bad record, whatever its format and however its file is cut.

import { randomBytes } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MAGIC } from '../../dist/lib/bytes/record-file.js'
import {
  csv,
  lines,
  multiline,
  records,
  sequenceFile,
  toRecords,
  toSequenceFile,
} from '../../dist/lib/index.js'
import { DamageError } from '../../dist/lib/input/format.js'
import { readAll, upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'
import { attempt, partOf } from './in-memory.js'

const LONG = 'x'.repeat(30)

test.each([
  ['lines', lines(), `${LONG}\na\r\n${LONG}\r\n${LONG}\rb\n${LONG}`, ['a', 'b'], [1, 3, 4, 6]],
  ['a delimiter', lines({ delimiter: '<>' }), `a<>${LONG}<<>b`, ['a', 'b'], [undefined]],
  [
    'multiline',
    multiline({ start: /^\*/ }),
    `*a\n*${LONG}\nmore\n*b\n*c\n${LONG}\n${LONG}\nmore\n*d\n*1234\n5678\n9012\n3\n*e`,
    ['*a', '*b', '*d', '*e'],
    [2, 5, 10],
  ],
  ['CSV', csv(), `k,${LONG}\n1,"${LONG}"\n2,b\n3,${LONG}"\n4,d`, ['2', '4'], [2, 4]],
  [
    'CSV with line breaks',
    csv(),
    `k,v\n1,"${LONG}""\n2,b\n"\n3,c\n4,"d\n${LONG}\n5,e"\n6,"12345\r\n67890\r\n12345\r\n"\n7,"g\nh"\n8,${LONG}`,
    ['3', '7'],
    [2, 6, 9, 15],
  ],
])('%s', async (_, format, content, kept, lineNumbers) => {
  const options = { maxRecordBytes: 12 }
  const whole = await readAll(sandbox().write('input', content), format, {
    ...options,
    skipBad: 9,
    splitBytes: 7,
  })
  expect(whole.records.map((record) => record.k ?? record)).toEqual(kept)
  expect(whole.rejected.map(({ line }) => line)).toEqual(lineNumbers)
  for (const splitBytes of [...upTo(9), 31, Infinity]) {
    for (const chunkBytes of [1, 5, 1000]) {
      const cut = await attempt(format, content, { ...options, splitBytes, chunkBytes })
      expect([cut.error, cut.records]).toEqual([undefined, whole.records])
      expect(cut.rejected.map(({ place, text, reason }) => [place.offset, text, reason])).toEqual(
        whole.rejected.map(({ offset, text, reason }) => [offset, text, reason]),
      )
    }
  }
})

test('a long row ends where it would if it were held', async () => {
  const field = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a" ') }).map((text) => `a${text}`),
    fc.string({ unit: fc.constantFrom('a', '""', ',', '\n', '\r\n') }).map((text) => `"${text}"`),
  )
  const rows = fc.array(fc.tuple(field, field).map(String))
  const format = csv({ header: false, separator: ',' })
  const property = fc.asyncProperty(rows, fc.integer({ min: 1, max: 40 }), async (given, chunkBytes) => {
    const found = await attempt(format, given.join('\n'), { maxRecordBytes: 14, chunkBytes })
    const short = given.filter((row) => row.length <= 14)
    expect([found.error, found.texts, found.rejected.length]).toEqual([
      undefined,
      short,
      given.length - short.length,
    ])
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([3, 1000])('the rows that a stray quote takes in are not skipped as one', async (chunkBytes) => {
  const content = `k,v\n1,"a\n${'2,b\n'.repeat(20)}3,"c"\n4,d\n`
  const { error } = await attempt(csv(), content, { maxRecordBytes: 20, chunkBytes })
  expect(error).toMatchObject({ message: expect.stringContaining('stray quote'), place: { line: 2 } })
})

test.each([
  ['records', records(), toRecords(), 300_000],
  ['records, within a block', records(), toRecords(), 2000],
  ...['none', 'record', 'block'].map((compression) => [
    `SequenceFile, ${compression}`,
    sequenceFile(),
    toSequenceFile({ compression }),
    50_000,
  ]),
  [
    'SequenceFile, a block too large to hold',
    sequenceFile(),
    toSequenceFile({ compression: 'block' }),
    18 << 20,
  ],
])('%s', async (_, format, output, length) => {
  const longs = [Buffer.alloc(length, MAGIC), randomBytes(length)]
  const pairs = [Buffer.from('a'), longs[0], Buffer.from('b'), longs[1], Buffer.from('c')].map(
    (value, key) => [key, value],
  )
  const { file } = partOf(output, pairs)
  for (const splitBytes of [Infinity, file.length >> 2]) {
    const found = await attempt(format, file, {
      maxRecordBytes: 1000,
      splitBytes,
      chunkBytes: 4099 + (length >> 8),
    })
    expect([found.error, found.records]).toEqual([undefined, [pairs[0], pairs[2], pairs[4]]])
    expect(found.rejected.map(({ reason }) => reason)).toEqual(
      Array(2).fill(expect.stringContaining('{ maxRecord }')),
    )
  }
})

test('damage within a long pair is still damage', async () => {
  const { file } = partOf(toRecords(), [['a', 'x'.repeat(400_000)]])
  const changed = Buffer.from(file).fill('y', 300_000, 300_001)
  for (const damaged of [changed, file.subarray(0, 300_000)])
    expect((await attempt(records(), damaged, { maxRecordBytes: 100 })).error).toBeInstanceOf(DamageError)
})

test('a job counts it once, in a plain file and in a shared one', async () => {
  const content = `k,v\n1,a\n2,"${'y'.repeat(3 << 20)}"\n3,c\n`
  const box = sandbox({ 'plain.csv': content, 'shared.csv.gz': gzipSync(content) })
  const query = [
    'query',
    'plain.csv',
    'shared.csv.gz',
    '--by',
    'k',
    '--max-record',
    '100k',
    '--split-size',
    '300k',
  ]
  expect((await box.riffle(query)).stderr).toMatch(/csv(\.gz)?:3: .*--max-record.*--skip-bad/s)
  const { status, stdout } = await box.riffle([...query, '--skip-bad', '2', '--rejects', 'rejects'])
  expect([status, stdout]).toEqual([0, expect.stringMatching(/1\t2\n3\t2\n$/)])
  expect(
    box
      .read('rejects')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).line),
  ).toEqual([3, 3])
})
