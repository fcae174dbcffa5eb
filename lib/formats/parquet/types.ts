// What a leaf's bytes mean: one of eight physical types, and an annotation. A value arrives exact, or its type is refused.

import { parseExactJson } from '../exact-json.js'
import type { Zone } from '../time/calendar.js'
import { Malformed } from './faults.js'
import { Moment, printDay, printDecimal } from './printing.js'
import type { Struct } from './thrift.js'
import type { Values } from './values.js'

/** The fields of an element of the schema. */
export const ELEMENT = {
  type: 1,
  width: 2,
  repetition: 3,
  name: 4,
  children: 5,
  converted: 6,
  scale: 7,
  precision: 8,
  logical: 10,
}

const PHYSICAL_NAMES = 'BOOLEAN INT32 INT64 INT96 FLOAT DOUBLE BYTE_ARRAY FIXED_LEN_BYTE_ARRAY'.split(' ')
export const [BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED_BYTES] = PHYSICAL_NAMES.keys()
/** A boolean is decoded to a byte. */
const WIDTHS = [1, 4, 8, 12, 4, 8, 0]

const LOGICAL_NAMES =
  '? STRING MAP LIST ENUM DECIMAL DATE TIME TIMESTAMP INTERVAL INTEGER NULL JSON BSON UUID FLOAT16 VARIANT GEOMETRY GEOGRAPHY FILE'.split(
    ' ',
  )

/** A type's name in the specification, and its parameters. `digits` are those after a second's point. */
export interface Annotation {
  readonly name: string
  readonly scale?: number
  readonly precision?: number
  readonly digits?: number
  readonly isLocal?: boolean
  readonly isUnsigned?: boolean
}

/** The annotations of before 2018, by their numbers. */
const CONVERTED: readonly Annotation[] = [
  ...['STRING', 'MAP', 'MAP', 'LIST', 'ENUM', 'DECIMAL', 'DATE'].map((name) => ({ name })),
  ...['TIME', 'TIMESTAMP'].flatMap((name) => [3, 6].map((digits) => ({ name, digits }))),
  ...[true, false].flatMap((isUnsigned) => Array(4).fill({ name: 'INTEGER', isUnsigned })),
  ...['JSON', 'BSON', 'INTERVAL'].map((name) => ({ name })),
]

export function annotationOf(element: Struct): Annotation | undefined {
  const logical = element.struct(ELEMENT.logical)
  const id = logical?.choice
  if (id === undefined) {
    const converted = element.integer(ELEMENT.converted)
    if (converted === undefined) return undefined
    const [scale, precision] = [ELEMENT.scale, ELEMENT.precision].map((field) => element.integer(field))
    return { scale, precision, ...(CONVERTED.at(converted) ?? { name: `number ${converted}` }) }
  }
  const name = LOGICAL_NAMES[id] ?? `number ${id}`
  const parameters = logical?.struct(id)
  if (name === 'DECIMAL') return { name, scale: parameters?.integer(1), precision: parameters?.integer(2) }
  if (name === 'INTEGER') return { name, isUnsigned: parameters?.flag(2) === false }
  if (name !== 'TIME' && name !== 'TIMESTAMP') return { name }
  return { name, isLocal: parameters?.flag(1) === false, digits: 3 * (parameters?.struct(2)?.choice ?? 0) }
}

export function widthOf(physical: number, element: Struct): number {
  const width = physical === FIXED_BYTES ? element.integer(ELEMENT.width) || -1 : (WIDTHS[physical] ?? -1)
  if (width < 0) throw new Malformed("a column's type is not a known one")
  return width
}

type Read<T> = (values: Values, index: number) => T
type Print = (values: Values, index: number, out: Buffer, at: number) => number

