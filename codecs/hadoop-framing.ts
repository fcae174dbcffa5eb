// The framing that Hadoop puts around LZ4 and Snappy. It has no magic number, checksum or end marker.
//   file  = block*
//   block = plainBytes:u32be, then chunks until they have given that many bytes
//   chunk = storedBytes:u32be  data

import { type ByteReader, decoding } from './byte-reader.js'
import type { ByteStream } from './codec.js'
import { damaged } from './damage.js'
import { inBackground, inBlocks, mapInOrder } from './flow.js'

// Hadoop's buffer is 256 KiB unless it is set otherwise. Lengths are checked before memory is taken for them.
const MAX_CHUNK_BYTES = 64 << 20
const CONCURRENT_CHUNKS = 4

/** The compression inside the framing. */
export interface ChunkFormat {
  /** What messages call it. */
  readonly name: string
  /** The most plain bytes that Hadoop, with its default buffer, reads from one chunk. */
  readonly chunkPlainBytes: number
  compress(plain: Buffer): Promise<Buffer>
  /** Rejects if the chunk is damaged or holds more than `maxPlainBytes`. */
  decompress(stored: Buffer, maxPlainBytes: number): Promise<Buffer>
}

async function* readBlocks(reader: ByteReader, format: ChunkFormat): AsyncGenerator<Buffer> {
  while (!(await reader.atEnd())) {
    let missingBytes = (await reader.take(4)).readUInt32BE()
    while (missingBytes > 0) {
      const at = reader.position
      const storedBytes = (await reader.take(4)).readUInt32BE()
      if (storedBytes === 0 || storedBytes > MAX_CHUNK_BYTES) {
        throw damaged(reader.format, at, `a chunk claims ${storedBytes} bytes, not 1 to ${MAX_CHUNK_BYTES}`)
      }
      const stored = await reader.take(storedBytes)
      const plain = await format
        .decompress(stored, Math.min(missingBytes, MAX_CHUNK_BYTES))
        .catch((cause) => {
          throw damaged(reader.format, at, 'a chunk cannot be decoded', cause)
        })
      missingBytes -= plain.length
      yield plain
    }
  }
}

/** Decompresses a file in Hadoop's framing. */
export function readHadoopFraming(stored: ByteStream, format: ChunkFormat): ByteStream {
  return inBackground(decoding(format.name, stored, (reader) => readBlocks(reader, format)))
}

/** Writes one chunk a block, and one empty block for no input, as Hadoop does. */
export async function* writeHadoopFraming(plain: ByteStream, format: ChunkFormat): AsyncGenerator<Buffer> {
  async function writeBlock(block: Buffer): Promise<Buffer> {
    const chunk = await format.compress(block)
    const lengths = Buffer.alloc(8)
    lengths.writeUInt32BE(block.length, 0)
    lengths.writeUInt32BE(chunk.length, 4)
    return Buffer.concat([lengths, chunk])
  }
  let empty = true
  for await (const block of mapInOrder(
    inBlocks(plain, format.chunkPlainBytes),
    CONCURRENT_CHUNKS,
    writeBlock,
  )) {
    empty = false
    yield block
  }
  if (empty) yield Buffer.alloc(4)
}
