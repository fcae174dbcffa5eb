// A SequenceFile's header, and the primitives that it and the records are read with.

import {
  SEQUENCE_MAGIC,
  type SequenceCompression,
  SYNC_ESCAPE,
  SYNC_MARKER_BYTES,
} from '../../bytes/sequence-file.js'
import { readVint, vintBytes } from '../../bytes/writables.js'
import type { ByteCursor } from '../../input/byte-cursor.js'
import { DamageError, FormatError } from '../../input/format.js'

const MAX_HEADER_BYTES = 16 << 20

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

/** The next `count` bytes. They are valid until the cursor is next used. */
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
