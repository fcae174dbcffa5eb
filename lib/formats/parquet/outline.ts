// What fields a file has, for a query that is being checked. The footer says that, but for the keys of maps and JSON.

import type { SplitSource } from '../../input/format.js'
import type { OutlineBatch } from '../columns/offers.js'
import { declaredTypesOf } from './declared.js'
import { readFooter } from './footer.js'
import { recordsOf } from './records.js'
import type { Node, StructNode } from './schema.js'
import { isOpen, isReadable, select } from './selection.js'

/** About what a field takes as text. */
const FIELD_BYTES = 24

/** The nodes that are in no list and no struct themselves, each with the names that lead to it. */
function endsOf(node: Node, path: string[] = []): [string[], Node][] {
  if (node.kind !== 'struct' || node.refused) return [[path, node]]
  return node.members.flatMap((member) => endsOf(member, [...path, member.name]))
}

/** Every member of a struct: as it is in `known`, or else null, or the name of its type if that is not read. */
function filledOut({ members }: StructNode, known: object): object {
  const entries = members.map((member) => {
    const { name, refused } = member
    const value = Object.hasOwn(known, name)
      ? Reflect.get(known, name)
      : refused
        ? `(${refused} is not read)`
        : null
    return [name, member.kind === 'struct' && !refused && value !== null ? filledOut(member, value) : value]
  })
  return Object.fromEntries(entries)
}

/** With a struct in place of each null one, so that its members show. */
function emptyOf({ members }: StructNode): object {
  return Object.fromEntries(
    members.flatMap((member) =>
      member.kind === 'struct' && !member.refused ? [[member.name, emptyOf(member)]] : [],
    ),
  )
}

/** The first record has every field that the footer names. With `hasValues`, there are only the file's own records. */
export async function* readOutline(source: SplitSource, hasValues: boolean): AsyncGenerator<OutlineBatch> {
  const footer = await readFooter(source)
  if (!footer) return
  const { schema } = footer
  const ends = endsOf(schema)
  const declared = new Map(declaredTypesOf(schema))
  const wanted = ends.flatMap(([path, node]) =>
    (hasValues || isOpen(node)) && isReadable(node) ? [path] : [],
  )
  let named = hasValues ? [] : [filledOut(schema, emptyOf(schema))]
  if (hasValues || wanted.length > 0) {
    for await (const { records, place } of recordsOf(footer, select(schema, wanted), source)) {
      const filled = records.map((record) => filledOut(schema, record as object))
      yield { records: [...named, ...filled], place, declared, recordBytes: FIELD_BYTES * ends.length }
      named = []
    }
  }
  if (named.length > 0) yield { records: named, place: () => ({ offset: 0 }), declared }
}
