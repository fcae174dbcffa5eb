// Snappy, in Hadoop's framing and in its own framed format:
//   chunk = type:u8  length:u24le  body
//   body  = "sNaPpY" (type ff) | crc:u32le  compressed (00) | crc:u32le  plain (01) | anything (80 to fe)

import { addOn } from './add-ons.js'
import { type ByteReader, decoding } from './byte-reader.js'
import { maskedCrc32c } from './checksums.js'
import type { BlockCodec, ByteStream } from './codec.js'
import { badChecksum, damaged, garbage } from './damage.js'
import { inBackground } from './flow.js'
import { type ChunkFormat, readHadoopFraming, writeHadoopFraming } from './hadoop-framing.js'
import { MAGIC } from './signatures.js'

const TYPES = { compressed: 0, plain: 1, firstSkippable: 0x80, streamHeader: 0xff }
const FRAMED_CHUNK_BYTES = 64 << 10

// A copy belongs to V8, which frees it promptly. The library's own buffers wait for the event loop to turn.
const COPIED = { copyOutputData: true }

const snappy = addOn('snappy')

/** The plain size that opens a raw buffer. The library allocates that much unchecked. */
function claimedBytes(stored: Buffer): number {
  let size = 0
  for (const [index, byte] of stored.subarray(0, 5).entries()) {
    size += (byte & 0x7f) * 128 ** index
    if (byte < 0x80) return size
  }
  return Infinity
}

async function decompressRaw(stored: Buffer, maxPlainBytes: number): Promise<Buffer> {
  if (claimedBytes(stored) > maxPlainBytes) throw new RangeError(`it claims over ${maxPlainBytes} bytes`)
  return (await snappy.uncompress(stored, COPIED)) as Buffer
}

/** Raw Snappy, for spills. */
export const blocks: BlockCodec = {
  compress: (plain) => snappy.compressSync(plain, COPIED),
  decompress: (stored) => snappy.uncompressSync(stored, COPIED) as Buffer,
}

async function readDataChunk(reader: ByteReader, type: number, bodyBytes: number): Promise<Buffer> {
  const at = reader.position
  if (bodyBytes < 4 || bodyBytes > 2 * FRAMED_CHUNK_BYTES)
    throw damaged(reader.format, at, 'bad chunk length')
  const body = await reader.take(bodyBytes)
  let plain = body.subarray(4)
  if (type === TYPES.compressed) {
    plain = await decompressRaw(plain, FRAMED_CHUNK_BYTES).catch((cause) => {
      throw damaged(reader.format, at, 'a chunk cannot be decoded', cause)
    })
  }
  if (body.readUInt32LE() !== maskedCrc32c(plain)) throw badChecksum(reader.format, at)
  return plain
}

async function* readFramed(reader: ByteReader): AsyncGenerator<Buffer> {
  while (!(await reader.atEnd())) {
    const [type] = await reader.peek()
    if (reader.position === 0 || type === TYPES.streamHeader) await reader.expect(MAGIC.snappy)
    else if (type > TYPES.plain && type < TYPES.firstSkippable) throw garbage(reader.format, reader.position)
    const bodyBytes = (await reader.take(4)).readUIntLE(1, 3)
    if (type >= TYPES.firstSkippable) await reader.skip(bodyBytes)
    else yield await readDataChunk(reader, type, bodyBytes)
  }
}

const chunks: ChunkFormat = {
  name: 'Hadoop Snappy',
  chunkPlainBytes: 218_422,
  compress: (plain) => snappy.compress(plain, COPIED),
  decompress: decompressRaw,
}

/** Reads Hadoop's framing. */
export function decompress(stored: ByteStream): ByteStream {
  return readHadoopFraming(stored, chunks)
}

/** Writes Hadoop's framing. */
export function compress(plain: ByteStream): ByteStream {
  return writeHadoopFraming(plain, chunks)
}

/** Reads Snappy's own framed format. */
export function decompressFramed(stored: ByteStream): ByteStream {
  return inBackground(decoding('Snappy', stored, readFramed))
}
