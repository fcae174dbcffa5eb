// The records of one `sortBy` as bytes. Most are rows: plain objects with a few scalar fields, and the same field
// names as many others. A row is stored as its values alone, in a third of a general serialiser's time.
//
//   record = 00 value  |  shape:u8  (valueBytes:u16le value)*

import { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { Cloned, readValue, rememberingPackr, writeValue } from '../bytes/values.js'
import type { Memory } from '../kernel/block.js'

const NO_SHAPE = 0
const MAX_SHAPES = 255
const MAX_SHAPE_CHARS = 4 << 10
/** However it is encoded, a text this long takes under 64 KiB. */
const MAX_FIELD_CHARS = 20_000
const LENGTH_BYTES = 2

type Row = Record<string, unknown>

function isScalar(value: unknown): boolean {
  if (typeof value === 'string') return value.length <= MAX_FIELD_CHARS
  return typeof value === 'number' || typeof value === 'boolean' || value === null || value === undefined
}

/** Only the packer that has packed a record can unpack it. */
export class RecordPacker {
  private readonly packr = rememberingPackr()
  private readonly out = new ByteWriter()
  private readonly packed = new ByteSpan()
  /** The field names of each shape, by its number. */
  private readonly shapes: string[][] = [[]]
  private readonly shapeByNames = new Map<string, number>()
  private lastShape = NO_SHAPE

  /** A record's bytes, which last until the next call. */
  pack(record: unknown): ByteSpan {
    const { out } = this
    const isObject = typeof record === 'object' && record !== null
    if (!(isObject && Object.getPrototypeOf(record) === Object.prototype && this.packRow(record as Row))) {
      out.at = 0
      out.byte(NO_SHAPE)
      writeValue(out, isObject ? new Cloned(record, this.packr) : record)
    }
    return this.packed.over(out, 0, out.at)
  }

  unpack(memory: Memory, start: number, end: number): unknown {
    const shape = memory.bytes[start]
    if (shape === NO_SHAPE) return readValue(memory, start + 1, end, this.packr)
    const row: Row = {}
    let at = start + 1
    for (const name of this.shapes[shape]) {
      const valueAt = at + LENGTH_BYTES
      at = valueAt + memory.view.getUint16(at, true)
      row[name] = readValue(memory, valueAt, at)
    }
    return row
  }

  /** False if it is not a row, or the table of shapes is full. */
  private packRow(row: Row): boolean {
    const { out } = this
    const lastNames = this.shapes[this.lastShape]
    let fields = 0
    let sameNames = 0
    out.at = 1
    for (const name in row) {
      const value = row[name]
      if (!isScalar(value)) return false
      if (fields < lastNames.length && name === lastNames[fields]) sameNames++
      fields++
      out.reserve(LENGTH_BYTES)
      out.at += LENGTH_BYTES
      const valueAt = out.at
      writeValue(out, value)
      out.view.setUint16(valueAt - LENGTH_BYTES, out.at - valueAt, true)
    }
    if (sameNames !== fields || fields !== lastNames.length) this.lastShape = this.shapeOf(Object.keys(row))
    out.bytes[0] = this.lastShape
    return this.lastShape !== NO_SHAPE && fields === this.shapes[this.lastShape].length
  }

  private shapeOf(names: string[]): number {
    const json = JSON.stringify(names)
    const known = this.shapeByNames.get(json)
    if (known) return known
    if (this.shapes.length > MAX_SHAPES || json.length > MAX_SHAPE_CHARS || names.includes('__proto__'))
      return NO_SHAPE
    this.shapeByNames.set(json, this.shapes.length)
    return this.shapes.push(names) - 1
  }
}
