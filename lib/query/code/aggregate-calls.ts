// The aggregate calls in `--agg`: for each, the value that each record contributes, and the combiner.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { asCondition, asKey, converted, isPlain, type Term } from './terms.js'

export interface Aggregate {
  /** Code for a record's value. Undefined is skipped. */
  readonly value: string
  /** Code for the combiner. Absent for `distinct`, which the shuffle counts. */
  readonly combiner?: string
  /** Whether the value is always a number, as the collector's own `sum` needs. */
  readonly isAlwaysNumber?: boolean
}

/** Collects a query's aggregates. Their results are `totals[0]`, `totals[1]`… */
export class AggregateCalls {
  readonly list: Aggregate[] = []

  constructor(private readonly isText: boolean) {}

  /** The result of a call, or undefined if `callee` is not an aggregate. */
  readonly add = (callee: string, argsOf: () => Term[], name: string): Term | undefined => {
    const percent = callee === 'median' ? 50 : percentOf(callee)
    const known = ['count', 'sum', 'min', 'max', 'mean', 'avg', 'distinct', 'approxDistinct', 'percentile']
    if (percent === undefined && !known.includes(callee)) return undefined
    const args = argsOf()
    const [term] = args
    const total = (aggregate: Aggregate) => `totals[${this.indexOf(aggregate)}]`
    const counted = (of: Aggregate): Term => ({ code: `(${total(of)} ?? 0)`, type: 'number', name })
    const measured = (code: string): Term => ({ code, type: 'numeric', name })
    const count = (value: string) => counted({ value, combiner: 'sum', isAlwaysNumber: true })

    if (callee === 'count' && !term) return count('1')
    const share = callee === 'percentile' ? Number(args[1]?.code) : (percent ?? 0)
    if (args.length !== (callee === 'percentile' ? 2 : 1) || !(share >= 0 && share <= 100)) {
      const example = callee === 'percentile' ? 'percentile(ms, 99.9)' : `${callee}(bytes)`
      throw new UsageError(`--agg: ${printable(name)} should be like ${example}.`)
    }
    const isAlwaysNumber = term.type === 'number' && isPlain(term)
    const number = isAlwaysNumber ? term.code : converted('number', term)
    switch (callee) {
      case 'count':
        return count(`counts(${asCondition(term, this.isText)})`)
      case 'sum':
        return counted({ value: number, combiner: 'sum', isAlwaysNumber })
      case 'mean':
      case 'avg':
        return measured(total({ value: number, combiner: 'mean' }))
      case 'min':
      case 'max': {
        const value = isAlwaysNumber || term.type === 'string' ? term.code : converted('measure', term)
        const type = term.type === 'date' || term.type === 'string' ? term.type : 'any'
        return { code: total({ value, combiner: callee }), type, name }
      }
      case 'distinct':
        return counted({ value: this.keyOf(term) })
      case 'approxDistinct':
        return counted({ value: this.keyOf(term), combiner: 'approxDistinct()' })
    }
    const combiner = `quantiles([${Number((share / 100).toPrecision(12))}])`
    return measured(`${total({ value: number, combiner })}?.[0]`)
  }

  private keyOf(term: Term): string {
    return `present(${asKey(term, this.isText)})`
  }

  private indexOf(aggregate: Aggregate): number {
    const found = this.list.findIndex(
      ({ value, combiner }) => value === aggregate.value && combiner === aggregate.combiner,
    )
    return found >= 0 ? found : this.list.push(aggregate) - 1
  }
}

/** `p5` is 5, `p99` 99, `p100` 100 and `p999` 99.9. */
function percentOf(callee: string): number | undefined {
  const [, whole, fraction] = /^p(100$|\d\d?)(\d*)$/.exec(callee) ?? []
  return whole === undefined ? undefined : Number(`${whole}.${fraction}`)
}
