// What a query may have meant by a field that no record has: one of its own columns, or a field of a lookup's table.

import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { columnNamed } from '../formats/csv/header.js'
import type { PreviewedTable } from './lookup/tables.js'
import { NoSuchField } from './plan/fields.js'
import { renamed } from './plan/output.js'
import type { QueryOptions } from './plan/query.js'
import { listItems } from './plan/syntax.js'

export function withFieldAdvice(error: unknown, options: QueryOptions, tables: readonly PreviewedTable[]) {
  const advice = error instanceof NoSuchField && adviceOn(error.field, options, tables)
  return advice ? new UsageError(`${error.message} ${printable(advice)}`, { cause: error }) : error
}

function adviceOn(field: string, options: QueryOptions, tables: readonly PreviewedTable[]) {
  for (const list of ['agg', 'by', 'select'] as const) {
    const column = listItems(`--${list}`, options[list])
      .map(renamed)
      .find(({ name, text }) => name === field && !text.split(/[^\w$.]+/).includes(field))
    if (!column) continue
    const use = list === 'select' ? '--sort' : '--having and --sort'
    const otherwise = list === 'agg' ? '' : ` Elsewhere, write ${column.text}.`
    return `${field} is a column of --${list}, which only ${use} can use.${otherwise}`
  }
  const table = tables.find(
    ({ format, found }) => columnNamed(field, [...(format.types?.keys() ?? found)]) >= 0,
  )
  return table && `For the table's, write ${table.name}.${field}.`
}
