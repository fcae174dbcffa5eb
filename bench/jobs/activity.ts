// For each user: the number of events, purchases and milliseconds spent, and when they were last seen.
import { defineJob, type Emit, ndjson } from 'riffle-mr'

interface Step {
  time: string
  action: string
  ms: number
}

export default defineJob({
  input: ndjson(),
  map({ user, time, action, ms }, emit: Emit<string, Step>) {
    emit(user.id, { time, action, ms })
  },
  reduce(user, steps, emit) {
    let events = 0
    let purchases = 0
    let totalMs = 0
    let lastSeen = ''
    for (const { time, action, ms } of steps) {
      events++
      if (action === 'buy') purchases++
      totalMs += ms
      if (time > lastSeen) lastSeen = time
    }
    emit(user, [events, purchases, totalMs, lastSeen])
  },
})
