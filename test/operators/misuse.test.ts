// Mistakes that are easy to make in a program, none of which may give a quiet wrong result.

import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import {
  accessLog,
  csv,
  keyValues,
  lines,
  mapReduce,
  mergeSorted,
  multiline,
  ndjson,
  read,
  sequenceFile,
  sortBy,
  syslog,
  toCsv,
  toNdjson,
  topK,
  toSequenceFile,
  tsv,
  write,
} from '../../dist/lib/index.js'
import { upTo } from '../support/read.js'

const readAll = (bytes, format, options = {}) => read(Readable.from([bytes]), format, options).toArray()

test.each([
  lines,
  keyValues,
  csv,
  tsv,
  accessLog,
  syslog,
  multiline,
  sequenceFile,
  toCsv,
  toNdjson,
  toSequenceFile,
])('%o refuses an option that it does not have', (format) => {
  expect(() => format({ timezone: 'UTC' })).toThrow(`${format.name}() has no option 'timezone'. Its options`)
})

test('an option outside its object is refused', () => {
  expect(() => multiline(/^INFO/)).toThrow('takes its options in an object, not /^INFO/')
})

test('a comparator is refused wherever a key is wanted', () => {
  const compare = (a, b) => a - b
  for (const use of [
    () => sortBy(compare),
    () => mergeSorted([], compare),
    () => topK(3, compare),
    () => mapReduce({ map() {}, sortValues: compare }),
  ])
    expect(use).toThrow('not one that compares two')
})

test('values has no length, and the failure comes through compose', async () => {
  const counting = mapReduce({
    map: (word, emit) => emit(word),
    reduce: (word, values, emit) => emit(word, values.length),
  })
  await expect(Readable.from(['a']).compose(counting).toArray()).rejects.toThrow('values is not an array')
})

test('an operator can be filled before it is read', async () => {
  const sorting = sortBy((number) => -number)
  await pipeline(upTo(100), sorting)
  expect(await sorting.toArray()).toEqual(upTo(100).reverse())
})

test("advice names options, and leaves the user's record as it is", async () => {
  await expect(readAll('x --salvage\n', ndjson())).rejects.toThrow(
    '\n  x --salvage\nTo pass over such records, use { skipBad }.',
  )
  await expect(readAll(gzipSync('1\n').subarray(0, -1), ndjson())).rejects.toThrow('use { salvage }.')
  expect(() => read('-', undefined, { encoding: 'x' })).toThrow('{ encoding } cannot be')
  expect(() => write('-', undefined, { compress: 'x' })).toThrow('{ compress } cannot be')
})

test('a failure of an async onReject fails the stream', async () => {
  const onReject = () => Promise.reject(new Error('no room for rejects'))
  await expect(readAll('x\n1\n', ndjson(), { skipBad: 1, onReject })).rejects.toThrow('no room for rejects')
})

test('NDJSON files joined with their byte order marks are read', async () => {
  expect(await readAll('\ufeff1\n\ufeff2\n', ndjson())).toEqual([1, 2])
})

test('write refuses a target that it cannot honour', () => {
  expect(() => write('out.json.gz')).toThrow('no format for .json')
  expect(() => write(undefined)).toThrow('takes a path')
})

test('write takes a web stream', async () => {
  const chunks = []
  await pipeline([['a', 1]], write(new WritableStream({ write: (chunk) => void chunks.push(chunk) })))
  expect(String(Buffer.concat(chunks))).toBe('a\t1\n')
})
