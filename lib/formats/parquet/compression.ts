// A page's codec. Each is loaded when a page first needs it.

import { addOn } from '../../../codecs/add-ons.js'
import type { ByteStream } from '../../../codecs/codec.js'
import { once } from '../../base/once.js'
import { ByteInput } from './byte-input.js'
import { Malformed, Unsupported } from './faults.js'
import { lz4InPieces, snappyInPieces } from './long-blocks.js'
import { PageBytes } from './page-bytes.js'

const NAMES = ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW']
export const UNCOMPRESSED = 0
const HADOOP_HEADER_BYTES = 8

const snappy = once(() => addOn('snappy'))
const rawLz4 = once(() => import('../../../codecs/lz4-raw.js'))
const STREAMS = {
  GZIP: once(() => import('../../../codecs/gzip.js')),
  BROTLI: once(() => import('../../../codecs/brotli.js')),
  ZSTD: once(() => import('../../../codecs/zstd.js')),
  LZ4: once(() => import('../../../codecs/hadoop-lz4.js')),
}

/** A page's compressed part, as its header describes it. */
export interface Packed {
  readonly codec: number
  readonly storedBytes: number
  readonly plainBytes: number
}

const wrongSize = () => new Malformed('a page has another size than its header says')

/** Early writers differed on whether the codec LZ4 has Hadoop's framing, which opens with two sizes. */
function nameOf({ codec, storedBytes, plainBytes }: Packed, opening: Buffer): string {
  if (NAMES[codec] !== 'LZ4') return NAMES[codec] ?? `number ${codec}`
  const isFramed =
    opening.length >= HADOOP_HEADER_BYTES &&
    opening.readUInt32BE(0) <= plainBytes &&
    opening.readUInt32BE(4) <= storedBytes - HADOOP_HEADER_BYTES
  return isFramed ? 'LZ4' : 'LZ4_RAW'
}

async function decoded(name: string, stored: ByteStream): Promise<ByteStream> {
  if (name === 'UNCOMPRESSED') return stored
  if (name === 'SNAPPY') return snappyInPieces(stored)
  if (name === 'LZ4_RAW') return lz4InPieces(stored)
  if (!(name in STREAMS)) throw new Unsupported(`the codec ${name}`)
  return (await STREAMS[name as keyof typeof STREAMS]()).decompress(stored)
}

/** For a page that is too large to hold. `opening` is its first bytes. */
export async function* plainPieces(packed: Packed, opening: Buffer, stored: ByteStream): ByteStream {
  let total = 0
  for await (const piece of await decoded(nameOf(packed, opening), stored)) {
    total += piece.length
    if (total > packed.plainBytes) break
    yield piece
  }
  if (total !== packed.plainBytes) throw wrongSize()
}

async function* only(bytes: Buffer): ByteStream {
  yield bytes
}

async function unchecked(packed: Packed, stored: Buffer): Promise<Buffer> {
  const name = nameOf(packed, stored)
  // A page of nulls may have no bytes at all.
  if (stored.length === 0 || name === 'UNCOMPRESSED') return stored
  if (name === 'LZ4_RAW') return (await rawLz4()).decompressRaw(stored, packed.plainBytes)
  if (name !== 'SNAPPY') return new PageBytes(() => plainPieces(packed, stored, only(stored))).remainder()
  // The library allocates what the block claims. A copy belongs to V8, which frees it promptly.
  if (new ByteInput(stored).varint() !== packed.plainBytes) throw wrongSize()
  return snappy().uncompressSync(stored, { copyOutputData: true }) as Buffer
}

export async function plainWhole(packed: Packed, stored: Buffer): Promise<Buffer> {
  const plain = await unchecked(packed, stored)
  if (plain.length !== packed.plainBytes) throw wrongSize()
  return plain
}
