import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ByteWriter } from '../../dist/lib/bytes/byte-writer.js'
import { desc, writeKey } from '../../dist/lib/bytes/keys.js'
import { findMarker, MAGIC, RecordBlockWriter } from '../../dist/lib/bytes/record-file.js'
import { writeValue } from '../../dist/lib/bytes/values.js'
import { records } from '../../dist/lib/formats/records.js'
import { DamageError } from '../../dist/lib/input/format.js'
import { OutputBuffer } from '../../dist/lib/output/format.js'
import { toRecords } from '../../dist/lib/output/formats/records.js'
import { encodedPair } from '../kernel/records.js'
import { attempt, partOf, recordsIn } from './in-memory.js'

const fileOf = (pairs) => partOf(toRecords(), pairs).file
const numbered = (count) => Array.from({ length: count }, (_, index) => [index, `value ${index}`])

const EVERY_TYPE = [
  [null, undefined],
  [false, null],
  [true, true],
  [-1.5, 7],
  [42, -70000],
  [2n ** 70n + 1n, 0.25],
  ['clé\0', 'text 😀'],
  [new Date('2024-01-31T09:30:00Z'), { list: [1, 'two'], nested: { at: new Date(0) } }],
  [Buffer.of(0, 1, 2), Buffer.concat([MAGIC, Buffer.of(1)])],
  [['a', [1, null]], new Map([[1n, new Set(['x'])]])],
  ['typed', Float64Array.of(1, 2)],
]

/** A file with one pair a block, small enough to damage at every byte. */
function smallBlocks(pairs) {
  const out = new ByteWriter()
  const blocks = new RecordBlockWriter(out)
  pairs.forEach(([key, value], index) => {
    const pair = new ByteWriter()
    writeKey(pair, key)
    writeValue(pair, value)
    blocks.content.append(Buffer.of(pair.at, 0, 0, 0, ...pair.written()))
    blocks.close(index === pairs.length - 1)
  })
  return out.written()
}

function blocksIn(file) {
  const next = findMarker(file, 1)
  return next < 0 ? [file] : [file.subarray(0, next), ...blocksIn(file.subarray(next))]
}

test('the file kept from version 1 still reads', async () => {
  const kept = readFileSync(new URL('../fixtures/records/version-1.records', import.meta.url))
  expect(await recordsIn(records(), kept)).toStrictEqual(EVERY_TYPE)
})

test('the example in the specification is what is written', () => {
  const page = readFileSync(new URL('../../docs/record-files.md', import.meta.url), 'utf8')
  const lines = page.slice(page.indexOf('## Example')).match(/^[0-9a-f]{2}( [0-9a-f]{2})*(?= {2})/gm)
  expect(fileOf([['hi', 3]]).toString('hex')).toBe(lines.join('').replaceAll(' ', ''))
})

test('every type comes back', async () => {
  expect(await recordsIn(records(), fileOf(EVERY_TYPE))).toStrictEqual(EVERY_TYPE)
})

test('many blocks read alike at any split size', async () => {
  const pairs = numbered(9000)
  const file = fileOf(pairs)
  expect(blocksIn(file).length).toBeGreaterThan(3)
  for (const splitBytes of [9999, 65_560, Infinity])
    expect(await recordsIn(records(), file, { splitBytes, chunkBytes: 5000 })).toEqual(pairs)
})

test('joined files, and files stored as values, read alike wherever they are split', async () => {
  const pairs = [
    ['nested', Buffer.from(smallBlocks(numbered(2)))],
    ['twice nested', fileOf([[1, fileOf([])]])],
    ['magic last', MAGIC],
  ]
  const file = Buffer.concat([fileOf([]), fileOf(pairs), fileOf([]), smallBlocks(pairs)])
  for (const splitBytes of [1, 2, 7, 8, 9, 50, Infinity]) {
    for (const chunkBytes of [3, 1000])
      expect(await recordsIn(records(), file, { splitBytes, chunkBytes })).toEqual([...pairs, ...pairs])
  }
})

test('encoded pairs give the same bytes as decoded ones, with no trace of desc()', () => {
  const pairs = [...EVERY_TYPE, [desc('a'), 1], [['a', desc(5)], 2]]
  const copied = partOf(toRecords(), pairs, (writer, [key, value]) => {
    const block = encodedPair(key, value)
    expect(writer.writeEncoded(block, 0, 0)).toBe(block.end)
  })
  expect(copied.file).toEqual(fileOf(pairs))
  expect(copied.file).toEqual(fileOf([...EVERY_TYPE, ['a', 1], [['a', 5], 2]]))
})

test('a refused pair leaves nothing behind', () => {
  const out = new OutputBuffer()
  const writer = toRecords().open(out)
  expect(() => writer.write('key', () => {})).toThrow()
  writer.write('a', 1)
  writer.end()
  expect(out.written()).toEqual(fileOf([['a', 1]]))
})

describe.each([Infinity, 1, 33])('damage, in splits of %d bytes', (splitBytes) => {
  const pairs = numbered(3)
  const file = smallBlocks(pairs)
  const blocks = blocksIn(file)
  const read = (bytes) => attempt(records(), bytes, { splitBytes })

  test('a cut at any byte is found, and whole blocks before it are kept', async () => {
    for (let length = 1; length < file.length; length++) {
      const { records: kept, error } = await read(file.subarray(0, length))
      expect(error, `cut at ${length}`).toBeInstanceOf(DamageError)
      if (splitBytes === Infinity) expect(kept).toEqual(pairs.slice(0, Math.floor(length / blocks[0].length)))
    }
  })

  test('a change to any byte is found', async () => {
    for (let at = 0; at < file.length; at++) {
      const changed = Buffer.from(file)
      changed[at] ^= 1
      const { records: kept, error } = await read(changed)
      expect(error?.name, `byte ${at}`).toBe('InputError')
      expect(kept).toEqual(pairs.slice(0, kept.length))
    }
  })

  test.each(['12', '02', '01', '0112', '021', '0012', '0122', '01012'])(
    'blocks %s are refused',
    async (order) => {
      const { error } = await read(Buffer.concat([...order].map((index) => blocks[index])))
      expect(error).toBeInstanceOf(DamageError)
    },
  )
})

test('random damage gives an error and never a wrong pair', async () => {
  const file = smallBlocks(EVERY_TYPE.slice(0, 9))
  const splice = fc.tuple(fc.nat(file.length - 1), fc.nat(60), fc.uint8Array({ maxLength: 9 }))
  const property = fc.asyncProperty(splice, async ([at, removed, added]) => {
    const changed = Buffer.concat([file.subarray(0, at), added, file.subarray(at + removed)])
    const { records: kept, error } = await attempt(records(), changed, { splitBytes: 64 })
    expect(error?.name).toBe(changed.equals(file) ? undefined : 'InputError')
    expect(kept).toEqual(EVERY_TYPE.slice(0, kept.length))
  })
  await fc.assert(property, { seed: 4, numRuns: 300 })
})

test('another version, another format and an oversized pair are refused by name', async () => {
  const future = fileOf([['a', 1]])
  future[MAGIC.length] = 2
  await expect(recordsIn(records(), future)).rejects.toThrow(/version 2 .* Upgrade Riffle/)
  await expect(recordsIn(records(), 'a\t1\n')).rejects.toThrow('not a file that toRecords() wrote')
  for (const length of [200, 400_000]) {
    const file = fileOf([['a', 'x'.repeat(length)]])
    await expect(recordsIn(records(), file, { maxRecordBytes: 100 })).rejects.toThrow('{ maxRecord }')
  }
})
