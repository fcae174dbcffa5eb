// The keys to look for in a line of JSON.

import { ScanProgram } from '../../kernel/field-scanner.js'
import type { JsonKind, WantedKey } from '../../kernel/line-syntax.js'
import type { FieldScan } from './column-batch.js'
import type { MemberPath } from './offers.js'
import type { Member, MemberScan } from './partial-records.js'

/** With its keys, for a format that has JSON within its lines. */
export interface KeyScan extends FieldScan {
  readonly keys: readonly WantedKey[]
}

/** For a query, where any dot in a name may stand between two keys or within one. Each prefix has a column. */
export function dottedKeys(names: readonly string[], kind: JsonKind = 'json'): KeyScan {
  const columns = new Map<string, number>()
  const keys: WantedKey[] = []
  function columnFor(name: string): number {
    const known = columns.get(name)
    if (known) return known
    const column = columns.size + 1
    columns.set(name, column)
    keys.push({ parent: 0, name, column })
    for (const { index } of name.matchAll(/\./g))
      keys.push({ parent: columnFor(name.slice(0, index)), name: name.slice(index + 1), column })
    return column
  }
  const columnOf = names.map(columnFor)
  return { program: new ScanProgram({ kind, keys }, columns.size + 1), columnOf, keys }
}

/** For a job, where each name is one key. */
export function nestedKeys(paths: readonly MemberPath[], kind: JsonKind = 'json'): MemberScan & KeyScan {
  const keys: WantedKey[] = []
  function membersOf(parent: number, within: readonly MemberPath[]): Member[] {
    return [...new Set(within.map(([name]) => name))].map((name) => {
      const column = keys.push({ parent, name, column: keys.length + 1 })
      const rests = within.filter(([first]) => first === name).map((path) => path.slice(1))
      return {
        name,
        column,
        members: rests.every(({ length }) => length > 0) ? membersOf(column, rests) : undefined,
      }
    })
  }
  const members = membersOf(0, paths)
  return { program: new ScanProgram({ kind, keys }, keys.length + 1), columnOf: [], members, keys }
}
