// One row for each e-mail address, in order of address, however large the file is.
//   node examples/dedupe.js users.csv unique.csv.gz

import { pipeline } from 'node:stream/promises'
import { csv, read, sortBy, toCsv, write } from 'riffle-mr'

const [from, to] = process.argv.slice(2)

await pipeline(
  read(from, csv()),
  sortBy((row) => row.email.toLowerCase(), { unique: true, memory: '64m' }),
  write(to, toCsv()),
)
