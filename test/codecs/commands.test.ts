import { describe, expect } from 'vitest'
import {
  chunked,
  collect,
  compress,
  decompress,
  detect,
  flipped,
  logText,
  noise,
  shell,
  testWith,
} from './helpers.js'

const plain = Buffer.concat([logText(200_000), noise(70_001), Buffer.alloc(300_000, 'a')])

describe('what the real commands write is read, twice over', () => {
  const commands = [
    'gzip',
    'pigz -i',
    'bgzip',
    'bzip2 -1',
    'lbzip2',
    'zstd',
    'zstd --long=27 --no-check',
    'xz -1',
    'xz -0 -T2 --block-size=100k -C crc32',
    'xz -0 -C none',
    'lz4',
    'lz4 -B4 -BD -BX',
    'lz4 -B4 --no-frame-crc',
    'lz4 -l',
    'pigz -z',
  ]
  for (const command of commands) {
    testWith(command)(command, async () => {
      const once = shell(`${command} -c`, plain)
      const stored = Buffer.concat([once, once])
      const read = await collect(detect('x.zz', stored).decompress(chunked(stored)))
      expect(read.equals(Buffer.concat([plain, plain]))).toBe(true)
    })
  }
})

describe('the real commands read what is written', () => {
  const readers = {
    gzip: 'gzip',
    pigz: 'gzip',
    bgzip: 'gzip',
    zstd: 'zstd',
    lz4: 'lz4',
    'pigz -z': 'deflate',
  }
  for (const [command, name] of Object.entries(readers)) {
    testWith(command)(command, async () => {
      for (const input of [plain, plain.subarray(0, 15), Buffer.alloc(0)]) {
        expect(shell(`${command} -dc`, await compress(name, input)).equals(input)).toBe(true)
      }
    })
  }
})

describe('what cannot be read is refused with a way out', () => {
  for (const [command, message] of [
    ['xz -0 -C sha256', /SHA-256.*xz -dc/],
    ['xz --x86 --lzma2=preset=0', /filter.*xz -dc/],
    ['zstd --long=28', /window.*zstd -dc --long/],
  ]) {
    testWith(command)(command, async () => {
      await expect(decompress(command.split(' ')[0], shell(command, plain))).rejects.toThrow(message)
    })
  }
})

describe('checksums are checked', () => {
  for (const name of ['gzip', 'zstd', 'lz4', 'xz']) {
    testWith(name)(name, async () => {
      // Noise is kept as it is, so nothing but a checksum can notice.
      const stored = flipped(shell(`${name} -1 -c`, noise(5000)), 2500)
      await expect(decompress(name, stored)).rejects.toThrow(/checksum/)
    })
  }
})
