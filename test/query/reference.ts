// A query's answer, found in the plainest way: the oracle for random queries.
//
// An expression is a field's name, `{ value }` for a constant, or `[operator, ...operands]`.
// A query is { unnest?, where?, select | by and agg, time?, having?, top?, per?, sort?, limit? }:
//   unnest  { list: expression, name } for each --unnest
//   lookup  { rows, on: expression, key: its field }. A record gains its row's fields
//   agg     [name, expression?] for each aggregate
//   time    the field by which first and last go
//   having  [operator, aggregate, number]
//   per     the indexes of some of `by`
//   sort    { column: its index, isDescending } for each key

import { queryKit } from '../../dist/lib/index.js'
import {
  added,
  asDayFirst,
  asDuration,
  asNumber,
  asSize,
  asTime,
  BadRecord,
  compareValues,
  decimalText,
  fractionOfFloat,
  fractionOfNumeral,
  isAbsent,
  isMark,
  nearestFloat,
  numberIn,
  printed,
  timeIn,
} from './reference-values.js'

/** It is absent if an operand is, and exact for integers. */
const arithmetic =
  (operate) =>
  (...operands) => {
    const [a, b] = operands.map(asNumber)
    if (a === undefined || b === undefined) return undefined
    const float = operate(Number(a), Number(b))
    const areWhole = [a, b].every((one) => typeof one === 'bigint' || Number.isSafeInteger(one))
    return areWhole ? numberIn(String(operate(BigInt(a), BigInt(b)))) : float
  }

/** It is false if an operand is absent. */
const ordering = (holds) => (a, b) => {
  if (isAbsent(a) || isAbsent(b)) return false
  const areTexts = [a, b].every((one) => numberIn(one) === undefined && timeIn(one) === undefined)
  if (areTexts) return !isMark(a) && !isMark(b) && holds(a, b)
  const read = timeIn(b) === undefined ? asNumber : asTime
  return holds(read(a), read(b))
}

const ofText = (method) => (value, argument) =>
  value === undefined || value === null ? undefined : String(value)[method](argument)

function equals(a, b, { isTyped }) {
  if (typeof a === 'string' && typeof b === 'string') return a === b
  // A field of JSON may have any type, so there a word is merely not the number.
  const [x, y] = [a, b].map(isTyped || typeof b === 'string' ? numberIn : asNumber)
  return x <= y && x >= y
}

/** The masks have their own tests. Boxed, the result is only text, and never a number or a mark. */
function pattern(value) {
  const text = queryKit().pattern(printed(value))
  return text && Object(text)
}

/** Each is given the values of its operands, and then the table. */
const OPERATORS = {
  '+': (a, b) => arithmetic((x, y) => x + y)(a, b),
  '*': (a, b) => arithmetic((x, y) => x * y)(a, b),
  '<': ordering((a, b) => a < b),
  '>=': ordering((a, b) => a >= b),
  '==': equals,
  '!=': (a, b, table) => !equals(a, b, table),
  in: (a, list, table) => list.some((b) => equals(a, b, table)),
  '!': (a) => !a,
  includes: ofText('includes'),
  startsWith: ofText('startsWith'),
  endsWith: ofText('endsWith'),
  split: ofText('split'),
  duration: asDuration,
  date: asDayFirst,
  pattern,
}

function evaluate(expression, record, table) {
  if (typeof expression === 'string') return record[expression]
  if (!Array.isArray(expression)) return expression.value
  const [operator, ...operands] = expression
  const valueFor = (operand) => evaluate(operand, record, table)
  if (operator === '&&') return operands.every(valueFor)
  if (operator === '||') return operands.some(valueFor)
  return OPERATORS[operator](...operands.map(valueFor), table)
}

/** Text is the decimal that it spells, and so is a short number. A long or computed one is a float. */
function termOf(value, isComputed) {
  const number = numberIn(value) ?? timeIn(value)
  const isWhole = typeof number === 'bigint' || Number.isSafeInteger(number)
  if (typeof value === 'string' && numberIn(value) !== undefined && !value.includes('e'))
    return { exact: fractionOfNumeral(value.trim()) }
  const exact = fractionOfNumeral(String(number))
  const isShort = exact[1] <= 1e15 && exact[0] < 1e15 && exact[0] > -1e15
  return isWhole || (isShort && !isComputed) ? { exact } : { exact: fractionOfFloat(number), isFloat: true }
}

function total(values, isComputed = false) {
  const terms = values.map((value) => termOf(value, isComputed))
  return {
    exact: terms.map(({ exact }) => exact).reduce(added, [0n, 1n]),
    isFloat: terms.some(({ isFloat }) => isFloat),
  }
}

const inKindOf = (values, size) =>
  values.every((value) => timeIn(value) !== undefined) ? new Date(size) : size
const sortedSizes = (values) => values.map(asSize).sort(compareValues)

const percentile = (percent) => (values) =>
  inKindOf(values, sortedSizes(values)[Math.max(1, Math.ceil((percent * values.length) / 100)) - 1])

function median(values) {
  const sizes = sortedSizes(values)
  const middle = [sizes[(sizes.length - 1) >> 1], sizes[sizes.length >> 1]]
  const { exact } = total(middle)
  if (middle.every((size) => typeof size === 'bigint')) return decimalText([exact[0] * 5n, exact[1] * 10n])
  return inKindOf(values, nearestFloat(exact, 2))
}

