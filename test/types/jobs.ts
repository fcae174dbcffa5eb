// Compiled, never run. Each `@ts-expect-error` fails the test if its line does compile.

import { accessLog, chain, defineJob, desc, type Emit, mapReduce, mean, read, sortBy, sum } from 'riffle-mr'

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
