// Every option and argument of every public function, with every wrong kind of value.

import { PassThrough, Stream } from 'node:stream'
import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import * as riffle from '../../dist/lib/index.js'

const { Job, UsageError, mapReduce, mergeSorted, read, sortBy, write } = riffle

const VALUES = {
  null: null,
  flag: true,
  number: 7,
  text: 'x',
  symbol: Symbol('x'),
  function: () => {},
  texts: ['x'],
  numbers: [7],
  object: { x: 'x' },
  nested: { x: { y: 7 } },
  map: new Map([['x', 'x']]),
  url: new URL('https://example.com/x'),
  bytes: Buffer.from('x'),
  promise: Promise.resolve('x'),
  stream: new PassThrough(),
  webStream: new ReadableStream(),
  controller: new AbortController(),
}

/** A wrong value of the right kind may fail later. */
function discard(result) {
  if (result instanceof Stream) result.on('error', () => {}).destroy()
  if (result instanceof Promise) result.catch(() => {})
}

/** The names of the values that `use` takes. It must refuse the others with a message. */
function accepted(use) {
  return Object.keys(VALUES).filter((kind) => {
    try {
      discard(use(VALUES[kind]))
      return true
    } catch (error) {
      expect(error, `${kind}: ${inspect(error)}`).toBeInstanceOf(UsageError)
      return false
    }
  })
}

const keyOf = (record) => record
const factories = Object.entries(riffle).filter(
  ([name, value]) => /^[a-z]/.test(name) && typeof value === 'function' && optionsOf(value) !== undefined,
)
const WITH_OPTIONS = {
  ...Object.fromEntries(factories),
  Job: (options) =>
    new Job('job.js', options?.constructor === Object ? { input: 'in', ...options } : options),
  read: (options) => read('in', undefined, options),
  write: (options) => write(new PassThrough(), undefined, options),
  sortBy: (options) => sortBy(keyOf, options),
  mapReduce: (options) => mapReduce({ map() {} }, options),
  mergeSorted: (options) => mergeSorted([], keyOf, options),
}

/** From the message that lists them, so that a new option is tried too. */
function optionsOf(use) {
  try {
    discard(use({ noSuchOption: true }))
  } catch ({ message }) {
    if (message.endsWith('It takes none.')) return []
    return /Its options are (.*)\.$/.exec(message)?.[1].split(', ')
  }
  return undefined
}

/** What one option may take. To take more is to have mistaken one kind for another. */
const KINDS = ['', 'flag', 'number', 'text', 'function', 'texts', 'text,texts', 'object']
const SPECIAL = { 'Job.input': 'text,texts,object', 'Job.output': 'text,stream' }

test('every format is among them', () => {
  expect(Object.keys(WITH_OPTIONS)).toEqual(
    expect.arrayContaining(['csv', 'ndjson', 'logfmt', 'toTsv', 'w3c']),
  )
})

test.each(Object.entries(WITH_OPTIONS))('%s takes one kind of value for each option', (name, use) => {
  expect(['', 'null']).toContain(String(accepted(use)))
  for (const option of optionsOf(use)) {
    const place = `${name}.${option}`
    const kinds = String(accepted((value) => use({ [option]: value })))
    expect(SPECIAL[place] ? [SPECIAL[place]] : KINDS, place).toContain(kinds)
  }
})

test.each([
  ['Job', (job) => new Job(job, { input: 'in' }), 'text'],
  ['Job with a source', (name) => new Job({ name, source: '' }, { input: 'in' }), 'text'],
  ['Job with named inputs', (paths) => new Job('job.js', { input: { a: paths } }), 'text,texts'],
  ['read', read, 'text,texts,url,stream,webStream'],
  ["read's format", (format) => read('in', format), ''],
  ["write's format", (format) => write(new PassThrough(), format), 'null'],
  ['sortBy', sortBy, 'function'],
  ['mapReduce', mapReduce, ''],
  ['mergeSorted', (streams) => mergeSorted(streams, keyOf), 'map'],
  ["mergeSorted's key", (key) => mergeSorted([], key), 'function'],
  ['fixedLength', riffle.fixedLength, 'number'],
  ['topK', riffle.topK, 'number'],
  ["topK's key", (key) => riffle.topK(1, key), 'function'],
  ['quantiles', riffle.quantiles, ''],
  ['hashPartition', (reducers) => riffle.hashPartition('a', reducers), 'number'],
  ['oversizedRecord', riffle.oversizedRecord, ''],
  ["accessLog's options", (options) => riffle.accessLog('combined', options), ''],
])('%s takes only its kinds of argument', (_name, use, kinds) => {
  expect(String(accepted(use))).toBe(kinds)
})

test('write refuses a target that is no path and no Writable', () => {
  for (const kind of ['null', 'number', 'texts', 'object', 'promise', 'webStream'])
    expect(() => write(VALUES[kind])).toThrow('write() takes a path')
})

test('functions that return a promise or a generator reject with a message', async () => {
  const job = new Job('job.js', { input: 'in' })
  const codec = { name: 'x', extensions: [], decompress: keyOf }
  for (const value of Object.values(VALUES)) {
    await expect(job.waitForCompletion(value)).rejects.toThrow('waitForCompletion()')
    await expect(riffle.parseLines(value, keyOf).next()).rejects.toThrow("parseLines()'s source must be")
    await expect(riffle.checkCodec(value)).rejects.toThrow('checkCodec() takes a codec')
    await expect(riffle.checkCodec(codec, { samples: value })).rejects.toThrow('checkCodec() takes { samples')
  }
})

test('params become strings, and one that is undefined is left out', async () => {
  const params = { url: new URL('http://a/'), day: new Date(0), list: ['a', 1], count: 1, unset: undefined }
  const stream = mapReduce({ map: (_, emit, task) => emit(null, task.params) }, { params })
  const [[, given]] = await stream.end(1).toArray()
  expect(given).toStrictEqual({ url: 'http://a/', day: String(new Date(0)), list: 'a,1', count: '1' })
})

test('a message says what was given, and what to give', () => {
  expect(() => new Job('job.js', { input: process.stdin })).toThrow(
    "Job()'s option input must be a path, an array of paths, or an object of those by name, not a stream. " +
      'To map a stream, use read() and mapReduce().',
  )
  expect(() => sortBy(keyOf, { signal: new AbortController() })).toThrow("such as a controller's signal")
  expect(() => mergeSorted(new PassThrough(), keyOf)).toThrow('must be an array of streams, not a stream.')
})
