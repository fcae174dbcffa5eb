// Milliseconds spent on each user.
import { defineJob, type Emit, ndjson, sum } from 'riffle-mr'

export default defineJob({
  input: ndjson<{ user: { id: string }; ms: number }>(),
  map: (event, emit: Emit<string, number>) => emit(event.user.id, event.ms),
  combine: sum,
})
