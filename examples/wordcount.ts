// How often each word occurs.
//   riffle run examples/wordcount.ts book.txt.gz

import { defineJob, type Emit, sum } from 'riffle-mr'

export default defineJob({
  map(line, emit: Emit<string, number>) {
    for (const word of line.toLowerCase().match(/[a-z]+/g) ?? []) emit(word, 1)
  },
  combine: sum,
})