/** Values with a time come first. `sign` is 1 for the earliest, and -1 for the latest. */
const picked = (sign) => (values, _, times) => {
  const timed = [...values.keys()].filter((at) => times[at] !== undefined)
  const places = timed.length > 0 ? timed : [...values.keys()]
  return values[places.sort((a, b) => sign * (times[a] - times[b] || a - b))[0]]
}

const unlessAbsent = (value) => (isAbsent(value) ? undefined : value)

/** An aggregate is `of` the values for which `read` gives anything, or `ifNone`. */
const AGGREGATES = {
  count: {
    read: (value) => (isAbsent(value) || value === false ? undefined : value),
    of: (values) => values.length,
    ifNone: 0,
  },
  distinct: {
    read: unlessAbsent,
    of: (values) => new Set(values.map(printed)).size,
    ifNone: 0,
  },
  sum: {
    read: asNumber,
    of(values, isComputed) {
      const { exact, isFloat } = total(values, isComputed)
      return isFloat ? nearestFloat(exact) : decimalText(exact)
    },
    ifNone: 0,
  },
  mean: {
    read: asSize,
    of: (values, isComputed) =>
      inKindOf(values, nearestFloat(total(values, isComputed).exact, values.length)),
  },
  min: { read: asSize, of: (values) => values.toSorted(compareValues)[0] },
  max: { read: asSize, of: (values) => values.toSorted(compareValues).at(-1) },
  first: { read: unlessAbsent, of: picked(1) },
  last: { read: unlessAbsent, of: picked(-1) },
  median: { read: asSize, of: median },
  p10: { read: asSize, of: percentile(10) },
  p50: { read: asSize, of: percentile(50) },
  p95: { read: asSize, of: percentile(95) },
}

/** Compares rows by some of their columns. */
const inOrder =
  (keys, valueFor = (value) => value) =>
  (a, b) =>
    keys.reduce(
      (found, { column, isDescending }) =>
        found || (isDescending ? -1 : 1) * compareValues(valueFor(a[column]), valueFor(b[column])),
      0,
    )

/** In `--sort`, a mark ranks as no value. */
const sorted = (rows, keys) => rows.toSorted(inOrder(keys, (value) => (isMark(value) ? null : value)))

/** `members` are the `{ key, values, time }` of each record. */
function groupRows({ by, agg }, members) {
  const groups = new Map(by.length === 0 ? [['[]', []]] : [])
  for (const member of members) {
    const name = JSON.stringify(member.key.map(printed))
    if (!groups.has(name)) groups.set(name, [])
    groups.get(name).push(member)
  }
  const rows = [...groups.values()].map((group) => [
    ...(group[0]?.key ?? []),
    ...agg.map(([name, operand], at) => {
      const given = group.filter(({ values }) => values[at] !== undefined)
      const [values, times] = [given.map(({ values }) => values[at]), given.map(({ time }) => time)]
      const isComputed = ['+', '*'].includes(operand?.[0])
      return values.length > 0 ? AGGREGATES[name].of(values, isComputed, times) : AGGREGATES[name].ifNone
    }),
  ])
  return rows.sort(inOrder(by.map((_, column) => ({ column }))))
}

/** The aggregate of `having` is in each row's last column, which is then dropped. */
function keptGroups({ by, agg, having: [operator, , bound] = [] }, members) {
  const rows = groupRows({ by, agg }, members)
  if (!operator) return rows
  return rows.filter((row) => OPERATORS[operator](row.at(-1), bound)).map((row) => row.slice(0, -1))
}

function topRows(rows, { by, top, per = [] }) {
  const byPer = inOrder(per.map((column) => ({ column })))
  const ranked = sorted(rows, [{ column: by.length, isDescending: true }]).sort(byPer)
  return ranked.filter((row, at) => at < top || (top > 0 && byPer(ranked[at - top], row) !== 0))
}

/** The rows as text, and how many records were bad. `isTyped` says that a table's fields need not be text. */
export function referenceAnswer(query, table) {
  const { unnest = [], where = { value: true }, select, by, time, having, top, sort = [], limit } = query
  const agg = having ? [...query.agg, having[1]] : query.agg
  const isTimed = time && agg.some(([name]) => name === 'first' || name === 'last')
  let { records } = table
  if (query.lookup) {
    const { rows, on, key } = query.lookup
    const rowOf = (value) =>
      isAbsent(value) ? undefined : rows.find((row) => equals(value, row[key], table))
    records = records.map((record) => ({ ...record, ...rowOf(evaluate(on, record, table)) }))
  }
  for (const { list, name } of unnest) {
    records = records.flatMap((record) => {
      const elements = evaluate(list, record, table)
      return (isAbsent(elements) ? [] : [elements].flat()).map((element) => ({ ...record, [name]: element }))
    })
  }

  let bad = 0
  const kept = records.flatMap((record) => {
    const valueFor = (expression) => evaluate(expression, record, table)
    const contribution = ([name, operand = { value: true }]) =>
      AGGREGATES[name].read(valueFor(operand)) === undefined ? undefined : valueFor(operand)
    try {
      if (!valueFor(where)) return []
      return [
        select
          ? select.map(valueFor)
          : {
              key: by.map(valueFor),
              values: agg.map(contribution),
              time: isTimed ? asTime(record[time]) : undefined,
            },
      ]
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error
      bad++
      return []
    }
  })

  let rows = select ? kept : keptGroups({ by, agg, having }, kept)
  if (top !== undefined) rows = topRows(rows, query)
  return {
    rows: sorted(rows, sort)
      .slice(0, limit)
      .map((row) => row.map(printed)),
    bad,
  }
}
