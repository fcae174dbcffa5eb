// The formats that a query can read: what is known of their records, and the code that names each in a job.

import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { parseCount } from '../base/units.js'
import { accessLog, accessLogFields } from '../formats/access-log/access-log.js'
import type { CsvOptions } from '../formats/csv/options.js'
import { lines } from '../formats/lines.js'
import { logfmt } from '../formats/logfmt.js'
import { ndjson } from '../formats/ndjson.js'
import { SYSLOG_FIELDS, syslog } from '../formats/syslog.js'
import type { InputFormat } from '../input/format.js'
import { parseLines } from '../input/read-lines.js'
import type { Type } from './code/terms.js'
import type { Fields } from './plan/fields.js'
import { quote } from './plan/syntax.js'
import { FIRST_TIMESTAMP } from './runtime/clock.js'
import { columns } from './runtime/columns.js'

/** What `--format` takes. */
export const FORMAT_NAMES = 'lines ndjson csv tsv combined common syslog logfmt multiline'.split(' ')

/** The options that say how to read. */
export interface FormatOptions
  extends Pick<CsvOptions, 'separator' | 'decimal' | 'dateOrder' | 'padRows' | 'quotes'> {
  format?: string
  logFormat?: string
  regex?: string
  recordStart?: string
  tz?: string
  year?: string
  skipLines?: string
  columns?: string
}

/** A format, as the compiler sees it. */
export interface Format {
  readonly name: string
  /** A record is a string; an object of typed values; any JSON; or an object of text, perhaps a table's row. */
  readonly shape: 'line' | 'typed' | 'json' | 'text' | 'table'
  /** The fields, where the format fixes them. */
  readonly types?: ReadonlyMap<string, Type>
  /** Reads whole records, where only the data can show that a field exists. */
  readonly reader?: InputFormat
  code(fields: Fields): string
}

/** A line has a `time` only if its timestamp is one that can be read. */
const timedLines: InputFormat = {
  ...lines(),
  read: (source) =>
    parseLines(source, (line) => (FIRST_TIMESTAMP.test(line) ? { line, time: '' } : { line })),
}

