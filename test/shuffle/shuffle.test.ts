// Collectors, runs, ranges and the merge together, against MapReduce in memory.

import { deepStrictEqual } from 'node:assert'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { lz4Blocks } from '../../dist/codecs/lz4-blocks.js'
import { Metrics } from '../../dist/lib/base/metrics.js'
import { runSync } from '../../dist/lib/base/pacing.js'
import { readValue } from '../../dist/lib/bytes/values.js'
import { hashPartition, max, sum } from '../../dist/lib/index.js'
import { Scratch } from '../../dist/lib/scratch/scratch.js'
import { Arena } from '../../dist/lib/shuffle/arena.js'
import { combinerOf } from '../../dist/lib/shuffle/combiner.js'
import { Cursor } from '../../dist/lib/shuffle/cursor.js'
import { collectorFor } from '../../dist/lib/shuffle/hashing-collector.js'
import { byItself, KeyLayout } from '../../dist/lib/shuffle/key-layout.js'
import { mergeRuns } from '../../dist/lib/shuffle/merge.js'
import { balancedRanges, partitionRanges } from '../../dist/lib/shuffle/ranges.js'
import { compare, groupsOf, key, SEEDED, value } from '../support/arbitraries.js'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'

let shuffles = 0

function contextIn(folder, { combine, partition, valueOrder, reducers, mergeWidth, secret }) {
  return {
    store: { scratch: new Scratch(() => folder, `shuffle${shuffles++}`), codec: lz4Blocks(), key: secret },
    layout: new KeyLayout({ partition, valueOrder, reducers }),
    metrics: new Metrics(),
    combiner: combine && combinerOf(combine),
    mergeWidth,
  }
}

async function runsOf(context, pairs, { budgetBytes = 1 << 20, tasks = 1 }) {
  const runs = []
  const arena = new Arena(budgetBytes)
  for (let task = 0, share = Math.ceil(pairs.length / tasks); task < tasks; task++) {
    const collector = collectorFor(context, arena)
    for (const [key, value] of pairs.slice(task * share, (task + 1) * share)) collector.emit(key, value)
    runs.push(...(await collector.finish()))
  }
  return runs
}

function pairsIn(context, runs, range) {
  const cursor = new Cursor(runSync(mergeRuns(context, runs, 1 << 26, range)).blocks)
  const pairs = []
  while (cursor.step())
    pairs.push([
      context.layout.keyIn(cursor.bytes, cursor.keyAt),
      readValue(cursor, cursor.valueAt, cursor.end),
    ])
  return pairs
}

/** Each reducer's pairs. */
async function shuffle(folder, pairs, options) {
  const { reducers = 1, partition } = options
  const context = contextIn(folder, options)
  const runs = await runsOf(context, pairs, options)
  const ranges = partition ? partitionRanges(reducers) : balancedRanges(context.store, runs, reducers)
  return ranges.map((range) => pairsIn(context, runs, range))
}

const settings = fc.record({
  budgetBytes: fc.constantFrom(1, 300, 2000, 20_000, 1 << 20),
  tasks: fc.integer({ min: 1, max: 4 }),
  reducers: fc.integer({ min: 1, max: 4 }),
  mergeWidth: fc.constantFrom(2, 3, 100),
  secret: fc.constantFrom(undefined, undefined, Buffer.alloc(32, 7)),
})

/** Pairs whose keys repeat. */
const pairsOf = (values) =>
  fc
    .array(key, { minLength: 1, maxLength: 12 })
    .chain((keys) => fc.array(fc.tuple(fc.constantFrom(...keys), values), { maxLength: 60, size: 'max' }))

function forAll(values, check) {
  const { folder } = sandbox()
  const property = fc.asyncProperty(pairsOf(values), settings, (pairs, options) =>
    check(folder, pairs, options),
  )
  return fc.assert(property, { ...SEEDED, numRuns: 40 })
}

