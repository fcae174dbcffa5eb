import fc from 'fast-check'
import { expect, test } from 'vitest'
import { multiline, recordStartTest } from '../../dist/lib/formats/multiline.js'
import { logFile, readLog } from './log-support.js'

const starred = multiline({ start: /^\*/g })

/** A split as a block codec gives it: offsets count from its own start, and its end is known only once reached. */
function lateEndingSource(bytes, start, end, chunkBytes) {
  const source = { atStart: start === 0, start: 0, end: Infinity, maxRecordBytes: 1 << 20, taken: 0 }
  async function* chunks() {
    for (let at = start; at < bytes.length; ) {
      if (at >= end) source.end = end - start
      const next = Math.min(at + chunkBytes, at < end ? end : Infinity)
      source.taken += next - at
      yield bytes.subarray(at, next)
      at = next
    }
  }
  return Object.assign(source, { bytes: chunks() })
}

async function recordsOf(source) {
  const records = []
  for await (const batch of starred.read(source)) records.push(...batch.records)
  return records
}

test('a stack trace stays with its first line at every split size', async () => {
  const records = ['banner\n é', '2020-01-01 10:00:00 ERROR\n\tat a\n\n\tat b', '2020-01-01 10:00:01 ok']
  const path = logFile(`\ufeff${records.join('\n').replaceAll('\n', '\r\n')}\r\n`)
  for (const splitSize of [1, 2, 3, 16, 17, 50, Infinity]) {
    const found = await readLog(path, multiline(), { splitSize })
    expect(found).toEqual({ records, texts: records, offsets: [3, 16, 59], rejected: [] })
  }
})

test('any text gives the same records however it is split, when ends are known late', async () => {
  const texts = fc.string({ unit: fc.constantFrom('*', 'é', ' ', '\n', '\r', '\r\n', '\n*'), maxLength: 20 })
  const sizes = fc.integer({ min: 1, max: 9 })
  const property = fc.asyncProperty(texts, sizes, sizes, async (text, splitSize, chunkBytes) => {
    const lines = text.replace(/\r\n?/g, '\n').replace(/\n$/, '')
    const records = lines.split(/\n(?=\*)/).map((record) => record.replace(/(\n *)+$/, ''))
    const expected = records.filter((record) => record.trim() !== '')
    const bytes = Buffer.from(text)
    const found = []
    for (let start = 0; start < bytes.length; start += splitSize)
      found.push(...(await recordsOf(lateEndingSource(bytes, start, start + splitSize, chunkBytes))))
    expect(found).toEqual(expected)
  })
  await fc.assert(property, { seed: 1, numRuns: 600 })
})

test.each(['x', 'x\n'])('a split inside a long record of %j stops at its own end', async (piece) => {
  const source = lateEndingSource(Buffer.from(`*${piece.repeat(10_000)}`), 100, 200, 10)
  expect(await recordsOf(source)).toEqual([])
  expect(source.taken).toBeLessThan(130)
})

test('a hole at the start loses no record', async () => {
  const path = logFile(`${'\0'.repeat(20)}a\nb\n*c\n`)
  for (const splitSize of [1, 7, Infinity])
    expect((await readLog(path, starred, { splitSize })).records).toEqual(['a\nb', '*c'])
})

test('invalid bytes refuse their whole record, once', async () => {
  const path = logFile(Buffer.from('*a\n*b\n\xff\nc\n*d', 'latin1'))
  for (const splitSize of [1, 4, Infinity]) {
    const found = await readLog(path, starred, { splitSize, skipBad: 1 })
    expect(found.records).toEqual(['*a', '*d'])
    expect(found.rejected).toMatchObject([{ line: 2, offset: 3, text: '*b\n\ufffd\nc' }])
  }
})

test('the size limit applies to the whole record', async () => {
  const path = logFile('*a\n*bc\ndef\ngh\n*i')
  for (const splitSize of [1, 5, Infinity]) {
    expect((await readLog(path, starred, { splitSize, maxRecordBytes: 10 })).records).toHaveLength(3)
    await expect(readLog(path, starred, { splitSize, maxRecordBytes: 9 })).rejects.toThrow(
      /log:2: .*\{ maxRecord \}/,
    )
  }
})

test('start is a pattern or a function', async () => {
  const unindented = multiline({ start: (line) => line[0] !== ' ' })
  expect((await readLog(logFile('a\n b\nc'), unindented)).records).toEqual(['a\n b', 'c'])
  expect(() => multiline({ start: '[20' })).toThrow(/must be a RegExp or a function/)
})

test('by default, a timestamp starts a record and nothing else does', () => {
  const starts =
    `[2016-12-20 00:00:36,888]|2016-12-20T00:00:36Z|2016/12/20 00:00:36|16/12/20 00:00:36|20.12.2016 00:00
    |20-DEC-2016 00:00:36.888|[20/Dec/2016:00:00:36 +0000]|Dec  2 00:00:36|Dec 20, 2016 1:00:36 PM|00:00:36.888
    |[Tue Dec 20 00:00:36.8 2016]|Tue, 20 Dec 2016 00:00:36|I1220 00:00:36.888|12-20 00:00:36.888|161220 000036
    |20161220T000036Z|1482192036.888|<34>1 2016-12-20T00:00:36Z|\x1b[32m2016-12-20 00:00:36`.split(/\s*\|/)
  const others = [
    '',
    '\tat a.B(B.java:12)',
    'Caused by: x',
    '  2016-12-20 00:00:36',
    '10.0.0.1 up',
    '00:11:22:33:44:55',
  ]
  const isStart = recordStartTest()
  expect(starts.filter((start) => !isStart(`${start} INFO`))).toEqual([])
  expect([...others, '1.2.3 released', '12 more', 'May 5 errors'].filter(isStart)).toEqual([])
})
