// A file's schema as types that can be written again, so that a query from Parquet to Parquet keeps them.

import type { Scalar, Type } from '../columns/declared-types.js'
import type { Leaf, Node } from './schema.js'
import { BYTES, DOUBLE, INT32 } from './types.js'

/** By a query's name for each field. The whole record's is the empty name. */
export function declaredTypesOf(node: Node, path: string[] = []): [string, Type | undefined][] {
  const members = node.kind === 'struct' ? node.members : []
  return [
    [path.join('.'), typeOf(node)],
    ...members.flatMap((one) => declaredTypesOf(one, [...path, one.name])),
  ]
}

function typeOf(node: Node): Type | undefined {
  if (node.refused) return undefined
  if (node.kind === 'leaf') return scalarOf(node)
  if (node.kind === 'struct') {
    const fields = node.members.map((member) => [member.name, typeOf(member)] as const)
    return {
      kind: 'struct',
      fields: fields.filter((field): field is [string, Type] => field[1] !== undefined),
    }
  }
  const { element } = node
  if (node.kind === 'list') {
    const type = typeOf(element)
    return type && { kind: 'list', element: type }
  }
  const [key, value] = element.kind === 'struct' ? element.members.map(typeOf) : []
  return key && value && { kind: 'map', key, value }
}

function scalarOf({ type: { kind, annotation }, physical }: Leaf): Scalar | undefined {
  const { precision = 0, scale = 0, digits = 9, isUnsigned } = annotation ?? {}
  switch (kind) {
    case 'integer':
      return { kind: physical === INT32 && !isUnsigned ? 'int32' : 'int64' }
    case 'float':
      return { kind: physical === DOUBLE ? 'double' : 'float' }
    case 'decimal':
      return { kind, precision, scale }
    case 'timestamp':
      return { kind, digits }
    case 'text':
      return { kind: 'string' }
    case 'other':
      return physical >= BYTES && !annotation ? { kind: 'binary' } : undefined
    default:
      return { kind }
  }
}
