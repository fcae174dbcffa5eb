// Everything in scratch is a file of blocks, so all of it is checksummed, compressed and, if asked, encrypted.
//
//   block  = crc32:u32le  bodyBytes:u32le  plainBytes:u32le  compressed:u8  body
//   body   = packed | nonce[12] tag[16] AES-256-GCM(packed)
//
// The checksum covers all that follows it, and is checked before a codec sees a byte.

import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { basename } from 'node:path'
import { crc32 } from 'node:zlib'
import type { BlockCodec } from '../../codecs/codec.js'
import { countGarbage, countHugeBlock } from '../base/gc.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { CorruptScratchError, type Scratch, type ScratchFile } from './scratch.js'

const HEADER_BYTES = 13
const NONCE_BYTES = 12
const NONCE_AND_TAG_BYTES = NONCE_BYTES + 16

/** Only a huge record makes a larger block. It is stored as it is, because a codec would copy it several times. */
const LARGE_BLOCK_BYTES = 1 << 20

/** Where blocks go, and how they are stored. */
export interface BlockStore {
  readonly scratch: Scratch
  readonly codec?: BlockCodec
  /** 32 bytes. With it, blocks are encrypted and authenticated. */
  readonly key?: Uint8Array
}

/** The same store without its codec: a runner never loads the job, which may be where the codec lives. */
export function forRunner({ scratch, key }: BlockStore): BlockStore {
  return { scratch, key }
}

/** A file of blocks, as plain JSON. */
export interface BlockFile {
  readonly path: string
  readonly bytes: number
  /** Bounds what a reader allocates, whatever a damaged header says. */
  readonly largestBlockBytes: number
  /** Set if it was left in the workers' memory, and so is lost if their process is. */
  readonly isInMemory?: boolean
}

/** Binds an encrypted block to its header, file and offset, so that it cannot be moved. */
function associatedData(path: string, position: number, header: Buffer): Buffer {
  return Buffer.concat([header.subarray(4, HEADER_BYTES), Buffer.from(`${basename(path)}@${position}`)])
}

/** Appends blocks to a new scratch file. */
export class BlockWriter implements BlockFile {
  readonly file: ScratchFile
  readonly path: string
  bytes = 0
  largestBlockBytes = 0
  private readonly block = new ByteWriter()
  private readonly store: BlockStore

  /** With `memoryBytes`, the file stays in memory if it fits in that many, and is not compressed. */
  constructor(store: BlockStore, memoryBytes?: number) {
    this.store = memoryBytes ? forRunner(store) : store
    this.file = memoryBytes ? store.scratch.createInMemory(memoryBytes) : store.scratch.create()
    this.path = this.file.path
  }

  /** The blocks that have been written, as plain JSON. */
  get soFar(): BlockFile {
    const { path, bytes, largestBlockBytes } = this
    return { path, bytes, largestBlockBytes }
  }

  write(plain: Buffer): void {
    const { block, store } = this
    const isLarge = plain.length > LARGE_BLOCK_BYTES
    const compressed = isLarge ? undefined : store.codec?.compress(plain)
    const packed = compressed && compressed.length < plain.length ? compressed : plain
    block.view.setUint32(4, packed.length + (store.key ? NONCE_AND_TAG_BYTES : 0), true)
    block.view.setUint32(8, plain.length, true)
    block.view.setUint8(12, packed === plain ? 0 : 1)
    block.at = HEADER_BYTES
    const body = store.key ? this.encrypt(packed, store.key) : packed
    block.view.setUint32(0, crc32(body, crc32(block.bytes.subarray(4, block.at))), true)
    this.bytes += block.at + body.length
    if (!isLarge) block.append(body)
    this.file.append(block.written())
    if (isLarge) this.file.append(body)
    this.largestBlockBytes = Math.max(this.largestBlockBytes, plain.length)
    if (compressed || store.key) countGarbage(plain.length)
  }

  close(): BlockFile {
    this.file.close()
    return this.store.scratch.keptInMemory.has(this.path) ? { ...this.soFar, isInMemory: true } : this.soFar
  }

