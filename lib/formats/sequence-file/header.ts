// A SequenceFile's header, and the pieces that its records are read in.

import { gunzipSync, inflateSync } from 'node:zlib'
import type { ByteStream } from '../../../codecs/codec.js'
import { codecNamed } from '../../../codecs/registry.js'
import { codeOf, messageOf } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import {
  SEQUENCE_MAGIC,
  type SequenceCompression,
  SYNC_ESCAPE,
  SYNC_MARKER_BYTES,
} from '../../bytes/sequence-file.js'
import { readVint, vintBytes } from '../../bytes/writables.js'
import type { ByteCursor } from '../../input/byte-cursor.js'
import { DamageError, FormatError, type SplitSource } from '../../input/format.js'

const MAX_HEADER_BYTES = 16 << 20

/** Hadoop's codec classes whose names are not Riffle's. */
const CODEC_NAMES = new Map([
  ['default', 'deflate'],
  ['lz4', 'hadoop-lz4'],
  ['zstandard', 'zstd'],
])

/** A stream costs far more to set up than one record's value does to inflate. */
const SYNC_INFLATERS = new Map([
  ['deflate', inflateSync],
  ['gzip', gunzipSync],
])

/** What a header says. */
export interface SequenceHeader {
  readonly keyClass: string
  readonly valueClass: string
  readonly compression: SequenceCompression
  readonly codecClass: string
  /** With its escape. */
  readonly sync: Buffer
}

/** The error for damage at a cursor. */
export function damageAt({ offset }: Pick<ByteCursor, 'offset'>, problem: string): DamageError {
  return new DamageError(`this SequenceFile is damaged: ${problem}.`, { offset })
}

/** Buffers the next `count` bytes, or throws. */
export async function fillOrThrow(cursor: ByteCursor, count: number): Promise<void> {
  if (!(await cursor.fill(count))) throw damageAt(cursor, 'it is cut short, or a length in it is wrong')
}

/** The next `count` bytes. They last until the cursor is next used. */
export async function take(cursor: ByteCursor, count: number): Promise<Buffer> {
  await fillOrThrow(cursor, count)
  const bytes = cursor.bytes.subarray(0, count)
  cursor.skip(count)
  return bytes
}

/** The next vint, which is a length or a count. */
export async function takeCount(cursor: ByteCursor): Promise<number> {
  await fillOrThrow(cursor, 1)
  const count = Number(readVint(await take(cursor, vintBytes(cursor.bytes[0])), 0))
  if (count < 0) throw damageAt(cursor, 'a length is negative')
  return count
}

/** Reads the header at the start of a file, unless the file is empty. */
export async function readHeader(cursor: ByteCursor): Promise<SequenceHeader | undefined> {
  if (!(await cursor.fill(1))) return undefined
  await cursor.fill(SEQUENCE_MAGIC.length)
  if (!'SEQ'.startsWith(cursor.bytes.toString('latin1', 0, 3)))
    throw new FormatError('this is not a SequenceFile. Read it with another input format.')
  const magic = await take(cursor, SEQUENCE_MAGIC.length)
  if (!magic.equals(SEQUENCE_MAGIC))
    throw new FormatError(`this SequenceFile is version ${magic[3]}, and Riffle reads only version 6.`)

  async function text(): Promise<string> {
    const length = await takeCount(cursor)
    if (cursor.offset + length > MAX_HEADER_BYTES) throw damageAt(cursor, 'its header does not end')
    return (await take(cursor, length)).toString()
  }
  const keyClass = await text()
  const valueClass = await text()
  const [compressed, blocks] = await take(cursor, 2)
  const codecClass = compressed ? await text() : ''
  for (let texts = 2 * (await take(cursor, 4)).readUInt32BE(); texts > 0; texts--) await text()
  const sync = Buffer.concat([SYNC_ESCAPE, await take(cursor, SYNC_MARKER_BYTES)])
  return {
    keyClass,
    valueClass,
    codecClass,
    sync,
    compression: compressed ? (blocks ? 'block' : 'record') : 'none',
  }
}

/** Decompresses the values or parts of one file. `offset` is where damage is reported. */
export interface Decompressor {
  /** Gives undefined once it passes `maxBytes`. */
  whole(stored: Buffer, maxBytes: number, offset: number): Promise<Buffer | undefined>
  /** For what is too large to hold. A piece of `stored` need only last until the next. */
  inPieces(stored: ByteStream | Iterable<Buffer>, offset: number): ByteStream
}

/** The expander for a codec class. `FooCodec` is looked up as `foo`, among the job's codecs too. */
export function decompressorFor(codecClass: string, { codecs }: SplitSource): Decompressor {
  const short = codecClass
    .slice(codecClass.lastIndexOf('.') + 1)
    .replace(/Codec$/, '')
    .toLowerCase()
  const name = CODEC_NAMES.get(short) ?? short
  const codec = codecNamed(name, codecs)
  if (!codec) {
    const advice = `Add a codec named ${describe(name)} to the job's codecs.`
    throw new FormatError(`this SequenceFile is compressed with ${describe(codecClass)}. ${advice}`)
  }
  const inflate = codecs.includes(codec) ? undefined : SYNC_INFLATERS.get(codec.name)

  const unreadable = (error: unknown, offset: number) =>
    damageAt({ offset }, `what is here cannot be read as ${codec.name}: ${messageOf(error)}`)

  const inPieces: Decompressor['inPieces'] = async function* (stored, offset) {
    try {
      yield* codec.decompress(copiesOf(stored))
    } catch (error) {
      throw unreadable(error, offset)
    }
  }

  async function whole(stored: Buffer, maxBytes: number, offset: number) {
    try {
      if (inflate) return inflate(stored, { maxOutputLength: maxBytes })
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined
      throw unreadable(error, offset)
    }
    const chunks: Buffer[] = []
    let length = 0
    for await (const chunk of inPieces([stored], offset)) {
      length += chunk.length
      if (length > maxBytes) return undefined
      chunks.push(chunk)
    }
    return Buffer.concat(chunks)
  }
  return { whole, inPieces }
}

async function* copiesOf(pieces: ByteStream | Iterable<Buffer>): ByteStream {
  for await (const piece of pieces) yield Buffer.from(piece)
}
