// Each type of single value: how the footer declares it, and how a JavaScript value becomes its bytes, exactly.

import { RiffleError } from '../../../base/errors.js'
import { numberOfNumeral } from '../../../base/numerals.js'
import { ByteWriter } from '../../../bytes/byte-writer.js'
import type { Scalar } from '../../../formats/columns/declared-types.js'
import { DAY_MS } from '../../../formats/time/calendar.js'
import { cellText, jsonText } from '../../cells.js'
import {
  BOOLEAN,
  BYTES,
  DOUBLE,
  FLOAT,
  INT32,
  INT64,
  INT128,
  LENGTH_BYTES,
  type Physical,
} from './physical.js'
import { digitsOf, epochMsOf, instantOf } from './spellings.js'
import type { ThriftStruct } from './thrift.js'

export interface ScalarCodec {
  readonly physical: Physical
  /** The fields of its `SchemaElement` that say what the bytes mean: the old `converted_type`, and `logicalType`. */
  readonly meaning?: ThriftStruct
  /** What fits it, to follow "takes". */
  readonly takes: string
  /** False if the value does not fit. It may have written some bytes by then. */
  write(out: ByteWriter, value: unknown): boolean
}

const CONVERTED = { utf8: 0, decimal: 5, date: 6, timestampMs: 9, timestampUs: 10, json: 19 }
const MAX_DIGITS = { int32: 9, int64: 18 }

function writeInt32(out: ByteWriter, value: unknown): boolean {
  const number = typeof value === 'bigint' ? Number(value) : value
  if (typeof number !== 'number' || (number | 0) !== number) return false
  out.reserve(4)
  out.view.setInt32(out.at, number, true)
  out.at += 4
  return true
}

function writeInt64(out: ByteWriter, value: unknown): boolean {
  out.reserve(8)
  if (typeof value === 'number' && Number.isSafeInteger(value)) {
    out.view.setInt32(out.at, value | 0, true)
    out.view.setInt32(out.at + 4, Math.floor(value / 2 ** 32), true)
  } else if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) {
    out.view.setBigInt64(out.at, value, true)
  } else {
    return false
  }
  out.at += 8
  return true
}

function writeInt128(out: ByteWriter, value: bigint): boolean {
  out.reserve(16)
  out.view.setBigInt64(out.at, value >> 64n)
  out.view.setBigUint64(out.at + 8, value)
  out.at += 16
  return true
}

function writeFloat(out: ByteWriter, value: unknown): boolean {
  if (typeof value !== 'number' || Number.isFinite(value) !== Number.isFinite(Math.fround(value)))
    return false
  out.reserve(4)
  out.view.setFloat32(out.at, value, true)
  out.at += 4
  return true
}

function writeDouble(out: ByteWriter, value: unknown): boolean {
  const number = typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value
  if (typeof number !== 'number') return false
  out.reserve(8)
  out.view.setFloat64(out.at, number, true)
  out.at += 8
  return true
}

function writeBytes(out: ByteWriter, value: string | Uint8Array): boolean {
  out.reserve(LENGTH_BYTES)
  const start = out.at
  out.at += LENGTH_BYTES
  if (typeof value !== 'string') out.append(value)
  else if (!out.text(value)) return false
  out.view.setUint32(start, out.at - start - LENGTH_BYTES, true)
  return true
}

function writeJson(out: ByteWriter, value: unknown): boolean {
  try {
    return writeBytes(out, jsonText(value))
  } catch (error) {
    if (error instanceof RiffleError) return false
    throw error
  }
}

function decimal(precision: number, scale: number): ScalarCodec {
  const physical = precision <= MAX_DIGITS.int32 ? INT32 : precision <= MAX_DIGITS.int64 ? INT64 : INT128
  const writeUnits = physical === INT32 ? writeInt32 : physical === INT64 ? writeInt64 : writeInt128
  return {
    physical,
    meaning: { 6: CONVERTED.decimal, 7: scale, 8: precision, 10: { 5: { 1: scale, 2: precision } } },
    takes: `a number or a numeral with up to ${precision - scale} digits before the point and ${scale} after it`,
    write(out, value) {
      const digits = typeof value === 'object' ? undefined : digitsOf(String(value))
      if (!digits || digits.whole.length > precision - scale || /[^0]/.test(digits.fraction.slice(scale)))
        return false
      const units = `${digits.sign}0${digits.whole}${digits.fraction.slice(0, scale).padEnd(scale, '0')}`
      return writeUnits(out, BigInt(units))
    },
  }
}

