// Each order with its user's name. A key's values arrive input by input, so the one user comes first and
// the orders stream past, however many they are.
//   riffle run examples/join.ts --input users=users.csv --input orders='orders/*.ndjson.gz'

import { csv, defineJob, type Emit, ndjson } from 'riffle-mr'

type Side = { name: string } | { order: string; total: number }

export default defineJob({
  inputs: {
    users: {
      input: csv(),
      map: ({ id, name }, emit: Emit<string, Side>) => emit(id, { name }),
    },
    orders: {
      input: ndjson(),
      // A CSV field is text, and "5" is not 5.
      map: ({ id, user, total }, emit: Emit<string, Side>) =>
        emit(String(user), { order: String(id), total }),
    },
  },
  reduce(user, sides: Iterable<Side>, emit: Emit<string, [string | null, string, number]>) {
    let name: string | null = null
    for (const side of sides) {
      if ('name' in side) name = side.name
      else emit(user, [name, side.order, side.total])
    }
  },
})
