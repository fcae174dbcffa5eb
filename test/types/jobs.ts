// Compiled, never run. Each `@ts-expect-error` fails the test if its line does compile.

import { PassThrough } from 'node:stream'
import {
  accessLog,
  chain,
  csv,
  defineJob,
  desc,
  type Emit,
  Job,
  mapReduce,
  mean,
  ndjson,
  read,
  sortBy,
  sum,
  topK,
} from 'riffle-mr'
import { exactly } from './expect.js'

const count = (line: string, emit: Emit<string, number>) => emit(line, 1)
const counting = defineJob({ map: count, combine: sum })

defineJob({
  map: (line, emit) => emit(line.length, { anything: true }),
  reduce: (key, values, emit) => emit(key, values),
})
defineJob({ input: accessLog(), map: ({ time }, emit: Emit<Date, number>) => emit(desc(time), 1) })
defineJob({ map: count, combine: mean, reduce: (word, [average]) => word.trim() + average.toFixed() })
defineJob({ setup: () => /a/, map: (line, _emit, task) => task.state.test(line) })

// @ts-expect-error: a line is a string
defineJob({ map: (line) => line.toFixed() })
// @ts-expect-error: an access log has no such field
defineJob({ input: accessLog(), map: (request) => request.url })
// @ts-expect-error: map emits the wrong value
defineJob({ map: (line, emit: Emit<string, number>) => emit(line, line) })
// @ts-expect-error: combine takes the wrong value
defineJob({ map: count, combine: (a: string, b: string) => a + b })
// @ts-expect-error: combine returns the wrong value
defineJob({ map: count, combine: (a, b) => `${a}${b}` })
// @ts-expect-error: sum takes no strings
defineJob({ map: (line, emit: Emit<string, string>) => emit(line, line), combine: sum })
// @ts-expect-error: reduce takes the wrong value
defineJob({ map: count, reduce: (_word, values: Iterable<string>) => values })
// @ts-expect-error: so does sortValues
defineJob({ map: count, sortValues: (value: string) => value })

const byCount = defineJob({
  map: ([word, total]: [string, number], emit: Emit<number, string>) => emit(total, word),
})
const ranked = chain(counting, byCount)
chain(counting, defineJob({ map: ([word, total], emit) => emit(word.trim(), total.toFixed()) }))
chain(ranked, defineJob({ map: ([total, word], emit) => emit(word.trim(), total.toFixed()) }))

// @ts-expect-error: the second step's record is inferred
chain(counting, defineJob({ map: ([_word, total]) => total.trim() }))
// @ts-expect-error: byCount takes [string, number], but gives [number, string]
chain(counting, byCount, byCount)
// @ts-expect-error: the same through a nested chain
chain(ranked, byCount)

for await (const [word, total] of mapReduce({ map: count, combine: sum })) {
  // @ts-expect-error: a total is a number
  word.concat(total)
}
for await (const batch of read('logs', accessLog()).batches()) {
  // @ts-expect-error: a status is a number
  batch[0].status.trim()
}
// @ts-expect-error: an object is not a key
sortBy((row: { id: number }) => row)

// `emit` needs a value unless its type may be undefined.
export function emitting<V>(
  emit: Emit<string, number>,
  optional: Emit<string, number | undefined>,
  bare: Emit<string>,
  generic: Emit<string, V>,
  value: V,
) {
  // @ts-expect-error: the value is missing
  emit('a')
  // @ts-expect-error: it may be needed
  generic('a')
  generic('a', value)
  optional('a')
  bare('a')
  new Map<number, string>().forEach(emit)
}
export const collecting: Emit<string, number> = (_key, value) => exactly<number>()(value)
defineJob({ map: (line, emit) => emit(line), reduce: (line, _values, emit) => emit(line) })
defineJob({ map: (line, emit: Emit<string, void>) => emit(line) })
mapReduce(counting, { output: () => (key, value) => console.log(key, value) })

// A job's pairs keep their types wherever it is run.
type Counts = [key: string, value: number][]
const lengths = defineJob({
  map: count,
  reduce: (word, _ones, emit: Emit<number, string>) => emit(word.length, word),
})
exactly<Counts>()(await mapReduce(counting).toArray())
exactly<Counts>()(await mapReduce(defineJob({ map: count, combine: sum })).toArray())
exactly<[key: number, value: string][]>()(await mapReduce(lengths).toArray())
exactly<[key: number, value: string][]>()(await mapReduce(ranked).toArray())
exactly<[key: number, value: string][]>()(await mapReduce(chain(counting, byCount)).toArray())
exactly<[key: string, value: number[]][]>()(
  await mapReduce(defineJob({ map: count, combine: topK(3) })).toArray(),
)
exactly<[key: Date, value: null][]>()(
  await mapReduce({
    ...counting,
    reduce: (_key, _values, emit: Emit<Date, null>) => emit(new Date(), null),
  }).toArray(),
)
exactly<Counts>()(await new Job<typeof counting>('job.ts', { input: 'in' }).results().toArray())
exactly<Counts>()(await new Job<string, number>('job.ts', { input: 'in' }).results().toArray())
for await (const [total] of new Job<typeof ranked>('job.ts', { input: 'in' }).results())
  exactly<number>()(total)
for await (const [key, value] of new Job('job.ts', { input: 'in', signal: AbortSignal.abort() }).results())
  key.concat(value)
export const untyped: Job = new Job<typeof counting>('job.ts', { input: 'in' })
chain({ map: count }, { map: (pair, emit) => emit(pair) })

// Without a reduce, each value comes out as it was emitted.
exactly<Counts>()(await mapReduce(defineJob({ map: count })).toArray())

