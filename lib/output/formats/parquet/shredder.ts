// Takes rows apart into columns. Everything is optional but a map's key, and lists and maps have the standard layout:
//
//   optional group NAME (LIST) { repeated group list { optional element } }
//   optional group NAME (MAP) { repeated group key_value { required key; optional value } }

import { RiffleError } from '../../../base/errors.js'
import { describe, printable } from '../../../base/text.js'
import { isPlainObject } from '../../../bytes/value-kinds.js'
import { isScalar, type Scalar, type Struct, type Type } from '../../../formats/columns/declared-types.js'
import { Column } from './column.js'
import { INT128 } from './physical.js'
import { elementsOf, type Row } from './rows.js'
import { codecOf } from './scalars.js'
import { memberPath, nameOf } from './schema.js'
import type { ThriftStruct } from './thrift.js'

const REPETITIONS = { required: 0, optional: 1, repeated: 2 }
/** As in a `SchemaElement`: the old `converted_type`, and `logicalType`. */
const MEANINGS = { map: { 6: 1, 10: { 2: {} } }, list: { 6: 3, 10: { 3: {} } } }

type Shred = (value: unknown, repetition: number) => void

/** A place in the schema, with the levels of a value that is there. */
interface Place {
  readonly path: readonly string[]
  /** Without the steps that only Parquet has. */
  readonly shown: string
  readonly kind: keyof typeof REPETITIONS
  readonly repetition: number
  readonly definition: number
}

function below(place: Place, name: string, kind: Place['kind'], shown = place.shown): Place {
  return {
    path: [...place.path, name],
    shown,
    kind,
    repetition: place.repetition + (kind === 'repeated' ? 1 : 0),
    definition: place.definition + (kind === 'required' ? 0 : 1),
  }
}

function misfit({ shown }: Place, type: Type, value: unknown, takes: string): RiffleError {
  return new RiffleError(
    `${describe(value)} does not fit the column ${printable(shown)}. Its type is ${nameOf(type)}, which takes ${takes}.`,
  )
}

export class Shredder {
  readonly columns: Column[] = []
  /** Parquet's `SchemaElement`s, parents first. */
  readonly elements: ThriftStruct[]
  /** How many the columns hold. */
  rows = 0
  private readonly shredRow: Shred

  constructor(schema: Struct) {
    this.elements = [{ 4: 'schema', 5: schema.fields.length }]
    this.shredRow = this.fields(schema, {
      path: [],
      shown: '',
      kind: 'required',
      repetition: 0,
      definition: 0,
    })
  }

  /** Adds a row, or throws and leaves no trace of it. */
  add(row: Row): void {
    try {
      this.shredRow(row, 0)
      this.rows++
    } catch (error) {
      this.takeBack()
      throw error
    }
  }

  /** Throws what `add` would, but adds nothing. */
  check(row: Row): void {
    try {
      this.shredRow(row, 0)
    } finally {
      this.takeBack()
    }
  }

  private takeBack(): void {
    for (const column of this.columns) column.keepRows(this.rows)
  }

  private declare({ path, kind }: Place, fields: ThriftStruct): void {
    this.elements.push({ 3: REPETITIONS[kind], 4: path[path.length - 1], ...fields })
  }

  private node(type: Type, place: Place): Shred {
    if (isScalar(type)) return this.leaf(type, place)
    const first = this.columns.length
    const shred = this.group(type, place)
    const endPaths = this.pathsEnding(first, place.definition - 1)
    return (value, repetition) =>
      value === null || value === undefined ? endPaths(repetition) : shred(value, repetition)
  }

  /** A function that ends the path of each column from `first` on, at this level. */
  private pathsEnding(first: number, definition: number): (repetition: number) => void {
    const columns = this.columns.slice(first)
    return (repetition) => {
      for (const column of columns) column.addEntry(repetition, definition)
    }
  }

  private leaf(type: Scalar, place: Place): Shred {
    const { physical, meaning, takes, write } = codecOf(type)
    const { definition, kind } = place
    const column = new Column(place.path, physical, place.repetition, definition)
    this.columns.push(column)
    this.declare(place, { 1: physical.id, 2: physical === INT128 ? physical.bytes : undefined, ...meaning })
    const blank = type.converts && type.kind !== 'string' ? '' : null
    return (value, repetition) => {
      const isNull = kind === 'optional' && (value === null || value === undefined || value === blank)
      column.addEntry(repetition, isNull ? definition - 1 : definition)
      if (!isNull && !write(column.values, value)) throw misfit(place, type, value, takes)
    }
  }

  private group(type: Exclude<Type, Scalar>, place: Place): Shred {
    if (type.kind === 'struct') {
      this.declare(place, { 5: type.fields.length })
      const shredFields = this.fields(type, place)
      return (value, repetition) => {
        if (!isPlainObject(value)) throw misfit(place, type, value, 'a plain object')
        shredFields(value, repetition)
      }
    }
    const first = this.columns.length
    const inner = below(place, type.kind === 'list' ? 'list' : 'key_value', 'repeated')
    this.declare(place, { 5: 1, ...MEANINGS[type.kind] })
    this.declare(inner, { 5: type.kind === 'list' ? 1 : 2 })
    const shredOne =
      type.kind === 'list'
        ? this.node(type.element, below(inner, 'element', 'optional'))
        : this.entry(type, inner)
    const endPaths = this.pathsEnding(first, place.definition)
    const [itemsOf, takes] =
      type.kind === 'list' ? [elementsOf, 'an array'] : [entriesOf, 'a Map or a plain object']
    return (value, repetition) => {
      const items = itemsOf(value)
      if (!items) throw misfit(place, type, value, takes)
      if (items.length === 0) endPaths(repetition)
      for (let at = 0; at < items.length; at++) shredOne(items[at], at === 0 ? repetition : inner.repetition)
    }
  }

  private entry(type: Extract<Type, { kind: 'map' }>, place: Place): Shred {
    const shredKey = this.node(type.key, below(place, 'key', 'required'))
    const shredValue = this.node(type.value, below(place, 'value', 'optional'))
    return (entry, repetition) => {
      const [key, value] = entry as unknown[]
      shredKey(key, repetition)
      shredValue(value, repetition)
    }
  }

  /** Takes an object by its names, or an array in order. */
  private fields({ fields }: Struct, place: Place): Shred {
    const names = fields.map(([name]) => name)
    const known = new Set(names)
    const shreds = fields.map(([name, type]) =>
      this.node(type, below(place, name, 'optional', memberPath(place.shown, name))),
    )
    return (value, repetition) => {
      const row = value as Row
      if (Array.isArray(row)) {
        for (let at = 0; at < shreds.length; at++) shreds[at](row[at], repetition)
        return
      }
      for (const name in row) {
        if (known.has(name) || row[name] === undefined) continue
        throw new RiffleError(
          `The schema has no column ${printable(memberPath(place.shown, name))}. Add it there.`,
        )
      }
      for (let at = 0; at < shreds.length; at++)
        shreds[at](Object.hasOwn(row, names[at]) ? row[names[at]] : undefined, repetition)
    }
  }
}

function entriesOf(value: unknown): unknown[] | undefined {
  return value instanceof Map ? [...value] : isPlainObject(value) ? Object.entries(value) : undefined
}
