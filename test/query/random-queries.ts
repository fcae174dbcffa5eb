// Random queries about the tables of random-tables.ts, in the form that reference.ts takes.

import fc from 'fast-check'

const oneOf = fc.constantFrom
const constant = (...values) => oneOf(...values).map((value) => ({ value }))
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
const some = (arbitrary, minLength, maxLength) => fc.array(arbitrary, { minLength, maxLength })

/** `texts` are the fields that may hold anything. */
function clauses(texts) {
  const text = oneOf(...texts)
  const number = oneOf('n', 'n', 'm')
  const computed = fc.tuple(oneOf('+', '*'), number, constant(2, 0.1, -3))
  const duration = fc.constant(['duration', 'd'])
  const formatted = fc.constant(['date', 't', { value: '%d/%b/%Y:%T %z' }])
  const order = oneOf('<', '>=')
  const test = fc.oneof(
    fc.tuple(
      fc.oneof(order, oneOf('==', '!=')),
      fc.oneof(number, computed, duration),
      constant(0, 1.1, 7, -0.5, 9007199254740993n),
    ),
    fc.tuple(order, number, number),
    fc.tuple(oneOf('in'), number, constant([1, 7], [0.1, 2, 3])),
    fc.tuple(order, oneOf('t'), constant('2024-01-15', '2023-10-14T01:00:00.500Z')),
    fc.tuple(oneOf('==', '!='), text, constant('a', '007', '7', 'N/A', '東京', 'a"b')),
    fc.tuple(
      oneOf('includes', 'startsWith', 'endsWith'),
      fc.oneof(oneOf('s', 't'), text),
      constant('a', 'é', '0', '"b', 'Z'),
    ),
  )
  const where = fc.oneof(test, fc.tuple(oneOf('!'), test), fc.tuple(oneOf('&&', '||'), test, test))
  const value = fc.oneof(
    text,
    text,
    number,
    oneOf('t'),
    computed,
    fc.oneof(duration, duration, formatted, fc.tuple(oneOf('pattern'), fc.oneof(oneOf('s'), text))),
  )
  const aggregate = fc.oneof(
    fc.oneof(fc.constant(['count']), fc.tuple(oneOf('count'), fc.oneof(oneOf('t'), test))),
    fc.tuple(oneOf('distinct'), value),
    fc.tuple(oneOf('first', 'last'), fc.oneof(value, oneOf('id'))),
    fc.tuple(oneOf('sum', 'mean'), fc.oneof(number, number, computed, duration)),
    fc.tuple(oneOf('min', 'max'), fc.oneof(number, number, oneOf('t'), computed)),
    fc.tuple(oneOf('mean', 'median', 'p10', 'p50', 'p95'), fc.oneof(number, oneOf('t'), computed)),
  )
  const small = fc.oneof(
    fc.constant(['count']),
    fc.tuple(oneOf('sum', 'max', 'distinct', 'last'), oneOf('id')),
  )
  return { where, value, aggregate, having: fc.tuple(order, small, oneOf(1, 2, 9)) }
}

function queryWith(unnest) {
  const { where, value, aggregate, having } = clauses(['k', ...unnest.flatMap(({ name }) => [name, name])])
  const listing = fc.record({ select: some(value, 1, 3).map((values) => [...values, 'id']) })
  const groups = fc.record({
    by: some(value, 0, 2),
    agg: some(aggregate, 1, 5),
    time: maybe(oneOf('t')),
    having: maybe(having),
    top: maybe(fc.nat(6)),
    per: maybe(oneOf([0], [1])),
  })
  const sortKey = fc.record({ column: fc.nat(20), isDescending: fc.boolean() })
  return fc
    .tuple(fc.oneof(listing, groups, groups), maybe(where), some(sortKey, 0, 2), maybe(fc.nat(12)))
    .map(([shape, where, sort, limit]) => {
      const columns = shape.select?.length ?? shape.by.length + shape.agg.length
      const top = shape.by?.length > 0 ? shape.top : undefined
      return {
        ...shape,
        unnest,
        where,
        top,
        per: top !== undefined && shape.by.length > 1 ? shape.per : undefined,
        sort: sort.map((key) => ({ ...key, column: key.column % columns })),
        limit,
      }
    })
}

export function queryAbout(format) {
  const parts = (field, value, name) => ({ list: ['split', field, { value }], name })
  const words = parts('s', ' ', 'e')
  const tags = { list: 'tags', name: 'tag' }
  const unnests = [[words], [words, parts('e', '.', 'f')], [words, parts('k', 'a', 'f')]]
  if (format === 'ndjson') unnests.push([tags], [tags, parts('tag', '.', 'f')])
  return fc.oneof(queryWith([]), fc.oneof(...unnests.map(queryWith)))
}

const FUNCTIONS = ['date', 'duration', 'pattern']

function codeOf(expression) {
  if (typeof expression === 'string') return expression
  if (!Array.isArray(expression))
    return typeof expression.value === 'bigint' ? String(expression.value) : JSON.stringify(expression.value)
  const [operator, ...operands] = expression
  const [a, b] = operands.map(codeOf)
  if (FUNCTIONS.includes(operator)) return `${operator}(${operands.map(codeOf)})`
  if (operator === '!') return `!${a}`
  return /^\w{3}/.test(operator) ? `${a}.${operator}(${b})` : `(${a} ${operator} ${b})`
}

/** A query as the options of `riffle query`. */
export function questionOf({
  unnest = [],
  where,
  select,
  by = [],
  agg = [],
  time,
  having,
  top,
  per,
  sort,
  limit,
}) {
  const totalOf = ([name, operand]) => `${name}(${operand ? codeOf(operand) : ''})`
  const totals = agg.map(totalOf)
  const columns = [...(select ?? by).map(codeOf), ...totals].map((code, at) => `${code} as c${at}`)
  const list = (items) => items.join(', ') || undefined
  return {
    unnest: unnest.map(({ list, name }) => `${codeOf(list)} as ${name}`),
    where: where && codeOf(where),
    ...(select
      ? { select: list(columns) }
      : { by: list(columns.slice(0, by.length)), agg: list(columns.slice(by.length)) }),
    time,
    having: having && `${totalOf(having[1])} ${having[0]} ${having[2]}`,
    top: top?.toString(),
    per: per?.map((column) => `c${column}`),
    sort: list(sort.map(({ column, isDescending }) => `c${column}${isDescending ? ' desc' : ''}`)),
    limit: limit?.toString(),
  }
}
