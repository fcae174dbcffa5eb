// Sessions for each client, which needs the client's requests in time order.
import { defineJob, type Emit } from 'riffle-mr'
import { countSessions, REQUEST, secondsOf } from './request.js'

export default defineJob({
  map(line, emit: Emit<string, number>) {
    const request = REQUEST.exec(line)
    if (request) emit(request[1], secondsOf(request))
  },
  sortValues: true,
  reduce(client, times, emit) {
    emit(client, countSessions(times))
  },
})
