// Hadoop's Writable classes, and the variable-length integer that they share.
//
//   vint = one signed byte, for -112 to 127
//        | 0x90 - n, then n bytes big-endian | 0x88 - n, then n bytes of the complement of a negative number

import { isUtf8 } from 'node:buffer'
import type { ByteWriter } from './byte-writer.js'

export const WRITABLE_PACKAGE = 'org.apache.hadoop.io.'

/** The length of the vint that starts with this byte. */
export function vintBytes(first: number): number {
  if (first < 0x80 || first >= 0x90) return 1
  return 1 + (first < 0x88 ? 0x88 : 0x90) - first
}

/** The vint at `at`: a number where that is exact, and otherwise a bigint. */
export function readVint(bytes: Buffer, at: number): number | bigint {
  const length = vintBytes(bytes[at]) - 1
  if (length === 0) return bytes.readInt8(at)
  const negative = bytes[at] < 0x88
  if (length <= 6) return negative ? -1 - bytes.readUIntBE(at + 1, length) : bytes.readUIntBE(at + 1, length)
  const magnitude =
    (BigInt(bytes.readUIntBE(at + 1, length - 4)) << 32n) | BigInt(bytes.readUInt32BE(at + length - 3))
  return narrowed(negative ? ~magnitude : magnitude)
}

/** Appends a whole number of up to 64 bits as a vint. */
export function writeVint(out: ByteWriter, value: number | bigint): void {
  if (value >= -112 && value <= 127) {
    out.byte(Number(value) & 0xff)
    return
  }
  const digits: number[] = []
  for (let rest = value < 0 ? ~BigInt(value) : BigInt(value); rest > 0n; rest >>= 8n)
    digits.unshift(Number(rest & 0xffn))
  out.byte((value < 0 ? 0x88 : 0x90) - digits.length)
  for (const digit of digits) out.byte(digit)
}

function narrowed(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value
}

/** How one class is stored. */
export interface Writable<T = unknown> {
  holds(value: unknown): value is T
  write(out: ByteWriter, value: T): void
  /** The value that fills `[start, end)`. Throws if those bytes are not one. */
  read(bytes: Buffer, start: number, end: number): unknown
}

function expectLength(found: number, expected: number | bigint): void {
  if (found !== expected) throw new Error(`it has ${found} bytes where ${expected} were expected`)
}

function fixed<T>(
  size: number,
  holds: (value: unknown) => value is T,
  set: (view: DataView, at: number, value: T) => void,
  get: (bytes: Buffer, at: number) => unknown,
): Writable<T> {
  return {
    holds,
    write(out, value) {
      out.reserve(size)
      set(out.view, out.at, value)
      out.at += size
    },
    read(bytes, start, end) {
      expectLength(end - start, size)
      return get(bytes, start)
    },
  }
}

function wholeIn(bits: number) {
  const limit = 2 ** (bits - 1)
  return (value: unknown): value is number | bigint =>
    (typeof value === 'bigint' || (typeof value === 'number' && Number.isInteger(value))) &&
    value >= -limit &&
    value < limit
}

function variable(bits: number): Writable<number | bigint> {
  return {
    holds: wholeIn(bits),
    write: writeVint,
    read(bytes, start, end) {
      expectLength(end - start, vintBytes(bytes[start]))
      return readVint(bytes, start)
    },
  }
}

const isNumber = (value: unknown) => typeof value === 'number'

const text: Writable<string> = {
  holds: (value): value is string => typeof value === 'string' && value.isWellFormed(),
  write(out, value) {
    writeVint(out, Buffer.byteLength(value))
    out.text(value)
  },
  read(bytes, start, end) {
    const textAt = start + vintBytes(bytes[start])
    expectLength(end - textAt, readVint(bytes, start))
    const value = bytes.toString('utf8', textAt, end)
    if (value.includes('\ufffd') && !isUtf8(bytes.subarray(textAt, end)))
      throw new Error('it is not valid UTF-8')
    return value
  },
}

const byteArray: Writable<Uint8Array> = {
  holds: (value) => value instanceof Uint8Array,
  write(out, value) {
    writeInt(out, value.length)
    out.append(value)
  },
  read(bytes, start, end) {
    expectLength(end - start, 4 + bytes.readUInt32BE(start))
    return Buffer.from(bytes.subarray(start + 4, end))
  },
}

/** Appends four bytes, as Java's `writeInt` does. */
export function writeInt(out: ByteWriter, value: number): void {
  out.reserve(4)
  out.view.setInt32(out.at, value)
  out.at += 4
}

const CLASSES = {
  Text: text,
  BytesWritable: byteArray,
  NullWritable: fixed(
    0,
    (value) => value === null || value === undefined,
    () => {},
    () => null,
  ),
  BooleanWritable: fixed(
    1,
    (value) => typeof value === 'boolean',
    (view, at, value) => view.setUint8(at, Number(value)),
    (bytes, at) => bytes[at] !== 0,
  ),
  LongWritable: fixed(
    8,
    wholeIn(64),
    (view, at, value) => view.setBigInt64(at, BigInt(value)),
    (bytes, at) => narrowed(bytes.readBigInt64BE(at)),
  ),
  DoubleWritable: fixed(
    8,
    isNumber,
    (view, at, value) => view.setFloat64(at, value),
    (bytes, at) => bytes.readDoubleBE(at),
  ),
  FloatWritable: fixed(
    4,
    isNumber,
    (view, at, value) => view.setFloat32(at, value),
    (bytes, at) => bytes.readFloatBE(at),
  ),
  IntWritable: fixed(
    4,
    wholeIn(32),
    (view, at, value) => view.setInt32(at, Number(value)),
    (bytes, at) => bytes.readInt32BE(at),
  ),
  ShortWritable: fixed(
    2,
    wholeIn(16),
    (view, at, value) => view.setInt16(at, Number(value)),
    (bytes, at) => bytes.readInt16BE(at),
  ),
  ByteWritable: fixed(
    1,
    wholeIn(8),
    (view, at, value) => view.setInt8(at, Number(value)),
    (bytes, at) => bytes.readInt8(at),
  ),
  VIntWritable: variable(32),
  VLongWritable: variable(64),
}

/** A class of `org.apache.hadoop.io` that Riffle reads and writes. */
export type WritableClass = keyof typeof CLASSES

/** The classes by name. A value is written as the first class that can hold it. */
export const WRITABLES: ReadonlyMap<string, Writable> = new Map(Object.entries(CLASSES))
