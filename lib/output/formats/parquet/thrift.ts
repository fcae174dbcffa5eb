// Thrift's compact protocol, in which Parquet writes its page headers and its footer.
//
//   struct = (idDelta:4 type:4  value)* 00        list = size:4 type:4 value*        integers are zigzag varints

import { ByteWriter } from '../../../bytes/byte-writer.js'

/** A number is an i32, and a bigint an i64. */
type Value = boolean | number | bigint | string | Uint8Array | readonly Value[] | ThriftStruct | Encoded

/** Fields by their ids. Those that are undefined are left out. */
export interface ThriftStruct {
  readonly [id: number]: Value | undefined
}

/** A struct that is kept for long, as its bytes. They take a tenth of the memory. */
export class Encoded {
  readonly bytes: Buffer

  constructor(struct: ThriftStruct) {
    const out = new ByteWriter()
    writeStruct(out, struct)
    this.bytes = Buffer.from(out.written())
  }
}

const TYPES = { true: 1, false: 2, i32: 5, i64: 6, binary: 8, list: 9, struct: 12 }
const LONGEST_SHORT_FORM = 14

export function writeVarint(out: ByteWriter, value: number): void {
  let rest = value
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) out.byte(0x80 | (rest % 0x80))
  out.byte(rest)
}

function writeZigzag(out: ByteWriter, value: number): void {
  writeVarint(out, value < 0 ? -2 * value - 1 : 2 * value)
}

export function writeStruct(out: ByteWriter, struct: ThriftStruct): void {
  let lastId = 0
  for (const [name, value] of Object.entries(struct)) {
    if (value === undefined) continue
    const id = Number(name)
    const isNear = id - lastId <= LONGEST_SHORT_FORM
    out.byte((isNear ? (id - lastId) << 4 : 0) | typeOf(value))
    if (!isNear) writeZigzag(out, id)
    writeValue(out, value)
    lastId = id
  }
  out.byte(0)
}

function typeOf(value: Value): number {
  if (typeof value === 'boolean') return value ? TYPES.true : TYPES.false
  if (typeof value === 'number') return TYPES.i32
  if (typeof value === 'bigint') return TYPES.i64
  if (typeof value === 'string' || value instanceof Uint8Array) return TYPES.binary
  return Array.isArray(value) ? TYPES.list : TYPES.struct
}

/** A boolean is all in its type. */
function writeValue(out: ByteWriter, value: Value): void {
  if (typeof value === 'number' || typeof value === 'bigint') {
    writeZigzag(out, Number(value))
  } else if (typeof value === 'string' || value instanceof Uint8Array) {
    const bytes = Buffer.from(value)
    writeVarint(out, bytes.length)
    out.append(bytes)
  } else if (Array.isArray(value)) {
    // Parquet's only list that can be empty is one of structs.
    out.byte((Math.min(value.length, LONGEST_SHORT_FORM + 1) << 4) | typeOf(value[0] ?? {}))
    if (value.length > LONGEST_SHORT_FORM) writeVarint(out, value.length)
    for (const element of value) writeValue(out, element)
  } else if (value instanceof Encoded) {
    out.append(value.bytes)
  } else if (typeof value === 'object') {
    writeStruct(out, value as ThriftStruct)
  }
}
