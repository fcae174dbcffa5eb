// What a job can say about its tables, and the record type that follows from it.

import { CHOICE, checkOptions, FLAG, type Kinds, TEXT, TEXTS, TEXTS_BY_NAME } from '../../base/arguments.js'
import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { DATE_ORDERS, type DateOrder } from '../time/grammar.js'

interface FieldTypes {
  string: string
  number: number
  integer: number
  bigint: bigint
  boolean: boolean
  date: Date
}

/** What a column holds. With `?`, an empty field is null; without, only a string may be empty. */
export type ColumnType = keyof FieldTypes | `${keyof FieldTypes}?`

/** Options of `csv()` and `tsv()`. */
export interface CsvOptions {
  /**
   * One ASCII character. By default, each file's own: comma, semicolon, tab or bar.
   * `'spaces'` is any run of spaces, and makes `-` an empty field.
   */
  separator?: string
  /**
   * Whether the first row is a header. With false and no `columns`, records are arrays.
   * By default it is one unless `columns` is given, and a first row that looks like the rest is an error.
   */
  header?: boolean
  /** Names for the columns, in order. */
  columns?: readonly string[]
  /** How many lines stand above the table. By default, a line that is clearly a title is skipped. */
  skipLines?: number
  /** Columns that must exist, and their types. Letter case, spaces, `_` and `-` in a name do not matter. */
  types?: Readonly<Record<string, ColumnType>>
  /** The decimal mark, for when the numbers do not show it. */
  decimal?: '.' | ','
  /** How to read 01/02/2024, for when the dates do not show it. */
  dateOrder?: DateOrder
  /** Removes white space around every field. */
  trim?: boolean
  /** Gives a row that is too short empty fields, rather than refuse it. */
  padRows?: boolean
  /** False makes `"` an ordinary character. */
  quotes?: boolean
  /** False makes every line a row, so that a file can be split without being scanned first. */
  multiline?: boolean
  /** False keeps an apostrophe that stands before a formula, as in `'=1+1`. */
  unescapeFormulas?: boolean
}

type FieldOf<T> = T extends `${infer Base extends keyof FieldTypes}?`
  ? FieldTypes[Base] | null
  : FieldTypes[T & keyof FieldTypes]

type Declared<O> = O extends { types: infer T } ? { -readonly [Name in keyof T]: FieldOf<T[Name]> } : unknown

/** The record that `csv(options)` gives. */
export type CsvRecord<O extends CsvOptions> = O extends { columns: readonly (infer Name extends string)[] }
  ? Declared<O> & Record<Exclude<Name, keyof Declared<O>>, string>
  : O extends { header: false }
    ? string[]
    : Declared<O> & Record<string, string>

/** The options with their defaults. */
export interface CsvSettings extends CsvOptions {
  readonly header: boolean
  /** Whether `header` is only the default, which the file may belie. */
  readonly isHeaderAssumed: boolean
  /** The separator that the format is named for. */
  readonly usualSeparator: string
}

/** The separator of a table whose columns may be aligned. */
export const SPACES = 'spaces'

const OPTIONS: Kinds<CsvOptions> = {
  separator: TEXT,
  header: FLAG,
  columns: TEXTS,
  skipLines: CHOICE,
  types: TEXTS_BY_NAME,
  decimal: CHOICE,
  dateOrder: CHOICE,
  trim: FLAG,
  padRows: FLAG,
  quotes: FLAG,
  multiline: FLAG,
  unescapeFormulas: FLAG,
}
const COLUMN_TYPE = /^(string|number|integer|bigint|boolean|date)\??$/

/** Checks the options and fills in their defaults. */
export function csvSettings(options: CsvOptions, usualSeparator: string): CsvSettings {
  checkOptions(usualSeparator === ',' ? 'csv' : 'tsv', options, OPTIONS)
  const { separator, columns, header = !columns, skipLines = 0, types, decimal, dateOrder } = options
  function check(valid: boolean, option: keyof CsvOptions, rule: string): void {
    if (!valid) throw new UsageError(`The option ${option} is ${describe(options[option])}. ${rule}`)
  }
  check(
    separator === undefined || separator === SPACES || /^[^"\r\n\x80-\uffff]$/.test(separator),
    'separator',
    `It must be one ASCII character, and not a quote or a line break, or else '${SPACES}'.`,
  )
  check(
    !columns || (columns.length > 0 && new Set(columns).size === columns.length),
    'columns',
    'It must be an array of different names.',
  )
  check(Number.isInteger(skipLines) && skipLines >= 0, 'skipLines', 'It must be a whole number, 0 or more.')
  check(
    Object.values(types ?? {}).every((type) => COLUMN_TYPE.test(type)),
    'types',
    "A type is 'string', 'number', 'integer', 'bigint', 'boolean' or 'date', with ? after it if it may be empty.",
  )
  check(!types || header || !!columns, 'types', 'Without a header, name the columns with the option columns.')
  check([undefined, '.', ','].includes(decimal), 'decimal', "It must be '.' or ','.")
  check([undefined, ...DATE_ORDERS].includes(dateOrder), 'dateOrder', "It must be 'dmy', 'mdy' or 'ymd'.")
  return { ...options, header, isHeaderAssumed: options.header === undefined, usualSeparator }
}
