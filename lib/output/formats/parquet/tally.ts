// What kinds of value a column has held. Tallies are plain JSON, and add up in input order, so the schema that
// follows from them does not depend on how the rows were shared among tasks.

import { RiffleError } from '../../../base/errors.js'
import { describe, formatCount, printable } from '../../../base/text.js'
import { isPlainObject } from '../../../bytes/value-kinds.js'
import {
  isScalar,
  MAX_DECIMAL_DIGITS,
  type Scalar,
  type Type,
} from '../../../formats/columns/declared-types.js'
import { elementsOf, type Row } from './rows.js'
import { exactlyFitting } from './scalars.js'
import { MAX_DEPTH, memberPath } from './schema.js'
import { digitsOf, epochMsOf, instantOf } from './spellings.js'

/** More come from an object whose names are data. Each costs memory, and a null in every row. */
const MAX_COLUMNS = 10_000

/**
 * What a column's strings are:
 * - `string`: only strings, as in a job.
 * - `field`: a query's typed values, among which a time or a date has no form but text.
 * - `text`: a query's values from a format of text, which may spell anything.
 * - `total`: the same, but a numeral stands for its number, however it is spelled.
 */
export type Reading = 'string' | 'field' | 'text' | 'total'

/** An `integer` is safe, a `long` has up to 64 bits, and a `decimal` is a numeral that no float prints as. */
export type NumberKind = 'integer' | 'long' | 'huge' | 'float' | 'decimal'
export type TextKind = 'text' | 'blank' | 'timeText' | 'dateText'
export type Kind = NumberKind | TextKind | 'boolean' | 'time' | 'bytes' | 'list' | 'map' | 'struct'

export interface Tally {
  /** For each kind, the first value and its row, in words. */
  readonly seen: Partial<Record<Kind, string>>
  /** The type that the input declares, for as long as every value has fitted it. Of a group, only its kind. */
  declared?: Scalar | 'struct' | 'list' | 'map'
  /** The most digits before a point and after it, and the fewest after it. A time's are those of its second. */
  wholeDigits: number
  scale: number
  leastScale: number
  /** A list's `element`, a map's `key` and `value`, and a struct's fields with a dot in front, as they first came. */
  readonly parts: Record<string, Tally>
}

export const FIELD_MARK = '.'

export function newTally(): Tally {
  return { seen: {}, wholeDigits: 0, scale: 0, leastScale: Number.MAX_SAFE_INTEGER, parts: {} }
}

/** Adds a tally of later rows to one of earlier rows. */
export function addTally(total: Tally, later: Tally): Tally {
  Object.assign(total.seen, { ...later.seen, ...total.seen })
  if (!later.declared) total.declared = undefined
  total.wholeDigits = Math.max(total.wholeDigits, later.wholeDigits)
  total.scale = Math.max(total.scale, later.scale)
  total.leastScale = Math.min(total.leastScale, later.leastScale)
  for (const [name, part] of Object.entries(later.parts))
    total.parts[name] = addTally(total.parts[name] ?? newTally(), part)
  return total
}

export function tooManyColumns(): RiffleError {
  return new RiffleError(
    `The rows have more than ${formatCount(MAX_COLUMNS)} different fields. Write an object whose names are data as a Map, or as JSON text.`,
  )
}

export const hasTooManyColumns = (count: number) => count > MAX_COLUMNS

const PLAIN_NUMERAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/
const PRINTED_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.((?:\d{3}){1,3})Z$/

/** A tally, with what makes it quick to add to. */
class Counter {
  readonly tally = newTally()
  readonly parts = new Map<string, Counter>()
  readonly fields = new Map<string, Counter>()
  /** Whether a value fits the declared type. */
  fits?: (value: unknown) => boolean
  /** In place of its row's. */
  reading?: Reading
  isJson = false

  constructor(
    readonly path: string,
    readonly depth: number,
  ) {}
}

type KnownColumn = { readonly name: string; readonly reading: Reading; readonly declared?: Type }

/** Tallies rows. */
export class Census {
  private readonly root = new Counter('', 0)
  private readonly columns: readonly Counter[]
  private counters = 0
  private row: Row = []
  private where = () => ''
  /** Made once, since a wide row may be the first of every column. */
  private rowInWords?: string

  /** A row that is an array has the cells of `known`. Any other field is read as `reading` says. */
  constructor(
    private readonly known: readonly KnownColumn[],
    private readonly reading: Reading,
    private readonly textFields: readonly string[] = [],
  ) {
    this.columns = known.map(({ name, declared }) => this.declare(this.fieldOf(this.root, name), declared))
  }

  get tally(): Tally {
    return this.root.tally
  }

  /** Throws for a value that no column could hold. */
  add(row: Row, where: () => string): void {
    this.row = row
    this.where = where
    this.rowInWords = undefined
    if (!Array.isArray(row)) this.addFields(this.root, row, this.reading)
    else
      for (let at = 0; at < row.length; at++) this.addValue(this.columns[at], row[at], this.known[at].reading)
  }

