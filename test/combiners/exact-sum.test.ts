import { Readable } from 'node:stream'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Job, mapReduce, mean, sum } from '../../dist/lib/index.js'
import { addTotals, nearestQuotient, valueOfTotal } from '../../dist/lib/shuffle/exact-sum.js'
import { SEEDED } from '../support/arbitraries.js'
import { jobText, sandbox } from '../support/sandbox.js'

const PLACES = 1100n

/** A finite number in units of 10 ** -PLACES, in which every float is whole. */
function decimalOf(number) {
  if (typeof number === 'bigint') return number * 10n ** PLACES
  let [whole, halvings] = [number, 0n]
  for (; !Number.isInteger(whole); halvings++) whole *= 2
  return (BigInt(whole) * 10n ** PLACES) >> halvings
}

/** The language's own parser rounds once. A last digit stands for any remainder. */
function model(numbers, divisor = 1) {
  const total = numbers.reduce((all, number) => all + decimalOf(number), 0n)
  const [size, by] = [total < 0n ? -total : total, BigInt(divisor)]
  return Number(`${total < 0n ? '-' : ''}${size / by}${size % by ? 1 : 0}e-${PLACES + 1n}`)
}

async function folded(combine, numbers, memory) {
  const job = { map: (number, emit) => emit('k', number), combine }
  const [[, result]] = await Readable.from(numbers).compose(mapReduce(job, { memory })).toArray()
  return result
}

const floats = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.integer().map((cents) => cents / 100),
  fc.maxSafeInteger(),
  fc.constantFrom(1, -1, 0.1, 1e16, -1e16, 2 ** -53, 2 ** -106, 5e-324, 1.7e308, -1.7e308),
)

test('totals are exact in any grouping, and rounded once', () => {
  const property = fc.property(fc.array(floats, { minLength: 2, maxLength: 25 }), fc.nat(), (numbers, at) => {
    const cut = 1 + (at % (numbers.length - 1))
    const total = [numbers.slice(0, cut), numbers.slice(cut)]
      .map((some) => some.reduce(addTotals))
      .reduce(addTotals)
    expect(valueOfTotal(total) + 0).toBe(model(numbers) + 0)
    expect(nearestQuotient(total, numbers.length) + 0).toBe(model(numbers, numbers.length) + 0)
  })
  fc.assert(property, { ...SEEDED, numRuns: 1000 })
})

test('a sum and a mean stay so, whatever is spilled', () => {
  const lists = fc.array(floats, { minLength: 1, maxLength: 25 })
  const property = fc.asyncProperty(lists, fc.constantFrom(1, 400, '1m'), async (numbers, memory) => {
    expect((await folded(sum, numbers, memory)) + 0).toBe(model(numbers) + 0)
    expect((await folded(mean, numbers, memory)) + 0).toBe(model(numbers, numbers.length) + 0)
  })
  return fc.assert(property, { ...SEEDED, numRuns: 15 })
})

test.each([
  [[2 ** 53, 1, 1], 2 ** 53 + 2],
  [[1, 2 ** -53, 2 ** -106], 1 + 2 ** -52],
  [[1.7e308, 1.7e308, -1.7e308], 1.7e308],
  [[Infinity, 0.1, 0.2], Infinity],
  [[Infinity, 1, -Infinity], Number.NaN],
  [[2 ** 53, 1, 2n], 2n ** 53n + 3n],
  [[0.5, 10n ** 30n, 0.5], 10n ** 30n + 1n],
  [[10n ** 30n, 0.25, -(10n ** 30n)], 0.25],
])('%s add up to %s, in either order', async (numbers, total) => {
  for (const memory of [1, '1m'])
    expect([await folded(sum, numbers, memory), await folded(sum, numbers.toReversed(), memory)]).toEqual([
      total,
      total,
    ])
})

test('a job writes finished sums, to text and to record files, and a query has them too', async () => {
  const numbers = [1e16, ...Array(4000).fill(1), -1e16, ...Array(1000).fill(0.1)]
  const fields = `map(line, emit) { emit('a', 1); emit('b', Number(line)); emit('c', 2) }, combine: r.sum`
  const box = sandbox({ 'job.ts': jobText(fields), in: numbers.map((n) => `${n}\n`).join('') })
  const run = await box.riffle(['run', 'job.ts', 'in', '-q', '--split-size', '3k'])
  expect(run.stdout).toBe('a\t5002\nb\t4100\nc\t10004\n')
  const job = new Job(box.path('job.ts'), { input: box.path('in'), tmp: box.tmp })
  expect((await job.results().toArray()).flat()).toEqual(['a', 5002, 'b', 4100, 'c', 10_004])
  const query = await box.riffle(['query', 'in', '--format', 'lines', '--agg', 'sum(line), mean(line)', '-q'])
  expect(query.stdout).toContain(`4100\t${4100 / 5002}`)
})
