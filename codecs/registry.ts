// Finds the codec for a name, an output path or a file's first bytes. A job's own codecs come first.

import type { Codec } from './codec.js'
import { gzip } from './gzip.js'
import { lz4 } from './lz4.js'

const BUILT_IN: readonly Codec[] = [gzip, lz4]

/** The codec with this name, or with this extension less its dot. */
export function codecNamed(name: string, own: readonly Codec[] = []): Codec | undefined {
  const wanted = name.toLowerCase()
  const among = (codecs: readonly Codec[]) =>
    codecs.find((codec) => codec.name.toLowerCase() === wanted) ??
    codecs.find((codec) => codec.extensions.some((extension) => extension.toLowerCase() === `.${wanted}`))
  return among(own) ?? among(BUILT_IN)
}

/** The name of every codec, for messages. */
export function codecNames(own: readonly Codec[] = []): string[] {
  return [...new Set([...own, ...BUILT_IN].map((codec) => codec.name))]
}

/** The codec that an output file of this name should be written with. */
export function codecForExtension(path: string, own: readonly Codec[] = []): Codec | undefined {
  return [...own, ...BUILT_IN].find((codec) => hasExtension(path, codec))
}

/** The codec of a file that starts with `head`, or undefined if the file is not compressed. */
export function detectCodec(path: string, head: Buffer, own: readonly Codec[] = []): Codec | undefined {
  if (head.length === 0) return undefined
  return [...own, ...BUILT_IN].find((codec) => codec.recognise?.(head) ?? hasExtension(path, codec))
}

function hasExtension(path: string, codec: Codec): boolean {
  const name = path.toLowerCase()
  return codec.extensions.some((extension) => name.endsWith(extension.toLowerCase()))
}
