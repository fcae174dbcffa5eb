// From a split of a stored file to the source that a format reads.

import { type ByteStream, type Codec, HEAD_BYTES, type SplitChunk } from '../../codecs/codec.js'
import { detectCodec } from '../../codecs/registry.js'
import { asUtf8 } from './as-utf8.js'
import { FormatError, type InputFormat, reportingDamage } from './format.js'
import { opensAsText, peek } from './peek.js'
import { type FileAccount, type InputFile, newAccount, type Split, wholeFile } from './split.js'
import { storedBytes, storedHead } from './stored-bytes.js'

const NEWLINE = Buffer.from('\n')

/** What decides how stored bytes become plain ones. */
export interface OpenOptions {
  /** A canonical label, as `TextDecoder` gives. */
  readonly encoding: string
  readonly codecs: readonly Codec[]
  /** The bytes of a file that `isStream`. */
  openStream?(file: InputFile): ByteStream
}

/** A split's decompressed bytes and their bounds, as `SplitSource` describes them. */
export interface OpenedSplit {
  readonly bytes: ByteStream
  readonly start: number
  end: number
  /** Set if `end` will not change as the bytes are read. */
  readonly isEndKnown?: boolean
  readonly isPipe?: boolean
  /** False in a later split of a compressed file, where offsets count from the split's own start. */
  readonly offsetsAreAbsolute: boolean
  /** Known only at the start of a file of text. Unless it is UTF-8, offsets count the converted bytes. */
  readonly encoding?: string
}

type Traits = Pick<InputFormat, 'text' | 'delimiter'>

/** Opens a split, and notes in `account` what it finds and how many stored bytes it has read. */
export async function openSplit(
  split: Split,
  format: Traits,
  options: OpenOptions,
  account: FileAccount = newAccount(split),
): Promise<OpenedSplit> {
  return decodeSplit(await decompressSplit(split, format, options, account), format, options, account)
}

/** The first half of `openSplit`: finds the codec, and undoes it. */
export async function decompressSplit(
  split: Split,
  format: Traits,
  options: OpenOptions,
  account: FileAccount,
): Promise<OpenedSplit> {
  const { file, start } = split
  const isLast = split.end >= file.size
  const bounds = { end: Infinity }
  const count = (bytes: number) => {
    account.bytes = Math.min(file.isStream ? Infinity : split.end - start, account.bytes + bytes)
  }

  const stream =
    file.isStream && options.openStream
      ? await peek(counting(options.openStream(file), count), HEAD_BYTES, opensAsText)
      : null
  const head = file.isPlain ? undefined : (stream?.head.subarray(0, HEAD_BYTES) ?? (await storedHead(file)))
  const codec = head && detectCodec(file.name, head, options.codecs)
  account.codec = codec?.name ?? null

  const delimiter = format.text && !codec ? (format.delimiter ?? NEWLINE) : undefined
  const stored = (from: number) => stream?.bytes ?? storedBytes(file, from, delimiter, count, split.end)
  let plain: ByteStream
  if (!codec) {
    plain = stored(start)
    if (!isLast) bounds.end = split.end
  } else if (start === 0 && isLast) {
    plain = reportingDamage(codec.name, codec.decompress(stored(0)))
  } else if (codec.splitting) {
    const chunks = codec.splitting.read({ size: file.size, read: stored }, start, split.end)
    plain = reportingDamage(codec.name, markingEnd(chunks, bounds))
  } else {
    throw new FormatError(`a ${codec.name} file can only be read whole, not in splits.`)
  }

  return Object.assign(bounds, {
    bytes: plain,
    start: codec ? 0 : start,
    isPipe: file.isStream,
    isEndKnown: !codec || (start === 0 && isLast),
    offsetsAreAbsolute: start === 0 || !codec,
  })
}

/** The second half: if the split begins a file of text, drops a leading hole and a BOM, and converts it to UTF-8. */
export async function decodeSplit(
  plain: OpenedSplit,
  format: Traits,
  options: OpenOptions,
  account?: FileAccount,
): Promise<OpenedSplit> {
  if (!format.text || !plain.offsetsAreAbsolute || plain.start > 0) return plain
  const { bytes, holeBytes, markBytes, encoding } = await asUtf8(
    plain.bytes,
    options.encoding,
    format.delimiter,
    plain.isPipe,
  )
  if (account) account.holeBytes = holeBytes
  // Not a copy, because `end` may still be set.
  return Object.assign(plain, { bytes, start: holeBytes + markBytes, encoding })
}

/** A whole file's decompressed bytes, as a format with these traits is given them. */
export async function* plainBytes(file: InputFile, format: Traits, options: OpenOptions): ByteStream {
  yield* (await openSplit(wholeFile(file), format, options)).bytes
}

async function* counting(bytes: ByteStream, count: (bytes: number) => void): ByteStream {
  for await (const chunk of bytes) {
    count(chunk.length)
    yield chunk
  }
}

async function* markingEnd(chunks: AsyncIterable<SplitChunk>, bounds: { end: number }): ByteStream {
  let offset = 0
  for await (const { bytes, owned } of chunks) {
    if (!owned) bounds.end = Math.min(bounds.end, offset)
    offset += bytes.length
    yield bytes
  }
}
