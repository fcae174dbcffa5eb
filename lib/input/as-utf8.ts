// From a decompressed file to UTF-8 text. It may start with a byte order mark, or with a hole: the NULs that are
// left when a log is truncated while its writer keeps its offset.

import { describeBinary } from '../../codecs/binary-data.js'
import { type ByteStream, HEAD_BYTES } from '../../codecs/codec.js'
import { codeOf } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { FormatError } from './format.js'
import { opensAsText, peek } from './peek.js'

/** Fewer NULs than these at the start are data: they could begin UTF-16 or a binary header. */
const SHORTEST_HOLE = [0, 0, 0, 0]

const BYTE_ORDER_MARKS = [
  { encoding: 'utf-8', mark: [0xef, 0xbb, 0xbf] },
  { encoding: 'utf-16le', mark: [0xff, 0xfe] },
  { encoding: 'utf-16be', mark: [0xfe, 0xff] },
]

const ADVICE = new Map([
  ['a Parquet file', 'Read it with parquet(), or with --format parquet in a query.'],
  [
    'a tar archive',
    'To read its members, save it as a file named *.tar or *.tar.gz, or pipe it through tar -xO.',
  ],
  ['a zip archive', 'To read its members, save it as a file named *.zip. Or leave it out of the inputs.'],
])

/**
 * A whole file as UTF-8, how many bytes were dropped from its start, and the encoding that it is stored in.
 * `assumed` is the canonical label of an encoding, which a byte order mark overrules.
 */
export async function asUtf8(plain: ByteStream, assumed: string, delimiter?: Buffer, isPipe = false) {
  let { head, bytes } = await peek(plain, HEAD_BYTES, isPipe ? opensAsText : undefined)
  const startsWith = (prefix: number[]) => prefix.every((byte, at) => head[at] === byte)
  let holeBytes = 0
  if (startsWith(SHORTEST_HOLE) && !delimiter?.includes(0)) {
    const rest = afterHole(bytes, (count) => {
      holeBytes += count
    })
    ;({ head, bytes } = await peek(rest, HEAD_BYTES))
  }

  const marked = BYTE_ORDER_MARKS.find(({ mark }) => startsWith(mark))
  const markBytes = marked?.mark.length ?? 0
  const encoding = marked?.encoding ?? assumed
  const binary = encoding.startsWith('utf-16') ? undefined : describeBinary(head.subarray(0, HEAD_BYTES))
  if (binary) {
    await bytes.return()
    const advice =
      ADVICE.get(binary) ??
      message`Unpack it first, name its ${option('encoding')} or format, or leave it out of the inputs.`
    throw new FormatError(message`this is ${binary}, not text. ${advice}`)
  }
  const unmarked = marked ? skip(bytes, markBytes) : bytes
  const text = encoding === 'utf-8' ? unmarked : convert(unmarked, encoding)
  return { bytes: text, holeBytes, markBytes, encoding }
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
