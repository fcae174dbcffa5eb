// Zstandard. Node 20 has none, and some later versions drop frames, so all use the same WebAssembly.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { type ByteReader, decoding } from './byte-reader.js'
import type { BlockCodec, ByteStream } from './codec.js'
import { badChecksum, damaged, unsupported } from './damage.js'
import { inBlocks } from './flow.js'
import { MAGIC } from './signatures.js'
import { nextFrame } from './skippable-frames.js'
import { xxHash64 } from './xxhash64.js'
import { MAX_BLOCK_BYTES, ZstdDecoder } from './zstd-decoder.js'

const FRAME_PREFIX_BYTES = 5
const BLOCK_HEADER_BYTES = 3
const DESCRIPTOR_AT = 4
const HAS_CHECKSUM = 0x04
const CHECKSUM_BYTES = 4
const ERRORS = { windowTooLarge: 16, checksum: 22, dictionary: 32, outOfMemory: 64 }

// The encoder does not stream, so a file is a series of frames.
const FRAME_PLAIN_BYTES = 1 << 20
const FILE_LEVEL = 3
const SPILL_LEVEL = 1

function failure(code: number, at: number): Error {
  switch (code) {
    case ERRORS.windowTooLarge:
      return unsupported('zstd', 'a window over 128 MiB', 'pipe it through zstd -dc --long=31')
    case ERRORS.dictionary:
      return unsupported('zstd', 'a dictionary', 'pipe it through zstd -dc -D')
    case ERRORS.checksum:
      return badChecksum('zstd', at)
    case ERRORS.outOfMemory:
      return new Error('there is not enough memory for the zstd window')
    default:
      return damaged('zstd', at, `it cannot be decoded (libzstd error ${code})`)
  }
}

async function* readFrame(reader: ByteReader, decoder: ZstdDecoder): AsyncGenerator<Buffer> {
  await reader.expect(MAGIC.zstd)
  for (let stepBytes = FRAME_PREFIX_BYTES; ; ) {
    const { usedBytes, plain, wanted } = decoder.step((await reader.need()).subarray(0, stepBytes))
    if (wanted < 0) throw failure(-wanted, reader.position)
    reader.advance(usedBytes)
    if (plain.length > 0) {
      yield plain
      await nextTurn()
    }
    if (wanted === 0) return
    // It asks for a block with the next one's header, but would drop the block if that header were bad.
    stepBytes = Math.min(wanted > BLOCK_HEADER_BYTES ? wanted - BLOCK_HEADER_BYTES : wanted, MAX_BLOCK_BYTES)
  }
}

async function* readFrames(reader: ByteReader): AsyncGenerator<Buffer> {
  const decoder = await ZstdDecoder.open()
  try {
    while (await nextFrame(reader)) yield* readFrame(reader, decoder)
  } finally {
    decoder.close()
  }
}

let loadingEncoder: Promise<typeof import('@bokuweb/zstd-wasm')> | undefined

/** Whole frames with no checksum, as a spill has its own. */
export async function loadBlocks(level = SPILL_LEVEL): Promise<BlockCodec> {
  loadingEncoder ??= import('@bokuweb/zstd-wasm').then(async (library) => {
    await library.init()
    return library
  })
  const encoder = await loadingEncoder
  const asBuffer = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  return {
    compress: (plain) => asBuffer(encoder.compress(plain, level)),
    decompress: (stored) => asBuffer(encoder.decompress(stored)),
  }
}

/** The encoder has no option for it. */
function withChecksum(frame: Buffer, plain: Buffer): Buffer {
  const checked = Buffer.concat([frame], frame.length + CHECKSUM_BYTES)
  checked[DESCRIPTOR_AT] |= HAS_CHECKSUM
  checked.writeUInt32LE(Number(BigInt.asUintN(32, xxHash64(plain))), frame.length)
  return checked
}

/** Writes frames of 1 MiB, each with a checksum. */
export async function* compress(plain: ByteStream): AsyncGenerator<Buffer> {
  const frames = await loadBlocks(FILE_LEVEL)
  const frameOf = (block: Buffer) => withChecksum(frames.compress(block), block)
  let empty = true
  for await (const block of inBlocks(plain, FRAME_PLAIN_BYTES)) {
    empty = false
    yield frameOf(block)
    await nextTurn()
  }
  if (empty) yield frameOf(Buffer.alloc(0))
}

/** Reads every frame. */
export function decompress(stored: ByteStream): ByteStream {
  return decoding('zstd', stored, readFrames)
}