test('keys come out in order, values in input order, and no key is in two parts', () =>
  forAll(value, async (folder, pairs, options) => {
    const parts = await shuffle(folder, pairs, options)
    deepStrictEqual(parts.flatMap(groupsOf), groupsOf(pairs))
    deepStrictEqual(
      parts.flat(),
      pairs.toSorted(([a], [b]) => compare(a, b)),
    )
  }))

test.each([
  ['sum', sum, fc.oneof(fc.integer(), fc.bigInt())],
  ['max', max, key],
  ['a combiner that depends on order', (a, b) => [...a, ...b], fc.tuple(value)],
])('%s leaves each key one value', (_name, combine, values) =>
  forAll(values, async (folder, pairs, options) => {
    const expected = groupsOf(pairs).map(([key, all]) => [key, all.reduce((a, b) => combine(a, b))])
    deepStrictEqual((await shuffle(folder, pairs, { ...options, combine })).flat(), expected)
  }),
)

test('a value order sorts within each key, stably, and never splits a key between parts', () =>
  forAll(fc.tuple(key, fc.nat()), async (folder, pairs, options) => {
    const parts = await shuffle(folder, pairs, { ...options, valueOrder: ([order]) => order })
    const expected = groupsOf(pairs).map(([key, all]) => [key, all.toSorted(([a], [b]) => compare(a, b))])
    deepStrictEqual(parts.flatMap(groupsOf), expected)
  }))

test("a job's partition picks the part", () =>
  forAll(fc.nat(), async (folder, pairs, options) => {
    const parts = await shuffle(folder, pairs, { ...options, partition: hashPartition })
    const expected = parts.map((_, part) =>
      pairs.filter(([key]) => hashPartition(key, options.reducers) === part),
    )
    deepStrictEqual(parts.map(groupsOf), expected.map(groupsOf))
  }))

const scatter = (number) => Math.imul(number, 0x9e3779b1) >>> 0

test.each([
  ['numbers', (n) => scatter(n) - 2 ** 31],
  ['short words', (n) => (scatter(n) % 5000).toString(36)],
  ['a long common prefix', (n) => `https://example.com/products/${scatter(n) % 9000}/reviews/${n % 7}`],
  ['keys of every length up to 16', (n) => `${n % 9 ? 'k' : 'é\0'}${scatter(n) % 50}`.padEnd(n % 17, '-')],
  ['one heavy key', (n) => (n % 2 ? 'heavy' : String(scatter(n)))],
  ['keys that are already sorted', (n) => n >> 2],
])('many records with %s take the radix and hashing paths', async (_name, keyOf) => {
  const pairs = upTo(30_000).map((number) => [keyOf(number), number])
  const { folder } = sandbox()
  const options = { budgetBytes: 400_000, reducers: 3 }
  const groups = groupsOf(pairs)
  deepStrictEqual(
    (await shuffle(folder, pairs, options)).flat(),
    groups.flatMap(([key, all]) => all.map((one) => [key, one])),
  )
  const totals = groups.map(([key, all]) => [key, all.reduce((a, b) => a + b)])
  deepStrictEqual((await shuffle(folder, pairs, { ...options, combine: sum })).flat(), totals)
})

test('ranges are balanced', async () => {
  const pairs = upTo(40_000).map((number) => [scatter(number) ** 3, number])
  const parts = await shuffle(sandbox().folder, pairs, { budgetBytes: 200_000, reducers: 4 })
  for (const part of parts) expect(Math.abs(part.length - 10_000)).toBeLessThan(500)
})

test('keys and values of any length', async () => {
  const lengths = [0, 65_532, 65_533, 65_534, 65_535, 300_000, 1_200_000]
  const pairs = lengths.flatMap((length) => [
    ['k'.repeat(length), 'v'],
    ['k'.repeat(length), 'v'.repeat(length)],
  ])
  const parts = await shuffle(sandbox().folder, pairs, { budgetBytes: 100_000, reducers: 3, mergeWidth: 2 })
  deepStrictEqual(parts.flat(), pairs)
})

