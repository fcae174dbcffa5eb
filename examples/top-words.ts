// The ten commonest words: one job counts them, and a second ranks the counts.
// All the candidates share one key, so the answer is right with any number of reducers.
//   riffle run examples/top-words.ts book.txt.gz

import { chain, defineJob, desc, type Emit, topK } from 'riffle-mr'
import countWords from './wordcount.js'

type Counted = [word: string, count: number]

const topTen = defineJob({
  map: (counted: Counted, emit: Emit<null, Counted>) => emit(null, counted),
  combine: topK<Counted>(10, ([word, count]) => [count, desc(word)]),
  reduce(_, [top], emit: Emit<string, number>) {
    for (const [word, count] of top) emit(word, count)
  },
})

export default chain(countWords, topTen)
