// What fields a file has, for a query that is being checked. The footer says that, but for the keys of maps and JSON.

import type { SplitSource } from '../../input/format.js'
import type { DeclaredType, OutlineBatch } from '../columns/offers.js'
import { readFooter } from './footer.js'
import { recordsOf } from './records.js'
import type { Node, StructNode } from './schema.js'
import { isOpen, isReadable, select } from './selection.js'

/** The nodes that are in no list and no struct themselves, each with the names that lead to it. */
function endsOf(node: Node, path: string[] = []): [string[], Node][] {
  if (node.kind !== 'struct' || node.refused) return [[path, node]]
  return node.members.flatMap((member) => endsOf(member, [...path, member.name]))
}

function declaredTypeOf(node: Node): DeclaredType | undefined {
  if (node.kind !== 'leaf') return undefined
  const { kind, annotation: { precision = 0, scale = 0 } = {} } = node.type
  return kind === 'decimal' ? { kind, precision, scale } : kind === 'date' ? { kind } : undefined
}

/** Every member of a struct, as it is in `known` or else as null. */
function filledOut({ members }: StructNode, known: object): object {
  const entries = members.map((member) => {
    const value = Object.hasOwn(known, member.name) ? Reflect.get(known, member.name) : null
    return [member.name, member.kind === 'struct' && !member.refused ? filledOut(member, value ?? {}) : value]
  })
  return Object.fromEntries(entries)
}

export async function* readOutline(source: SplitSource): AsyncGenerator<OutlineBatch> {
  const footer = await readFooter(source)
  if (!footer) return
  const { schema, groups } = footer
  const ends = endsOf(schema)
  const declared = new Map(ends.map(([path, node]) => [path.join('.'), declaredTypeOf(node)]))
  const open = ends.flatMap(([path, node]) => (isOpen(node) && isReadable(node) ? [path] : []))
  if (open.length === 0 || groups.length === 0) {
    yield { records: [filledOut(schema, {})], place: () => ({ offset: 0 }), declared }
    return
  }
  for await (const { records, place } of recordsOf(footer, select(schema, open), source))
    yield { records: records.map((record) => filledOut(schema, record as object)), place, declared }
}
