// What stands between a decompressed file and its text: a hole, a byte order mark, another encoding.

import { describeBinary } from '../../codecs/binary-data.js'
import { type ByteStream, HEAD_BYTES } from '../../codecs/codec.js'
import { codeOf } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { FormatError } from './format.js'
import { peek } from './peek.js'

/** Fewer NULs than this at the start are data: they could begin UTF-16 or a binary header. */
const MIN_HOLE_BYTES = 4

const BYTE_ORDER_MARKS = [
  { encoding: 'utf-8', mark: Buffer.from([0xef, 0xbb, 0xbf]) },
  { encoding: 'utf-16le', mark: Buffer.from([0xff, 0xfe]) },
  { encoding: 'utf-16be', mark: Buffer.from([0xfe, 0xff]) },
]

/** A file's text, and how many bytes stood before it. */
export interface Text {
  readonly bytes: ByteStream
  readonly holeBytes: number
  readonly markBytes: number
  /** What the file is written in. Offsets in anything but UTF-8 count the converted bytes. */
  readonly encoding: string
}

/** A whole file as UTF-8. `assumed` is the canonical label of an encoding, which a byte order mark overrules. */
export async function asUtf8(plain: ByteStream, assumed: string, delimiter?: Buffer): Promise<Text> {
  let { head, bytes } = await peek(plain, HEAD_BYTES)
  let holeBytes = 0
  const startsWithHole =
    head[0] === 0 &&
    head.length >= MIN_HOLE_BYTES &&
    head.subarray(0, MIN_HOLE_BYTES).every((byte) => byte === 0)
  if (startsWithHole && !delimiter?.includes(0)) {
    const rest = afterHole(bytes, (count) => {
      holeBytes += count
    })
    ;({ head, bytes } = await peek(rest, HEAD_BYTES))
  }

  const marked = BYTE_ORDER_MARKS.find(
    ({ mark }) => head[0] === mark[0] && head.subarray(0, mark.length).equals(mark),
  )
  const markBytes = marked?.mark.length ?? 0
  const encoding = marked?.encoding ?? assumed
  const binary = encoding.startsWith('utf-16') ? undefined : describeBinary(head.subarray(0, HEAD_BYTES))
  if (binary) {
    await bytes.return()
    throw new FormatError(
      message`this is ${binary}, not text. Unpack it first, name its ${option('encoding')} or format, or leave it out of the inputs.`,
    )
  }
  const unmarked = marked ? skip(bytes, markBytes) : bytes
  return {
    bytes: encoding === 'utf-8' ? unmarked : convert(unmarked, encoding),
    holeBytes,
    markBytes,
    encoding,
  }
}

async function* afterHole(bytes: ByteStream, skipped: (count: number) => void): ByteStream {
  let inHole = true
  for await (const chunk of bytes) {
    let start = 0
    while (inHole && start < chunk.length && chunk[start] === 0) start++
    skipped(start)
    inHole &&= start === chunk.length
    if (!inHole) yield chunk.subarray(start)
  }
}

async function* skip(bytes: ByteStream, count: number): ByteStream {
  let left = count
  for await (const chunk of bytes) {
    if (chunk.length > left) yield chunk.subarray(left)
    left = Math.max(0, left - chunk.length)
  }
}

async function* convert(bytes: ByteStream, encoding: string): ByteStream {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true })
  let offset = 0
  try {
    for await (const chunk of bytes) {
      yield Buffer.from(decoder.decode(chunk, { stream: true }))
      offset += chunk.length
    }
    yield Buffer.from(decoder.decode())
  } catch (cause) {
    if (codeOf(cause) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause
    const problem = message`the text after byte ${offset} is not valid ${encoding}. Name the right one with ${option('encoding')}.`
    throw new FormatError(problem, undefined, { cause })
  }
}
