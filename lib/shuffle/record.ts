// A record has the same bytes in a collector's arena and in a run, so moving one is a single copy.
//
//   record  = header  sortKey  value
//   header  = keyBytes:u16le  valueBytes:u16le  |  ff ff ff ff  keyBytes:u32le  valueBytes:u32le
//   sortKey = partition:u32be?  key  valueOrder?

import { ByteWriter, type Memory } from '../bytes/byte-writer.js'

const SHORT_HEADER_BYTES = 4
const LONG_HEADER_BYTES = 12
const LONG = -1

/** Where the key of the record at `at` starts. */
export function keyStart(view: DataView, at: number): number {
  return at + (view.getInt32(at, true) === LONG ? LONG_HEADER_BYTES : SHORT_HEADER_BYTES)
}

/** The length of the key of the record at `at`. */
export function keyLength(view: DataView, at: number): number {
  const header = view.getInt32(at, true)
  return header === LONG ? view.getInt32(at + 4, true) : header & 0xffff
}

/** The length of the value of the record at `at`. */
export function valueLength(view: DataView, at: number): number {
  const header = view.getInt32(at, true)
  return header === LONG ? view.getInt32(at + 8, true) : header >>> 16
}

/** Four key bytes from `at` as a number that orders as they do, with zeros in place of those past `end`. */
export function prefixWord(view: DataView, at: number, end: number): number {
  const length = end - at
  if (length >= 4) return view.getInt32(at) ^ 0x80000000
  return (length > 0 ? view.getInt32(at) & (-1 << (32 - 8 * length)) : 0) ^ 0x80000000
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
  /** The longest record so far, if one has been long. */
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
    if (keyBytes < 0xffff && valueBytes < 0xffff)
      this.view.setInt32(start, keyBytes | (valueBytes << 16), true)
    else this.writeLongHeader(start, keyBytes, valueBytes)
    this.finishedAt = this.at
    this.records++
  }

  clear(): void {
    this.at = 0
    this.finishedAt = 0
    this.records = 0
  }

  private writeLongHeader(start: number, keyBytes: number, valueBytes: number): void {
    this.reserve(LONG_HEADER_BYTES - SHORT_HEADER_BYTES)
    this.bytes.copyWithin(start + LONG_HEADER_BYTES, start + SHORT_HEADER_BYTES, this.at)
    this.at += LONG_HEADER_BYTES - SHORT_HEADER_BYTES
    this.longestBytes = Math.max(this.longestBytes, this.at - start)
    this.view.setInt32(start, LONG, true)
    this.view.setInt32(start + 4, keyBytes, true)
    this.view.setInt32(start + 8, valueBytes, true)
  }
}

const NOTHING = new ByteWriter(0)

/**
 * Records in key order. A sorted arena, a run and a merge are all cursors.
 * The fields describe the current record until the next `step`.
 */
export abstract class Cursor implements Memory {
  bytes = NOTHING.bytes
  view = NOTHING.view
  start = 0
  keyAt = 0
  valueAt = 0
  end = 0

  /** Moves to the next record. False when none is left. */
  abstract step(): boolean

  /** Whether the current sort key begins with the content of `prefix`. */
  startsWith(prefix: ByteWriter): boolean {
    const length = prefix.at
    return (
      length <= this.valueAt - this.keyAt &&
      sharedLength(this.view, this.keyAt, prefix.view, 0, length) === length
    )
  }

  /** Makes the record at `start` of this cursor's memory the current one. */
  protected moveTo(start: number): void {
    const { view } = this
    this.start = start
    this.keyAt = keyStart(view, start)
    this.valueAt = this.keyAt + keyLength(view, start)
    this.end = this.valueAt + valueLength(view, start)
  }

  /** Makes another cursor's record the current one. */
  protected show(other: Cursor): void {
    this.bytes = other.bytes
    this.view = other.view
    this.start = other.start
    this.keyAt = other.keyAt
    this.valueAt = other.valueAt
    this.end = other.end
  }
}
