import { pipeline } from 'node:stream'
import { createGunzip, createGzip } from 'node:zlib'
import type { Codec } from './codec.js'

/** gzip. */
export const gzip: Codec = {
  name: 'gzip',
  extensions: ['.gz'],
  recognise: (head) => head[0] === 0x1f && (head.length === 1 || head[1] === 0x8b),
  decompress: (stored) => pipeline(stored, createGunzip({ chunkSize: 256 << 10 }), () => {}),
  compress: (plain) => pipeline(plain, createGzip(), () => {}),
}
