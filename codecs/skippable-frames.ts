// zstd and LZ4 files may hold frames that readers pass over, and both use the same ones.
//   frame = 5? 2a 4d 18  length:u32le  bytes

import { type ByteReader, startsLike } from './byte-reader.js'

const MAGIC_TAIL = Buffer.from('2a4d18', 'hex')
const HEADER_BYTES = 8

const isSkippable = (bytes: Buffer) =>
  bytes[0] >> 4 === 5 && (bytes.length === 1 || startsLike(bytes.subarray(1), MAGIC_TAIL))

/** Whether `head` has `magic` after any skippable frames, or ends too soon to rule that out. */
export function opensWithFrame(head: Buffer, magic: Buffer): boolean {
  // The first three bytes of a skippable frame are printable, and so is the first of zstd's magic number.
  if (/^[ -~]*$/.test(head.toString('latin1', 0, 4))) return false
  let rest = head
  while (isSkippable(rest)) {
    if (rest.length < HEADER_BYTES) return true
    rest = rest.subarray(HEADER_BYTES + rest.readUInt32LE(4))
  }
  return rest.length === 0 || startsLike(rest, magic)
}

/** Passes over skippable frames, and says whether anything follows. */
export async function nextFrame(reader: ByteReader): Promise<boolean> {
  while (isSkippable(await reader.peek(HEADER_BYTES))) {
    await reader.skip((await reader.take(HEADER_BYTES)).readUInt32LE(4))
  }
  return !(await reader.atEnd())
}
