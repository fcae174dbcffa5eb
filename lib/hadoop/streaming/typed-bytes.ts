// Hadoop's typed bytes. Integers are big-endian.
//
//   item = 0 length:i32 bytes | 1 i8 | 2 boolean:u8 | 3 i32 | 4 i64 | 5 f32 | 6 f64 | 7 length:i32 utf8
//        | 8 count:i32 item* | 9 item* ff | 10 count:i32 (item item)* | 50…200 length:i32 bytes

import type { Memory } from '../../kernel/block.js'
import { doubleText, floatText } from './java-text.js'
import { ProtocolError } from './stage.js'

/** The byte with which each kind of item starts. */
export const CODE = {
  bytes: 0,
  byte: 1,
  boolean: 2,
  int: 3,
  long: 4,
  float: 5,
  double: 6,
  string: 7,
  vector: 8,
  list: 9,
  map: 10,
  writable: 50,
} as const

const FIXED_BYTES = [0, 1, 1, 4, 8, 4, 8]
const LAST_APPLICATION_CODE = 200
const END_OF_LIST = 0xff
const MAX_DEPTH = 1000

/** Where the item at `at` ends, which is past `limit` if it is incomplete. Throws if it is malformed. */
export function itemEnd(from: Memory, at: number, limit: number, depth = 0): number {
  if (at >= limit) return limit + 1
  const code = from.bytes[at]
  if (code >= CODE.byte && code <= CODE.double) return at + 1 + FIXED_BYTES[code]
  if (code > LAST_APPLICATION_CODE || (code > CODE.map && code < CODE.writable))
    throw new ProtocolError(`${code} is not a type code of typedbytes`)
  if (depth > MAX_DEPTH) throw new ProtocolError(`an item is nested more than ${MAX_DEPTH} deep`)
  if (code === CODE.list) {
    let end = at + 1
    while (end < limit && from.bytes[end] !== END_OF_LIST) end = itemEnd(from, end, limit, depth + 1)
    return end + 1
  }
  let end = at + 5
  if (end > limit) return end
  const count = from.view.getUint32(at + 1)
  if (code !== CODE.vector && code !== CODE.map) return end + count
  for (let left = code === CODE.map ? 2 * count : count; left > 0 && end <= limit; left--)
    end = itemEnd(from, end, limit, depth + 1)
  return end
}

/** The whole item at `at`, as Java prints the object that it stands for. */
export function itemText(from: Memory, at: number, limit: number): string {
  const code = from.bytes[at]
  if (code < CODE.vector || code > CODE.map) {
    const value = scalarAt(from, at, limit)
    if (code === CODE.double) return doubleText(value as number)
    return code === CODE.float ? floatText(value as number) : String(value)
  }
  const end = itemEnd(from, at, limit) - Number(code === CODE.list)
  const starts: number[] = []
  for (let next = at + (code === CODE.list ? 1 : 5); next < end; next = itemEnd(from, next, limit))
    starts.push(next)
  const texts = starts.map((start) => itemText(from, start, limit))
  if (code !== CODE.map) return `[${texts.join(', ')}]`

  const entries = new Map<ReturnType<typeof scalarAt>, string>()
  for (let index = 0; index < starts.length; index += 2)
    entries.set(scalarAt(from, starts[index], limit), `${texts[index]}=${texts[index + 1]}`)
  const sorted = [...entries].sort(([a], [b]) => (a < b ? -1 : 1))
  return `{${sorted.map(([, text]) => text).join(', ')}}`
}

function scalarAt(from: Memory, at: number, limit: number): string | number | bigint | boolean {
  const { bytes, view } = from
  switch (bytes[at]) {
    case CODE.byte:
      return view.getInt8(at + 1)
    case CODE.boolean:
      return bytes[at + 1] !== 0
    case CODE.int:
      return view.getInt32(at + 1)
    case CODE.long:
      return view.getBigInt64(at + 1)
    case CODE.float:
      return view.getFloat32(at + 1)
    case CODE.double:
      return view.getFloat64(at + 1)
    default:
      return bytes.toString(bytes[at] === CODE.string ? 'utf8' : 'hex', at + 5, itemEnd(from, at, limit))
  }
}
