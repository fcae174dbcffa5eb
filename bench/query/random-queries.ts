// Seeded queries over the tables of random-tables.ts, each in Riffle's words and in SQL.
// The SQL spells out Riffle's rules for an absent value: it is unequal to any other, neither less nor greater,
// first in order, and its sum is 0.
import { listOf, type Random } from '../data/lines.js'
import { literal } from '../peers/duckdb-api.js'
import { CITIES, KINDS } from './random-tables.js'

interface Phrase {
  riffle: string
  sql: string
}

interface Aggregate extends Phrase {
  /** Its last digits depend on the order of the arithmetic. */
  isRounded?: boolean
}

export interface RandomQuery {
  args: string[]
  sql(from: string): string
  /** For each column of the answer. */
  isRounded: boolean[]
}

function comparison({ below, pick }: Random): Phrase {
  const [name, value] = pick<[string, string | number]>([
    ['city', pick(CITIES)],
    ['kind', pick(KINDS)],
    ['level', below(12)],
    ['amount', below(15_000) - 3000],
    ['price', below(80_000) / 100],
  ])
  const operator = pick(['==', '!=', '<', '<=', '>', '>='].slice(0, typeof value === 'string' ? 2 : 6))
  const constant = typeof value === 'string' ? literal(value) : value
  return {
    riffle: `${name} ${operator} ${JSON.stringify(value)}`,
    sql: `coalesce(${name} ${operator} ${constant}, ${operator === '!='})`,
  }
}

function condition(random: Random): Phrase {
  const [a, b] = [comparison(random), comparison(random)]
  return random.pick([
    a,
    { riffle: `${a.riffle} && ${b.riffle}`, sql: `${a.sql} and ${b.sql}` },
    { riffle: `${a.riffle} || ${b.riffle}`, sql: `${a.sql} or ${b.sql}` },
    { riffle: `!(${a.riffle})`, sql: `not ${a.sql}` },
  ])
}

/** One that every group has, exactly, so that `--top` can rank by it. */
function total(random: Random): Aggregate {
  const test = condition(random)
  const summed = random.pick(['amount', 'price', 'serial'])
  const counted = random.pick(['city', 'level', 'amount'])
  return random.pick([
    { riffle: 'count()', sql: 'count(*)' },
    { riffle: `count(${test.riffle})`, sql: `count(*) filter (${test.sql})` },
    { riffle: `sum(${summed})`, sql: `coalesce(sum(${summed}), 0)` },
    { riffle: `distinct(${counted})`, sql: `count(distinct ${counted})` },
  ])
}

function statistic({ pick }: Random): Aggregate {
  const name = pick(['level', 'amount', 'price'])
  const percent = pick([10, 25, 75, 90, 95, 99])
  return pick([
    { riffle: `min(${name})`, sql: `min(${name})` },
    { riffle: `max(${name})`, sql: `max(${name})` },
    { riffle: `mean(${name})`, sql: `avg(${name})`, isRounded: true },
    { riffle: `median(${name})`, sql: `median(${name}::double)`, isRounded: true },
    { riffle: `p${percent}(${name})`, sql: `quantile_disc(${name}, ${percent / 100})` },
  ])
}

export function randomQuery(random: Random): RandomQuery {
  const { below, pick, shuffled } = random
  const where = below(3) ? condition(random) : undefined
  const keys = shuffled(['city', 'kind', 'level']).slice(0, pick([0, 1, 1, 2, 2]))
  const top = keys.length > 0 && below(3) === 0 ? 1 + below(10) : undefined
  const aggregates = [
    total(random),
    ...listOf(1 + below(3), () => pick([total, statistic, statistic])(random)),
  ]

  const args = ['--agg', aggregates.map(({ riffle }, at) => `${riffle} as a${at}`).join(', ')]
  if (where) args.push('--where', where.riffle)
  if (keys.length > 0) args.push('--by', keys.join(', '))
  if (top) args.push('--top', String(top))

  const order = [...(top ? ['a0 desc'] : []), ...keys.map((key) => `${key} nulls first`)]
  const sql = (from: string) =>
    [
      `select ${[...keys, ...aggregates.map(({ sql }, at) => `${sql} as a${at}`)].join(', ')} from ${from}`,
      where && `where ${where.sql}`,
      keys.length > 0 && `group by ${keys.join(', ')} order by ${order.join(', ')}`,
      top && `limit ${top}`,
    ]
      .filter(Boolean)
      .join(' ')
  const isRounded = [...keys.map(() => false), ...aggregates.map((one) => one.isRounded ?? false)]
  return { args, sql, isRounded }
}
