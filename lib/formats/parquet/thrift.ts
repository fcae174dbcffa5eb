// Thrift's compact protocol, in which the footer and each page's header are written.
//
// A struct only notes where its fields lie, and decodes one when it is asked. So the columns and row groups that
// nobody reads cost no memory, and nothing is allocated on the word of a length.

import { ByteInput } from './byte-input.js'
import { Malformed } from './faults.js'

const [STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID] =
  Array(14).keys()
const LONG_LIST = 15
const MAX_DEPTH = 32

function listHeader(input: ByteInput): [count: number, type: number] {
  const header = input.byte()
  return [header >> 4 === LONG_LIST ? input.varint() : header >> 4, header & 0x0f]
}

/** A boolean takes a byte in a list or a map, and none as a field. */
const asElement = (type: number) => (type === TRUE || type === FALSE ? BYTE : type)

function skipValue(input: ByteInput, type: number, depth: number): void {
  if (depth > MAX_DEPTH) throw new Malformed('its parts are nested too deeply')
  if (type === I16 || type === I32 || type === I64) input.varint()
  else if (type === BINARY) input.skip(input.varint())
  else if (type === STRUCT) skipFields(input, depth + 1)
  else if (type === BYTE || type === DOUBLE || type === UUID)
    input.skip(type === BYTE ? 1 : type === UUID ? 16 : 8)
  else if (type === LIST || type === SET) {
    const [count, element] = listHeader(input)
    for (let left = count; left > 0; left--) skipValue(input, asElement(element), depth + 1)
  } else if (type === MAP) {
    const count = input.varint()
    const types = count > 0 ? input.byte() : 0
    for (let at = 0; at < 2 * count; at++)
      skipValue(input, asElement(at % 2 === 0 ? types >> 4 : types & 0x0f), depth + 1)
  } else if (type !== TRUE && type !== FALSE) throw new Malformed('a field is of no known type')
}

type Fields = Map<number, { readonly type: number; readonly at: number }>

function skipFields(input: ByteInput, depth: number, found?: Fields): void {
  for (let id = 0, header = input.byte(); header !== STOP; header = input.byte()) {
    id = header >> 4 ? id + (header >> 4) : input.zigzag()
    found?.set(id, { type: header & 0x0f, at: input.at })
    skipValue(input, header & 0x0f, depth)
  }
}

export function missing(what: string): never {
  throw new Malformed(`${what} is missing`)
}

/** Fields are known by their numbers in parquet.thrift. One of another type than is asked for counts as absent. */
export class Struct {
  private readonly bytes: Buffer
  private readonly fields: Fields = new Map()

  /** Leaves `input` after the struct. */
  constructor(input: ByteInput) {
    this.bytes = input.bytes
    skipFields(input, 0, this.fields)
  }

  /** Which field a union has. */
  get choice(): number | undefined {
    return this.fields.keys().next().value
  }

  has(id: number): boolean {
    return this.fields.has(id)
  }

  flag(id: number): boolean | undefined {
    const type = this.fields.get(id)?.type
    return type === TRUE || type === FALSE ? type === TRUE : undefined
  }

  integer(id: number): number | undefined {
    return this.inputAt(id, I16, I32, I64)?.zigzag()
  }

  /** An integer that must be there, and cannot be negative. */
  count(id: number, what: string): number {
    const count = this.integer(id) ?? missing(what)
    if (count < 0 || !Number.isSafeInteger(count)) throw new Malformed(`${what} is ${count}`)
    return count
  }

  binary(id: number): Buffer | undefined {
    const input = this.inputAt(id, BINARY)
    return input?.take(input.varint())
  }

  struct(id: number): Struct | undefined {
    const input = this.inputAt(id, STRUCT)
    return input && new Struct(input)
  }

  /** The elements of a list. Those that are not `wanted` are passed over. */
  *structs(id: number, wanted?: (index: number) => boolean): Generator<Struct> {
    const input = this.inputAt(id, LIST)
    if (!input) return
    const [count, type] = listHeader(input)
    for (let index = 0; index < count && type === STRUCT; index++) {
      if (!wanted || wanted(index)) yield new Struct(input)
      else skipFields(input, 0)
    }
  }

  private inputAt(id: number, ...types: number[]): ByteInput | undefined {
    const field = this.fields.get(id)
    return field && types.includes(field.type) ? new ByteInput(this.bytes, field.at) : undefined
  }
}
