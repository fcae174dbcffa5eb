// The blocks of a record file. docs/record-files.md is the specification, and users keep these files.
// Invariant: MAGIC followed by anything but 00 starts a block, wherever it is found.
//
//   block   = MAGIC version:u8 stuffed(content)
//   content = flags:u8 previous:u32le pairsBytes:u32le pair* crc32:u32le
//   pair    = length:u32le key value
//
// Stuffing puts 00 after each MAGIC in the content. `previous` is the checksum of the block before.

import { crc32 } from 'node:zlib'
import { ByteWriter } from './byte-writer.js'

/** Its first byte occurs only once in it, so no two occurrences overlap. */
export const MAGIC = Buffer.from('\x89RIFFLE', 'latin1')
export const VERSION = 1
export const MARKER_BYTES = MAGIC.length + 1

/** A block is closed by the pair that brings it to this size. */
export const RECORD_BLOCK_BYTES = 64 << 10
export const LENGTH_BYTES = 4

export const STUFFING = 0
export const FIRST = 1
export const LAST = 2
export const PREVIOUS_AT = 1
export const SIZE_AT = 5
export const PAIRS_AT = 9
export const CRC_BYTES = 4

/** Gathers pairs and writes them out as the blocks of one file. */
export class RecordBlockWriter {
  /** Pairs are appended here. */
  readonly content = new ByteWriter()
  private previous?: number

  constructor(private readonly out: ByteWriter) {
    this.content.at = PAIRS_AT
  }

  /** Writes the pairs gathered so far as one block. */
  close(isLast: boolean): void {
    const { content, out } = this
    content.reserve(CRC_BYTES)
    content.view.setUint8(0, (this.previous === undefined ? FIRST : 0) | (isLast ? LAST : 0))
    content.view.setUint32(PREVIOUS_AT, this.previous ?? 0, true)
    content.view.setUint32(SIZE_AT, content.at - PAIRS_AT, true)
    this.previous = crc32(content.written())
    content.view.setUint32(content.at, this.previous, true)
    content.at += CRC_BYTES

    out.append(MAGIC)
    out.byte(VERSION)
    const bytes = content.written()
    let start = 0
    for (let at = bytes.indexOf(MAGIC); at >= 0; at = bytes.indexOf(MAGIC, start)) {
      out.append(bytes.subarray(start, at + MAGIC.length))
      out.byte(STUFFING)
      start = at + MAGIC.length
    }
    out.append(bytes.subarray(start))
    content.at = PAIRS_AT
  }
}

/** Where the first whole marker from `from` on starts, or -1. */
export function findMarker(bytes: Buffer, from: number): number {
  let at = bytes.indexOf(MAGIC, from)
  while (at >= 0 && bytes[at + MAGIC.length] === STUFFING) at = bytes.indexOf(MAGIC, at + MARKER_BYTES)
  return at + MARKER_BYTES > bytes.length ? -1 : at
}

/** A block that has passed its checksum. */
export interface RecordBlock {
  readonly isFirst: boolean
  readonly isLast: boolean
  readonly previous: number
  readonly crc: number
  readonly pairs: Buffer
  /** Where `pairs` starts, counted from the marker. */
  readonly pairsAt: number
  /** Whether stray bytes lie between it and the next marker. */
  readonly hasTail: boolean
}

/** The block in the bytes from one marker to the next, or what is wrong with it. */
export function parseBlock(stored: Buffer): RecordBlock | 'is cut short' | 'fails its checksum' {
  const content = unstuffed(stored.subarray(MARKER_BYTES))
  if (content.length < PAIRS_AT) return 'is cut short'
  const crcAt = PAIRS_AT + content.readUInt32LE(SIZE_AT)
  if (content.length < crcAt + CRC_BYTES) return 'is cut short'
  const crc = content.readUInt32LE(crcAt)
  if (crc !== crc32(content.subarray(0, crcAt))) return 'fails its checksum'
  return {
    isFirst: (content[0] & FIRST) !== 0,
    isLast: (content[0] & LAST) !== 0,
    previous: content.readUInt32LE(PREVIOUS_AT),
    crc,
    pairs: content.subarray(PAIRS_AT, crcAt),
    pairsAt: MARKER_BYTES + PAIRS_AT,
    hasTail: content.length > crcAt + CRC_BYTES,
  }
}

function unstuffed(stored: Buffer): Buffer {
  const pieces: Buffer[] = []
  let start = 0
  for (let at = stored.indexOf(MAGIC); at >= 0; at = stored.indexOf(MAGIC, start)) {
    pieces.push(stored.subarray(start, at + MAGIC.length))
    start = at + MARKER_BYTES
  }
  return start === 0 ? stored : Buffer.concat([...pieces, stored.subarray(start)])
}
