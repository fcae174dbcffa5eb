// Every line, in order.
import { defineJob, toLines } from 'riffle-mr'

export default defineJob({
  map(line, emit) {
    emit(line)
  },
  output: toLines(),
})
