// The LZ4 frame format, as the lz4 command writes it. lz4-napi's own frame calls do not stream, and drop
// every frame but the first.
//   frame  = 04 22 4d 18  flags:u8  blockSize:u8  plainBytes:u64le?  dictionary:u32le?  check:u8
//            block*  0:u32  xxHash32:u32le?
//   block  = storedBytes:u32le (top bit set if not compressed)  data  xxHash32:u32le?
//   legacy = 02 21 4c 18  (storedBytes:u32le  data)*

import { type ByteReader, decoding } from './byte-reader.js'
import { XxHash32 } from './checksums.js'
import type { ByteStream } from './codec.js'
import { badChecksum, damaged, unsupported } from './damage.js'
import { inBackground, inBlocks, mapInOrder } from './flow.js'
import { compressRaw, decompressRaw } from './lz4-raw.js'
import { MAGIC, startsLike } from './signatures.js'
import { nextFrame } from './skippable-frames.js'

const FLAGS = { dictionary: 1, checksum: 4, plainBytes: 8, blockChecksums: 16, independent: 32, version1: 64 }
const VERSION_BITS = 0xc0
const NOT_COMPRESSED = 0x80000000
const HISTORY_BYTES = 64 << 10

const LEGACY_BLOCK_BYTES = 8 << 20
const LEGACY_MAX_STORED_BYTES = LEGACY_BLOCK_BYTES + Math.floor(LEGACY_BLOCK_BYTES / 255) + 16

const WRITTEN_SIZE_CODE = 5
const CONCURRENT_BLOCKS = 4

const blockBytesOf = (sizeCode: number) => 1 << (8 + 2 * sizeCode)
const hashOf = (bytes: Buffer) => new XxHash32().update(bytes).digest()
const checkByteOf = (descriptor: Buffer) => (hashOf(descriptor) >>> 8) & 0xff

async function readHeader(reader: ByteReader) {
  await reader.expect(MAGIC.lz4)
  reader.advance(MAGIC.lz4.length)
  const at = reader.position
  const [flags, sizeByte] = await reader.need(2)
  const descriptor = await reader.take(
    2 + (flags & FLAGS.plainBytes ? 8 : 0) + (flags & FLAGS.dictionary ? 4 : 0),
  )
  if ((await reader.take(1))[0] !== checkByteOf(descriptor)) throw badChecksum(reader.format, at)
  const sizeCode = sizeByte >> 4
  if ((flags & VERSION_BITS) !== FLAGS.version1 || sizeCode < 4 || sizeCode > 7) {
    throw damaged(reader.format, at, 'unknown version or block size')
  }
  if (flags & FLAGS.dictionary) throw unsupported(reader.format, 'a dictionary', 'pipe it through lz4 -dc -D')
  const plainBytes = flags & FLAGS.plainBytes ? Number(descriptor.readBigUInt64LE(2)) : undefined
  return { flags, blockBytes: blockBytesOf(sizeCode), plainBytes }
}

async function verify(reader: ByteReader, hash: number): Promise<void> {
  if ((await reader.take(4)).readUInt32LE() !== hash) throw badChecksum(reader.format, reader.position - 4)
}

function decodeBlock(stored: Buffer, at: number, maxPlainBytes: number, history?: Buffer): Promise<Buffer> {
  return decompressRaw(stored, maxPlainBytes, history).catch((cause) => {
    throw damaged('LZ4', at, 'a block cannot be decoded', cause)
  })
}

async function* readFrame(reader: ByteReader): AsyncGenerator<Buffer> {
  const header = await readHeader(reader)
  const hash = header.flags & FLAGS.checksum ? new XxHash32() : undefined
  let history = header.flags & FLAGS.independent ? undefined : Buffer.alloc(0)
  let plainBytes = 0
  for (;;) {
    const at = reader.position
    const field = (await reader.take(4)).readUInt32LE()
    if (field === 0) break
    const storedBytes = field & ~NOT_COMPRESSED
    if (storedBytes > header.blockBytes)
      throw damaged(reader.format, at, 'a block is larger than its frame allows')
    const stored = await reader.take(storedBytes)
    if (header.flags & FLAGS.blockChecksums) await verify(reader, hashOf(stored))
    const plain = field & NOT_COMPRESSED ? stored : await decodeBlock(stored, at, header.blockBytes, history)
    history &&= Buffer.concat([history, plain.subarray(-HISTORY_BYTES)]).subarray(-HISTORY_BYTES)
    hash?.update(plain)
    plainBytes += plain.length
    yield plain
  }
  if (hash) await verify(reader, hash.digest())
  if (plainBytes !== (header.plainBytes ?? plainBytes))
    throw damaged(reader.format, reader.position, 'wrong length')
}

/** A legacy frame has no end marker: it lasts until a length is too large, as every magic number is. */
async function* readLegacyFrame(reader: ByteReader): AsyncGenerator<Buffer> {
  await reader.take(MAGIC.legacyLz4.length)
  while (!(await reader.atEnd())) {
    const at = reader.position
    const storedBytes = (await reader.need(4)).readUInt32LE()
    if (storedBytes > LEGACY_MAX_STORED_BYTES) return
    reader.advance(4)
    yield await decodeBlock(await reader.take(storedBytes), at, LEGACY_BLOCK_BYTES)
  }
}

async function* readFrames(reader: ByteReader): AsyncGenerator<Buffer> {
  while (await nextFrame(reader)) {
    yield* startsLike(await reader.peek(4), MAGIC.legacyLz4) ? readLegacyFrame(reader) : readFrame(reader)
  }
}

function u32le(value: number): Buffer {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32LE(value)
  return bytes
}

/** Writes one frame of independent blocks, with a checksum. */
export async function* compress(plain: ByteStream): AsyncGenerator<Buffer> {
  const hash = new XxHash32()
  async function writeBlock(block: Buffer): Promise<Buffer> {
    hash.update(block)
    const stored = await compressRaw(block)
    if (stored.length < block.length) return Buffer.concat([u32le(stored.length), stored])
    return Buffer.concat([u32le(NOT_COMPRESSED + block.length), block])
  }
  const descriptor = Buffer.of(FLAGS.version1 | FLAGS.independent | FLAGS.checksum, WRITTEN_SIZE_CODE << 4)
  yield Buffer.concat([MAGIC.lz4, descriptor, Buffer.of(checkByteOf(descriptor))])
  yield* mapInOrder(inBlocks(plain, blockBytesOf(WRITTEN_SIZE_CODE)), CONCURRENT_BLOCKS, writeBlock)
  yield Buffer.concat([u32le(0), u32le(hash.digest())])
}

/** Reads every frame. */
export function decompress(stored: ByteStream): ByteStream {
  return inBackground(decoding('LZ4', stored, readFrames))
}
