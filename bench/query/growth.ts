// Queries that must keep to the memory limit, and whose time must follow their input. Each runs at two sizes.
import type { DatasetSpec } from '../data/datasets.js'
import { type Entrant, RIFFLE, riffleOptions } from '../entrants.js'
import { literal } from '../peers/duckdb-api.js'
import { duckdbCommand, type Peers } from '../peers.js'
import type { Race } from '../race.js'
import { scaled } from '../workloads.js'

interface GrowingQuery {
  /** What the targets call it. */
  title: string
  data: DatasetSpec
  /** The query's options, given the folder of its input. */
  options(input: string): string[]
  /** Checks the answer, where DuckDB can. `files` is a glob, as an SQL literal. */
  sql?(files: string): string
}

export const GROWING_QUERIES: Record<string, GrowingQuery> = {
  per: {
    title: '`--per` over a million groups',
    data: { kind: 'staff', megabytes: 100 },
    options: () => ['--by', 'manager, id', '--agg', 'max(age)', '--top', '2', '--per', 'manager'],
    sql: (files) => `
      select manager, id, max(age) as oldest from read_ndjson(${files}) group by 1, 2
      qualify row_number() over (partition by manager order by oldest desc, id) <= 2
      order by 1, 3 desc, 2`,
  },
  pattern: {
    title: '`pattern()` over 1 GB',
    data: { kind: 'messageLog', megabytes: 1000 },
    options: () => ['--by', 'pattern(message)', '--agg', 'count(), min(time)'],
  },
  lookup: {
    title: 'A lookup of a million rows',
    data: { kind: 'staff', megabytes: 100 },
    options: (input) => [
      ...['--lookup', `${input} as boss on manager == boss.id`],
      ...['--by', 'boss.team', '--agg', 'count(), sum(boss.age), count(name < boss.name)'],
    ],
    sql: (files) => `
      select boss.team, count(*), sum(boss.age), count(*) filter (one.name < boss.name)
      from read_ndjson(${files}) one left join read_ndjson(${files}) boss on one.manager = boss.id
      group by 1 order by 1`,
  },
}

/** The name of the race that runs a query on half of its input. */
export const halfOf = (name: string) => `${name}, half`

export function growthRaces(
  name: string,
  { data, options, sql }: GrowingQuery,
  scale: number,
  { duckdb }: Peers,
): Race[] {
  const riffle: Entrant = {
    id: 'riffle',
    label: 'Riffle',
    command: (run) => [
      ...RIFFLE,
      'query',
      run.input,
      ...options(run.input),
      '-o',
      run.output,
      ...riffleOptions(run),
    ],
  }
  const oracle: Entrant | undefined =
    sql && !duckdb.missing
      ? { ...duckdb, command: (run) => duckdbCommand(run, sql(literal(`${run.input}/*`))) }
      : undefined
  return [
    { name, data: scaled(data, scale), entrants: [riffle], oracle },
    { name: halfOf(name), data: scaled(data, scale / 2), entrants: [riffle], oracle },
  ]
}
