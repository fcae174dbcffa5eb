// A file's columns as a tree. Only leaves are stored, and each of their entries has two numbers that place it:
// a level, which counts the optional and repeated fields above it that are there, and a depth, which says in
// which list it starts a new element, or is 0 if it starts a row.

import { printable } from '../../base/text.js'
import type { Zone } from '../time/calendar.js'
import { Malformed } from './faults.js'
import { missing, type Struct } from './thrift.js'
import { type Annotation, annotationOf, ELEMENT, type ValueType, valueTypeOf, widthOf } from './types.js'

const [OPTIONAL, REPEATED] = [1, 2]
const MAX_NESTING = 100

interface Named {
  readonly name: string
  /** From the root, in quotes, for messages. */
  readonly path: string
  /** An entry of a lower level says that this is null. */
  readonly level: number
  /** The name of a type that is not read. */
  readonly refused?: string
}

export interface Leaf extends Named {
  readonly kind: 'leaf'
  /** Its place among a row group's chunks. */
  readonly index: number
  /** How many lists it lies in. */
  readonly depth: number
  readonly physical: number
  /** Of a stored value, or 0 if that varies. */
  readonly width: number
  readonly type: ValueType
}

export interface StructNode extends Named {
  readonly kind: 'struct'
  readonly members: readonly Node[]
}

/** An entry of exactly its level says that it is empty. A map's element is a struct of a key and, mostly, a value. */
export interface ListNode extends Named {
  readonly kind: 'list' | 'map'
  readonly depth: number
  readonly element: Node
}

export type Node = Leaf | StructNode | ListNode

export function childrenOf(node: Node): readonly Node[] {
  return node.kind === 'leaf' ? [] : node.kind === 'struct' ? node.members : [node.element]
}

export function leavesOf(node: Node): Leaf[] {
  return node.kind === 'leaf' ? [node] : childrenOf(node).flatMap(leavesOf)
}

/** A field as the footer has it. */
interface Field {
  readonly name: string
  readonly element: Struct
  readonly repetition?: number
  readonly annotation?: Annotation
  /** Absent for a leaf. */
  readonly children?: readonly Field[]
}

/** The footer lists the fields depth first. */
function nextField(elements: Iterator<Struct>, nesting: number): Field {
  if (nesting > MAX_NESTING) throw new Malformed('its columns are nested too deeply')
  const element: Struct = elements.next().value ?? missing('a part of its schema')
  const count = element.integer(ELEMENT.children) ?? 0
  const children: Field[] = []
  while (children.length < count) children.push(nextField(elements, nesting + 1))
  return {
    name: (element.binary(ELEMENT.name) ?? missing("a column's name")).toString(),
    element,
    repetition: element.integer(ELEMENT.repetition),
    annotation: annotationOf(element),
    children: count > 0 || !element.has(ELEMENT.type) ? children : undefined,
  }
}

interface Place {
  readonly names: readonly string[]
  readonly level: number
  readonly depth: number
}

const inList = ({ names, level, depth }: Place): Place => ({ names, level: level + 1, depth: depth + 1 })

const named = ({ name }: Field, { names, level }: Place) => ({
  name,
  path: `"${printable(names.join('.'))}"`,
  level,
})

/** Early writers had the repeated field itself for the element, where later ones put a group around it. */
function wrappedElement(list: Field, { name, children = [] }: Field): Field | undefined {
  const isWrapper = children.length === 1 && name !== 'array' && name !== `${list.name}_tuple`
  return isWrapper && children[0].repetition !== REPEATED ? children[0] : undefined
}

class SchemaBuilder {
  private leaves = 0

  constructor(private readonly zone?: Zone) {}

  struct(field: Field, place: Place, refused?: string): StructNode {
    const members = (field.children ?? []).map((child) =>
      this.field(child, { ...place, names: [...place.names, child.name] }),
    )
    return { kind: 'struct', ...named(field, place), members, refused }
  }

  private field(field: Field, place: Place): Node {
    if (field.repetition === REPEATED)
      return this.list('list', field, place, this.value(field, inList(place)))
    return this.value(field, field.repetition === OPTIONAL ? { ...place, level: place.level + 1 } : place)
  }

  /** A field, without its own repetition. */
  private value(field: Field, place: Place): Node {
    const { children, annotation } = field
    if (!children) return this.leaf(field, place)
    const [inner] = children
    const repeats = children.length === 1 && inner.repetition === REPEATED
    if (repeats && annotation?.name === 'LIST') {
      const wrapped = wrappedElement(field, inner)
      const element = wrapped ? this.field(wrapped, inList(place)) : this.value(inner, inList(place))
      return this.list('list', field, place, element)
    }
    if (repeats && annotation?.name === 'MAP' && [1, 2].includes(inner.children?.length ?? 0))
      return this.list('map', field, place, this.struct(inner, inList(place)))
    return this.struct(field, place, children.length === 0 ? 'a struct with no members' : annotation?.name)
  }

  private list(kind: ListNode['kind'], field: Field, place: Place, element: Node): ListNode {
    return { kind, ...named(field, place), depth: place.depth + 1, element }
  }

  private leaf(field: Field, place: Place): Leaf {
    const physical = field.element.count(ELEMENT.type, "a column's type")
    const width = widthOf(physical, field.element)
    const type = valueTypeOf(physical, width, field.annotation, this.zone)
    const { depth } = place
    return {
      kind: 'leaf',
      ...named(field, place),
      index: this.leaves++,
      depth,
      physical,
      width,
      type,
      refused: type.refused,
    }
  }
}

/** `zone` is that of timestamps which are not in UTC. */
export function schemaOf(elements: Iterator<Struct>, zone?: Zone): StructNode {
  const root = nextField(elements, 0)
  if (!elements.next().done) throw new Malformed('its schema has columns that belong nowhere')
  return new SchemaBuilder(zone).struct(root, { names: [], level: 0, depth: 0 })
}
