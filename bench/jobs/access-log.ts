// Bytes sent for each path, from the built-in format's records.
import { accessLog, defineJob, type Emit, sum } from 'riffle-mr'

export default defineJob({
  input: accessLog(),
  map: (request, emit: Emit<string, number>) => emit(request.path, request.bytes),
  combine: sum,
})