  private declare(counter: Counter, type?: Type): Counter {
    if (!type || (type.kind === 'decimal' && type.precision > MAX_DECIMAL_DIGITS)) return counter
    counter.tally.declared = isScalar(type) ? type : type.kind
    if (isScalar(type)) counter.fits = exactlyFitting(type)
    else if (type.kind === 'list') this.declare(this.partOf(counter, 'element'), type.element)
    else if (type.kind === 'map')
      for (const part of ['key', 'value'] as const) this.declare(this.partOf(counter, part), type[part])
    else for (const [name, field] of type.fields) this.declare(this.fieldOf(counter, name), field)
    if (type.kind === 'decimal') counter.reading = 'total' // its text is a numeral
    counter.isJson = type.kind === 'json'
    return counter
  }

  private addValue(counter: Counter, value: unknown, given: Reading): void {
    if (value === null || value === undefined) return
    const { tally, fits } = counter
    if (counter.isJson) return // which holds values of any kind
    if (fits && tally.declared && !fits(value)) tally.declared = undefined
    const reading = counter.reading ?? given
    const kind =
      typeof value === 'object' ? this.addObject(counter, value, reading) : kindOf(value, tally, reading)
    if (!kind)
      throw new RiffleError(
        `Parquet cannot hold ${describe(value)}, in the column ${printable(counter.path)}.`,
      )
    if (tally.seen[kind]) return
    this.rowInWords ??= describe(this.row) + this.where()
    tally.seen[kind] = `${describe(value)} in the row ${this.rowInWords}`
  }

  private addObject(counter: Counter, value: object, reading: Reading): Kind | undefined {
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : 'time'
    if (value instanceof Uint8Array) return 'bytes'
    if (counter.depth >= MAX_DEPTH) return undefined
    if (isPlainObject(value)) {
      this.addFields(counter, value, reading)
      return 'struct'
    }
    if (value instanceof Map) {
      for (const [key, member] of value) {
        if (key === null || key === undefined) return undefined
        this.addValue(this.partOf(counter, 'key'), key, 'string')
        this.addValue(this.partOf(counter, 'value'), member, reading)
      }
      return 'map'
    }
    const elements = elementsOf(value)
    if (!elements) return undefined
    for (let at = 0; at < elements.length; at++)
      this.addValue(this.partOf(counter, 'element'), elements[at], reading)
    return 'list'
  }

  private addFields(counter: Counter, object: Record<string, unknown>, reading: Reading): void {
    for (const name in object) this.addValue(this.fieldOf(counter, name), object[name], reading)
  }

  private fieldOf(parent: Counter, name: string): Counter {
    const known = parent.fields.get(name)
    if (known) return known
    if (!name.isWellFormed()) throw new RiffleError(`${describe(name)} cannot name a column of Parquet.`)
    const counter = this.partOf(parent, FIELD_MARK + name, memberPath(parent.path, name))
    if (parent === this.root && this.textFields.includes(name)) counter.reading = 'text'
    parent.fields.set(name, counter)
    return counter
  }

  private partOf(parent: Counter, name: string, path = parent.path): Counter {
    const known = parent.parts.get(name)
    if (known) return known
    if (hasTooManyColumns(++this.counters)) throw tooManyColumns()
    const counter = new Counter(path, parent.depth + 1)
    parent.parts.set(name, counter)
    parent.tally.parts[name] = counter.tally
    return counter
  }
}

/** Notes its digits, where the type may depend on them. */
function kindOf(value: unknown, tally: Tally, reading: Reading): Kind | undefined {
  if (typeof value === 'string') return value.isWellFormed() ? kindOfText(value, tally, reading) : undefined
  if (typeof value === 'boolean') return 'boolean'
  if (typeof value === 'bigint') return kindOfNumeral(String(value), tally)
  if (typeof value !== 'number') return undefined
  if (reading === 'text' || reading === 'total') return kindOfNumeral(String(value), tally) ?? 'float'
  return Number.isSafeInteger(value) && !Object.is(value, -0) ? 'integer' : 'float'
}

/** Text is of another kind only if that kind prints as it. */
function kindOfText(text: string, tally: Tally, reading: Reading): Kind {
  if (tally.seen.text) return 'text'
  const fraction = PRINTED_TIME.exec(text)?.[1]
  if (fraction && instantOf(text) !== undefined) {
    tally.scale = Math.max(tally.scale, fraction.length)
    return 'timeText'
  }
  if (!Number.isNaN(epochMsOf(text))) return 'dateText'
  if (reading === 'string' || reading === 'field') return 'text'
  if (text === '') return 'blank'
  if (text === 'true' || text === 'false') return 'boolean'
  const isNumeral = PLAIN_NUMERAL.test(text) ? !/^-[0.]+$/.test(text) : String(Number(text)) === text
  return (isNumeral && kindOfNumeral(text, tally)) || 'text'
}

function kindOfNumeral(numeral: string, tally: Tally): NumberKind | undefined {
  const digits = digitsOf(numeral)
  if (!digits) return undefined
  const { whole, fraction } = digits
  tally.wholeDigits = Math.max(tally.wholeDigits, whole.length)
  tally.scale = Math.max(tally.scale, fraction.length)
  const hasExponent = numeral.includes('e')
  tally.leastScale = hasExponent ? -1 : Math.min(tally.leastScale, fraction.length)
  if (fraction || hasExponent) return String(Number(numeral)) === numeral ? 'float' : 'decimal'
  if (Number.isSafeInteger(Number(numeral))) return 'integer'
  return BigInt.asIntN(64, BigInt(numeral)) === BigInt(numeral) ? 'long' : 'huge'
}
