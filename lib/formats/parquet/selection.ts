// The part of a schema that a reader wants.

import { FormatError } from '../../input/format.js'
import type { MemberPath } from '../columns/offers.js'
import { childrenOf, type Leaf, type Node, type StructNode } from './schema.js'

export const isReadable = (node: Node): boolean => !node.refused && childrenOf(node).every(isReadable)

function assertReadable(node: Node): void {
  const children = childrenOf(node)
  const names = new Set<string>()
  const twin = children.find(({ name }) => names.has(name) || !names.add(name))
  if (twin) throw new FormatError(`two columns are named ${twin.path}. Rename one, or read only the others.`)
  if (node.refused)
    throw new FormatError(
      `column ${node.path} is of a type that Riffle does not read: ${node.refused}. Name the columns that you need, ` +
        'with --select in a query, or by reading only those in map.',
    )
  children.forEach(assertReadable)
}

function pruned(node: Node, paths: readonly MemberPath[], isRoot = false): Node {
  if (node.kind !== 'struct' || paths.some(({ length }) => length === 0)) return node
  const members = node.members.flatMap((member) => {
    const rests = paths.filter(([name]) => name === member.name).map((path) => path.slice(1))
    return rests.length > 0 ? pruned(member, rests) : []
  })
  // Only a leaf can tell whether its struct is null.
  return {
    ...node,
    members: members.length > 0 || isRoot ? members : node.members.filter(isReadable).slice(0, 1),
  }
}

/** The members at these paths, or all of them. Throws if one is of a type that is not read. */
export function select(schema: StructNode, paths?: readonly MemberPath[]): StructNode {
  const selected = paths ? (pruned(schema, paths, true) as StructNode) : schema
  assertReadable(selected)
  return selected
}

/** Whether it has members that only its values can name. */
export const isOpen = (node: Node) =>
  node.kind === 'map' || (node.kind === 'leaf' && node.type.kind === 'json')

/** A node that may give a query's field, and whether it is that field, and not a map or JSON around it. */
export interface Match {
  readonly path: MemberPath
  readonly node: Node
  readonly isExact: boolean
}

/** In a query's name, any dot may stand between two members or within one. */
export function matchesOf({ members }: StructNode, name: string): Match[] {
  return members.flatMap((node): Match[] => {
    const path = [node.name]
    if (node.name === name) return [{ path, node, isExact: true }]
    if (!name.startsWith(`${node.name}.`)) return []
    if (node.kind !== 'struct' || node.refused)
      return isOpen(node) || node.refused ? [{ path, node, isExact: false }] : []
    const inner = matchesOf(node, name.slice(node.name.length + 1))
    return inner.map((match) => ({ ...match, path: [...path, ...match.path] }))
  })
}

/** The leaf that alone gives a field, if there is one. It has one entry for each row. */
export function leafNamed(schema: StructNode, name: string): Leaf | undefined {
  const [match, other] = matchesOf(schema, name)
  return match?.isExact && !other && match.node.kind === 'leaf' ? match.node : undefined
}
