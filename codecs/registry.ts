// Finds the codec for a name, an output path or a file's first bytes. A job's own codecs come first.

import { isUtf8 } from 'node:buffer'
import { describeBinary, isParquet, UNKNOWN_BINARY } from './binary-data.js'
import { BUILT_IN } from './built-in.js'
import type { Codec } from './codec.js'

// The start of a magic number can also be text. Then only the file's name says that it is a truncated file.
const PRINTABLE_PREFIXES = new Map([
  ['bzip2', /^BZ?$/],
  ['zstd', /^(\(|[P-_](\*M?)?)$/],
])

const WHITE_SPACE = new Set(Buffer.from('\t\n\r\f'))

// Compressed data does not go this far without a control byte.
const UNMISTAKABLE_TEXT_BYTES = 64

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
  const recognises = (codec: Codec) => codec.recognise?.(head)
  const ownByName = own.find((codec) => !codec.recognise && hasExtension(path, codec))
  const byName = BUILT_IN.filter((codec) => hasExtension(path, codec))
  // zstd and LZ4 share their skippable frames, so the name settles a tie.
  const found = own.find(recognises) ?? ownByName ?? byName.find(recognises) ?? BUILT_IN.find(recognises)
  if (found) return found
  // Some writers end a Parquet file's name with the codec of its pages.
  if (isParquet(head)) return undefined
  const withoutMagic = byName.find((codec) => !codec.recognise)
  if (withoutMagic) return isPlainText(head) ? undefined : withoutMagic
  // With its magic number cut or damaged, it is still best described by the codec that it is named for.
  return byName.find(
    (codec) =>
      PRINTABLE_PREFIXES.get(codec.name)?.test(head.toString('latin1')) ||
      describeBinary(head) === UNKNOWN_BINARY,
  )
}

/** Whether a file named for a codec with no magic number is text all the same, as `example.com.br` may be. */
function isPlainText(head: Buffer): boolean {
  // Not ESC at the very start, which is how most Brotli streams begin.
  const isTextByte = (byte: number, at: number) =>
    byte >= 0x20 || (byte === 0x1b ? at > 0 : WHITE_SPACE.has(byte))
  const firstLine = head.subarray(0, head.includes(0x0a) ? head.indexOf(0x0a) : undefined)
  const hasLine = firstLine.length < head.length && isUtf8(firstLine)
  return head.every(isTextByte) && (hasLine || head.length >= UNMISTAKABLE_TEXT_BYTES)
}

function hasExtension(path: string, codec: Codec): boolean {
  const name = path.toLowerCase()
  return codec.extensions.some((extension) => name.endsWith(extension.toLowerCase()))
}
