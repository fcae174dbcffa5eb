// From an archive's stored bytes to those of a packed stream.

import { constants, crc32, createInflateRaw, inflateRawSync } from 'node:zlib'
import type { ByteStream } from '../../../codecs/codec.js'
import { codecNamed } from '../../../codecs/registry.js'
import { DamageError, reportingDamage } from '../format.js'
import { peek } from '../peek.js'
import type { PackedStream, ZipPlace } from './member.js'

const PIECE_BYTES = 512 << 10
const SMALL_MEMBER_BYTES = 256 << 10
/** Room for nearly any local header, so that a small member takes one read. */
const USUAL_HEADER_BYTES = 1 << 10

export const LOCAL_HEADER = { signature: 0x04034b50, fixedBytes: 30 }

/** An archive's stored bytes. */
export interface StoredArchive {
  readonly size: number
  /** `length` bytes from `offset`, or fewer if the archive ends first. */
  readAt(offset: number, length: number): Promise<Buffer>
}

/** A stream's plain bytes, from its start. Throws a `DamageError` after the last good ones. */
export function unpacked(archive: StoredArchive, { codec, size, zip }: Omit<PackedStream, 'id'>): ByteStream {
  const stored = zip ? zipData(archive, zip) : inPieces(archive, 0, archive.size)
  const decoded =
    zip && codec === 'deflate' ? inflated(stored, size) : codec && codecNamed(codec)?.decompress(stored)
  const plain = codec && decoded ? reportingDamage(codec, decoded) : stored
  return zip?.crc === undefined ? plain : checked(plain, size, zip.crc)
}

/** The stored bytes `[start, end)`. No file or connection is open between pieces. */
export async function* inPieces(archive: StoredArchive, start: number, end: number): ByteStream {
  for (let at = start; at < Math.min(end, archive.size); at += PIECE_BYTES)
    yield await archive.readAt(at, Math.min(PIECE_BYTES, end - at))
}

/** The length of the local header that `bytes` begin with, with its name and extra fields. */
export function localHeaderBytes(bytes: Buffer): number | undefined {
  if (bytes.length < LOCAL_HEADER.fixedBytes || bytes.readUInt32LE(0) !== LOCAL_HEADER.signature)
    return undefined
  return LOCAL_HEADER.fixedBytes + bytes.readUInt16LE(26) + bytes.readUInt16LE(28)
}

async function* zipData(archive: StoredArchive, { headerAt, storedBytes }: ZipPlace): ByteStream {
  const first = await archive.readAt(headerAt, Math.min(PIECE_BYTES, USUAL_HEADER_BYTES + storedBytes))
  const start = localHeaderBytes(first)
  if (start === undefined) throw new DamageError(`the zip has no header for it at byte ${headerAt}`)
  const end = start + storedBytes
  yield first.subarray(start, end)
  yield* inPieces(archive, headerAt + Math.max(start, first.length), headerAt + end)
}

async function* inflated(stored: ByteStream, size: number): ByteStream {
  const { head, bytes } = await peek(stored, 1)
  const whole = size <= SMALL_MEMBER_BYTES ? inflatedAtOnce(head, size) : undefined
  if (whole) return yield whole
  const { decoding } = await import('../../../codecs/byte-reader.js')
  const { decodeStream } = await import('../../../codecs/zlib-stream.js')
  yield* decoding('deflate', bytes, (reader) => decodeStream(reader, createInflateRaw))
}

/** A stream takes several times as long to set up as a small member does to inflate. Damage is left to it. */
function inflatedAtOnce(stored: Buffer, size: number): Buffer | undefined {
  try {
    return inflateRawSync(stored, { chunkSize: size + constants.Z_MIN_CHUNK, maxOutputLength: size })
  } catch {
    return undefined
  }
}

/** The last chunk waits for the check, so that damage to a small member is never taken for a bad record. */
async function* checked(plain: ByteStream, size: number, crc: number): ByteStream {
  let sum = 0
  let left = size
  for await (const chunk of plain) {
    if (chunk.length === 0) continue
    sum = crc32(chunk, sum)
    left -= chunk.length
    if (left < 0) throw new DamageError('it is longer than its archive says')
    if (left === 0 && sum !== crc) throw new DamageError('it is damaged: its CRC does not match')
    yield chunk
  }
}