export interface ValueType {
  readonly kind:
    | 'boolean'
    | 'integer'
    | 'float'
    | 'decimal'
    | 'date'
    | 'timestamp'
    | 'text'
    | 'json'
    | 'other'
  /** As a record has it. */
  readonly read: Read<unknown>
  /** For a value that is ASCII text, but is not stored as that. It takes at most MAX_PRINTED_BYTES. */
  readonly print?: Print
  /** Of a timestamp. The result lasts until the next call. */
  readonly moment?: Read<Moment>
  /** Whether it is a local time that is moved to a zone. */
  readonly isZoned?: boolean
  readonly annotation?: Annotation
  /** Its name, if it is not read. */
  readonly refused?: string
}

const MAX_DECIMAL_BYTES = 64
const MAX_SCALE = 150
export const MAX_PRINTED_BYTES = 160
const printed = Buffer.alloc(MAX_PRINTED_BYTES)
/** Of 1 January 1970. */
const JULIAN_DAY = 2_440_588
const MAX_ZONED_MS = 8e15

const int32: Read<number> = (values, index) => values.view.getInt32(values.start(index), true)
const uint32: Read<number> = (values, index) => values.view.getUint32(values.start(index), true)
const text: Read<string> = (values, index) =>
  values.bytes.toString('utf8', values.start(index), values.end(index))

function int64(values: Values, index: number): number | bigint {
  const { view } = values
  const at = values.start(index)
  const low = view.getInt32(at, true)
  const high = view.getInt32(at + 4, true)
  if (high === low >> 31) return low
  const number = high * 2 ** 32 + (low >>> 0)
  return Number.isSafeInteger(number) ? number : view.getBigInt64(at, true)
}

function uint64(values: Values, index: number): number | bigint {
  const signed = int64(values, index)
  return signed < 0 ? BigInt.asUintN(64, BigInt(signed)) : signed
}

/** Two's complement, highest byte first. */
function bigEndian(values: Values, index: number): number | bigint {
  const { bytes } = values
  const start = values.start(index)
  const end = values.end(index)
  if (end === start || end - start > MAX_DECIMAL_BYTES)
    throw new Malformed(`a decimal has ${end - start} bytes`)
  let number = (bytes[start] << 24) >> 24
  for (let at = start + 1; at < end; at++) number = 256 * number + bytes[at]
  if (Math.abs(number) < 2 ** 52) return number
  return BigInt.asIntN(8 * (end - start), BigInt(`0x${bytes.toString('hex', start, end)}`))
}

function float16(values: Values, index: number): number {
  const bits = values.view.getUint16(values.start(index), true)
  const [exponent, fraction] = [(bits >> 10) & 0x1f, bits & 0x3ff]
  const finite = exponent === 0 ? fraction * 2 ** -24 : (0x400 + fraction) * 2 ** (exponent - 25)
  const size = exponent < 0x1f ? finite : fraction === 0 ? Infinity : Number.NaN
  return bits >> 15 ? -size : size
}

const uuid: Read<string> = (values, index) =>
  values
    .bytesOf(index)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')

function interval(values: Values, index: number) {
  const [months, days, milliseconds] = [0, 4, 8].map((at) =>
    values.view.getUint32(values.start(index) + at, true),
  )
  return { months, days, milliseconds }
}

function asText(kind: ValueType['kind'], print: Print): ValueType {
  return {
    kind,
    print,
    read: (values, index) => printed.toString('latin1', 0, print(values, index, printed, 0)),
  }
}

function moments(digits: number): Read<Moment> {
  const moment = new Moment(digits)
  return (values, index) => {
    const low = int32(values, index)
    return moment.set(
      values.width === 4 ? low >> 31 : values.view.getInt32(values.start(index) + 4, true),
      low,
    )
  }
}

function timestamp(moment: Read<Moment>): ValueType {
  const { read, print } = asText('timestamp', (values, index, out, at) =>
    moment(values, index).print(out, at),
  )
  function dateOrText(values: Values, index: number) {
    const found = moment(values, index)
    return found.isDate ? new Date(found.ms) : read(values, index)
  }
  return { kind: 'timestamp', read: dateOrText, print, moment }
}

function inZone(local: Read<Moment>, zone: Zone): Read<Moment> {
  return (values, index) => {
    const moment = local(values, index)
    const { ms } = moment
    return Math.abs(ms) < MAX_ZONED_MS ? moment.later(Math.round((zone(ms) - ms) / 1000)) : moment
  }
}

