// A registered format as the compiler sees it: what is known of its records, and the code that opens it in a job.

import { UsageError } from '../base/errors.js'
import type { Type } from '../formats/columns/declared-types.js'
import { offerOf } from '../formats/columns/offers.js'
import type { FieldType, FormatDescriptor, FormatRequest, RecordShape } from '../formats/descriptor.js'
import { parsePattern } from '../formats/log-text.js'
import { FORMATS, formatsWithFlag, type RegisteredFormat } from '../formats/registry.js'
import { TIME_FLAGS } from '../formats/time/flags.js'
import type { InputFormat } from '../input/format.js'
import { callCode } from './code/literals.js'
import type { Module } from './code/module.js'
import { isTimeName } from './plan/times.js'
import { columns } from './runtime/columns.js'

export interface FormatOptions {
  format?: string
  regex?: string
  onlyMatching?: boolean
  tz?: string
  /** The formats' own flags. */
  flags?: FormatRequest['flags']
}

/** A format with its options applied. */
export interface QueryFormat {
  readonly name: string
  readonly shape: RecordShape
  /** The fields, where the format fixes them. */
  readonly types?: ReadonlyMap<string, FieldType>
  /** Reads records with all their fields. Present if only the data can show that a field exists. */
  readonly reader?: InputFormat
  /** Whether it is stored by column, so that it must be told all that a query reads. */
  readonly isColumnar?: boolean
  /** The fields of which its files say that they are decimals or dates. Found only for outputs that have types. */
  readonly declared?: ReadonlyMap<string, Type>
  readonly needsHeader?: boolean
  readonly timeField?: FormatDescriptor['timeField']
  /** Whether `time` is the one that opens a record's text, although it is not among `types`. */
  readonly hasOpeningTime?: boolean
  /** The job's `input`. */
  code(module: Module): string
}

/** The format that the options name or select, if they do. */
export function formatOf(options: FormatOptions): QueryFormat | undefined {
  const { regex, onlyMatching = false, flags = {}, tz: timeZone } = options
  if (onlyMatching && regex === undefined)
    throw new UsageError(
      '--only-matching needs --regex. To keep some records of another format, use --where.',
    )
  const selected = FORMATS.find((format) => Object.keys(flags).some((flag) => format.flags?.[flag]?.selects))
  const name = options.format ?? selected?.name ?? (regex === undefined ? undefined : 'lines')
  if (name === undefined) return undefined
  const format = queryFormat(name, { flags, timeZone })
  return regex === undefined ? format : withRegex(format, regex, onlyMatching)
}

/** The format of this name. Refuses a flag that it would ignore. */
export function queryFormat(name: string, request: FormatRequest): QueryFormat {
  const format = FORMATS.find((other) => other.name === name)
  if (!format) throw new UsageError(`There is no format ${name}. The formats are ${namesOf(FORMATS, ', ')}.`)
  for (const flag of Object.keys(request.flags)) {
    const owners = formatsWithFlag(flag)
    if (!owners.includes(format) && !(flag in TIME_FLAGS))
      throw new UsageError(`${flag} is for --format ${namesOf(owners)}, but the format here is ${name}.`)
  }

  const { factoryName, shape, fields, needsHeader, timeField } = format
  const reader = format.open(request)
  const common: QueryFormat = {
    name,
    shape,
    needsHeader,
    timeField,
    code: (module) => callCode(module.imported(factoryName), ...format.args(request)),
  }
  if (shape === 'line') return { ...common, types: new Map([['time', 'date']]), reader }
  if (shape === 'table') {
    const options = { ...Object(format.args(request)[0]) }
    return {
      ...common,
      reader: columns(name, { whole: true, ...options }),
      code: (module) => callCode(module.kit('columns'), name, { whole: true, ...options }),
    }
  }
  const outline = offerOf(reader)?.outline?.(false)
  if (outline) return { ...common, reader: { ...reader, read: outline }, isColumnar: true }
  if (!fields) return { ...common, reader }
  const types = typeof fields === 'function' ? fields(request) : new Map(Object.entries(fields))
  return { ...common, types }
}

/** Empty input fits any format, so this one allows any field. */
export const anyFormat = () => queryFormat('ndjson', { flags: {} })

function namesOf(formats: readonly RegisteredFormat[], separator = ' or '): string {
  return formats.map(({ name }) => name).join(separator)
}

/** The named groups of `--regex`, in each record of `format`. */
function withRegex(format: QueryFormat, source: string, only: boolean): QueryFormat {
  const { name } = format
  if (format.shape !== 'line') {
    const allowed = FORMATS.filter(({ shape }) => shape === 'line')
    throw new UsageError(`--regex goes with --format ${namesOf(allowed)}, not ${name}.`)
  }
  const isOneLine = name === 'lines'
  // With `m`, a pattern that was written for the first line still matches a record that has more.
  const pattern = parsePattern('--regex', source, isOneLine ? '' : 'm')
  const groups = Object.keys(new RegExp(`${pattern.source}|`).exec('')?.groups ?? {})
  if (groups.length === 0) throw new UsageError('--regex needs named groups, as in (?<level>[A-Z]+).')
  const code = (module: Module) =>
    `${module.kit('matching')}(${pattern}${isOneLine && !only ? '' : `, ${format.code(module)}`}${only ? ', { only: true }' : ''})`
  const types = new Map<string, FieldType>(groups.map((group) => [group, 'any']))
  const common = { name, shape: 'text', types, code } as const
  return groups.some(isTimeName) ? common : { ...common, hasOpeningTime: true, reader: format.reader }
}
