// Rows into records, by one file's layout.

import { InputError, partsOf } from '../../base/errors.js'
import { formatOption, type Message, message } from '../../base/message.js'
import { describe, plural } from '../../base/text.js'
import { FormatError } from '../../input/format.js'
import { columnNamed, looseName } from './header.js'
import type { TableLayout } from './layout.js'
import type { CsvSettings } from './options.js'
import type { RowCursor } from './rows.js'
import { type ColumnHints, type Converter, converterFor } from './types.js'

const SKIP_LINES = formatOption('skipLines', undefined)
const SEPARATOR = formatOption('separator', undefined)

/** The reason for rejecting a row that equals the header. */
export const REPEATED_HEADER =
  'it repeats the header. If several files were joined, give them as separate inputs'

/** Makes a record of the cursor's row, or throws the reason why it is a bad one. */
export type RecordMaker = (row: RowCursor) => unknown

/** The record maker of one file. Throws if the file lacks a declared column. */
export function recordMaker(layout: TableLayout, settings: CsvSettings): RecordMaker {
  const make = layout.names ? objectMaker(layout.names, layout, settings) : arrayOf
  return (row) => {
    checkRow(row, layout, settings)
    return make(row)
  }
}

/** Leaves the cursor's row with a field for each column, or throws the reason why it is a bad one. */
export function checkRow(row: RowCursor, layout: TableLayout, settings: CsvSettings): void {
  if (row.fault) throw new InputError(quoteFault(row))
  if (settings.trim) for (let at = 0; at < row.width; at++) row.fields[at] = row.fields[at].trim()
  const { names } = layout
  if (names && row.width !== names.length) fitWidth(row, names.length, layout, settings)
}

function arrayOf({ fields, width }: RowCursor): string[] {
  return fields.slice(0, width)
}

function quoteFault({ fault, line, nextLine }: RowCursor): Message {
  const lines = nextLine - line > 1 ? `, in a row that runs over ${nextLine - line} lines` : ''
  const cause =
    fault === 'unclosed quote' ? 'a quote is not closed on its line' : 'text follows a closing quote'
  return message`${cause}${lines}. Double any quote inside a quoted field, or pass ${formatOption('quotes', false)}`
}

/** The names of a record's fields, those of them that have types, and how a record of texts is given the types. */
export function typedColumns(layout: TableLayout, settings: CsvSettings) {
  const given = layout.names ?? []
  const names = [...given]
  const typed: { column: number; convert: Converter }[] = []
  for (const [name, type] of Object.entries((layout.names && settings.types) ?? {})) {
    const column = requiredColumn(name, given, layout)
    names[column] = name
    typed.push({ column, convert: converterFor(type, hintsOf(layout, settings, column)) })
  }
  function convert(record: Record<string, unknown>): Record<string, unknown> {
    for (const { column, convert } of typed) {
      const field = record[names[column]] as string
      try {
        record[names[column]] = convert(field)
      } catch (error) {
        throw new InputError(
          message`${describe(field)} in column ${describe(given[column])} ${partsOf(error)}`,
        )
      }
    }
    return record
  }
  return { names, typed: typed.map(({ column }) => names[column]), convert }
}

export function hintsOf(
  { dialect, examples }: TableLayout,
  settings: CsvSettings,
  column: number,
): ColumnHints {
  return { ...settings, separator: dialect.separator, examples: examples.map((cells) => cells[column] ?? '') }
}

function objectMaker(given: readonly string[], layout: TableLayout, settings: CsvSettings): RecordMaker {
  const { names, convert } = typedColumns(layout, settings)
  // Copies of one object share its shape, and in them __proto__ is a field like any other.
  const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, '']))

  return ({ fields }) => {
    const record = { ...blank }
    for (let column = 0; column < names.length; column++) record[names[column]] = fields[column]
    try {
      return convert(record)
    } catch (error) {
      throw given.every((name, at) => name === fields[at].trim()) ? new Error(REPEATED_HEADER) : error
    }
  }
}

function requiredColumn(name: string, names: readonly string[], { dataLine }: TableLayout): number {
  const column = columnNamed(name, names)
  if (column >= 0) return column
  const alike = names.filter((other) => looseName(other) === looseName(name))
  throw new FormatError(
    alike.length > 1
      ? `the column ${describe(name)} could be any of ${describe(alike)}. Spell it as the file does.`
      : `there is no column ${describe(name)} among ${describe(names)}. Check the options types and skipLines.`,
    { offset: 0, line: Math.max(1, dataLine) },
  )
}

function fitWidth(row: RowCursor, columns: number, layout: TableLayout, settings: CsvSettings): void {
  const { fields, width } = row
  if (width < columns && settings.padRows) {
    for (let column = width; column < columns; column++) fields[column] = ''
    return
  }
  const isEmpty = (field: string) => field.trim() === ''
  if (width > columns && width <= layout.maxWidth && fields.slice(columns, width).every(isEmpty)) return

  const expected = settings.columns ? message`${formatOption('columns', undefined)} names` : 'the header has'
  const separator = describe(layout.dialect.separator)
  let advice: Message = `Put double quotes around any field that contains ${separator}`
  if (width < columns)
    advice = message`To fill short rows with empty fields, pass ${formatOption('padRows', true)}`
  if (settings.header && layout.examples.every((cells) => cells.length !== columns))
    advice = message`${advice}. If a title stands above the header, pass ${SKIP_LINES}; if ${separator} is wrong, pass ${SEPARATOR}`
  throw new InputError(message`found ${plural(width, 'field')}, but ${expected} ${columns}. ${advice}`)
}
