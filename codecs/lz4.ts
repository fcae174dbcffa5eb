import type { Codec } from './codec.js'
import { lz4Blocks } from './lz4-blocks.js'

/** LZ4. */
export const lz4: Codec = {
  name: 'lz4',
  extensions: ['.lz4'],
  decompress() {
    throw new Error('LZ4 files cannot be read yet')
  },
  blocks: lz4Blocks,
}
