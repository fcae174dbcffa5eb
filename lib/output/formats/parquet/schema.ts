// The types of a Parquet file's columns, as a program writes them.

import { UsageError } from '../../../base/errors.js'
import { describe, printable } from '../../../base/text.js'
import { isPlainObject } from '../../../bytes/value-kinds.js'
import {
  MAX_DECIMAL_DIGITS,
  type Scalar,
  SIMPLE_KINDS,
  type Struct,
  type Type,
} from '../../../formats/columns/declared-types.js'

const SECOND_DIGITS = { timestamp: 3, 'timestamp(ms)': 3, 'timestamp(us)': 6, 'timestamp(ns)': 9 } as const

/** A value that is deeper is taken for a cycle. */
export const MAX_DEPTH = 64

/** The name of a type that holds one value. */
export type ParquetScalar =
  (typeof SIMPLE_KINDS)[number] | keyof typeof SECOND_DIGITS | `decimal(${number},${number})`

/** A type is written as its values are: `[element]` for a list, an object for a struct, and a Map of one entry. */
export type ParquetType =
  ParquetScalar | readonly ParquetType[] | ReadonlyMap<ParquetScalar, ParquetType> | ParquetSchema

/** Each column's type, in order. */
export interface ParquetSchema {
  readonly [name: string]: ParquetType
}

export function structOf(schema: ParquetSchema, path = '', depth = 0): Struct {
  const fields = Object.entries(schema).map(
    ([name, type]) => [name, typeOf(type, memberPath(path, name), depth + 1)] as const,
  )
  if (fields.length > 0) return { kind: 'struct', fields }
  throw new UsageError(
    `toParquet()'s schema ${path ? `gives ${printable(path)} no fields` : 'has no columns'}.`,
  )
}

function typeOf(given: unknown, path: string, depth: number): Type {
  if (depth > MAX_DEPTH) throw new UsageError(`toParquet()'s schema is more than ${MAX_DEPTH} levels deep.`)
  if (isPlainObject(given)) return structOf(given as ParquetSchema, path, depth)
  if (Array.isArray(given) && given.length === 1)
    return { kind: 'list', element: typeOf(given[0], path, depth + 1) }
  if (given instanceof Map && given.size === 1) {
    const [[key, value]] = given
    return { kind: 'map', key: scalarOf(key, path), value: typeOf(value, path, depth + 1) }
  }
  return scalarOf(given, path)
}

function scalarOf(given: unknown, path: string): Scalar {
  const name = typeof given === 'string' ? given.replaceAll(' ', '').toLowerCase() : ''
  const kind = SIMPLE_KINDS.find((simple) => simple === name)
  if (kind) return { kind }
  if (Object.hasOwn(SECOND_DIGITS, name))
    return { kind: 'timestamp', digits: SECOND_DIGITS[name as keyof typeof SECOND_DIGITS] }
  const [precision, scale] = /^decimal\((\d+),(\d+)\)$/.exec(name)?.slice(1).map(Number) ?? []
  if (precision > 0 && precision <= MAX_DECIMAL_DIGITS && scale <= precision)
    return { kind: 'decimal', precision, scale }
  throw new UsageError(
    `toParquet()'s schema gives ${printable(path)} the type ${describe(given)}. The types are ` +
      `${[...SIMPLE_KINDS, ...Object.keys(SECOND_DIGITS)].join(', ')}, decimal(DIGITS,SCALE) of up to ` +
      `${MAX_DECIMAL_DIGITS} digits, [TYPE], { name: TYPE } and new Map([[TYPE, TYPE]]).`,
  )
}

/** A type as a message names it. */
export function nameOf(type: Type): string {
  if (type.kind === 'decimal') return `decimal(${type.precision},${type.scale})`
  if (type.kind !== 'timestamp') return type.kind
  return `timestamp(${['ms', 'us', 'ns'][type.digits / 3 - 1]})`
}

export function memberPath(path: string, name: string): string {
  return path ? `${path}.${name}` : name
}