/** The nanoseconds of a day, and then its Julian number. */
function int96(): ValueType {
  const nanoseconds = moments(9)
  return timestamp((values, index) => {
    const moment = nanoseconds(values, index)
    moment.days += values.view.getInt32(values.start(index) + 8, true) - JULIAN_DAY
    return moment
  })
}

function timeOfDay(digits: number): ValueType {
  const read = moments(digits)
  return asText('other', (values, index, out, at) => {
    const moment = read(values, index)
    if (moment.days < 0 || moment.days > 1) throw new Malformed('a time of day is not within a day')
    return moment.printTime(out, at)
  })
}

function plainType(physical: number): ValueType {
  if (physical === BOOLEAN)
    return { kind: 'boolean', read: (values, index) => values.bytes[values.start(index)] === 1 }
  if (physical === INT32 || physical === INT64)
    return { kind: 'integer', read: physical === INT32 ? int32 : int64 }
  if (physical === INT96) return int96()
  if (physical === FLOAT)
    return { kind: 'float', read: (values, index) => values.view.getFloat32(values.start(index), true) }
  if (physical === DOUBLE)
    return { kind: 'float', read: (values, index) => values.view.getFloat64(values.start(index), true) }
  return { kind: 'other', read: (values, index) => Buffer.from(values.bytesOf(index)) }
}

function integerType(physical: number, annotation: Annotation, zone?: Zone): ValueType | undefined {
  const { name, digits = 0, isLocal, isUnsigned } = annotation
  const hasUnit = [3, 6, 9].includes(digits)
  if (name === 'INTEGER')
    return isUnsigned ? { kind: 'integer', read: physical === INT32 ? uint32 : uint64 } : plainType(physical)
  if (name === 'DATE' && physical === INT32)
    return asText('date', (values, index, out, at) => printDay(out, at, int32(values, index)))
  if (name === 'TIME' && hasUnit) return timeOfDay(digits)
  if (name !== 'TIMESTAMP' || !hasUnit || physical !== INT64) return undefined
  return isLocal && zone
    ? { ...timestamp(inZone(moments(digits), zone)), isZoned: true }
    : timestamp(moments(digits))
}

function bytesType(width: number, { name }: Annotation): ValueType | undefined {
  if (name === 'STRING' || name === 'ENUM') return { kind: 'text', read: text }
  if (name === 'JSON') return { kind: 'json', read: (values, index) => parseExactJson(text(values, index)) }
  if (name === 'UUID' && width === 16) return { kind: 'other', read: uuid }
  if (name === 'FLOAT16' && width === 2) return { kind: 'float', read: float16 }
  return name === 'INTERVAL' && width === 12 ? { kind: 'other', read: interval } : undefined
}

function annotatedType(physical: number, width: number, annotation: Annotation, zone?: Zone) {
  const isInteger = physical === INT32 || physical === INT64
  if (annotation.name === 'NULL') return { kind: 'other', read: () => null } as const
  if (!isInteger && physical < BYTES) return undefined
  if (annotation.name !== 'DECIMAL')
    return isInteger ? integerType(physical, annotation, zone) : bytesType(width, annotation)
  const { scale = 0 } = annotation
  const units = physical === INT32 ? int32 : isInteger ? int64 : bigEndian
  if (scale < 0 || scale > MAX_SCALE || width > MAX_DECIMAL_BYTES) return undefined
  return asText('decimal', (values, index, out, at) => printDecimal(out, at, units(values, index), scale))
}

/** `zone` is that of timestamps which are not in UTC. */
export function valueTypeOf(
  physical: number,
  width: number,
  annotation?: Annotation,
  zone?: Zone,
): ValueType {
  if (!annotation) return plainType(physical)
  const type = annotatedType(physical, width, annotation, zone)
  if (type) return { ...type, annotation }
  return { ...plainType(BYTES), refused: `${annotation.name}, stored as ${PHYSICAL_NAMES[physical]}` }
}
