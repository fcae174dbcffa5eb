// The lines that match a pattern, in input order. Map-only: nothing is sorted.
//   riffle run examples/grep.ts logs/ --param pattern='" 50[0-9] '

import { defineJob, type Emit, toLines } from 'riffle-mr'

export default defineJob({
  setup({ params }) {
    if (params.pattern === undefined) throw new Error('give a pattern: --param pattern=REGEX')
    return new RegExp(params.pattern)
  },
  map(line, emit: Emit<string, undefined>, task) {
    if (task.state.test(line)) emit(line)
  },
  reducers: 0,
  output: toLines(),
})
