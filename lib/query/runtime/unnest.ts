// `--unnest`: one record for each element of a list.

import { Column, operandOf } from '../../kernel/column.js'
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

/** Adds the element's field to the record. Returns a function that calls `next` with each element in turn. */
export function unnesting(definition: UnnestDefinition, record: ScannedRecord, next: () => void): () => void {
  const cursor = { row: 0 }
  let current: unknown
  const element = new Field(definition.name, cursor, record, () => current)
  record.unnested.unshift(element)

  function each(list: unknown): void {
    for (current of elementsOf(list)) {
      element.moveTo(Column.EMPTY)
      next()
    }
  }
  if ('list' in definition) return () => each(definition.list(record.fields, record))

  const separator = operandOf(definition.at)
  let splitColumn: Column | undefined
  let split: ReturnType<Column['split']>
  return () => {
    const field = definition.split(record.fields, record)
    const { column } = field
    const { row } = field.cursor
    const isText = column.kind(row) === TEXT_CELL
    if (isText && column !== splitColumn) {
      splitColumn = column
      split = separator && column.split(separator)
    }
    if (!isText || !split) {
      each(field.text()?.split(definition.at))
      return
    }
    element.moveTo(split.parts)
    for (let part = split.firsts[row], end = split.firsts[row + 1]; part < end; part++) {
      cursor.row = part
      next()
    }
  }
}
