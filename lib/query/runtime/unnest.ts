// `--unnest`: one record for each element of a list.

import { Column, operandOf, type Parts } from '../../kernel/column.js'
import { TEXT_CELL } from '../../kernel/constants.js'
import { Field } from './field.js'
import type { Fields, ScannedRecord } from './scanned-record.js'
import { absent } from './values.js'

type Read<T> = (fields: Fields, record: ScannedRecord) => T

/** The elements of a list, or the parts of a field's text between separators. */
export type UnnestDefinition = { readonly name: string } & (
  | { readonly list: Read<unknown> }
  | { readonly split: Read<Field>; readonly at: string }
)

/** A value that is no list is its own one element. */
function elementsOf(value: unknown): Iterable<unknown> {
  if (absent(value)) return []
  return typeof value === 'object' && Symbol.iterator in (value as object) ? (value as unknown[]) : [value]
}

export class Unnest {
  /** The current element. */
  readonly element: Field
  private current: unknown
  private readonly separator?: Uint8Array

  constructor(
    private readonly definition: UnnestDefinition,
    private readonly record: ScannedRecord,
  ) {
    this.element = new Field(definition.name, { row: 0 }, record, () => this.current)
    this.separator = 'at' in definition ? operandOf(definition.at) : undefined
  }

  /** The elements of all the batch's records, if the kernel can find them. */
  scanned(): Parts | undefined {
    const { definition, record, separator } = this
    return separator && 'split' in definition
      ? definition.split(record.fields, record).column.split(separator)
      : undefined
  }

  /** Calls `next` with each element of the current record. */
  forEach(next: () => void): void {
    const { definition, record, element } = this
    if ('list' in definition) {
      this.forEachOf(definition.list(record.fields, record), next)
      return
    }
    const field = definition.split(record.fields, record)
    const { row } = field.cursor
    const split = field.column.kind(row) === TEXT_CELL ? this.scanned() : undefined
    if (!split) {
      this.forEachOf(field.text()?.split(definition.at), next)
      return
    }
    element.moveTo(split.parts)
    for (let part = split.firsts[row], end = split.firsts[row + 1]; part < end; part++) {
      element.cursor.row = part
      next()
    }
  }

  private forEachOf(list: unknown, next: () => void): void {
    for (this.current of elementsOf(list)) {
      this.element.moveTo(Column.EMPTY)
      next()
    }
  }
}
