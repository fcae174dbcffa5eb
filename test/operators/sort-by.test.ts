import { deepStrictEqual } from 'node:assert'
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { Duplex, Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { gunzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { desc, mapReduce, sortBy } from '../../dist/lib/index.js'
import { compare, groupsOf, key, SEEDED, value } from '../support/arbitraries.js'
import { upTo } from '../support/read.js'
import { example, sandbox } from '../support/sandbox.js'

const through = (records, operator) =>
  pipeline(records, operator, (sorted) => Readable.from(sorted).toArray())

test('it equals a stable sort in memory, at any budget', async () => {
  const { tmp, litter } = sandbox()
  const rows = fc
    .array(key, { minLength: 1 })
    .chain((keys) => fc.array(fc.tuple(fc.constantFrom(...keys), value), { size: 'medium' }))
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom(1, '2k', '1m'), fc.boolean(), async (given, memory, unique) => {
      const expected = unique
        ? groupsOf(given).map(([key, [first]]) => [key, first])
        : given.toSorted(([a], [b]) => compare(a, b))
      deepStrictEqual(
        await through(
          given,
          sortBy(([key]) => key, { memory, unique, tmp }),
        ),
        expected,
      )
      expect(litter()).toEqual([])
    }),
    { ...SEEDED, numRuns: 40 },
  )
})

test('it takes whatever structuredClone does', async () => {
  class Point {
    x = 1
  }
  const given = [
    new Point(),
    /a/gi,
    new RangeError('r'),
    new ArrayBuffer(3),
    'text',
    5n,
    false,
    { at: new Point() },
  ]
  deepStrictEqual(
    await through(
      given,
      sortBy(() => 0),
    ),
    structuredClone(given),
  )
})

test('input that fits touches no disk, and may be written whole before it is read', async () => {
  const sorter = sortBy((number) => desc(number), { tmp: sandbox({ file: '' }).path('file/no-folder') })
  await pipeline(upTo(1000), sorter)
  expect(await sorter.toArray()).toEqual(upTo(1000).reverse())
})

test('a bad key names its record, and a misspelt option is refused', async () => {
  await expect(
    through(
      [{ id: 1 }, { ID: 2 }],
      sortBy((row) => row.id),
    ),
  ).rejects.toThrow('Record 2, { ID: 2 }: undefined cannot be a key')
  expect(() => sortBy(String, { uniq: true })).toThrow("no option 'uniq'")
})

test('the de-duplicating example', () => {
  const { folder, path } = sandbox({ 'users.csv': 'email,name\nb@x.org,B\nA@x.org,A\na@x.org,again\n' })
  execFileSync(process.execPath, [example('dedupe.js'), 'users.csv', 'out.csv.gz'], { cwd: folder })
  expect(String(gunzipSync(readFileSync(path('out.csv.gz'))))).toBe('email,name\nA@x.org,A\nb@x.org,B\n')
})

describe.each([
  ['sortBy', (options) => sortBy((number) => -number, options)],
  ['mapReduce', (options) => mapReduce({ map: (number, emit) => emit(-number, number) }, options)],
])('%s as a Node stream', (_name, make) => {
  const failure = new Error('boom')

  function spilling(options = {}) {
    const box = sandbox()
    return { litter: box.litter, operator: make({ memory: '16k', tmp: box.tmp, ...options }) }
  }

  test('a failing source removes its files', async () => {
    const { operator, litter } = spilling()
    async function* source() {
      yield* upTo(2000)
      expect(litter().length).toBe(1)
      throw failure
    }
    await expect(through(source, operator)).rejects.toBe(failure)
    expect(litter()).toEqual([])
  })

  test('so does a failing sink', async () => {
    const { operator, litter } = spilling()
    const sink = new Writable({ objectMode: true, write: (_record, _encoding, done) => done(failure) })
    await expect(pipeline(upTo(2000), operator, sink)).rejects.toBe(failure)
    expect(litter()).toEqual([])
  })

  test('so does break, and a slow reader is not run ahead of', async () => {
    const { operator, litter } = spilling()
    for await (const _ of Readable.from(upTo(2000)).pipe(operator)) {
      await new Promise((resolve) => setTimeout(resolve, 20))
      expect(operator.readableLength).toBeLessThanOrEqual(operator.readableHighWaterMark)
      expect(litter().length).toBe(1)
      break
    }
    expect(litter()).toEqual([])
  })

  test('so does a signal, which a timer gets the chance to raise', async () => {
    const stopping = new AbortController()
    const { operator, litter } = spilling({ signal: stopping.signal })
    const timer = setInterval(() => litter().length > 0 && stopping.abort(), 1)
    function* endless() {
      for (let number = 0; ; number++) yield number
    }
    await expect(through(endless(), operator)).rejects.toMatchObject({ name: 'AbortError' })
    clearInterval(timer)
    expect(litter()).toEqual([])
  })

  test('a folder that cannot be written is named', async () => {
    const { operator } = spilling({ tmp: sandbox({ file: '' }).path('file/tmp') })
    await expect(through(upTo(2000), operator)).rejects.toThrow(/^Cannot use temporary files in .*file\/tmp/)
  })

  test('it works as a web stream', async () => {
    const web = Readable.toWeb(Readable.from(upTo(2000))).pipeThrough(Duplex.toWeb(spilling().operator))
    const records = await Readable.fromWeb(web, { objectMode: true }).toArray()
    expect(records.map((record) => record[1] ?? record)).toEqual(upTo(2000).reverse())
  })
})

test('objects of more shapes than are remembered come back as they were', async () => {
  const rows = Array.from({ length: 9000 }, (_, id) => ({
    id,
    [`field ${id % 300}`]: id % 2 ? {} : { [`only ${id}`]: [{ id }, null], '"\n': undefined, 7: 'seven' },
  }))
  const sorter = sortBy((row) => -row.id, { memory: '100k' })
  expect(await Readable.from(rows).compose(sorter).toArray()).toStrictEqual(rows.toReversed())
})
