// Queries on files that pyarrow and DuckDB wrote, with their own statistics, against DuckDB's answers.

import { expect, test } from 'vitest'
import { planIn, runPlan } from '../query/in-process.js'
import { sandbox } from '../support/sandbox.js'
import { python } from './support/python.js'

const TABLE = `
select i as id, timestamp '2024-01-01' + to_microseconds(i * 60000001) as time, date '2024-01-01' + (i // 1000)::int as day,
  'city ' || chr(97 + (i // 1000)::int) as city, (i * 1.05)::decimal(12, 2) as price, i % 3 = 0 as ok,
  (i * 12345678901234567.891)::decimal(38, 3) as large, 18446744073709551615::ubigint - i::ubigint as serial,
  {'id': nullif(i % 5, 0), 'tags': ['a', 'b'][:i % 3]} as "user", map {'os': 'v' || i % 2} as attrs
from range(10000) t(i)`

/** A question, the same in SQL, and whether statistics can help. */
const QUESTIONS = [
  [
    { by: 'city', agg: 'count(), max(price), min(large)' },
    'city, count(*), max(price), min(large) from t group by 1 order by 1',
    false,
  ],
  [
    { by: 'user.id, ok', agg: 'sum(serial)' },
    '"user".id, ok, sum(serial) from t group by 1, 2 order by 1 nulls first, 2',
    false,
  ],
  [
    { unnest: 'user.tags as tag', by: 'tag, attrs.os' },
    `tag, attrs['os'], count(*) from t, unnest("user".tags) u(tag) group by 1, 2 order by 1, 2`,
    false,
  ],
  [
    { where: 'city == "city j"', agg: 'min(id), max(day)' },
    `min(id), max(day) from t where city = 'city j'`,
    true,
  ],
  [{ since: '2024-01-07', agg: 'count()' }, `count(*) from t where time >= '2024-01-07'`, true],
  [
    { where: 'day < "2024-01-02" && price > 1.05', agg: 'min(id)' },
    `min(id) from t where day < '2024-01-02' and price > 1.05`,
    true,
  ],
  [
    { where: 'large < 12345678901234567.892', select: 'large' },
    'large from t where large < 12345678901234567.892',
    true,
  ],
  [
    { where: 'serial > 18446744073709551613', select: 'id' },
    'id from t where serial > 18446744073709551613',
    true,
  ],
] as const

test.each([
  ['DuckDB', `duckdb.sql("COPY t TO 'in' (FORMAT parquet, ROW_GROUP_SIZE 2048)")`],
  ['pyarrow', `pq.write_table(pa.table(duckdb.sql('from t')), 'in', row_group_size=2048)`],
])('%s', async (_, write) => {
  const box = sandbox()
  const script = `
duckdb.sql(f'create table t as {given[0]}')
${write}
cell = lambda value: '' if value is None else str(value).lower()
result = [''.join('\\t'.join(map(cell, row)) + '\\n' for row in duckdb.sql(f'select {sql}').fetchall()) for sql in given[1]]`
  const expected = await python(box.folder, script, [TABLE, QUESTIONS.map(([, sql]) => sql)])
  for (const [at, [question, sql, skips]] of QUESTIONS.entries()) {
    const { text, counters } = await runPlan(box, await planIn(box, question))
    expect([text, counters.SKIPPED_ROW_GROUPS], sql).toEqual([expected[at], skips ? 4 : undefined])
  }
})
