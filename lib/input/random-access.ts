// A file's size and its bytes at any offset, for a format that cannot work from a forward stream.

import { describe } from '../base/text.js'
import { FormatError } from './format.js'
import type { InputFile } from './split.js'
import { storedRange } from './stored-bytes.js'

/** Throws unless offsets in a file's content are offsets in the store. */
export function assertSeekable(file: InputFile, isCompressed: boolean, format: string): void {
  if (!file.isStream && !isCompressed) return
  const [what, advice] = file.isStream
    ? ['a pipe', 'Save it to a file']
    : ['a compressed file', 'Decompress it']
  throw new FormatError(
    `the ${format} format needs random access, which ${what} cannot give. ${advice} first.`,
  )
}

/** `length` bytes from `offset`, or fewer if the file, as it was listed, ends first. */
export async function readAt(file: InputFile, offset: number, length: number): Promise<Buffer> {
  // A format usually takes these from the file, so wrong ones are the file's fault.
  if (![offset, length].every((count) => Number.isSafeInteger(count) && count >= 0))
    throw new FormatError(`the format asked for ${describe(length)} bytes at offset ${describe(offset)}.`)
  const end = Math.min(file.size, offset + length)
  if (offset >= end) return Buffer.alloc(0)
  return storedRange(file, offset, end)
}
