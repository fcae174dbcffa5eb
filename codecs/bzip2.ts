import { decoding, startsLike } from './byte-reader.js'
import { readSplit } from './bzip2-splits.js'
import { isStreamHeader, readStreams, STREAM_HEADER_BYTES } from './bzip2-streams.js'
import type { Codec } from './codec.js'

const BLOCK_START = Buffer.from('314159265359', 'hex')
const EMPTY_STREAM = Buffer.from('177245385090', 'hex')

// Everything up to the first block's CRC is printable ("BZh91AY&SY"). The byte after that CRC never is:
// it holds the top bits of an offset below 900,000.
const OFFSET_TOP_AT = 14
const MAX_OFFSET_TOP = 6

function recognise(head: Buffer): boolean {
  if (head.length <= STREAM_HEADER_BYTES) return /^BZh[1-9]?$/.test(head.toString('latin1'))
  if (!isStreamHeader(head)) return false
  const marker = head.subarray(STREAM_HEADER_BYTES)
  if (startsLike(marker, EMPTY_STREAM)) return true
  return startsLike(marker, BLOCK_START) && ((head.at(OFFSET_TOP_AT) ?? 0) & 0x7f) <= MAX_OFFSET_TOP
}

/** bzip2. */
export const bzip2: Codec = {
  name: 'bzip2',
  extensions: ['.bz2'],
  recognise,
  async *decompress(stored) {
    for await (const { bytes } of decoding('bzip2', stored, readStreams)) yield bytes
  },
  splitting: { applies: () => true, read: readSplit },
}
