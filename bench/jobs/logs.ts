// Bytes sent for each path.
import { defineJob, type Emit, sum } from 'riffle-mr'
import { REQUEST } from './request.js'

export default defineJob({
  map(line, emit: Emit<string, number>) {
    const request = REQUEST.exec(line)
    if (request) emit(request[6], Number(request[8]))
  },
  combine: sum,
})
