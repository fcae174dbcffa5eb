// Finds and decodes single bzip2 blocks, which begin at any bit.
//   stream = "BZh" level  block*  endMarker:48  streamCrc:32  padding to a byte
//   block  = blockMarker:48  crc:32  data

import { createRequire } from 'node:module'
import { CHUNK_BYTES } from './flow.js'

/** The bits that open a block. Data can hold them by chance. */
export const BLOCK_MARKER = 0x314159265359
/** The bits that end a stream. Data can hold these too. */
export const END_MARKER = 0x177245385090
/** The length of either marker. */
export const MARKER_BITS = 48
/** The length of the checksum that follows it. */
export const CRC_BITS = 32

/** Room for a marker and its CRC, wherever in a byte they begin. */
export const MARKER_AND_CRC_BYTES = 11

/** No block is longer: 900,000 symbols of 20 bits, and their tables. */
export const MAX_BLOCK_BYTES = 2_400_000

/** Up to 48 bits, or undefined if `bytes` end before they do. */
export function readBits(bytes: Buffer, bit: number, count: number): number | undefined {
  const end = bit + count
  if (end > bytes.length * 8) return undefined
  const last = (end - 1) >> 3
  const spareBits = -end & 7
  let value = bytes[bit >> 3] & (0xff >> (bit & 7))
  for (let at = (bit >> 3) + 1; at < last; at++) value = value * 256 + bytes[at]
  return value * (256 >> spareBits) + (bytes[last] >> spareBits)
}

// At each of the eight shifts, the five bytes after a marker's first are fixed, and can be searched for.
const SHIFTED_MARKERS = Array.from({ length: 8 }, (_, shift) => {
  const shifted = Buffer.alloc(8)
  shifted.writeBigUInt64BE(BigInt(BLOCK_MARKER) << BigInt(16 - shift))
  return shifted.subarray(1, 6)
})

/** The bit offset, in order, of every block marker that begins in the first `length` bytes. */
export function findBlockMarkers(bytes: Buffer, length: number): number[] {
  const searched = bytes.subarray(0, length + 5)
  const found: number[] = []
  for (const [shift, middle] of SHIFTED_MARKERS.entries()) {
    for (let at = searched.indexOf(middle, 1); at >= 0; at = searched.indexOf(middle, at + 1)) {
      const bit = (at - 1) * 8 + shift
      if (readBits(bytes, bit, MARKER_BITS) === BLOCK_MARKER) found.push(bit)
    }
  }
  return found.sort((a, b) => a - b)
}

interface Library {
  decodeBlock(input: BlockInput, bit: number, output: BlockOutput): void
}

class OutOfInput extends Error {}

/** seek-bzip's view of the stored bytes. Its own would read zeros past their end. */
class BlockInput {
  position = 0

  constructor(private readonly bytes: Buffer) {}

  /** Called once, for a stream header. The highest level fits every block. */
  read(header: Buffer): number {
    return header.write('BZh9')
  }

  seek(position: number): void {
    this.position = position
  }

  readByte(): number {
    if (this.position >= this.bytes.length) throw new OutOfInput()
    return this.bytes[this.position++]
  }
}

class BlockOutput {
  private readonly full: Buffer[] = []
  private chunk = Buffer.allocUnsafe(CHUNK_BYTES)
  private length = 0

  writeByte(byte: number): void {
    if (this.length === CHUNK_BYTES) {
      this.full.push(this.chunk)
      this.chunk = Buffer.allocUnsafe(CHUNK_BYTES)
      this.length = 0
    }
    this.chunk[this.length++] = byte
  }

  chunks(): Buffer[] {
    return [...this.full, this.chunk.subarray(0, this.length)]
  }
}

/** A block that passed its CRC and whose last bit is in byte `lastByte`, or why there is none. */
export type DecodedBlock = { chunks: Buffer[]; lastByte: number } | 'cut short' | 'bad checksum' | 'bad data'

let library: Library | undefined

/** Decodes the block whose marker is at `bit`. */
export function decodeBlock(bytes: Buffer, bit: number): DecodedBlock {
  library ??= createRequire(import.meta.url)('seek-bzip') as Library
  const input = new BlockInput(bytes)
  const output = new BlockOutput()
  try {
    library.decodeBlock(input, bit, output)
  } catch (error) {
    if (error instanceof OutOfInput) return 'cut short'
    if (!(error instanceof TypeError && 'errorCode' in error)) throw error
    return error.message.includes('CRC') ? 'bad checksum' : 'bad data'
  }
  return { chunks: output.chunks(), lastByte: input.position - 1 }
}

/** A stream's CRC, after one more block. */
export function combineCrc(streamCrc: number, blockCrc: number): number {
  return (((streamCrc << 1) | (streamCrc >>> 31)) ^ blockCrc) >>> 0
}
