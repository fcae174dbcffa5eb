// The aggregate calls in `--agg` and `--having`.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { MAX_AGGREGATES } from '../runtime/groups/entry.js'
import { constant, type Expression, signatureOf, underlying, type ValueType } from './expression.js'
import { refuseConstant } from './fields.js'
import { condition } from './operators.js'

const SIMPLE_KINDS = [
  'count',
  'sum',
  'mean',
  'min',
  'max',
  'first',
  'last',
  'distinct',
  'approxDistinct',
] as const

export interface Aggregate {
  readonly kind: (typeof SIMPLE_KINDS)[number] | 'percentiles' | 'approxPercentiles'
  readonly operand: Expression
  /** All the percentiles of one operand share its values. */
  readonly fractions: (number | 'median')[]
}

/** `p5` is 5, `p99` 99, `p100` 100 and `p999` 99.9. */
function percentOf(callee: string): number | undefined {
  const [, whole, fraction] = /^p(100$|\d\d?)(\d*)$/.exec(callee) ?? []
  return whole === undefined ? undefined : Number(`${whole}.${fraction}`)
}

function kindOf(callee: string): Aggregate['kind'] | undefined {
  if (callee === 'avg') return 'mean'
  if (callee === 'approxpercentile') return 'approxPercentiles'
  if (callee === 'median' || callee === 'percentile' || percentOf(callee) !== undefined) return 'percentiles'
  return SIMPLE_KINDS.find((kind) => kind.toLowerCase() === callee)
}

export const isAggregate = (callee: string) => kindOf(callee) !== undefined

export const isPercentiles = (kind: Aggregate['kind']) =>
  kind === 'percentiles' || kind === 'approxPercentiles'

export const isPick = ({ kind }: Pick<Aggregate, 'kind'>) => kind === 'first' || kind === 'last'

function typeOf({ kind, operand: { type } }: Aggregate): ValueType {
  if (isPick({ kind })) return type
  if (kind === 'min' || kind === 'max') return type === 'boolean' ? 'number' : type
  const keepsKind = kind === 'mean' || isPercentiles(kind)
  return !keepsKind || type === 'number' || type === 'boolean' ? 'number' : type === 'time' ? type : 'any'
}

/** Collects a query's aggregates. One that is called twice is computed once. */
export class Aggregates {
  readonly list: Aggregate[] = []

  constructor(private readonly areText: boolean) {}

  /** The result of a call, or undefined if `given` is not an aggregate, in any letter case. */
  readonly call = (
    given: string,
    argsOf: () => Expression[],
    name: string,
    flag: string,
  ): Expression | undefined => {
    const callee = given.toLowerCase()
    const kind = kindOf(callee)
    if (!kind) return undefined
    const args = argsOf()
    if (kind === 'count' && args.length === 0) args.push(constant(true))
    const takesPercent = callee.endsWith('percentile')
    const percent = !takesPercent ? (percentOf(callee) ?? 0) : args[1]?.node === 'constant' && args[1].value
    if (
      args.length !== (takesPercent ? 2 : 1) ||
      typeof percent !== 'number' ||
      percent < 0 ||
      percent > 100
    ) {
      const example = takesPercent ? `${given}(ms, 99.9)` : `${given}(bytes)`
      throw new UsageError(`${flag}: ${printable(name)} should be like ${example}.`)
    }
    // SQL and pandas take a fraction here.
    if (callee === 'percentile' && percent >= 0.5 && percent < 1)
      throw new UsageError(
        `${flag}: ${printable(name)} takes a percentage, such as ${Number((100 * percent).toPrecision(12))}. ` +
          `For ${percent}%, write p00${String(percent).slice(2)}(x).`,
      )
    if (args[0].type === 'string') refuseConstant(flag, args[0])
    const total = this.totalOf(kind, kind === 'count' ? condition(args[0], this.areText) : args[0], name)
    if (!isPercentiles(kind)) return total
    const fraction = callee === 'median' ? callee : Number((percent / 100).toPrecision(12))
    return { ...total, part: this.list[total.index].fractions.push(fraction) - 1 }
  }

  totalOf(kind: Aggregate['kind'], operand: Expression, name: string): Expression & { node: 'total' } {
    const { list } = this
    const signature = signatureOf([kind, operand])
    let index = list.findIndex((other) => signatureOf([other.kind, other.operand]) === signature)
    if (index < 0) index = list.push({ kind, operand, fractions: [] }) - 1
    if (index >= MAX_AGGREGATES)
      throw new UsageError(
        `--agg has more than ${MAX_AGGREGATES} aggregates. Ask for them in several queries.`,
      )
    return {
      node: 'total',
      index,
      type: typeOf(list[index]),
      name,
      ...(isPick({ kind }) && { isPicked: true, isText: operand.isText }),
    }
  }

  /** Whether a total is one of the values, or lies among them, of a field that is named as a time is. */
  isOfTimeField(total: Expression): boolean {
    if (total.node !== 'total' || total.type !== 'any') return false
    const { node, name } = underlying(this.list[total.index].operand)
    return (
      node === 'field' &&
      (/(?:^|\.)@?(?:time|ts|date|datetime)$|timestamp$|_at$/i.test(name) || /[a-z]At$/.test(name))
    )
  }
}
