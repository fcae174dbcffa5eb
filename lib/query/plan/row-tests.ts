// The parts of a query's filter and period that compare one field with a constant.

import type { Relation, RowTest } from '../../formats/columns/row-tests.js'
import { type Expression, fieldNameOf } from './expression.js'
import type { Period, Plan } from './plan.js'

const MIRRORED: Partial<Record<string, Relation>> = { '<': '>', '<=': '>=', '==': '==', '>=': '<=', '>': '<' }

function compared(left: Expression, is: Relation, right: Expression): RowTest | undefined {
  const field = left.node === 'read' ? fieldNameOf(left.operand) : undefined
  const value = right.node === 'constant' ? right.value : undefined
  if (field === undefined || (typeof value !== 'number' && typeof value !== 'bigint')) return undefined
  if (left.type === 'time') return { field, is, time: Number(value) }
  return left.type === 'number' ? { field, is, number: value } : undefined
}

/** A test that holds wherever the condition does. It may hold elsewhere too. */
function testOf(condition: Expression): RowTest | undefined {
  if (condition.node === 'logical') {
    const sides = [condition.left, condition.right].flatMap((side) => testOf(side) ?? [])
    if (condition.operator === '&&') return sides.length === 2 ? { all: sides } : sides[0]
    return condition.operator === '||' && sides.length === 2 ? { any: sides } : undefined
  }
  if (condition.node === 'textTest') {
    const { test, text } = condition
    const field = fieldNameOf(condition.field)
    const isBounding = test === 'equals' || test === 'startsWith'
    return field !== undefined && isBounding && text !== '' ? { field, is: test, text } : undefined
  }
  if (condition.node !== 'compare') return undefined
  const { left, operator, right } = condition
  const mirrored = MIRRORED[operator]
  return mirrored && (compared(left, operator as Relation, right) ?? compared(right, mirrored, left))
}

function testOfPeriod({ fromMs: from, toMs: to, time }: Period, { pathFields }: Plan): RowTest[] {
  const field = !Array.isArray(time) && time.node === 'read' ? fieldNameOf(time.operand) : undefined
  if (Array.isArray(time)) return [{ firstOf: time, from, to }]
  return field === undefined || pathFields.includes(field) ? [] : [{ firstOf: [field], from, to }]
}

export function rowTestsOf(plan: Plan): RowTest[] {
  const { period, filters } = plan
  return [...(period ? testOfPeriod(period, plan) : []), ...filters.flatMap((filter) => testOf(filter) ?? [])]
}
