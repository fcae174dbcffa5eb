// For each word, the files that hold it.
//   riffle run examples/inverted-index.ts books/

import { basename } from 'node:path'
import { defineJob, type Emit } from 'riffle-mr'

export default defineJob({
  map(line, emit: Emit<string, string[]>, { file = '' }) {
    for (const word of new Set(line.toLowerCase().match(/[a-z]+/g))) emit(word, [basename(file)])
  },
  combine: (a, b) => [...new Set([...a, ...b])],
  reduce(word, [files], emit: Emit<string, string>) {
    emit(word, files.join(','))
  },
})
