// A lookup as the lines of its definition.

import type { Lookup } from '../plan/lookups.js'
import type { ExpressionCode } from './expression.js'
import { indented, literal, quote, tuple } from './literals.js'
import type { Module } from './module.js'

export function lookupLines(lookup: Lookup, code: ExpressionCode, module: Module): string[] {
  const { name, from, format, encoding, dateOrder, fields, pathFields, columns, key, on } = lookup
  const table = [
    `from: ${quote(from)}, // on a cluster, add --files PATH#${name}`,
    `input: ${format.code(module)},`,
    ...(encoding ? [`encoding: ${quote(encoding)},`] : []),
    ...(dateOrder ? [`dateOrder: ${quote(dateOrder)},`] : []),
    `fields: ${literal(fields)},`,
    ...(pathFields.length > 0 ? [`fromPath: ${literal(pathFields)},`] : []),
    ...(format.isColumnar && lookup.isWholeRead ? ['whole: true,'] : []),
    `key: (fields, record) => ${code.arrowBody(key)},`,
    `columns: (fields, record) => ${tuple(columns.map((column) => code.field(column)))},`,
  ]
  const body = [
    `name: ${quote(name)},`,
    'table: {',
    ...indented(table),
    '},',
    `on: (fields, record) => ${code.arrowBody(on)},`,
  ]
  return ['{', ...indented(body), '},']
}
