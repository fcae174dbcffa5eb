import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { desc } from '../../dist/lib/bytes/keys.js'
import { copyOf } from '../../dist/lib/bytes/values.js'
import { approxDistinct, mean, quantiles, topK } from '../../dist/lib/index.js'

const range = (length, valueAt = (index) => index) => Array.from({ length }, (_, index) => valueAt(index))
const stateOf = ({ start, merge }, values) =>
  values.map((value) => start(value)).reduce((a, b) => merge(a, b))
const resultOf = (aggregator, values) => aggregator.finish(stateOf(aggregator, values))

/** Folds the pieces between `cuts`, stores each as a spill would, and merges them from the right. */
function resultInPieces(aggregator, values, cuts) {
  const edges = [...new Set([0, ...cuts.map((cut) => cut % values.length), values.length])].sort(
    (a, b) => a - b,
  )
  const states = edges
    .slice(1)
    .map((end, index) => copyOf(stateOf(aggregator, values.slice(edges[index], end))))
  return aggregator.finish(copyOf(states.reduceRight((later, earlier) => aggregator.merge(earlier, later))))
}

test.each([
  ['mean', mean],
  ['topK', topK(7, (value) => value % 10)],
  ['approxDistinct', approxDistinct()],
  ['quantiles', quantiles([0, 0.1, 0.5, 0.99, 1])],
])('%s gives one result however its values are grouped', (_, aggregator) => {
  const lengths = fc.constantFrom(1, 2, 9, 1024, 1025, 2048, 2049, 6000)
  const cuts = fc.array(fc.oneof(fc.nat(3), fc.nat(6000)), { maxLength: 4 })
  fc.assert(
    fc.property(lengths, cuts, (length, at) => {
      const values = range(length, (index) => ((index * 7919) % 5003) - 900)
      expect(resultInPieces(aggregator, values, at)).toEqual(resultOf(aggregator, values))
    }),
    { seed: 1, numRuns: 60 },
  )
})

test('mean weighs every value alike', () => {
  expect(resultOf(mean, [1, 2n, 9])).toBe(4)
})

test.each([['5'], [Number.NaN], [undefined], [null]])('mean and quantiles refuse %s', (value) => {
  expect(() => mean.start(value)).toThrow(/mean cannot take .* Emit a number/)
  expect(() => quantiles([0.5]).start(value)).toThrow(/quantiles cannot take/)
})

describe('topK', () => {
  test('equals a stable sort, cut short', () => {
    fc.assert(
      fc.property(
        fc.array(fc.nat(9), { minLength: 1, maxLength: 40 }),
        fc.integer({ min: 1, max: 12 }),
        (sizes, k) => {
          const values = sizes.map((size, id) => ({ size, id }))
          const largest = topK(k, ({ size }) => size)
          const smallest = topK(k, ({ size }) => desc(size))
          expect(resultOf(largest, values)).toEqual(values.toSorted((a, b) => b.size - a.size).slice(0, k))
          expect(resultOf(smallest, values)).toEqual(values.toSorted((a, b) => a.size - b.size).slice(0, k))
        },
      ),
      { seed: 1 },
    )
  })

  test('orders values as keys by default, and refuses others at once', () => {
    expect(resultOf(topK(2), ['b', 'é', 'a', 'z'])).toEqual(['é', 'z'])
    expect(() => topK(2).start({ size: 1 })).toThrow(/cannot be a key/)
  })

  test('refuses wrong arguments', () => {
    for (const k of [0, 1.5, '3', undefined]) expect(() => topK(k)).toThrow(/such as topK\(10\)/)
    expect(() => topK(3, 'size')).toThrow(/takes a function from one item to its key/)
  })
})

describe('approxDistinct', () => {
  const distinct = approxDistinct()

  test.each([1, 2, 100, 2048])('is exact for %i values, each seen three times', (count) => {
    const values = range(3 * count, (index) => `user-${index % count}`)
    expect(resultOf(distinct, values)).toBe(count)
  })

  test('tells values apart as keys do', () => {
    expect(resultOf(distinct, [5, '5', 5n, [5], new Date(5), null, '', 0, -0, [5]])).toBe(8)
  })

  test('keeps to its stated error, with no bias, at every size', () => {
    const shapes = [(n) => n, (n) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`, (n) => [n % 7, `u${n}`]]
    const checkpoints = new Set([3000, 10_000, 40_000, 100_000])
    const errors = range(18).flatMap((trial) => {
      const valueAt = (index) => shapes[trial % 3](trial * 100_000 + index)
      const found = []
      let state = distinct.start(valueAt(0))
      for (let count = 2; count <= 100_000; count++) {
        state = distinct.merge(state, distinct.start(valueAt(count - 1)))
        if (checkpoints.has(count)) found.push(distinct.finish(state) / count - 1)
      }
      expect(state.byteLength).toBe(16 << 10)
      return found
    })
    const squares = errors.map((error) => error ** 2)
    expect(Math.sqrt(resultOf(mean, squares))).toBeLessThan(0.0081)
    expect(Math.abs(resultOf(mean, errors))).toBeLessThan(0.003)
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.025)
  })
})

describe('quantiles', () => {
  const percents = range(101)
  const percentiles = quantiles(percents.map((percent) => percent / 100))
  const truthOf = (values) => {
    const sorted = values.toSorted((a, b) => a - b)
    return percents.map((percent) => sorted[Math.max(1, Math.ceil((percent * values.length) / 100)) - 1])
  }

  test.each([1, 2, 100, 1024])('is exact for %i values', (count) => {
    const values = range(count, (index) => 1000 + Math.sin(index))
    expect(resultOf(percentiles, values)).toEqual(truthOf(values))
  })

  test.each([
    ['a long tail', (index) => Math.exp(8 * Math.sin(index))],
    ['both signs and zeros', (index) => (index % 5 ? 1e4 * Math.sin(index) : 0)],
    ['the whole range of doubles', (index) => (index % 2 ? 1 : -1) * 2 ** ((index % 2098) - 1074)],
  ])('is within 1%% for %s, and exact at the ends', (_, valueAt) => {
    const values = range(20_000, valueAt)
    const truth = truthOf(values)
    const found = resultOf(percentiles, values)
    for (const at of percents)
      expect(Math.abs(found[at] - truth[at])).toBeLessThanOrEqual(Math.abs(truth[at]) / 100)
    expect([found[0], found[100]]).toEqual([truth[0], truth[100]])
    expect(values).toEqual(expect.arrayContaining(found))
  })

  test('keeps infinities at the ends', () => {
    const values = range(3000, (index) => [-Infinity, 7, Infinity][index % 3])
    expect(resultOf(quantiles([0.1, 0.5, 0.9]), values)).toEqual([-Infinity, 7, Infinity])
  })

  test('holds 232 buckets for each power of ten, however many values there are', () => {
    const values = range(100_000, (index) => 1 + index / 100.2)
    expect(stateOf(percentiles, values).buckets.size).toBeLessThanOrEqual(3 * 232)
  })

  test.each([[0.5], [[]], [[95]], [['0.5']]])('refuses the fractions %j', (fractions) => {
    expect(() => quantiles(fractions)).toThrow(/fractions from 0 to 1/)
  })
})
