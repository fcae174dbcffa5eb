// Visits by each client, where half an hour of silence starts a new one.
// `sortValues` delivers a client's times in order, whatever the order of the rotated files.
//   riffle run examples/sessions.ts 'logs/access.log*'

import { accessLog, defineJob, type Emit } from 'riffle-mr'

const GAP_MS = 30 * 60 * 1000

export default defineJob({
  input: accessLog(),
  map: ({ ip, time }, emit: Emit<string, number>) => emit(ip, time.getTime()),
  sortValues: true,
  reduce(ip, times, emit: Emit<string, number>) {
    let visits = 0
    let previous = -Infinity
    for (const time of times) {
      if (time - previous > GAP_MS) visits++
      previous = time
    }
    emit(ip, visits)
  },
})
