// How often each word occurs.
import { defineJob, type Emit, sum } from 'riffle-mr'

export default defineJob({
  map(line, emit: Emit<string, number>) {
    for (const word of line.split(' ')) emit(word, 1)
  },
  combine: sum,
})
