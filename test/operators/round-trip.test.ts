// What passes through read(), sortBy() and write() comes out as it went in, or the pipeline fails.

import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { csv, read, sortBy, tsv, write } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'

test.each([
  ['out.csv', csv()],
  ['out.tsv', tsv()],
])('any text comes back from %s', async (name, format) => {
  const path = sandbox().path(name)
  const text = fc.string({ unit: fc.constantFrom(...`''=+-@＝1a ,;"\\\t\r\n\u00a0`), maxLength: 5 })
  const tables = fc
    .constantFrom(['a,b'], ['=a', "'＝b"])
    .chain((names) =>
      fc.array(fc.record(Object.fromEntries(names.map((one) => [one, text])), { noNullPrototype: true })),
    )
  const property = fc.asyncProperty(tables, async (rows) => {
    await pipeline(rows, write(path, undefined, { overwrite: true }))
    expect(await read(path, format).toArray()).toEqual(rows)
  })
  await fc.assert(property, { seed: 1, numRuns: 80 })
})

test('an apostrophe is added, and taken away, only before a formula', async () => {
  const box = sandbox()
  const rows = ['=1', "'=1", "'tis", "'-5", '+44 20'].map((v) => ({ v }))
  await pipeline(rows, write(box.path('out.csv')))
  expect(box.read('out.csv')).toBe("v\n'=1\n''=1\n'tis\n'-5\n'+44 20\n")
  const [first] = await read(box.path('out.csv'), csv({ unescapeFormulas: false })).toArray()
  expect(first).toEqual({ v: "'=1" })
})

test.each([[tsv()], [undefined]])(
  'a .tsv file is copied byte for byte, as objects or as lines',
  async (format) => {
    const box = sandbox({ 'in.tsv': 'name\tpath\nLee, Ann\tC:\\x\n5" disk\ta|b; c\n' })
    await pipeline(read(box.path('in.tsv'), format), write(box.path('out.tsv')))
    expect(box.read('out.tsv')).toBe(box.read('in.tsv'))
  },
)

test('a .tsv file of objects takes no pairs', async () => {
  await expect(pipeline([['a', 1], { a: 1 }], write(sandbox().path('out.tsv')))).rejects.toThrow('toTsv()')
})

test.each(['a.avro', 'a.ORC', 'a.arrow.gz', 'a.csv.7z', 'a.sqlite', 'a.yaml'])('%s is refused', (name) => {
  expect(() => write(sandbox().path(name))).toThrow('has no format for')
})

class PrivateId {
  kind = 'id'
  #hex = 'ab'
  equals(other) {
    return this.#hex === other.#hex
  }
}
class SymbolId {
  [Symbol('id')] = 'ab'
}
const secrets = new WeakMap()
class CompiledId {
  kind = 'id'
  constructor() {
    secrets.set(this, 'ab')
  }
  toString() {
    return secrets.get(this)
  }
}
const sorted = (rows) =>
  Readable.from(rows)
    .compose(sortBy(() => 0))
    .toArray()

test.each(
  [
    new URL('https://example.org/'),
    new URLSearchParams('a=1'),
    new Headers({ a: '1' }),
    new PrivateId(),
    new SymbolId(),
    new CompiledId(),
    { [Symbol('id')]: 1 },
    Object.assign(new Error('gone'), { code: 'ENOENT' }),
    Promise.resolve(),
    () => {},
  ].map((value, index) => [index, value]),
)('sortBy names the field whose content a copy would lose (%i)', async (_, value) => {
  await expect(sorted([{ id: 1, links: [{ to: value }] }])).rejects.toThrow(
    'the field links.0.to cannot be copied',
  )
  await expect(sorted([{ set: new Set([value]) }])).rejects.toThrow('the field set.0 cannot')
})

test('write refuses such a record too', async () => {
  await expect(pipeline([new PrivateId()], write(sandbox().path('out.ndjson')))).rejects.toThrow('PrivateId')
})

test('an instance whose content is all in its fields is sorted, and so is a cycle', async () => {
  class User {
    name = 'ann'
    get initial() {
      return this.name[0]
    }
    toString() {
      return this.name
    }
  }
  const row = { user: new User(), seen: new Map([[new Date(0), new Error('e', { cause: 1 })]]), self: {} }
  row.self = row
  expect(await sorted([row])).toEqual([structuredClone(row)])
})
