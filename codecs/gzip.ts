// Reads gzip members (RFC 1952), with any zero padding between them.
//   member = 1f 8b 08 flags:u8 time:u32 :u8 :u8 extra? name? comment? headerCrc? deflate crc32:u32le size:u32le
//
// The header and trailer are read here and not by node:zlib, which stops silently at padding, and
// withholds good output when it meets a bad checksum or trailing garbage.

import { crc32, createGunzip, createInflateRaw } from 'node:zlib'
import { type ByteReader, decoding } from './byte-reader.js'
import type { ByteStream } from './codec.js'
import { badChecksum, cutShort, damaged } from './damage.js'
import { inBackground } from './flow.js'
import { BGZF_HEADER_BYTES, bgzfBlockBytes, MAGIC } from './signatures.js'
import { decodeStream } from './zlib-stream.js'

const FLAGS = { headerCrc: 2, extra: 4, name: 8, comment: 16, reserved: 0xe0 }

const SMALL_MEMBER_BYTES = 256 << 10
const BATCH_PLAIN_BYTES = 512 << 10
const BATCH_LIMIT_BYTES = 4 * BATCH_PLAIN_BYTES

async function skipHeader(reader: ByteReader): Promise<void> {
  await reader.expect(MAGIC.gzip)
  const flags = (await reader.take(10))[3]
  if (flags & FLAGS.reserved) throw damaged(reader.format, reader.position - 7, 'unknown header flags')
  if (flags & FLAGS.extra) await reader.skip((await reader.take(2)).readUInt16LE())
  if (flags & FLAGS.name) await skipString(reader)
  if (flags & FLAGS.comment) await skipString(reader)
  if (flags & FLAGS.headerCrc) await reader.skip(2)
}

async function skipString(reader: ByteReader): Promise<void> {
  for (;;) {
    const bytes = await reader.need()
    const nul = bytes.indexOf(0)
    reader.advance(nul < 0 ? bytes.length : nul + 1)
    if (nul >= 0) return
  }
}

/** Reads one member and the padding after it, and returns its plain length. */
async function* readMember(reader: ByteReader): AsyncGenerator<Buffer, number> {
  const blockBytes = bgzfBlockBytes(await reader.peek(BGZF_HEADER_BYTES))
  const isBgzf = blockBytes !== undefined
  // A BGZF block is small enough to buffer until its checksum has been checked. A truncated one has no checksum.
  const isBuffering = isBgzf && (await reader.peek(blockBytes)).length >= blockBytes
  const buffered: Buffer[] = []
  await skipHeader(reader)
  let checksum = 0
  let plainBytes = 0
  for await (const chunk of decodeStream(reader, createInflateRaw)) {
    checksum = crc32(chunk, checksum)
    plainBytes += chunk.length
    buffered.push(chunk)
    if (!isBuffering || plainBytes > SMALL_MEMBER_BYTES) yield* buffered.splice(0)
  }
  const trailerAt = reader.position
  const trailer = await reader.take(8)
  if (trailer.readUInt32LE(0) !== checksum) throw badChecksum(reader.format, trailerAt)
  if (trailer.readUInt32LE(4) !== plainBytes >>> 0)
    throw damaged(reader.format, trailerAt + 4, 'wrong length')
  yield* buffered
  await reader.skipZeros()
  // A writer that is killed stops between blocks, and only the missing empty block shows it.
  if (isBgzf && plainBytes > 0 && (await reader.atEnd())) {
    throw cutShort(reader.format, reader.position, 'the BGZF end-of-file block is missing')
  }
  return plainBytes
}

/** Inflates `stored` in one trip to the thread pool, if it is nothing but whole, valid, small members. */
function inflateBatch(stored: Buffer): Promise<Buffer[] | undefined> {
  return new Promise((resolve) => {
    const engine = createGunzip({ chunkSize: 1.5 * BATCH_PLAIN_BYTES })
    const chunks: Buffer[] = []
    let plainBytes = 0
    engine.on('data', (chunk: Buffer) => {
      chunks.push(chunk)
      plainBytes += chunk.length
      if (plainBytes > BATCH_LIMIT_BYTES) engine.destroy(new RangeError('the batch is too large'))
    })
    engine.on('error', () => resolve(undefined))
    engine.on('end', () => {
      resolve(engine.bytesWritten === stored.length ? chunks : undefined)
      engine.destroy()
    })
    engine.end(stored)
  })
}

/**
 * Reads the members that begin before `until`.
 *
 * After a small member it guesses that more follow, and that the last magic number within reach starts
 * one. A batch that inflates cleanly proves the guess; any other is read again a member at a time.
 */
export async function* readMembers(reader: ByteReader, until = Infinity): AsyncGenerator<Buffer> {
  let reachBytes = 0
  let singlyUntil = 0
  while (reader.position < until && !(await reader.atEnd())) {
    const start = reader.position
    const ahead = start < singlyUntil ? undefined : await reader.peek(reachBytes + MAGIC.gzip.length)
    const batchBytes = ahead?.lastIndexOf(MAGIC.gzip, Math.min(reachBytes, until - start)) ?? 0
    const batch = ahead && batchBytes > 0 ? await inflateBatch(ahead.subarray(0, batchBytes)) : undefined
    let plainBytes: number
    if (batch) {
      reader.advance(batchBytes)
      plainBytes = batch.reduce((sum, chunk) => sum + chunk.length, 0)
      yield* batch
    } else {
      singlyUntil = Math.max(singlyUntil, start + batchBytes)
      plainBytes = yield* readMember(reader)
    }
    const storedShare = Math.min(1, (reader.position - start) / plainBytes)
    reachBytes = batch || plainBytes <= SMALL_MEMBER_BYTES ? Math.ceil(BATCH_PLAIN_BYTES * storedShare) : 0
  }
}

/** Reads every member. */
export function decompress(stored: ByteStream): ByteStream {
  return inBackground(decoding('gzip', stored, readMembers))
}
