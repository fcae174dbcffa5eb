import { once } from 'node:events'
import { Readable, Transform } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { chain, desc, mapReduce, mean, sum } from '../../dist/lib/index.js'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'

const through = (records, operator) => pipeline(records, operator, (pairs) => Readable.from(pairs).toArray())
const words = (line, emit) => line.split(' ').map((word) => emit(word, 1))
const LINES = ['b a', 'c b', 'b']

test.each([1, '1m'])('combiners, reducers and value order, in a memory of %s', async (memory) => {
  const run = (definition) => through(LINES, mapReduce(definition, { memory, tmp: sandbox().tmp }))
  const lengths = (line, emit) => emit(line.includes('a'), line.length)
  expect(await run({ map: words, combine: sum })).toEqual([
    ['a', 1],
    ['b', 3],
    ['c', 1],
  ])
  expect(await run({ map: lengths, combine: mean })).toEqual([
    [false, 2],
    [true, 3],
  ])
  const reduce = async (key, values, emit) => emit(await setImmediate(key), [...values])
  expect(await run({ map: lengths, sortValues: true, reduce })).toEqual([
    [false, [1, 3]],
    [true, [3]],
  ])
})

test('a chain passes its pairs on, with their types', async () => {
  const ranked = chain(
    { map: words, combine: sum },
    { map: ([word, count], emit) => emit(desc(count), word) },
  )
  expect(await through(LINES, mapReduce(ranked))).toEqual([
    [3, 'b'],
    [1, 'a'],
    [1, 'c'],
  ])
})

test('a job gets its params, hooks, counters, side files and outputs', async () => {
  const calls = []
  const job = {
    setup: ({ phase, params, sideFile }) => `${phase}:${params.n}:${sideFile('list')}`,
    map(line, emit, task) {
      task.count('seen')
      task.output('copy')(line)
      emit(task.state)
    },
    reduce: (key, _values, emit, task) => emit(key, task.state),
    cleanup: (task) => calls.push(task.phase),
  }
  const output = (name) => (key) => calls.push(`${name} ${key}`)
  const operator = mapReduce(job, { params: { n: 5 }, sideFiles: { list: 'x.txt' }, output })
  expect(await through(['a'], operator)).toEqual([['map:5:x.txt', 'reduce:5:x.txt']])
  expect(calls).toEqual(['copy a', 'map', 'reduce'])
  expect(operator.counters).toMatchObject({ seen: 1, MAP_INPUT_RECORDS: 1, REDUCE_OUTPUT_RECORDS: 1 })
})

test("several inputs are named in their records, and a key's values come input by input", async () => {
  const inputs = {
    users: { map: (user, emit) => emit(user.id, user.name) },
    orders: { map: (order, emit) => emit(order.user, order.total) },
  }
  const [order, user] = [
    ['orders', { user: 5, total: 9 }],
    ['users', { id: 5, name: 'n' }],
  ]
  expect(await through([order, user], mapReduce({ inputs }))).toEqual([
    [5, 'n'],
    [5, 9],
  ])
  await expect(through([order, ['users', { id: '5' }]], mapReduce({ inputs }))).rejects.toThrow(
    'no type in common',
  )
  await expect(through([user[1]], mapReduce({ inputs }))).rejects.toThrow("'users' or 'orders'")
})

test('a map-only job gives each pair as it comes, from a Transform too', async () => {
  const mapper = () =>
    new Transform({
      objectMode: true,
      transform: (line, _, done) => done(null, [line, 1]),
      flush: (done) => done(null, ['end', 0]),
    })
  const operator = mapReduce({ mapper, reducers: 0 })
  operator.write('z')
  await once(operator, 'readable')
  expect(operator.read()).toEqual(['z', 1])
  expect(await operator.end('a').toArray()).toEqual([
    ['a', 1],
    ['end', 0],
  ])
})

test.each([
  ['map', (flood) => ({ map: (_, emit) => flood(emit), reducers: 0 })],
  [
    'reduce',
    (flood) => ({ map: (record, emit) => emit(record), reduce: (_key, _values, emit) => flood(emit) }),
  ],
])('what one call to %s emits waits on disk for a slow reader', async (_name, jobOf) => {
  const { tmp, litter } = sandbox()
  const numbers = upTo(50_000)
  const operator = mapReduce(
    jobOf((emit) => numbers.map((number) => emit(number))),
    { memory: '1m', tmp },
  )
  await once(operator.end('go'), 'readable')
  await setTimeout(50)
  expect([litter().length, operator.readableLength]).toEqual([1, operator.readableHighWaterMark])
  expect((await operator.toArray()).map(([number]) => number)).toEqual(numbers)
  expect(litter()).toEqual([])
})

test.each(['setup', 'map', 'combine', 'reduce'])(
  'an error in %s passes through unchanged, and cleanup runs',
  async (place) => {
    const failure = new Error('boom')
    const open = []
    const job = {
      map: words,
      setup: () => open.push('task'),
      cleanup: () => open.pop(),
      [place]() {
        if (place === 'setup') open.push('task')
        throw failure
      },
    }
    await expect(through(LINES, mapReduce(job))).rejects.toBe(failure)
    expect(open).toEqual([])
  },
)

test('a job that throws undefined still fails', async () => {
  const map = () => Promise.reject()
  await expect(through(LINES, mapReduce({ map }))).rejects.toThrow('threw undefined')
  await expect(through(LINES, mapReduce({ setup: map, map() {} }))).rejects.toThrow('threw undefined')
})