/** Plain data as code. Options that are undefined are left out. */
function literal(value: unknown): string {
  if (typeof value === 'string') return quote(value)
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`
  if (typeof value !== 'object' || value instanceof RegExp) return String(value)
  const entries = Object.entries(value ?? {}).filter(([, member]) => member !== undefined)
  return entries.length > 0
    ? `{ ${entries.map(([name, member]) => `${name}: ${literal(member)}`).join(', ')} }`
    : ''
}

function call(name: string, ...args: unknown[]): string {
  return `${name}(${args.map(literal).filter(Boolean).join(', ')})`
}

function patternOf(flag: string, source: string, flags?: string): RegExp {
  try {
    return new RegExp(source.replaceAll('(?P<', '(?<'), flags)
  } catch (cause) {
    throw new UsageError(`${flag}: ${printable(messageOf(cause))}.`, { cause })
  }
}

function typed(names: readonly string[], typeOf: (name: string) => Type): Map<string, Type> {
  return new Map(names.map((name) => [name, typeOf(name)]))
}

function accessFormat(name: string, format: string, timeZone?: string): Format {
  accessLog(format, { timeZone })
  const standard = accessLogFields()
  const types = typed(accessLogFields(format), (field) => {
    if (field === 'status' || field === 'bytes') return format === name ? 'number' : 'any'
    return field === 'time' ? 'date' : standard.includes(field) ? 'string' : 'any'
  })
  const code = ({ paths, usesWhole }: Fields) =>
    call('accessLog', format, { fields: usesWhole ? undefined : [...paths.keys()], timeZone })
  return { name, shape: 'typed', types, code }
}

function multilineCode({ recordStart }: FormatOptions): string {
  return call('multiline', {
    start: recordStart === undefined ? undefined : patternOf('--record-start', recordStart),
  })
}

/** `over` is the format whose records the pattern is tried on. */
function regexFormat(source: string, over: string | undefined, options: FormatOptions): Format {
  const isMultiline = over === 'multiline'
  if (!isMultiline && over !== undefined && over !== 'lines')
    throw new UsageError(`--regex goes with --format lines or multiline, not ${over}.`)
  // With `m`, a pattern that was written for the first line still fits a record that has more.
  const pattern = patternOf('--regex', source, isMultiline ? 'm' : '')
  const names = Object.keys(new RegExp(`${pattern.source}|`).exec('')?.groups ?? {})
  if (names.length === 0) throw new UsageError('--regex needs named groups, as in (?<level>[A-Z]+).')
  const code = isMultiline ? `matching(${pattern}, ${multilineCode(options)})` : `matching(${pattern})`
  return { name: over ?? 'lines', shape: 'text', types: typed(names, () => 'any'), code: () => code }
}

function syslogFormat({ year, tz }: FormatOptions): Format {
  const options = {
    year: year === undefined ? undefined : parseCount('--year', year, 1970, 9999),
    timeZone: tz,
  }
  syslog(options)
  const texts = ['host', 'app', 'msgid', 'message']
  const types = typed(SYSLOG_FIELDS, (field) => (texts.includes(field) ? 'string' : 'any'))
  return { name: 'syslog', shape: 'typed', types, code: () => call('syslog', options) }
}

function tableFormat(name: 'csv' | 'tsv', given: FormatOptions): Format {
  const { decimal, dateOrder, padRows, skipLines } = given
  const options = {
    ...{ separator: given.separator?.replace('\\t', '\t'), decimal, dateOrder, padRows },
    quotes: given.quotes === false ? false : undefined,
    skipLines: skipLines === undefined ? undefined : parseCount('--skip-lines', skipLines),
    columns: given.columns?.split(',').map((column) => column.trim()),
  }
  const code = ({ paths, usesWhole }: Fields) =>
    call('columns', name, { fields: [...paths.keys()], whole: usesWhole || undefined, ...options })
  return { name, shape: 'table', reader: columns(name, { whole: true, ...options }), code }
}

/** The format that the options name, if they name one. */
export function formatOf(options: FormatOptions): Format | undefined {
  const { logFormat, regex, recordStart, tz } = options
  if (logFormat !== undefined) return accessFormat('custom', logFormat, tz)
  const name = options.format ?? (recordStart === undefined ? undefined : 'multiline')
  if (regex !== undefined) return regexFormat(regex, name, options)
  const ofLines = { shape: 'line', types: typed(['time'], () => 'date'), reader: timedLines } as const
  switch (name) {
    case 'combined':
    case 'common':
      return accessFormat(name, name, tz)
    case 'csv':
    case 'tsv':
      return tableFormat(name, options)
    case 'syslog':
      return syslogFormat(options)
    case 'ndjson':
      return { name, shape: 'json', reader: ndjson(), code: () => 'ndjson()' }
    case 'logfmt':
      return { name, shape: 'text', reader: logfmt(), code: () => 'logfmt()' }
    case 'lines':
      return { name, ...ofLines, code: () => 'lines()' }
    case 'multiline': {
      const code = multilineCode(options)
      return { name, ...ofLines, code: () => code }
    }
  }
  return undefined
}

/** Refuses an option that the format would ignore. */
export function assertOptionsApply(options: FormatOptions, { name }: Format): void {
  const { recordStart, year, separator, columns, skipLines, decimal, dateOrder, padRows, quotes } = options
  const ofTables = {
    ...{ '--separator': separator, '--columns': columns, '--skip-lines': skipLines, '--decimal': decimal },
    ...{ '--date-order': dateOrder, '--pad-rows': padRows, '--no-quotes': quotes === false || undefined },
  }
  const owners: [formats: string[], flags: object][] = [
    [['multiline'], { '--record-start': recordStart }],
    [['syslog'], { '--year': year }],
    [['csv', 'tsv'], ofTables],
  ]
  for (const [formats, flags] of owners) {
    const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? []
    if (flag && !formats.includes(name))
      throw new UsageError(`${flag} is for --format ${formats.join(' or ')}, but the format here is ${name}.`)
  }
}
