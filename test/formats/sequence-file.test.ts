import { readdirSync, readFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { codecNamed } from '../../dist/codecs/registry.js'
import { InputError } from '../../dist/lib/base/errors.js'
import { sequenceFile } from '../../dist/lib/formats/sequence-file/sequence-file.js'
import { DamageError } from '../../dist/lib/input/format.js'
import { toSequenceFile } from '../../dist/lib/output/formats/sequence-file.js'
import { attempt, partOf, recordsIn } from './in-memory.js'

const folder = new URL('../fixtures/sequencefile/', import.meta.url)
const vector = (name) => readFileSync(new URL(name, folder))
const vectors = readdirSync(folder).filter((name) => name.endsWith('.seq'))
const edited = (name, from, to) => Buffer.from(vector(name).toString('latin1').replace(from, to), 'latin1')

const FROM_JSON = {
  text: (text) => text,
  bytes: (text) => Buffer.from(text, 'base64'),
  long: (text) => (Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text)),
}

function pairsIn(name) {
  const [types] = name.split('.')
  const [keyOf, valueFrom] = types.split('-').map((type) => FROM_JSON[type])
  return JSON.parse(vector(`${types}.json`)).map(([key, value]) => [keyOf(key), valueFrom(value)])
}

test.each(vectors)("Hadoop's %s reads alike at any split size", async (name) => {
  for (const options of [{}, { chunkBytes: 7 }, { splitBytes: 5 }, { splitBytes: 101, chunkBytes: 19 }])
    expect(await recordsIn(sequenceFile(), vector(name), options)).toEqual(pairsIn(name))
})

test.each([
  ['text-text.none-sync.seq', [8, 13, 13, 6]],
  ['text-text.block.seq', [34, 6]],
])('the splits of %s hold what they do in Hadoop', async (name, counts) => {
  const { perSplit } = await attempt(sequenceFile(), vector(name), { splitBytes: 400 })
  expect(perSplit.filter(Boolean)).toEqual(counts)
})

test.each(['text-text', 'text-long', 'bytes-bytes'])(
  '%s is written as Hadoop does, but for the marker',
  (types) => {
    const { header, body } = partOf(toSequenceFile(), pairsIn(types))
    const theirs = vector(`${types}.none.seq`)
    expect(header.subarray(0, -16)).toEqual(theirs.subarray(0, header.length - 16))
    expect(body).toEqual(theirs.subarray(header.length))
  },
)

test.each(['none', 'record', 'block'])('a cut anywhere inside a %s file is damage', async (compression) => {
  const pairs = pairsIn('text-long').slice(0, 4)
  const fileOf = (count) =>
    partOf(
      toSequenceFile({ compression, keyClass: 'Text', valueClass: 'LongWritable' }),
      pairs.slice(0, count),
    ).file
  const file = fileOf(4)
  // The format has no end mark, so a file cut between records is a whole, shorter file.
  const boundaries = (compression === 'block' ? [0] : [0, 1, 2, 3]).map((count) => fileOf(count).length)
  for (let length = 1; length < file.length; length++) {
    const { records, error } = await attempt(sequenceFile(), file.subarray(0, length))
    expect(error instanceof DamageError, `cut at ${length}`).toBe(!boundaries.includes(length))
    expect(records).toEqual(pairs.slice(0, boundaries.slice(1).filter((end) => end <= length).length))
  }
})

test('a damaged sync is found at any split size', async () => {
  const file = vector('text-text.none-sync.seq')
  file[file.indexOf(Buffer.alloc(4, 0xff)) + 9] ^= 1
  for (const splitBytes of [1, 400, Infinity])
    await expect(recordsIn(sequenceFile(), file, { splitBytes })).rejects.toThrow('a sync marker is wrong')
})

test('random damage gives records or a clear error', async () => {
  const change = fc.tuple(
    fc.constantFrom(...vectors),
    fc.nat(),
    fc.constantFrom(0, 1, 0x7f, 0x80, 0x88, 0xff),
  )
  const property = fc.asyncProperty(change, async ([name, at, byte]) => {
    const file = vector(name)
    file[at % file.length] = byte
    const { error } = await attempt(sequenceFile(), file, { splitBytes: 500 })
    if (error) expect(error.name, error.stack).toBe('InputError')
  })
  await fc.assert(property, { seed: 4, numRuns: 400 })
})

test.each(['none', 'record', 'block'])(
  'an oversized record is refused with %s compression',
  async (compression) => {
    const { file } = partOf(toSequenceFile({ compression }), [['key', Buffer.alloc(50_000)]])
    await expect(recordsIn(sequenceFile(), file, { maxRecordBytes: 1000 })).rejects.toThrow('{ maxRecord }')
  },
)

test('text that is not UTF-8 is a bad record', async () => {
  const { records, rejected } = await attempt(sequenceFile(), edited('text-text.none.seq', 'key1', 'key\xff'))
  expect(records).toHaveLength(39)
  expect(rejected).toMatchObject([{ reason: 'its key cannot be decoded: it is not valid UTF-8' }])
})

test('an unknown class is refused by name, or read raw', async () => {
  const file = edited('text-long.none.seq', 'LongWritable', 'UserWritable')
  await expect(recordsIn(sequenceFile(), file)).rejects.toThrow(/UserWritable.*raw: true/)
  const records = await recordsIn(sequenceFile({ raw: true }), file)
  expect(records[1]).toEqual([Buffer.from('\x04key1'), Buffer.of(0, 0, 0, 0, 0, 0, 0, 1)])
})

test("an unknown codec is looked for among the job's own", async () => {
  const file = edited('text-text.record.seq', 'DefaultCodec', 'PrivateCodec')
  await expect(recordsIn(sequenceFile(), file)).rejects.toThrow("Add a codec named 'private'")
  const codecs = [{ ...codecNamed('deflate'), name: 'private' }]
  expect(await recordsIn(sequenceFile(), file, { codecs })).toEqual(pairsIn('text-text'))
})

test('other files are refused by name, and an empty one has no records', async () => {
  const file = vector('text-text.none.seq')
  await expect(recordsIn(sequenceFile(), 'plain text')).rejects.toThrow('not a SequenceFile')
  await expect(recordsIn(sequenceFile(), 'SEQ\x04')).rejects.toThrow('version 4')
  await expect(recordsIn(sequenceFile(), Buffer.concat([file, file]))).rejects.toThrow('cannot be joined')
  expect(await recordsIn(sequenceFile(), '')).toEqual([])
})

test('a failure of the store within a huge block is not taken for damage', async () => {
  const { header, body } = partOf(toSequenceFile({ compression: 'block' }), [['key', 'value']])
  // The sync and the count take 21 bytes, and the keys' lengths follow. Then the keys claim to take 32 MiB.
  const upToKeys = body.subarray(0, 22 + body[21])
  const failure = new InputError('the file was removed')
  async function* bytes() {
    yield Buffer.concat([header, upToKeys, Buffer.of(0x8c, 2, 0, 0, 0)])
    throw failure
  }
  const source = { atStart: true, start: 0, end: Infinity, bytes: bytes(), maxRecordBytes: 1024, codecs: [] }
  await expect(Readable.from(sequenceFile().read(source)).toArray()).rejects.toBe(failure)
})