  /** Appends the nonce and tag to the header, and returns what follows them. */
  private encrypt(packed: Buffer, key: Uint8Array): Buffer {
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv('aes-256-gcm', key, nonce)
    cipher.setAAD(associatedData(this.path, this.bytes, this.block.bytes))
    const encrypted = cipher.update(packed)
    cipher.final()
    this.block.append(nonce)
    this.block.append(cipher.getAuthTag())
    return encrypted
  }
}

/** Reads the blocks of a file in order, from the one at `position`. */
export class BlockReader {
  private stored = new ByteWriter(HEADER_BYTES)
  private readonly plain = new ByteWriter(0)
  /** Each read includes the next block's header, which halves the calls. */
  private headerAt = -1

  constructor(
    private readonly store: BlockStore,
    private readonly file: BlockFile,
    public position = 0,
  ) {}

  /** The next block, which lasts until the next call. */
  next(): Buffer {
    const { file, position, stored } = this
    if (this.headerAt < 0) this.read(stored.bytes.subarray(0, HEADER_BYTES), position)
    else stored.bytes.copyWithin(0, this.headerAt, this.headerAt + HEADER_BYTES)
    const end = HEADER_BYTES + stored.view.getUint32(4, true)
    if (end > HEADER_BYTES + NONCE_AND_TAG_BYTES + file.largestBlockBytes) throw this.corrupt()

    const lookahead = position + end < file.bytes ? HEADER_BYTES : 0
    stored.at = HEADER_BYTES
    countHugeBlock(end)
    stored.reserve(end)
    this.read(stored.bytes.subarray(HEADER_BYTES, end + lookahead), position + HEADER_BYTES)
    if (crc32(stored.bytes.subarray(4, end)) !== stored.view.getUint32(0, true)) throw this.corrupt()

    const plain = this.unpack(stored.bytes.subarray(HEADER_BYTES, end))
    this.headerAt = lookahead ? end : -1
    this.position += end
    // A merge copies each block, and would otherwise hold every run's huge record twice.
    if (end > LARGE_BLOCK_BYTES) this.dropBuffer()
    return plain
  }

  /** The next block, which is the caller's to keep. */
  nextToKeep(): Buffer {
    const block = this.next()
    if (block.buffer === this.plain.bytes.buffer) return Buffer.from(block)
    this.dropBuffer()
    return block
  }

  /** Starts a new buffer, so that the last block keeps the old one. */
  private dropBuffer(): void {
    this.stored = new ByteWriter(HEADER_BYTES)
    this.headerAt = -1
  }

  private unpack(body: Buffer): Buffer {
    const { codec, key } = this.store
    const plainBytes = this.stored.view.getUint32(8, true)
    if (codec || key) countGarbage(plainBytes)
    const packed = key ? this.decrypt(body, key) : body
    if (this.stored.bytes[12] === 0) return packed
    // A codec's result lasts only until its next call, and a merge holds a block of every run.
    const result = codec?.decompress(packed, plainBytes)
    if (result?.length !== plainBytes) throw this.corrupt()
    this.plain.at = 0
    this.plain.append(result)
    return this.plain.written()
  }

  private decrypt(body: Buffer, key: Uint8Array): Buffer {
    try {
      const nonce = body.subarray(0, NONCE_BYTES)
      const decipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: 16 })
      decipher.setAAD(associatedData(this.file.path, this.position, this.stored.bytes))
      decipher.setAuthTag(body.subarray(NONCE_BYTES, NONCE_AND_TAG_BYTES))
      const packed = decipher.update(body.subarray(NONCE_AND_TAG_BYTES))
      decipher.final()
      return packed
    } catch {
      throw this.corrupt()
    }
  }

  private read(into: Buffer, position: number): void {
    if (this.file instanceof BlockWriter) this.file.file.read(into, position)
    else this.store.scratch.read(this.file.path, into, position)
  }

  private corrupt(): Error {
    return this.store.scratch.fail(new CorruptScratchError(this.file.path))
  }
}

/** A file's blocks as a stream of bytes. */
export async function* readBlocks(store: BlockStore, file: BlockFile): AsyncGenerator<Buffer> {
  for (const reader = new BlockReader(store, file); reader.position < file.bytes; ) yield reader.nextToKeep()
}
