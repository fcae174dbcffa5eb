// Builds records from the entries of their leaves.

import type { Run } from './data-page.js'
import { Malformed } from './faults.js'
import type { Slice } from './row-groups.js'
import { type Leaf, type ListNode, leavesOf, type Node, type StructNode } from './schema.js'
import type { ValueType } from './types.js'
import type { Values } from './values.js'

type Build = () => unknown

const NO_RUN: Run[] = []
const mismatch = () => new Malformed('its lists and nulls do not match those of the columns beside it')

/** A value as a record has it. A dictionary's strings are made only once. */
export function valueAt({ read }: ValueType, values: Values, index: number): unknown {
  const { texts, slots } = values
  if (texts === undefined || slots === undefined) return read(values, index)
  texts[slots[index]] ??= read(values, index) as string
  return texts[slots[index]]
}

/** One leaf's place among a slice's entries. */
class Cursor {
  private runs = NO_RUN
  private run: Run | undefined = undefined
  private runAt = 0
  private entry = 0
  private value = 0

  constructor(
    readonly leaf: Leaf,
    private readonly blame: (leaf: Leaf, cause: unknown) => Error,
  ) {}

  start(runs: Run[]): void {
    this.runs = runs
    this.moveTo(0)
  }

  get level(): number {
    const { run } = this
    if (run === undefined) throw this.blame(this.leaf, mismatch())
    return run.levels === undefined ? this.leaf.level : run.levels[this.entry]
  }

  /** At the end, it is as if a row started. */
  get depth(): number {
    return this.run?.depths?.[this.entry] ?? 0
  }

  /** The next value, or null. */
  take(): unknown {
    const { leaf } = this
    let value: unknown = null
    try {
      if (this.level === leaf.level) value = valueAt(leaf.type, (this.run as Run).values, this.value++)
    } catch (error) {
      throw this.blame(leaf, error)
    }
    this.step()
    return value
  }

  /** Passes the entry that stands for a null or an empty list above the leaf. */
  pass(level: number): void {
    if (this.level !== level) throw this.blame(this.leaf, mismatch())
    this.step()
  }

  assertDepth(depth: number): void {
    if (this.depth !== depth) throw this.blame(this.leaf, mismatch())
  }

  private step(): void {
    if (++this.entry === this.run?.count) this.moveTo(this.runAt + 1)
  }

  private moveTo(runAt: number): void {
    this.runAt = runAt
    this.run = this.runs[runAt]
    this.entry = this.value = 0
  }
}

/** Only an object literal builds a record in one step. A name enters this code only as a JSON string. */
function objectBuilder(names: readonly string[], members: readonly Build[]): Build {
  const keyOf = (name: string) => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name))
  const properties = names.map((name, at) => `${keyOf(name)}: members[${at}]()`)
  return new Function('members', `return () => ({ ${properties.join(', ')} })`)(members)
}

export class Assembly {
  private readonly cursors: Map<Leaf, Cursor>
  private readonly build: Build
  private slice?: Slice

  /** `leaves` are those of each slice, and include all of `shape`'s. */
  constructor(
    shape: StructNode,
    private readonly leaves: readonly Leaf[],
  ) {
    const blame = (leaf: Leaf, cause: unknown) => (this.slice as Slice).group.faultIn(leaf, cause)
    this.cursors = new Map(leavesOf(shape).map((leaf) => [leaf, new Cursor(leaf, blame)]))
    this.build = this.members(shape)
  }

  records(slice: Slice): unknown[] {
    const { cursors, build } = this
    this.slice = slice
    for (const [at, leaf] of this.leaves.entries()) cursors.get(leaf)?.start(slice.runs[at])
    const records = new Array(slice.count)
    for (let row = 0; row < records.length; row++) records[row] = build()
    return records
  }

  private members({ members }: StructNode): Build {
    const names = members.map(({ name }) => name)
    return objectBuilder(
      names,
      members.map((member) => this.builder(member)),
    )
  }

  private builder(node: Node): Build {
    const cursors = leavesOf(node).map((leaf) => this.cursors.get(leaf) as Cursor)
    const [first] = cursors
    if (node.kind === 'leaf') return () => first.take()
    const whole = node.kind === 'struct' ? this.members(node) : this.elements(node, cursors)
    const fullLevel = node.kind === 'struct' ? node.level : node.level + 1
    return () => {
      const { level } = first
      if (level >= fullLevel) return whole()
      for (const cursor of cursors) cursor.pass(level)
      return level < node.level ? null : node.kind === 'map' ? new Map() : []
    }
  }

  /** For a list or a map that has some. */
  private elements({ kind, element, depth }: ListNode, [first, ...others]: readonly Cursor[]): Build {
    function goesOn(): boolean {
      for (const other of others) other.assertDepth(first.depth)
      return first.depth >= depth
    }
    if (kind === 'list') {
      const build = this.builder(element)
      return () => {
        const list = [build()]
        while (goesOn()) list.push(build())
        return list
      }
    }
    const [key, value = () => null] = (element as StructNode).members.map((member) => this.builder(member))
    return () => {
      const map = new Map()
      do map.set(key(), value())
      while (goesOn())
      return map
    }
  }
}
