// BGZF: gzip as members of at most 64 KiB, each with its stored length in its header, and an empty one last.
//
// A split runs from the first entry point at or after its start to the first at or after its end. Both
// neighbours find the same point, and the earlier one must arrive exactly on it by decoding, so by
// induction from offset 0 no byte is lost or read twice. Ordinary members hold no entry point, and go to
// the split that reads up to them.

import { promisify } from 'node:util'
import { crc32, deflateRaw } from 'node:zlib'
import { ByteReader, decoding } from './byte-reader.js'
import type { ByteStream, SplitChunk, StoredFile } from './codec.js'
import { damaged } from './damage.js'
import { inBackground, inBlocks, mapInOrder } from './flow.js'
import { readMembers } from './gzip.js'
import { BGZF_HEADER_BYTES, bgzfBlockBytes, MAGIC } from './signatures.js'

const END_BLOCK = Buffer.from('1f8b08040000000000ff0600424302001b0003000000000000000000', 'hex')
const MAX_BLOCK_BYTES = 64 << 10
const TRAILER_BYTES = 8

// Leaves room for the header and trailer even when the data does not shrink.
const BLOCK_PLAIN_BYTES = 0xff00
const CONCURRENT_BLOCKS = 8

// Enough to follow a chain of blocks from anywhere in the first 64 KiB until it is 64 KiB long.
const SEARCH_WINDOW_BYTES = 3 * MAX_BLOCK_BYTES + BGZF_HEADER_BYTES

async function writeBlock(plain: Buffer): Promise<Buffer> {
  const deflated = await promisify(deflateRaw)(plain, { chunkSize: MAX_BLOCK_BYTES })
  const block = Buffer.concat([
    END_BLOCK.subarray(0, BGZF_HEADER_BYTES),
    deflated,
    Buffer.alloc(TRAILER_BYTES),
  ])
  block.writeUInt16LE(block.length - 1, BGZF_HEADER_BYTES - 2)
  block.writeUInt32LE(crc32(plain), block.length - 8)
  block.writeUInt32LE(plain.length, block.length - 4)
  return block
}

/** Compresses several blocks at a time on the thread pool. */
export async function* compress(plain: ByteStream): AsyncGenerator<Buffer> {
  yield* mapInOrder(inBlocks(plain, BLOCK_PLAIN_BYTES), CONCURRENT_BLOCKS, writeBlock)
  yield Buffer.from(END_BLOCK)
}

/**
 * Whether block headers lead from one to the next, from `start`, for over 64 KiB or to the file's end.
 * Deflate keeps data as it is for less than 64 KiB at a time, so BGZF inside the data fails this test.
 */
function startsChain(window: Buffer, start: number, fileEnd: number, deadEnds: Set<number>): boolean {
  const visited: number[] = []
  for (let at = start; at !== fileEnd; ) {
    const blockBytes = deadEnds.has(at) ? undefined : bgzfBlockBytes(window, at)
    if (blockBytes === undefined) {
      for (const offset of visited) deadEnds.add(offset)
      return false
    }
    if (at - start >= MAX_BLOCK_BYTES) break
    visited.push(at)
    at += blockBytes
  }
  return true
}

/** The first entry point in `[from, to)`. Whether an offset is one depends on the file alone. */
async function findEntry(file: StoredFile, from: number, to: number): Promise<number | undefined> {
  if (from >= to) return undefined
  const reader = new ByteReader('gzip', file.read(from), from)
  try {
    while (reader.position < to && !(await reader.atEnd())) {
      const window = await reader.peek(SEARCH_WINDOW_BYTES)
      const stepBytes = Math.min(MAX_BLOCK_BYTES, window.length, to - reader.position)
      const candidates = window.subarray(0, stepBytes + MAGIC.gzip.length - 1)
      const deadEnds = new Set<number>()
      for (let at = candidates.indexOf(MAGIC.gzip); at >= 0; at = candidates.indexOf(MAGIC.gzip, at + 1)) {
        if (startsChain(window, at, file.size - reader.position, deadEnds)) return reader.position + at
      }
      reader.advance(stepBytes)
    }
    return undefined
  } finally {
    await reader.close()
  }
}

/** The `read` of gzip's `splitting`. */
export async function* readSplit(file: StoredFile, start: number, end: number): AsyncGenerator<SplitChunk> {
  const first = start === 0 ? 0 : await findEntry(file, start, Math.min(end, file.size))
  if (first === undefined) return
  const next = (await findEntry(file, end, file.size)) ?? Infinity

  async function* chunks(reader: ByteReader): AsyncGenerator<SplitChunk> {
    for await (const bytes of inBackground(readMembers(reader, next))) yield { bytes, owned: true }
    if (reader.position > next) throw damaged('gzip', next, 'a BGZF block lies inside another member')
    for await (const bytes of readMembers(reader)) yield { bytes, owned: false }
  }
  yield* decoding('gzip', file.read(first), chunks, first)
}
