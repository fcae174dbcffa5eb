// The fields that a query names.

import { UsageError } from '../../base/errors.js'
import { printable, sampleOf } from '../../base/text.js'
import type { FieldType } from '../../formats/descriptor.js'
import type { QueryFormat } from '../formats.js'
import { type FolderNames, NO_FOLDERS } from '../path-names.js'
import { FILE_FIELD } from '../runtime/path-values.js'
import { call, constant, type Expression, type FieldPlace, read, type ValueType } from './expression.js'

const NAMES_SHOWN = 60
const TYPES: Record<FieldType, ValueType> = {
  string: 'text',
  level: 'text',
  number: 'number',
  date: 'time',
  any: 'any',
}
const FROM_PYTHON: Record<string, string> = { true: 'true', false: 'false', none: 'null', null: 'null' }

export class NoSuchField extends UsageError {
  constructor(
    readonly field: string,
    found: readonly string[],
  ) {
    const shown =
      found.slice(0, NAMES_SHOWN).map(sampleOf).join(', ') + (found.length > NAMES_SHOWN ? ', …' : '')
    const meant = Object.hasOwn(FROM_PYTHON, field.toLowerCase())
      ? ` For the value, write ${FROM_PYTHON[field.toLowerCase()]}.`
      : ''
    super(`No record has a field "${sampleOf(field)}". The fields found are: ${shown || 'none'}.${meant}`)
  }
}

/** Where a field is expected, SQL's `"Unit Price"` and `1` would be the same for every record. */
export function refuseConstant(flag: string, { node, type, name }: Expression): void {
  if (node !== 'constant') return
  const advice = type === 'string' ? `For the field, write r[${name}]` : 'Name a field'
  throw new UsageError(`${flag}: ${printable(`${name} is the same for every record. ${advice}`)}.`)
}

/** The field that stands in for one called `time`, if the records have none. `found` are those of the first. */
export function timeStandIn(
  format: QueryFormat,
  found: readonly string[],
  folders = NO_FOLDERS,
): string | undefined {
  const hasOwn = [...found, ...folders.all].some((name) => name.toLowerCase() === 'time')
  return hasOwn ? undefined : format.timeField?.(found)
}

/** The table of a `--lookup`. */
export interface JoinedTable {
  /** `path` begins with its name. */
  at(path: readonly string[]): Expression
}

/** Records which fields a query reads, so that nothing else need be built. */
export class Fields {
  readonly names = new Set<string>()
  /** Those that a file's path gives. One is among `names` too if a record could have its own. */
  readonly fromPath = new Set<string>()
  isWholeRead = false
  /** The name of each `--unnest` so far. */
  readonly unnested: string[] = []
  readonly tables = new Map<string, JoinedTable>()
  /** Whether the format's fields are all text. */
  readonly areText: boolean
  /** Whether the query takes the whole record for a list, as in `r[0]`. */
  takesRecordAsList = false

  /** `timeField` stands in for a field called `time`. */
  constructor(
    readonly format: QueryFormat,
    readonly folders: FolderNames = NO_FOLDERS,
    readonly timeField?: string,
  ) {
    this.areText = format.shape === 'text' || format.shape === 'table'
  }

  /** A name and the members after it, as in `user.id`. It may begin with `r` or `line`. */
  at(path: readonly string[]): Expression {
    const [first, ...rest] = path
    const unnest = this.unnested.lastIndexOf(first)
    if (unnest >= 0) return within(fieldAt({ unnest }, 'any', first), rest)
    const table = this.tables.get(first)
    if (table) return table.at(path)
    if (first === 'line' && rest.length === 0) {
      // A format that has no lines makes one from the whole record.
      this.isWholeRead ||= this.format.isColumnar === true
      return fieldAt('line', 'text', first)
    }
    if (first !== 'r') return this.named(path)
    this.isWholeRead ||= rest.length === 0
    this.takesRecordAsList ||= rest.join() === 'length'
    return rest.length > 0 ? this.named(rest) : fieldAt('whole', 'any', first)
  }

  /** Notes a use of a value that only a list allows. */
  usedAsList(value: Expression): void {
    if (value.node === 'field' && value.place === 'whole') this.takesRecordAsList = true
  }

  private named(path: readonly string[]): Expression {
    const { types, hasOpeningTime } = this.format
    const joined = path.join('.')
    if (joined === 'time' && this.timeField)
      return { ...read('time', this.named([this.timeField])), name: joined }
    const isInPath = joined === FILE_FIELD || this.folders.all.includes(joined)
    if (isInPath && !types?.has(path[0])) return this.pathField(joined)
    const name = types ? path[0] : joined
    const type = hasOpeningTime && name === 'time' ? 'date' : types?.get(name)
    if (types && !type) throw new NoSuchField(name, [...types.keys(), ...this.folders.all, 'line'])
    this.names.add(name)
    const field = fieldAt({ name }, TYPES[type ?? 'any'], name)
    if (types?.get(joined) === 'level') return { ...field, isLevel: true }
    return within(field.type === 'time' ? read('time', field) : field, types ? path.slice(1) : [])
  }

  private pathField(name: string): Expression {
    this.fromPath.add(name)
    if (!this.format.types) this.names.add(name)
    return { ...fieldAt({ name }, 'any', name), isText: true }
  }
}

function fieldAt(place: FieldPlace, type: ValueType, name: string): Expression {
  return { node: 'field', place, type, name }
}

function within(object: Expression, path: readonly string[]): Expression {
  if (path.length === 0) return object
  return call('member', [object, constant(path.join('.'))], 'any', [object.name, ...path].join('.'))
}