function timestamp(digits: number): ScalarCodec {
  const converted = [CONVERTED.timestampMs, CONVERTED.timestampUs].at(digits / 3 - 1)
  const nsPerUnit = 10n ** BigInt(9 - digits)
  return {
    physical: INT64,
    meaning: { 6: converted, 10: { 8: { 1: true, 2: { [digits / 3]: {} } } } },
    takes: `a Date, or an ISO time with its offset and up to ${digits} digits of a second`,
    write(out, value) {
      if (digits === 3 && value instanceof Date) return writeInt64(out, value.getTime())
      const ns = instantOf(value)
      return ns !== undefined && ns % nsPerUnit === 0n && writeInt64(out, ns / nsPerUnit)
    },
  }
}

const SIMPLE: Record<Exclude<Scalar['kind'], 'decimal' | 'timestamp'>, ScalarCodec> = {
  boolean: {
    physical: BOOLEAN,
    takes: 'true or false',
    write(out, value) {
      out.byte(value ? 1 : 0)
      return typeof value === 'boolean'
    },
  },
  int32: { physical: INT32, takes: 'a whole number of up to 32 bits', write: writeInt32 },
  int64: { physical: INT64, takes: 'a safe integer, or a bigint of up to 64 bits', write: writeInt64 },
  float: { physical: FLOAT, takes: 'a number up to 3.4e38', write: writeFloat },
  double: { physical: DOUBLE, takes: 'a number', write: writeDouble },
  string: {
    physical: BYTES,
    meaning: { 6: CONVERTED.utf8, 10: { 1: {} } },
    takes: 'a string with no half of a surrogate pair',
    write: (out, value) => typeof value === 'string' && writeBytes(out, value),
  },
  json: {
    physical: BYTES,
    meaning: { 6: CONVERTED.json, 10: { 12: {} } },
    takes: 'what JSON can hold',
    write: writeJson,
  },
  binary: {
    physical: BYTES,
    takes: 'a Buffer or a Uint8Array',
    write: (out, value) => value instanceof Uint8Array && writeBytes(out, value),
  },
  date: {
    physical: INT32,
    meaning: { 6: CONVERTED.date, 10: { 6: {} } },
    takes: 'a date such as "2024-01-31", or a Date at midnight in UTC',
    write: (out, value) => writeInt32(out, epochMsOf(value) / DAY_MS),
  },
}

/** What text becomes, in a column whose every text is known to spell a value of its type. */
const FROM_TEXT: Partial<Record<Scalar['kind'], (text: string) => unknown>> = {
  boolean: (text) => text === 'true',
  int64: numberOfNumeral,
  double: Number,
}

export function codecOf(type: Scalar): ScalarCodec {
  if (type.kind === 'decimal') return decimal(type.precision, type.scale)
  if (type.kind === 'timestamp') return timestamp(type.digits)
  const codec = SIMPLE[type.kind]
  if (!type.converts) return codec
  if (type.kind === 'string') return { ...codec, write: (out, value) => writeBytes(out, cellText(value)) }
  const fromText = FROM_TEXT[type.kind] ?? String
  return {
    ...codec,
    write: (out, value) => codec.write(out, typeof value === 'string' ? fromText(value) : value),
  }
}

const discarded = new ByteWriter()

/** A test of whether a value fits a type with no rounding. */
export function exactlyFitting(type: Scalar): (value: unknown) => boolean {
  const { write } = codecOf(type)
  return (value) => {
    discarded.at = 0
    return (
      write(discarded, value) && (type.kind !== 'float' || Object.is(Math.fround(value as number), value))
    )
  }
}
