// All lines, in the order of their bytes. The shuffle does the work.
//   riffle run examples/sort.ts big.txt -o sorted

import { defineJob, toLines } from 'riffle-mr'

export default defineJob({
  map: (line, emit) => emit(line),
  output: toLines(),
})
