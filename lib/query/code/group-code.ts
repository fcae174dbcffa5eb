// The statements that give a record's key and values to its group.

import { type Aggregate, isPercentiles, isPick } from '../plan/aggregates.js'
import { type Expression, read, underlying } from '../plan/expression.js'
import type { Grouping, Plan } from '../plan/plan.js'
import type { AggregateDefinition } from '../runtime/groups/results.js'
import type { ExpressionCode } from './expression.js'
import { method, quote, tuple } from './literals.js'
import type { Module } from './module.js'

/** Whether the keys and operands are fields as they are, so that the kernel can make the entries with no `map`. */
function isOfFields({ grouping, unnests, filters }: Plan): boolean {
  const isDirect = ({ kind, operand }: Aggregate) => {
    if (kind === 'count') return operand.node === 'constant' && operand.value === true
    const comparesText = (kind === 'min' || kind === 'max') && operand.type === 'text'
    return operand.node === 'field' && !kind.startsWith('approx') && !isPick({ kind }) && !comparesText
  }
  const hasScannedRecords =
    unnests.length === 0 || (unnests.length === 1 && unnests[0].list.node === 'split' && filters.length === 0)
  return (
    hasScannedRecords &&
    !!grouping?.keys.every(({ node }) => node === 'field') &&
    grouping.aggregates.every(isDirect)
  )
}

/** Whether the result is TSV of one key and a count or a sum, which the kernel can print with no `reduce`. */
export function isKeyAndTotal({ grouping, columns, orders, partitions, to }: Plan): boolean {
  const [key, total] = [grouping?.keys[0], columns[1]?.value]
  const isSum = total?.node === 'total' && ['count', 'sum'].includes(grouping?.aggregates[0].kind ?? '')
  const isWhole = orders.length === 0 && !grouping?.having && partitions === 0
  return to === 'tsv' && isWhole && columns.length === 2 && key?.node === 'field' && isSum
}

/** The properties of a step that give each record to its group. */
export function groupInputs(
  plan: Plan,
  { keys, aggregates }: Grouping,
  code: ExpressionCode,
  module: Module,
): string[] {
  if (isOfFields(plan)) {
    const fields = (all: readonly Expression[]) =>
      tuple(all.map((one) => (one.node === 'field' ? code.field(one) : 'null')))
    return [
      `by: (fields, record) => ${fields(keys)},`,
      `operands: (fields, record) => ${fields(aggregates.map(({ operand }) => operand))},`,
    ]
  }
  const statements = [
    ...(keys.length > 0 ? keys.map((key) => keyStatement(key, code)) : ['group.by(null)']),
    ...aggregates.map((aggregate, index) => aggregateStatement(aggregate, index, code, module)),
  ]
  return [`keys: ${Math.max(1, keys.length)},`, ...method('map(fields, group, record)', statements)]
}

function keyStatement(key: Expression, code: ExpressionCode): string {
  if (key.type === 'time') return `group.byTime(${code.time(key)})`
  return key.node === 'field' ? `group.byField(${code.field(key)})` : `group.by(${code.ordered(key)})`
}

function aggregateStatement(
  { kind, operand }: Aggregate,
  index: number,
  code: ExpressionCode,
  module: Module,
): string {
  const add = (method: string, ...args: string[]) => `group.${method}(${[index, ...args].join(', ')})`
  const quantity = () => code.value(read('quantity', operand))
  const isField = operand.node === 'field'
  switch (kind) {
    case 'count':
      if (operand.node === 'constant' && operand.value === true) return add('count')
      return add(
        'count',
        isField ? `${code.field(operand)}.counts()` : `${module.kit('counts')}(${code.value(operand)})`,
      )
    case 'sum':
    case 'mean': {
      const summed = kind === 'sum' && operand.type === 'number' ? underlying(operand) : operand
      if (summed.node === 'field') return add(`${kind}Field`, code.field(summed))
      if (summed.isComputed)
        return add(`${kind}Computed`, `${module.kit('number')}(${code.conversionArgs(summed)})`)
      return add(kind, code.conversionArgs(summed))
    }
    case 'min':
    case 'max':
      if (operand.type === 'string' || operand.type === 'text') return add(kind, code.ordered(operand))
      return isField ? add(`${kind}Field`, code.field(operand)) : add(kind, quantity())
    case 'first':
    case 'last':
      return operand.type === 'string'
        ? add(kind, code.value(operand), quote(operand.name))
        : add(kind, code.conversionArgs(operand))
    case 'distinct':
      return isField ? add('distinctField', code.field(operand)) : add(kind, code.ordered(operand))
    case 'percentiles':
      return isField ? add('percentilesField', code.field(operand)) : add(kind, quantity())
    case 'approxDistinct':
      return add(kind, code.ordered(operand))
    case 'approxPercentiles':
      return add(kind, quantity())
  }
}

export function definitionOf({ kind, fractions }: Aggregate): AggregateDefinition {
  if (kind === 'percentiles') return { percentiles: fractions }
  return kind === 'approxPercentiles' ? { approxPercentiles: fractions as number[] } : kind
}

/** The result of an aggregate that has had no values. */
export function emptyTotalOf({ kind }: Aggregate): unknown {
  if (isPercentiles(kind)) return []
  return kind === 'min' || kind === 'max' || kind === 'mean' || isPick({ kind }) ? undefined : 0
}
