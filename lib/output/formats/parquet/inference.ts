// The schema that holds every value which was tallied, each exactly.

import { RiffleError } from '../../../base/errors.js'
import { printable } from '../../../base/text.js'
import {
  MAX_DECIMAL_DIGITS,
  type Scalar,
  type Struct,
  type Type,
} from '../../../formats/columns/declared-types.js'
import { memberPath } from './schema.js'
import type { Table } from './table.js'
import {
  FIELD_MARK,
  hasTooManyColumns,
  type Kind,
  newTally,
  type Reading,
  type Tally,
  tooManyColumns,
} from './tally.js'

/** A decimal is given one of two widths, so that the schemas of like data agree. */
const SHORT_DECIMAL_DIGITS = 18

const NUMBERS: readonly Kind[] = ['integer', 'long', 'huge', 'float', 'decimal']
const TEXTS: readonly Kind[] = ['text', 'blank', 'timeText', 'dateText']
/** Kinds of one family may share a column. */
const FAMILIES = [NUMBERS, ['time', 'timeText'], TEXTS]

export function schemaOf(rows: Tally, { columns = [], reading, textFields, advice }: Table): Struct {
  if (hasTooManyColumns(countParts(rows))) throw tooManyColumns()
  const fields = fieldsOf(rows).map(([name, tally]) => {
    const column = columns.find((one) => one.name === name)
    const ifUnseen = kindsOf(tally).length === 0 && !tally.seen.blank && !tally.declared && column?.ifUnseen
    const as = textFields?.includes(name) ? 'text' : (column?.reading ?? reading)
    return [name, ifUnseen || typeOf(tally, name, as, advice)] as const
  })
  // Readers refuse a file with no columns.
  return { kind: 'struct', fields: fields.length > 0 ? fields : [['key', { kind: 'string' }]] }
}

function countParts({ parts }: Tally): number {
  return Object.values(parts).reduce((count, part) => count + 1 + countParts(part), 0)
}

function fieldsOf({ parts }: Tally): [string, Tally][] {
  return Object.entries(parts)
    .filter(([name]) => name.startsWith(FIELD_MARK))
    .map(([name, tally]) => [name.slice(FIELD_MARK.length), tally])
}

/** Blank text is a null in a column of any other kind. */
function kindsOf({ seen }: Tally): Kind[] {
  return (Object.keys(seen) as Kind[]).filter((kind) => kind !== 'blank')
}

function typeOf(tally: Tally, path: string, reading: Reading, advice: Table['advice']): Type {
  const kinds = kindsOf(tally)
  const { declared } = tally
  if (typeof declared === 'object') return declared
  const only = kinds.length > 1 || tally.seen.blank ? undefined : (kinds.at(0) ?? declared)
  const part = (name: string, as = reading) => typeOf(tally.parts[name] ?? newTally(), path, as, advice)
  if (only === 'list') return { kind: 'list', element: part('element') }
  if (only === 'map') return { kind: 'map', key: part('key', 'string'), value: part('value') }
  if (only === 'bytes') return { kind: 'binary' }
  if (only === 'struct') {
    const fields = fieldsOf(tally).map(
      ([name, field]) => [name, typeOf(field, memberPath(path, name), reading, advice)] as const,
    )
    // Parquet has no group without fields.
    return fields.length > 0 ? { kind: 'struct', fields } : { kind: 'json' }
  }
  const scalar = scalarOf(tally, kinds, reading)
  if (reading === 'text' || reading === 'total') return { ...(scalar ?? { kind: 'string' }), converts: true }
  if (scalar) return scalar
  const examples = clashIn(kinds).map((kind) => `\n  ${tally.seen[kind]}`)
  throw new RiffleError(
    `No type of Parquet holds every value of the column ${printable(path)}:${examples.join('')}\n${advice(path)}`,
  )
}

function scalarOf(tally: Tally, kinds: readonly Kind[], reading: Reading): Scalar | undefined {
  const areAll = (...allowed: Kind[]) => kinds.length > 0 && kinds.every((kind) => allowed.includes(kind))
  if (areAll(...NUMBERS)) return numberTypeOf(tally, areAll, reading)
  if (areAll('boolean')) return { kind: 'boolean' }
  const readsTimes = reading !== 'string'
  if (areAll('time', 'timeText') && (readsTimes || tally.seen.time))
    return { kind: 'timestamp', digits: Math.max(3, tally.scale) }
  if (areAll('dateText') && readsTimes) return { kind: 'date' }
  return kinds.length === 0 || areAll(...TEXTS) ? { kind: 'string' } : undefined
}

function numberTypeOf(
  { wholeDigits, scale, leastScale }: Tally,
  areAll: (...kinds: Kind[]) => boolean,
  reading: Reading,
): Scalar | undefined {
  if (areAll('integer', 'long')) return { kind: 'int64' }
  const digits = wholeDigits + scale
  const precision = digits <= SHORT_DECIMAL_DIGITS ? SHORT_DECIMAL_DIGITS : MAX_DECIMAL_DIGITS
  const decimal = digits <= precision ? ({ kind: 'decimal', precision, scale } as const) : undefined
  // Text must print as it was written, so 19.90 and 5.00 are decimals, but 1.1 and 1.10 are not.
  if (areAll('integer', 'long', 'huge') || (reading === 'text' && scale === leastScale && decimal))
    return decimal
  if (areAll('integer', 'float')) return { kind: 'double' }
  return reading === 'total' ? decimal : undefined
}

/** The kinds that show why a column has no type. */
function clashIn(kinds: readonly Kind[]): readonly Kind[] {
  const areKin = (a: Kind, b: Kind) => a === b || FAMILIES.some((kin) => kin.includes(a) && kin.includes(b))
  for (const one of kinds) {
    const other = kinds.find((kind) => !areKin(one, kind))
    if (other) return [one, other]
  }
  return kinds.filter((kind) => kind !== 'integer')
}
