import type { ByteReader } from './byte-reader.js'
import { isSkippable, SKIPPABLE_HEADER_BYTES } from './signatures.js'

/** Skips the skippable frames of a zstd or LZ4 file, and says whether anything follows. */
export async function nextFrame(reader: ByteReader): Promise<boolean> {
  while (isSkippable(await reader.peek(SKIPPABLE_HEADER_BYTES))) {
    await reader.skip((await reader.take(SKIPPABLE_HEADER_BYTES)).readUInt32LE(4))
  }
  return !(await reader.atEnd())
}
