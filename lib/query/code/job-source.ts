// A query as the text of a job file. The last step's values are the output's rows.
//
//   records ─► rows                                     with no aggregates
//   records ─► groups ─► [distinct counts] ─► [top] ─► [sort]
//
// No step holds more than one group, so the shuffle's memory limit is the query's. Ties keep the order in which
// rows arrive: that of the input, or of the groups' keys.

import type { Query, SortStep } from '../plan/query.js'
import { queryKit } from '../runtime/kit.js'
import { quote } from './literals.js'

/** The public names that a job may use, besides its format's. */
const PUBLIC_NAMES = 'approxDistinct chain defineJob desc max mean min quantiles queryKit sum'.split(' ')

/** A step's name, and the lines between its braces. */
interface Step {
  readonly name: string
  readonly lines: string[]
}

const tuple = (items: readonly string[]) => `[${items.join(', ')}]`
const keyOf = (items: readonly string[]) => (items.length > 1 ? tuple(items) : (items[0] ?? 'null'))
const method = (head: string, body: readonly string[]) => [
  `${head} {`,
  ...body.map((line) => `  ${line}`),
  '},',
]
const rowOf = ({ columns }: Query) => tuple(columns.map(({ code }) => code))

function reading({ fields, conditions }: Query, body: readonly string[], quota?: string): string[] {
  const input = fields.format.code([...fields.paths.keys()], fields.usesWhole)
  const statements = [
    ...(quota ? [`if (${quota}.left === 0) return`] : []),
    ...conditions.map((condition) => `if (!(${condition})) return`),
    ...body,
  ]
  return [
    `input: ${quota ? `${quota}.limiting(${input})` : input},`,
    ...method('map(record, emit, task)', statements),
  ]
}

/** A single reducer sees the rows in order, and keeps the first. */
function keepingFirst(limit: number | undefined): string[] {
  if (limit === undefined) return []
  const body = ['for (const row of rows) {', '  if (task.state.left-- <= 0) return', '  emit(null, row)', '}']
  return [
    'reducers: 1,',
    `setup: () => ({ left: ${limit} }),`,
    ...method('reduce(_, rows, emit, task)', body),
  ]
}

function listing(query: Query): Step {
  const [{ keys, limit } = { keys: [] } as SortStep] = query.sortSteps
  const emit = `emit(${keyOf(keys)}, ${rowOf(query)})`
  if (keys.length > 0) return { name: 'sorted', lines: [...reading(query, [emit]), ...keepingFirst(limit)] }
  if (limit === undefined) return { name: 'rows', lines: [...reading(query, [emit]), 'reducers: 0,'] }
  const lines = reading(query, [emit, 'quota.take()'], 'quota')
  return { name: 'first', lines: [...lines, 'setup: () => quota.reset(),', 'reducers: 0,'] }
}

function grouping(query: Query): Step[] {
  const { keys, aggregates } = query
  const finishing = (totals: string, row = rowOf(query)) => [
    ...method(`reduce(group, [${totals}], emit)`, [`emit(null, ${row})`]),
    ...(keys.length === 0 ? ['reducers: 1,'] : []),
  ]
  // The collector adds lone numbers without making an object for them.
  const [{ value, combiner, isAlwaysNumber }] = aggregates
  if (aggregates.length === 1 && combiner === 'sum') {
    const emit = `emit(${keyOf(keys)}, ${value}${isAlwaysNumber ? '' : ' ?? 0'})`
    const row = rowOf(query).replaceAll('(totals[0] ?? 0)', 'total')
    return [
      { name: 'groups', lines: [...reading(query, [emit]), 'combine: sum,', ...finishing('total', row)] },
    ]
  }

  const values = tuple(aggregates.map((aggregate) => (aggregate.combiner ? aggregate.value : 'undefined')))
  const combine = `combine: each(${aggregates.map((aggregate) => aggregate.combiner ?? 'sum').join(', ')}),`
  if (aggregates.every((aggregate) => aggregate.combiner)) {
    const lines = [...reading(query, [`emit(${keyOf(keys)}, ${values})`]), combine, ...finishing('totals')]
    return [{ name: 'groups', lines }]
  }

  const body = [`const group = ${keyOf(keys)}`, `emit([group], ${values})`]
  for (const [at, aggregate] of aggregates.entries()) {
    if (aggregate.combiner) continue
    body.push(
      `const value${at} = ${aggregate.value}`,
      `if (value${at} !== undefined) emit([group, ${at}, value${at}], SEEN)`,
    )
  }
  const counting = method('map([[group, index], totals], emit)', [
    'emit(group, index === undefined ? totals : oneAt(index))',
  ])
  return [
    { name: 'values', lines: [...reading(query, body), combine] },
    { name: 'groups', lines: [...counting, 'combine: addUp,', ...finishing('totals')] },
  ]
}

function sorting({ keys, limit }: SortStep, at: number): Step {
  const map = method('map([, row], emit)', [`emit(${keyOf(keys)}, row)`])
  return { name: at === 0 ? 'ranked' : 'sorted', lines: [...map, ...keepingFirst(limit)] }
}

/** Whether the job is one task that stops once it has enough rows. */
export function stopsEarly({ aggregates, sortSteps: [first] }: Query): boolean {
  return aggregates.length === 0 && first?.keys.length === 0
}

/** The job file of a query. It depends on nothing but the query, so `--state` can reuse an earlier run. */
export function jobSource(query: Query): string {
  const { aggregates, keys, sortSteps, columns, timeZone, to } = query
  const steps = aggregates.length > 0 ? [...grouping(query), ...sortSteps.map(sorting)] : [listing(query)]
  const ifNone = aggregates.length > 0 && keys.length === 0 ? `, ((totals) => ${rowOf(query)})([])` : ''
  steps
    .at(-1)
    ?.lines.push(`output: toRows(${quote(to)}, ${tuple(columns.map(({ name }) => quote(name)))}${ifNone}),`)

  const definitions = steps.map(
    ({ lines }) => `defineJob({\n${lines.map((line) => `  ${line}\n`).join('')}})`,
  )
  const body = [
    ...(stopsEarly(query) ? [`const quota = new Quota(${sortSteps[0].limit})`] : []),
    ...(steps.length > 1 ? steps.map(({ name }, at) => `const ${name} = ${definitions[at]}`) : []),
    `export default ${steps.length > 1 ? `chain(${steps.map(({ name }) => name).join(', ')})` : definitions[0]}`,
  ].join('\n\n')

  const usedIn = (code: string, names: string[]) =>
    names.filter((name) => new RegExp(String.raw`(?<![\w'"]|[^.]\.)${name}[(),]`).test(code)).join(', ')
  const kit = `const { ${usedIn(body, Object.keys(queryKit()).sort())} } = queryKit(${timeZone ? quote(timeZone) : ''})`
  const imports = usedIn(kit + body, [...PUBLIC_NAMES, query.fields.format.factoryName].sort())
  return `import { ${imports} } from 'riffle-mr'\n\n${kit}\n\n${body}\n`
}
