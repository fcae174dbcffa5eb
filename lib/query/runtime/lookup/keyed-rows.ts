// Rows of values, packed as bytes outside the heap, and found by their first value, the key.
//
//   row  = (varint length, value)…          in chunks, which are never copied
//   slot = the key's hash, the row's address     open addressing; address 0 is an empty slot

import { ByteWriter } from '../../../bytes/byte-writer.js'
import { readValue, writeValue } from '../../../bytes/values.js'
import { natural } from '../values.js'

/** An address is a chunk's number from 1, and an offset of this many bits. A longer row has a chunk to itself. */
const OFFSET_BITS = 20
const CHUNK_BYTES = 1 << OFFSET_BITS
const FIRST_SLOTS = 1 << 10
const MAX_LOAD = 0.75

/** What 32-bit addresses can reach. */
export const MAX_TABLE_BYTES = 2 ** 32 - 2 * CHUNK_BYTES

export const NO_ROW = 0

const float = new Float64Array(1)
const floatWords = new Int32Array(float.buffer)

function mixed(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}

function hashOfText(text: string): number {
  let hash = text.length
  for (let at = 0; at < text.length; at++) hash = mixed(hash, text.charCodeAt(at))
  return hash
}

/** The same for any two keys that `==` finds equal, so text is hashed as the number or boolean that it spells. */
function hashOf(key: unknown): number {
  const value = natural(key, '')
  if (typeof value === 'string')
    return value.length <= 5 && /^(?:true|false)$/i.test(value)
      ? hashOf(value.length === 4)
      : hashOfText(value)
  // Adding 0 makes -0 into 0.
  float[0] = Number(value) + 0
  // Many neighbouring ids round to one float.
  if (Math.abs(float[0]) > Number.MAX_SAFE_INTEGER && Number.isFinite(float[0]))
    return hashOfText(String(BigInt(value as number | bigint)))
  return mixed(mixed(mixed(0, floatWords[1]), floatWords[0]), 0)
}

export class KeyedRows {
  count = 0
  private readonly chunks: ByteWriter[] = []
  private chunksBytes = 0
  private slots = new Int32Array(2 * FIRST_SLOTS)
  private readonly row = new ByteWriter()
  private readonly cell = new ByteWriter()

  constructor(private readonly equals: (a: unknown, b: unknown) => boolean) {}

  get bytes(): number {
    return this.chunksBytes + this.slots.byteLength
  }

  /** What it takes while the next row is added, which may mean more slots beside the old. */
  get peakBytes(): number {
    return this.bytes + (this.isCrowded ? 2 * this.slots.byteLength : 0)
  }

  add(values: readonly unknown[]): void {
    if (this.isCrowded) this.grow()
    this.link(hashOf(values[0]), this.store(values))
    this.count++
  }

  /** A row whose key equals this one, other than `except`. There can be two: 7 equals both "7" and "007". */
  find(key: unknown, except = NO_ROW): number {
    const { slots } = this
    const hash = hashOf(key)
    const mask = slots.length - 1
    for (let at = (hash << 1) & mask; slots[at + 1] !== NO_ROW; at = (at + 2) & mask) {
      const row = slots[at + 1]
      if (slots[at] === hash && row !== except && this.equals(key, this.valueAt(row, 0))) return row
    }
    return NO_ROW
  }

  valueAt(row: number, index: number): unknown {
    const chunk = this.chunks[(row >>> OFFSET_BITS) - 1]
    for (let at = row & (CHUNK_BYTES - 1), left = index; ; left--) {
      let length = 0
      for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        byte = chunk.bytes[at++]
        length |= (byte & 0x7f) << shift
      }
      if (left === 0) return readValue(chunk, at, at + length)
      at += length
    }
  }

  private get isCrowded(): boolean {
    return 2 * this.count >= MAX_LOAD * this.slots.length
  }

  private store(values: readonly unknown[]): number {
    const { row, cell, chunks } = this
    row.at = 0
    for (const value of values) {
      cell.at = 0
      writeValue(cell, value)
      let length = cell.at
      for (; length >= 0x80; length >>>= 7) row.byte(length | 0x80)
      row.byte(length)
      row.copy(cell, 0, cell.at)
    }
    let chunk = chunks.at(-1)
    if (!chunk || chunk.at + row.at > CHUNK_BYTES) {
      chunk = new ByteWriter(Math.max(CHUNK_BYTES, row.at))
      chunks.push(chunk)
      this.chunksBytes += chunk.bytes.length
    }
    const address = (chunks.length << OFFSET_BITS) | chunk.at
    chunk.copy(row, 0, row.at)
    return address
  }

  private link(hash: number, row: number): void {
    const { slots } = this
    const mask = slots.length - 1
    let at = (hash << 1) & mask
    while (slots[at + 1] !== NO_ROW) at = (at + 2) & mask
    slots[at] = hash
    slots[at + 1] = row
  }

  private grow(): void {
    const old = this.slots
    this.slots = new Int32Array(2 * old.length)
    for (let at = 0; at < old.length; at += 2) if (old[at + 1] !== NO_ROW) this.link(old[at], old[at + 1])
  }
}