test('an emit that throws leaves no trace, and one that succeeds is a snapshot', async () => {
  for (const combine of [undefined, (a, b) => [...a, ...b]]) {
    const context = contextIn(sandbox().folder, { combine })
    const collector = collectorFor(context, new Arena(1 << 20))
    const reused = [1]
    collector.emit('a', reused)
    reused[0] = 2
    expect(() => collector.emit(['b', undefined], reused)).toThrow('cannot be a key')
    expect(() => collector.emit('c', [() => {}])).toThrow('cannot be part of a value')
    collector.emit('d', reused)
    expect(pairsIn(context, await collector.finish())).toEqual([
      ['a', [1]],
      ['d', [2]],
    ])
  }
})

test('a flipped bit anywhere in a run is noticed', async () => {
  const context = contextIn(sandbox().folder, {})
  const [run] = await runsOf(
    context,
    [
      ['a', 1],
      ['b', 2],
    ],
    {},
  )
  const stored = readFileSync(run.path)
  for (let at = 0; at < stored.length; at++) {
    writeFileSync(run.path, Buffer.from(stored).fill(stored[at] ^ 4, at, at + 1))
    expect(() => pairsIn(context, [run], { from: Buffer.from([0]) })).toThrow('damaged')
  }
})

test('a merge removes its own intermediate runs, except those that it still reads', async () => {
  const { folder } = sandbox()
  const context = contextIn(folder, { mergeWidth: 2 })
  const runs = await runsOf(
    context,
    upTo(16).map((number) => [number, number]),
    { budgetBytes: 1 },
  )
  const { made } = runSync(mergeRuns(context, runs, 1 << 26))
  expect([runs.length, made.length]).toEqual([16, 2])
  expect(readdirSync(folder).filter((name) => name.startsWith('shuffle')).length).toBe(18)
})

test('a range that starts at a key gets all of it, although its values fill many blocks', async () => {
  const context = contextIn(sandbox().folder, {})
  const pairs = upTo(3000).map((number) => [number > 10 ? 'b' : 'a', String(number).repeat(30)])
  const runs = await runsOf(context, pairs, {})
  expect(pairsIn(context, runs, { from: Buffer.from('0b\0') })).toEqual(pairs.slice(10))
})

test('long keys whose hashes collide stay apart', async () => {
  // Among so many, about ten pairs share all 32 bits.
  const pairs = upTo(300_000).map((number) => [[scatter(number), scatter(scatter(number) >> 3)], 1])
  const runs = await runsOf(contextIn(sandbox().folder, { combine: sum }), pairs, { budgetBytes: 1 << 27 })
  expect(runs.map((run) => run.records)).toEqual([pairs.length])
})

test('tables that take turns on one thread keep their pairs apart', async () => {
  const contexts = [0, 1].map(() => contextIn(sandbox().folder, { combine: sum }))
  const collectors = contexts.map((context) => collectorFor(context, new Arena(1 << 20)))
  for (const number of upTo(5000)) collectors[number % 5 === 0 ? 0 : 1].emit(number % 2 ? 'odd' : 'évén', 1)
  const totals = async (which) => pairsIn(contexts[which], await collectors[which].finish()).flat()
  expect([await totals(0), await totals(1)]).toEqual([
    ['odd', 500, 'évén', 500],
    ['odd', 2000, 'évén', 2000],
  ])
})

test.for([
  ['in input order', undefined],
  ['by themselves', byItself],
])('queued pairs keep their place among those of other kinds, with values %s', async ([, valueOrder]) => {
  const { folder } = sandbox()
  const keyAt = (index) => (index % 700 === 699 ? 'k'.repeat(65) : `k${index % 3}`)
  const numbers = Array.from({ length: 5000 }, (_, index) => [keyAt(index), (index * 7919) % 1000])
  const pairs = [...numbers, ['k1', 'text'], ...numbers]
  const order = ([a, x], [b, y]) => compare(a, b) || (valueOrder ? compare(x, y) : 0)
  for (const budgetBytes of [40_000, 1 << 20])
    deepStrictEqual(await shuffle(folder, pairs, { valueOrder, budgetBytes }), [pairs.toSorted(order)])
})
