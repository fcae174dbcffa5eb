// Reading and writing single records, whose layout is in kernel/record.ts. `at` is where a record starts.
//
//   sortKey = partition:u32be?  key  valueOrder?

import { ByteWriter } from '../bytes/byte-writer.js'
import { writeKey } from '../bytes/keys.js'
import { writeValue } from '../bytes/values.js'
import type { Block, Memory } from '../kernel/block.js'
import { LONG_HEADER, LONG_HEADER_BYTES, LONG_LENGTH, SHORT_HEADER_BYTES } from '../kernel/constants.js'

export function keyStart(view: DataView, at: number): number {
  return at + (view.getInt32(at, true) === LONG_HEADER ? LONG_HEADER_BYTES : SHORT_HEADER_BYTES)
}

export function keyLength(view: DataView, at: number): number {
  const header = view.getInt32(at, true)
  return header === LONG_HEADER ? view.getInt32(at + 4, true) : header & 0xffff
}

export function valueLength(view: DataView, at: number): number {
  const header = view.getInt32(at, true)
  return header === LONG_HEADER ? view.getInt32(at + 8, true) : header >>> 16
}

export function recordEnd(view: DataView, at: number): number {
  const header = view.getInt32(at, true)
  if (header !== LONG_HEADER) return at + SHORT_HEADER_BYTES + (header & 0xffff) + (header >>> 16)
  return at + LONG_HEADER_BYTES + keyLength(view, at) + valueLength(view, at)
}

/** How many bytes, up to `limit`, are the same at two places. */
export function sharedLength(a: DataView, aAt: number, b: DataView, bAt: number, limit: number): number {
  for (let done = 0; done < limit; done += 4) {
    const difference = a.getInt32(aAt + done) ^ b.getInt32(bAt + done)
    if (difference !== 0) return Math.min(limit, done + (Math.clz32(difference) >> 3))
  }
  return limit
}

/** Orders two ranges of bytes. */
export function compareBytes(
  a: DataView,
  aAt: number,
  aEnd: number,
  b: DataView,
  bAt: number,
  bEnd: number,
): number {
  const limit = Math.min(aEnd - aAt, bEnd - bAt)
  const shared = sharedLength(a, aAt, b, bAt, limit)
  return shared < limit ? a.getUint8(aAt + shared) - b.getUint8(bAt + shared) : aEnd - aAt - (bEnd - bAt)
}

/** Appends records: `begin`, the key, the value, `finish`. One that is not finished leaves no trace. */
export class RecordWriter extends ByteWriter {
  records = 0
  /** Where the last finished record ends. */
  finishedAt = 0
  /** The longest record so far that has needed a long header. */
  longestBytes = 0

  begin(): void {
    this.at = this.finishedAt
    this.reserve(SHORT_HEADER_BYTES)
    this.at += SHORT_HEADER_BYTES
  }

  /** `valueAt` is where the key ended. */
  finish(valueAt: number): void {
    const start = this.finishedAt
    const keyBytes = valueAt - start - SHORT_HEADER_BYTES
    const valueBytes = this.at - valueAt
    if (keyBytes < LONG_LENGTH && valueBytes < LONG_LENGTH)
      this.view.setInt32(start, keyBytes | (valueBytes << 16), true)
    else this.writeLongHeader(start, keyBytes, valueBytes)
    this.finishedAt = this.at
    this.records++
  }

  /** Appends a pair whose key is its whole sort key. */
  add(key: unknown, value: unknown): void {
    this.begin()
    writeKey(this, key)
    const valueAt = this.at
    writeValue(this, value)
    this.finish(valueAt)
  }

  clear(): void {
    this.at = 0
    this.finishedAt = 0
    this.records = 0
  }

  /** The finished records, unless there are none. The block lasts until the next write. */
  asBlock(): Block | undefined {
    const { bytes, view, finishedAt: end } = this
    return end > 0 ? { bytes, view, start: 0, end } : undefined
  }

  /** Appends whole records, without counting them. */
  addRecords(from: Memory, start: number, end: number): void {
    this.at = this.finishedAt
    this.copy(from, start, end)
    this.finishedAt = this.at
  }

  private writeLongHeader(start: number, keyBytes: number, valueBytes: number): void {
    this.reserve(LONG_HEADER_BYTES - SHORT_HEADER_BYTES)
    this.bytes.copyWithin(start + LONG_HEADER_BYTES, start + SHORT_HEADER_BYTES, this.at)
    this.at += LONG_HEADER_BYTES - SHORT_HEADER_BYTES
    this.longestBytes = Math.max(this.longestBytes, this.at - start)
    this.view.setInt32(start, LONG_HEADER, true)
    this.view.setInt32(start + 4, keyBytes, true)
    this.view.setInt32(start + 8, valueBytes, true)
  }
}
