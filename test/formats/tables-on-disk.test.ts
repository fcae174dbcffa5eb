// The table and binary formats under the engine's own reader: real files, marks, codecs and messages.

import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { afterAll, expect, test } from 'vitest'
import { codecNamed } from '../../dist/codecs/registry.js'
import { csv } from '../../dist/lib/formats/csv/csv.js'
import { records } from '../../dist/lib/formats/records.js'
import { sequenceFile } from '../../dist/lib/formats/sequence-file/sequence-file.js'
import { planTasks } from '../../dist/lib/input/planner.js'
import { SplitReader, skipUpTo } from '../../dist/lib/input/split-reader.js'
import { toRecords } from '../../dist/lib/output/formats/records.js'
import { toSequenceFile } from '../../dist/lib/output/formats/sequence-file.js'
import { storageFor } from '../../dist/lib/storage/locate.js'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'
import { partOf } from './in-memory.js'

const folder = await mkdtemp(join(tmpdir(), 'riffle-tables-'))
afterAll(() => rm(folder, { recursive: true }))

const gzipped = (bytes) => buffer(codecNamed('gzip').compress(Readable.from([Buffer.from(bytes)])))

async function read(format, content, { splitBytes = content.length, salvage = false } = {}) {
  const path = join(folder, 'data')
  await writeFile(path, content)
  const file = { ...(await (await storageFor(path)).stat(path)), name: 'data', path, isStream: false }
  const options = { encoding: 'utf-8', codecs: [], maxRecordBytes: 1 << 20, salvage, badRecords: skipUpTo(0) }
  const found = []
  for (let start = 0; start < file.size; start += splitBytes) {
    const split = { file, start, end: Math.min(file.size, start + splitBytes) }
    for await (const batch of new SplitReader(split, format, options).batches()) found.push(...batch.records)
  }
  return found
}

test('a byte order mark changes no record of a table', async () => {
  const text = '\ufeff"name";age\r\nAnn;31\r\nBé;4'
  const expected = [
    { name: 'Ann', age: '31' },
    { name: 'Bé', age: '4' },
  ]
  for (const splitBytes of [1, 2, 5, 100])
    expect(await read(csv(), Buffer.from(text), { splitBytes })).toEqual(expected)
  expect(await read(csv(), Buffer.from(text, 'utf16le'))).toEqual(expected)
})

test('a bad row has the same line number in any split', async () => {
  for (const splitBytes of [1, 6, 100])
    await expect(read(csv(), 'a,b\r\n1,2\r\n\r\n3,4,5\r\n', { splitBytes })).rejects.toThrow(
      'data:4: bad record: found 3 fields',
    )
})

const pairs = Array.from({ length: 6000 }, (_, index) => [`key ${index * 7919}`, `${index} `.repeat(40)])
const table = pairs.map((pair) => `${pair}\n`).join('')

test.each([
  ['csv', csv({ header: false, multiline: false }), table],
  ['records', records(), partOf(toRecords(), pairs).file],
  ['sequenceFile', sequenceFile(), partOf(toSequenceFile(), pairs).file],
])('%s under gzip is read in splits, and salvaged when cut', async (_, format, plain) => {
  const stored = await gzipped(plain)
  expect(await read(format, stored, { splitBytes: stored.length >> 3 })).toEqual(pairs)

  const cut = stored.subarray(0, stored.length >> 1)
  await expect(read(format, cut)).rejects.toThrow('{ salvage }')
  const kept = await read(format, cut, { salvage: true })
  expect(kept.length).toBeGreaterThan(2000)
  expect(kept).toEqual(pairs.slice(0, kept.length))
})

test('a compressed table with over 64 KiB above its header has the same rows with any workers', async () => {
  // The titles differ, so that the file is large enough to be shared when compressed.
  const titles = upTo(100_000).map((number) => `title;${number}\n`)
  const text = `${titles.join('')}name;n\n${'x;1\n'.repeat(1000)}`
  const box = sandbox({ 'in.csv.gz': await gzipped(text) })
  const query = ['query', 'in.csv.gz', '--skip-lines', '100000', '--by', 'name', '--split-size', '100k']
  for (const workers of ['1', '2']) {
    const { stdout, stderr } = await box.riffle([...query, '--workers', workers])
    expect(stdout, stderr).toBe('x\t1000\n')
  }
})

test('the advice for rows that do not fit the header names flags in a query', async () => {
  const { stderr } = await sandbox({ 'in.csv': 'a,b\n1,2,3\n' }).riffle(['query', 'in.csv', '--by', 'a'])
  expect(stderr).toContain("pass --skip-lines; if ',' is wrong, pass --separator")
})

test.each([
  ['quoted line breaks', (at) => `"say ""${at}""\r\n,""\n${'x'.repeat(at % 90)}"`, true],
  ['quotes that look alike from inside', (at) => `"\n${at},${'y'.repeat(60)}\n"`, false],
])('a large table with %s has the same rows however it is cut', async (_, noteOf, isCut) => {
  const count = 50_000
  const rows = Array.from({ length: count }, (_, at) => `${at},${noteOf(at)}\r\n`)
  const path = join(folder, 'large.csv')
  await writeFile(path, `id,note\r\n${rows.join('')}`)
  const file = { ...(await (await storageFor(path)).stat(path)), name: 'large.csv', path, isStream: false }
  const options = { encoding: 'utf-8', codecs: [], maxRecordBytes: 1 << 20, badRecords: skipUpTo(0) }
  const tasks = await planTasks([file], csv(), { ...options, workers: 2, maxMaps: 100, splitBytes: 1 << 20 })
  const found = []
  for (const split of tasks.flatMap(({ splits }) => splits))
    for await (const batch of new SplitReader(split, csv(), options).batches()) found.push(...batch.records)
  expect(tasks.length > 1).toBe(isCut)
  expect(found).toHaveLength(count)
  const isWrong = ({ id, note }, at) =>
    id !== `${at}` || note !== noteOf(at).slice(1, -1).replaceAll('""', '"')
  expect(found.filter(isWrong)).toEqual([])
})