// Each of several inputs has its own record, and all share the pairs and the state.
const joined = defineJob({
  setup: async (task) => new Set(task.params.names),
  inputs: {
    users: {
      input: csv({ columns: ['id'] }),
      map(user, emit: Emit<string, number>, task) {
        exactly<Set<string>>()(task.state)
        // @ts-expect-error: there is no such column
        emit(user.name, 1)
      },
    },
    orders: {
      input: ndjson<{ total: number }>(),
      map(order, emit) {
        exactly<{ total: number }>()(order)
        // @ts-expect-error: the value is a number, as the first input says
        emit('a', 'b')
      },
    },
    notes: { map: (line) => exactly<string>()(line) },
    checked: { input: ndjson<unknown>(), map: (event) => exactly<unknown>()(event) },
    written: { map: (row: { id: string }, emit) => emit(row.id, 1) },
    streamed: { input: csv(), mapper: (task) => exactly<Set<string>>()(task.state) ?? new PassThrough() },
    events: { input: ndjson(), map: (event) => event.anything },
  },
  reduce(user, totals, emit: Emit<string, number>, task) {
    exactly<string>()(user)
    exactly<Iterable<number>>()(totals)
    exactly<Set<string>>()(task.state)
    emit(user, 1)
  },
  cleanup: (task) => exactly<Set<string>>()(task.state),
})
exactly<Counts>()(await mapReduce(joined).toArray())
exactly<Counts>()(
  await mapReduce(defineJob({ inputs: { a: { map: count }, b: { map: count } }, combine: sum })).toArray(),
)
// @ts-expect-error: this map does not take what its input gives
defineJob({ inputs: { a: { input: accessLog(), map: count } } })
mapReduce({
  inputs: { a: { map: (row, emit) => emit(row.id) }, b: { map: (row: { id: 1 }, emit) => emit(row.id) } },
})

// The state is what setup returns.
defineJob({ setup: () => ({ seen: 0 }), map: (_line, _emit, task) => exactly<number>()(task.state.seen) })
defineJob({ map: (_line, _emit, task) => exactly<number>()(task.state.seen), setup: () => ({ seen: 0 }) })
defineJob({
  async setup(task) {
    return { file: task.sideFile('a') }
  },
  map(line, emit: Emit<string, number>, task) {
    exactly<{ file: string }>()(task.state)
    emit(line, 1)
  },
  reduce: (_key, _values, _emit, task) => exactly<{ file: string }>()(task.state),
})
defineJob({
  setup: (task) => task.index,
  mapper: (task) => exactly<number>()(task.state) ?? new PassThrough(),
})
mapReduce({ setup: (task) => task.index, map: (_row, _emit, task) => exactly<number>()(task.state) })
// @ts-expect-error: a format needs its brackets
defineJob({ inputs: { a: { input: csv, map() {} } } })

// `cleanup` emits what `map` or `reduce` does, and its place in the definition costs them nothing.
defineJob({
  setup: (task) => task.index,
  map: (line, emit: Emit<string, number>) => emit(line, 1),
  cleanup(task, emit) {
    exactly<number>()(task.state)
    exactly<Emit<string, number>>()(emit)
  },
})
mapReduce({
  map: count,
  reduce: (word, _ones, emit: Emit<number, string>) => emit(word.length, word),
  cleanup: (_task, emit) => exactly<Emit<string | number, string | number>>()(emit),
})
const cleanupFirst = defineJob({
  setup: (task) => task.index,
  cleanup: (task, emit) => emit('last', exactly<number>()(task.state)),
  map: (line, emit: Emit<string, number>) => emit(line, 1),
  reduce: (word, ones, emit: Emit<string, number>) => emit(word, exactly<Iterable<number>>()(ones) ?? 1),
})
exactly<Counts>()(await mapReduce(cleanupFirst).toArray())
defineJob({ map: count, cleanup: (task, emit) => cleanupFirst.cleanup?.(task, emit) })
defineJob({ map: count, cleanup: (_task, emit: Emit) => emit(null, 'anything') })

// `topK` takes its type from what `map` emits.
exactly<[key: string, value: number[]][]>()(
  await mapReduce({ map: (line, emit: Emit<string, number>) => emit(line, 1), combine: topK(3) }).toArray(),
)
defineJob({
  map: (line, emit: Emit<string, { ms: number }>) => emit(line, { ms: 1 }),
  combine: topK(3, (request) => desc(request.ms)),
  reduce: (_path, [fastest]) => exactly<{ ms: number }[]>()(fastest),
})
defineJob({ map: (line, emit) => emit(line, { ms: 1 }), combine: topK(3, (request) => request.ms) })
defineJob({
  combine: topK(3, (request: { ms: number }) => request.ms),
  map: (line, emit: Emit<string, { ms: number }>) => emit(line, { ms: 1 }),
  reduce: (_path, [slowest]) => exactly<{ ms: number }[]>()(slowest),
})
exactly<number[]>()(topK<number>(3).start(1))

// A job may be generic in its values.
export const lastOf = <V>(parse: (line: string) => V) =>
  defineJob({
    map: (line, emit: Emit<string, V>) => emit(line, parse(line)),
    combine: (_earlier, later) => later,
    reduce: (line, [last], emit: Emit<string, V>) => emit(line, last),
  })

// A job can be varied, and an option may be undefined.
export function varied(signal?: AbortSignal, memory?: string, concurrency?: number) {
  mapReduce(defineJob({ ...lengths, concurrency }), { signal, memory })
  sortBy((line: string) => line, { signal, memory })
  read('in', undefined, { signal, maxRecord: memory })
  return new Job('job.ts', { input: 'in', signal, memory })
}
