// The parts of a query's filter that a file's path decides.

import { call, type Expression, fieldNameOf } from './expression.js'

/** A condition that each record must meet, and the fields of its path that are all it reads. */
export interface FileCondition {
  readonly of: readonly string[]
  readonly condition: Expression
}

/** Conditions that all hold wherever this one does. */
function conjunctsOf(condition: Expression): Expression[] {
  const isTruth = condition.node === 'call' && condition.callee === 'truth'
  const inner = isTruth ? condition.args[0] : condition
  if (inner.node !== 'logical' || inner.operator !== '&&') return [condition]
  const { left, right } = inner
  return [left, isTruth ? call('truth', [right], 'any', right.name) : right].flatMap(conjunctsOf)
}

function nodesIn(part: unknown): Expression[] {
  if (typeof part !== 'object' || part === null) return []
  const inner = Object.values(part).flatMap(nodesIn)
  return 'node' in part ? [part as Expression, ...inner] : inner
}

const isRandom = ({ node, name }: Expression) => node === 'script' && /\brandom/.test(name)

/** The conditions within `filters` that read some of `names`, and nothing else that differs between records. */
export function fileConditionsIn(filters: readonly Expression[], names: readonly string[]): FileCondition[] {
  return filters.flatMap(conjunctsOf).flatMap((condition) => {
    const nodes = nodesIn(condition)
    const read = new Set(nodes.flatMap((one) => (one.node === 'field' ? [fieldNameOf(one)] : [])))
    const of = names.filter((name) => read.has(name))
    return of.length > 0 && of.length === read.size && !nodes.some(isRandom) ? { of, condition } : []
  })
}
