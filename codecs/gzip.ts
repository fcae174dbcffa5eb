import { bgzfSplitting, writeBgzf } from './bgzf.js'
import { decoding, startsLike } from './byte-reader.js'
import type { Codec } from './codec.js'
import { deflateBlocks } from './deflate.js'
import { inBackground } from './flow.js'
import { GZIP_MAGIC, readMembers } from './gzip-members.js'

/** gzip. It is written as BGZF, which any gzip reader accepts and which can be split. */
export const gzip: Codec = {
  name: 'gzip',
  extensions: ['.gz', '.gzip', '.bgz'],
  recognise: (head) => startsLike(head, GZIP_MAGIC),
  decompress: (stored) => inBackground(decoding('gzip', stored, readMembers)),
  compress: writeBgzf,
  blocks: deflateBlocks,
  splitting: bgzfSplitting,
}
