import { isUtf8 } from 'node:buffer'
import { closeSync, openSync, readFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { lines } from '../../dist/lib/index.js'
import { listInputs } from '../../dist/lib/input/listing.js'
import { splitsOf } from '../../dist/lib/input/planner.js'
import { attempt } from '../formats/in-memory.js'
import { SEEDED } from '../support/arbitraries.js'
import { readAll, readSplits, tasksFor, upTo } from '../support/read.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const fixture = (name) => join(ROOT, 'test/fixtures', name)
const json = (name) => JSON.parse(readFileSync(fixture(name), 'utf8'))
const decoded = (base64) => Buffer.from(base64, 'base64')
const formatOf = (delimiter) => lines(delimiter ? { delimiter: String(decoded(delimiter)) } : {})
const fileAt = async (path) => (await listInputs([path])).files[0]

describe("Hadoop's LineRecordReader vectors", () => {
  const vectors = json('splits.json')

  test.each(vectors.filter((one) => !one.maxLineLength))('$name, at every split size', async (vector) => {
    const input = decoded(vector.input)
    const path = sandbox().write('input', input)
    const valid = vector.records.filter(([, record]) => isUtf8(decoded(record)))
    // Hadoop counts a byte order mark as part of the first record.
    const markBytes = String(input).startsWith('\ufeff') ? 3 : 0
    for (const splitBytes of upTo(input.length + 1)) {
      const read = await readAll(path, formatOf(vector.delimiter), { splitBytes, skipBad: 9 })
      expect(read.records).toEqual(valid.map(([, record]) => String(decoded(record))))
      expect(read.offsets).toEqual(valid.map(([offset]) => offset || markBytes))
      expect(read.rejected.length).toBe(vector.records.length - valid.length)
    }
  })

  test.each(vectors.filter((one) => one.maxLineLength))('$name is refused, never dropped', async (vector) => {
    const input = decoded(vector.input)
    const path = sandbox().write('input', input)
    const all = String(input).trimEnd().split(/\r?\n/)
    const longest = Math.max(...all.map((line) => line.length))
    const place = `input:${all.findIndex((line) => line.length === longest) + 1}: bad record: it is longer`
    for (const splitBytes of upTo(input.length)) {
      await expect(readAll(path, lines(), { splitBytes, maxRecordBytes: longest - 1 })).rejects.toThrow(place)
      expect((await readAll(path, lines(), { splitBytes, maxRecordBytes: longest })).records).toEqual(all)
    }
  })
})

describe("faults that Hadoop's text reader has had", () => {
  test.each([
    ['MAPREDUCE-5862, a line longer than two splits', `a\n${'x'.repeat(20)}\nb`, undefined],
    ['MAPREDUCE-5948, a split that ends inside a delimiter', 'ab+-*cd+-*ef', '+-*'],
    ['MAPREDUCE-6481, a short read at the end of a split', 'abc+-de+-fghij+-k', '+-'],
    ['MAPREDUCE-6549, a false start of the delimiter', 'abc+def+-ghi++jkl+-m', '+-'],
    ["HADOOP-8654, a record that ends in the delimiter's first character", 'a<</r>b<<</r>c', '</r>'],
    ['HADOOP-13192, a partial match that hides the real one', '1aaab2aaaab3', 'aab'],
    ['a delimiter that overlaps itself', 'a\n\n\nb\n\n\n\nc', '\n\n'],
  ])('%s', async (_name, content, delimiter) => {
    const path = sandbox().write('input', content)
    const expected = content.split(delimiter ?? '\n')
    for (const size of upTo(content.length)) {
      expect((await readAll(path, lines({ delimiter }), { splitBytes: size })).records).toEqual(expected)
      expect((await attempt(lines({ delimiter }), content, { chunkBytes: size })).records).toEqual(expected)
    }
  })

  test('MAPREDUCE-6635, a split of more than 2 GiB that starts past 4 GiB', async () => {
    const path = sandbox().write('sparse', 'first\n'.repeat(200))
    const far = 2 ** 32 + 5
    const fd = openSync(path, 'r+')
    writeSync(fd, 'partial\none\ntwo\n', far)
    closeSync(fd)
    const split = { file: await fileAt(path), start: far, end: far + 2 ** 31 + 1 }
    expect(await readSplits([split], lines())).toMatchObject({
      records: ['one', 'two'],
      offsets: [far + 8, far + 12],
    })
  })

  // MAPREDUCE-5656 and 6558, HADOOP-6852, 13270, 14919, 18321 and 18400: each is some cut of one of these.
  test.each(json('bzip2-splits/expected.json'))('$file, cut in and beside each marker', async (vector) => {
    const file = await fileAt(fixture(`bzip2-splits/${vector.file}`))
    const format = lines({ delimiter: vector.delimiter ?? undefined })
    const cuts = vector.markerBitOffsets.flatMap((bit) => [0, 1, 7].map((past) => (bit >> 3) + past))
    for (const cut of cuts) {
      const halves = [
        { file, start: 0, end: cut },
        { file, start: cut, end: file.size },
      ]
      expect((await readSplits(halves, format)).records).toEqual(vector.records)
    }
    expect((await readSplits(splitsOf(file, 7), format)).records).toEqual(vector.records)
  })
})

test('any text gives the same lines, however it is split and chunked', async () => {
  const content = fc.string({ unit: fc.constantFrom('\n', '\r', 'a', 'é', '\u2028'), maxLength: 30 })
  const size = fc.integer({ min: 1, max: 12 })
  await fc.assert(
    fc.asyncProperty(content, size, size, async (text, splitBytes, chunkBytes) => {
      const expected = text.split(/\r\n|\r|\n/)
      if (expected.at(-1) === '') expected.pop()
      expect((await attempt(lines(), text, { splitBytes, chunkBytes })).records).toEqual(expected)
    }),
    { ...SEEDED, numRuns: 500 },
  )
})

describe('planning', () => {
  test("small files share a task, and a last line never joins the next file's first", async () => {
    const { folder } = sandbox({ a: 'one\ntw', b: 'o\n', c: '', d: 'three' })
    expect((await tasksFor(folder, lines())).map((task) => task.splits.length)).toEqual([4])
    expect((await readAll(folder, lines())).records).toEqual(['one', 'tw', 'o', 'three'])
  })

  test('a large file is cut into about four tasks a worker', async () => {
    const path = sandbox().write('large', 'a line of text\n'.repeat(900_000))
    expect((await tasksFor(path, lines(), { workers: 3 })).length).toBe(12)
  })

  test('a last split may be a tenth too large', () => {
    const ends = (size) => splitsOf({ size }, 100).map((split) => split.end)
    expect([ends(210), ends(211), ends(0)]).toEqual([[100, 210], [100, 200, 211], [0]])
  })

  test('a plan of too many tasks is refused before it is made', async () => {
    const path = sandbox().write('input', 'a\n'.repeat(100_000))
    await expect(tasksFor(path, lines(), { splitBytes: 1, maxMaps: 10 })).rejects.toThrow('{ maxMaps }')
  })
})
