// Values as bytes. Whoever stores a value also stores its length.
//
//   value = (nothing: undefined) | SMALL+n | INT i32le | FLOAT f64le | STRING utf8
//         | NULL | FALSE | TRUE | BUFFER bytes | PACKED msgpack | CLONED v8-serialisation
//
// `toRecords()` stores these bytes, so a tag's meaning must never change.

import { Buffer } from 'node:buffer' // the global is a getter
import { createRequire } from 'node:module'
import { deserialize, serialize } from 'node:v8'
import type { Packr } from 'msgpackr'
import type { Memory } from '../kernel/block.js'
import { FLOAT_VALUE, FLOAT_VALUE_BYTES, INT_VALUE, SMALL_VALUE, STRING_VALUE } from '../kernel/constants.js'
import { ByteSpan } from './byte-span.js'
import { ByteWriter } from './byte-writer.js'
import { sourceBytesOf } from './source-line.js'
import { assertValue, packsExactly } from './value-kinds.js'

const NULL = 1
const FALSE = 2
const TRUE = 3
const BUFFER = 7
const PACKED = 8
const CLONED = 9

/** A value that is stored as `structuredClone` would copy it: class instances become plain objects. */
export class Cloned {
  constructor(
    readonly value: unknown,
    readonly packr: Packr,
  ) {}
}

/** What msgpackr returns when it reuses its buffer. */
type Packed = Buffer & { start: number; end: number; dataView: DataView }

let loaded: { library: typeof import('msgpackr'); packr: Packr; reuse: number } | undefined

/** Most jobs shuffle only numbers and strings, and need not pay for loading this. */
function msgpack(): NonNullable<typeof loaded> {
  if (!loaded) {
    const library: typeof import('msgpackr') = createRequire(import.meta.url)('msgpackr')
    // Without records, each value stands alone and packs twice as fast.
    const packr = new library.Packr({ useRecords: false, copyBuffers: true })
    loaded = { library, packr, reuse: library.REUSE_BUFFER_MODE | library.RESET_BUFFER_MODE }
  }
  return loaded
}

/** A packer that remembers the field names of the first shapes that it sees. Only it can read what it has packed. */
export function rememberingPackr(): Packr {
  return new (msgpack().library.Packr)({ structures: [], copyBuffers: true })
}

/** Appends a value's bytes. Throws if it could not come back equal. */
export function writeValue(out: ByteWriter, value: unknown): void {
  if (typeof value === 'number') writeNumber(out, value)
  else if (typeof value === 'string') writeString(out, value)
  else if (value instanceof ByteSpan) writeSpan(out, value)
  else if (value !== undefined) writeOtherValue(out, value)
}

function writeSpan(out: ByteWriter, value: ByteSpan): void {
  out.byte(BUFFER)
  value.copyTo(out)
}

/** Appends a number as a float, even if it has a shorter form. */
export function writeFloat(out: ByteWriter, value: number): void {
  out.reserve(FLOAT_VALUE_BYTES)
  out.view.setUint8(out.at, FLOAT_VALUE)
  out.view.setFloat64(out.at + 1, value, true)
  out.at += FLOAT_VALUE_BYTES
}

function writeNumber(out: ByteWriter, value: number): void {
  out.reserve(5)
  const { view, at } = out
  if ((value | 0) !== value || Object.is(value, -0)) {
    writeFloat(out, value)
  } else if (value >= 0 && value < SMALL_VALUE) {
    view.setUint8(at, SMALL_VALUE + value)
    out.at = at + 1
  } else {
    view.setUint8(at, INT_VALUE)
    view.setInt32(at + 1, value, true)
    out.at = at + 5
  }
}

function writeString(out: ByteWriter, value: string): void {
  const start = out.at
  out.byte(STRING_VALUE)
  const source = sourceBytesOf(value)
  source?.copyTo(out)
  if (source || out.text(value)) return
  out.at = start
  writeTagged(out, CLONED, serialize(value))
}

function writeOtherValue(out: ByteWriter, given: unknown): void {
  const value = given instanceof Cloned ? given.value : given
  if (value === null) {
    out.byte(NULL)
  } else if (typeof value === 'boolean') {
    out.byte(value ? TRUE : FALSE)
  } else if (Buffer.isBuffer(value)) {
    writeTagged(out, BUFFER, value)
  } else if (packsExactly(value)) {
    const { packr } = given instanceof Cloned ? given : msgpack()
    const packed = packr.pack(value, msgpack().reuse) as Packed
    out.byte(PACKED)
    // msgpackr keeps ten bytes spare at the end of its buffer, which covers our slack.
    out.copy({ bytes: packed, view: packed.dataView }, packed.start, packed.end)
  } else {
    if (value === given) assertValue(value)
    writeTagged(out, CLONED, serialize(value))
  }
}

function writeTagged(out: ByteWriter, tag: number, bytes: Uint8Array): void {
  out.byte(tag)
  out.append(bytes)
}

/** The value in `[start, end)`. It shares no memory with its source. */
export function readValue({ bytes, view }: Memory, start: number, end: number, packr?: Packr): unknown {
  if (start === end) return undefined
  const tag = bytes[start]
  if (tag >= SMALL_VALUE) return tag - SMALL_VALUE
  switch (tag) {
    case INT_VALUE:
      return view.getInt32(start + 1, true)
    case FLOAT_VALUE:
      return view.getFloat64(start + 1, true)
    case STRING_VALUE:
      return bytes.toString('utf8', start + 1, end)
    case PACKED:
      return (packr ?? msgpack().packr).unpack(bytes, { start: start + 1, end })
    case BUFFER:
      return Buffer.from(bytes.subarray(start + 1, end))
    case CLONED:
      // Typed arrays come back as views of what they were read from.
      return deserialize(new Uint8Array(bytes.subarray(start + 1, end)))
    case NULL:
      return null
    case FALSE:
      return false
    case TRUE:
      return true
    default:
      throw new Error(`no value starts with byte ${tag}`)
  }
}

const copies = new ByteWriter()

/** A few numbers, as a job emits for several aggregates at once. Such an array need not be serialised to be copied. */
function isShortTuple(value: unknown): value is unknown[] {
  if (!Array.isArray(value) || value.length > 16 || value.constructor !== Array) return false
  for (let at = 0; at < value.length; at++) {
    if (typeof value[at] !== 'number' && (value[at] !== undefined || !(at in value))) return false
  }
  return Object.values(value).length === value.length
}

/** A copy that shares nothing with the original, not even the chunk that a substring would pin. */
export function copyOf(value: unknown): unknown {
  if (typeof value === 'number') return value
  if (isShortTuple(value)) return value.slice()
  copies.at = 0
  writeValue(copies, value)
  return readValue(copies, 0, copies.at)
}
