// Bytes sent for each path of a web server's access log.
//   riffle run examples/bytes-per-path.ts 'logs/access.log*'

import { accessLog, defineJob, type Emit, sum } from 'riffle-mr'

export default defineJob({
  input: accessLog(),
  map: ({ path, bytes }, emit: Emit<string, number>) => emit(path, bytes),
  combine: sum,
})
