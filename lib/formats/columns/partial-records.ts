// Records that have only some of their members, built from columns.

import type { TextBatch } from '../../input/read-lines.js'
import type { Column } from '../../kernel/column.js'
import { NO_CELL, OBJECT_CELL } from '../../kernel/constants.js'
import { type ColumnBatch, type FieldScan, valueOfCell } from './column-batch.js'

/** A member of a record, and those of its own members that are wanted. With none, it is built whole. */
export interface Member {
  readonly name: string
  readonly column: number
  readonly members?: readonly Member[]
}

/** How to scan for some members, and where each one goes. */
export interface MemberScan extends FieldScan {
  readonly members: readonly Member[]
}

type Build = (columns: readonly Column[], rows: Int32Array, count: number, parsed: unknown[]) => unknown[]

function literalOf(members: readonly Member[]): string {
  const properties = members.map(({ name, column, members: inner }) => {
    const key = name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)
    const object = inner ? `columns[${column}].kind(row) === ${OBJECT_CELL} ? ${literalOf(inner)} : ` : ''
    return `${key}: ${object}valueOfCell(columns[${column}], row)`
  })
  return `{ ${properties.join(', ')} }`
}

/** Only an object literal builds a record in one step. Nothing from a line enters this code. */
export function recordBuilder({ members }: MemberScan): (batch: ColumnBatch) => TextBatch<unknown> {
  const code = `return (columns, rows, count, parsed) => {
    const records = new Array(count)
    for (let index = 0; index < count; index++) {
      const row = rows[index]
      records[index] = columns[0].kind(row) === ${NO_CELL} ? parsed[row] : ${literalOf(members)}
    }
    return records
  }`
  const build: Build = new Function('valueOfCell', code)(valueOfCell)
  return (batch) => ({
    records: build(batch.columns(), batch.rows, batch.count, batch.parsed),
    place: (index) => batch.place(index),
    text: (index) => batch.text(index),
  })
}
