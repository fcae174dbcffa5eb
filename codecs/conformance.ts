// The checks that every built-in codec passes, for anyone who writes another. They need no test runner.

import { type ByteStream, type Codec, HEAD_BYTES, type Splitting } from './codec.js'

/** A whole stored file, and what it decompresses to. */
export interface CodecSample {
  readonly stored: Buffer
  readonly plain: Buffer
  /** Lengths at which a cut leaves a whole file, such as between two members. Any other cut must throw. */
  readonly wholeAt?: readonly number[]
}

/** Settings of `checkCodec`. */
export interface CheckCodecOptions {
  /** Files to check besides those that the codec writes. A codec that only reads needs some. */
  readonly samples?: readonly CodecSample[]
  /** False if two files laid end to end are not one file. The codec must then refuse them. */
  readonly concatenates?: boolean
}

// Longer files are cut and chunked at a spread of places, not at every byte.
const SHORT_BYTES = 512
const SPREAD = 8

function ensure(condition: boolean, fault: string): asserts condition {
  if (!condition) throw new Error(fault)
}

async function* inChunks(bytes: Buffer, size = 64 << 10): AsyncGenerator<Buffer> {
  yield Buffer.alloc(0)
  for (let at = 0; at < bytes.length; at += size) yield Buffer.from(bytes.subarray(at, at + size))
}

/** Joins the chunks only at the end, which catches a codec that reuses a buffer it has handed on. */
async function attempt(stream: ByteStream): Promise<{ bytes: Buffer; error?: unknown }> {
  const chunks: Buffer[] = []
  try {
    for await (const chunk of stream) chunks.push(chunk)
    return { bytes: Buffer.concat(chunks) }
  } catch (error) {
    return { bytes: Buffer.concat(chunks), error }
  }
}

async function collect(stream: ByteStream): Promise<Buffer> {
  const { bytes, error } = await attempt(stream)
  if (error) throw error
  return bytes
}

/** Nothing, one byte, a few lines, and enough noise and repetition for several blocks of either kind. */
function plainSamples(): Buffer[] {
  const noise = Buffer.alloc(300_000)
  for (let at = 0, state = 1; at < noise.length; at++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0
    noise[at] = state >>> 24
  }
  const lines = Array.from({ length: 8 }, (_, line) => `line ${line} of a café's log\n`).join('')
  const long = Buffer.concat([noise, Buffer.alloc(900_000, lines)])
  return [Buffer.alloc(0), Buffer.from('a'), Buffer.from(lines), long]
}

const chunkSizes = (length: number) => (length <= SHORT_BYTES ? [1, 2, 7, SHORT_BYTES] : [4099, length])

function cutsOf(length: number): number[] {
  if (length <= SHORT_BYTES) return Array.from({ length: Math.max(0, length - 1) }, (_, at) => at + 1)
  // Odd, so that they miss the block boundaries of a format that has no end marker.
  return [
    ...Array.from({ length: SPREAD }, (_, part) => Math.floor((length * part) / SPREAD) | 1),
    length - 1,
  ]
}

async function checkChunking(codec: Codec, { stored, plain }: CodecSample): Promise<void> {
  if (stored.length > 0)
    ensure(codec.recognise?.(stored.subarray(0, HEAD_BYTES)) ?? true, 'it is not recognised')
  for (const size of chunkSizes(stored.length)) {
    const read = await collect(codec.decompress(inChunks(stored, size)))
    ensure(read.equals(plain), `read in chunks of ${size}, it gives other bytes`)
  }
}

async function checkCuts(codec: Codec, { stored, plain, wholeAt }: CodecSample): Promise<void> {
  for (const cut of cutsOf(stored.length)) {
    if (wholeAt?.includes(cut)) continue
    const { bytes, error } = await attempt(codec.decompress(inChunks(stored.subarray(0, cut))))
    ensure(bytes.equals(plain.subarray(0, bytes.length)), `cut to ${cut} bytes, it gives wrong bytes`)
    ensure(
      error !== undefined || bytes.length === plain.length,
      `cut to ${cut} bytes, it loses data with no error`,
    )
  }
}

async function checkConcatenation(codec: Codec, parts: CodecSample[], concatenates: boolean): Promise<void> {
  const stored = Buffer.concat(parts.map((part) => part.stored))
  const plain = Buffer.concat(parts.map((part) => part.plain))
  const { bytes, error } = await attempt(codec.decompress(inChunks(stored)))
  if (!concatenates) return ensure(error !== undefined || bytes.equals(plain), 'it loses data with no error')
  if (error) throw error
  ensure(bytes.equals(plain), 'it gives other bytes')
  if (codec.splitting) await checkSplitting(codec.splitting, { stored, plain })
}

async function checkSource(convert: (source: ByteStream) => ByteStream, input: Buffer): Promise<void> {
  const failure = new Error('the source failed')
  async function* failing() {
    yield input.subarray(0, input.length >> 1)
    throw failure
  }
  ensure((await attempt(convert(failing()))).error === failure, "the source's error is lost or changed")

  let open = false
  async function* watched() {
    open = true
    try {
      yield* inChunks(input, 4096)
    } finally {
      open = false
    }
  }
  for await (const _ of convert(watched())) break
  // A Node stream lets go of its source a little after it is destroyed.
  for (let waits = 0; open && waits < 100; waits++) await new Promise((resolve) => setTimeout(resolve, 10))
  ensure(!open, 'the source stays open when the consumer stops early')
}

async function checkSplitting(splitting: Splitting, { stored, plain }: CodecSample): Promise<void> {
  if (!splitting.applies(stored.subarray(0, HEAD_BYTES))) return
  const file = { size: stored.length, read: (start: number) => inChunks(stored.subarray(start)) }
  const splitSizes = [Math.ceil(file.size / 2), Math.ceil(file.size / 7)]
  for (const size of file.size <= SHORT_BYTES ? [1, ...splitSizes] : splitSizes) {
    let ownedBytes = 0
    for (let start = 0; start < file.size; start += size) {
      const split = `the split of ${size} bytes at ${start}`
      const first = ownedBytes
      let at = first
      for await (const { bytes, owned } of splitting.read(file, start, Math.min(start + size, file.size))) {
        ensure(bytes.equals(plain.subarray(at, at + bytes.length)), `${split} gives other bytes`)
        ensure(!owned || at === ownedBytes, `${split} owns bytes after some that it does not own`)
        at += bytes.length
        if (owned) ownedBytes = at
      }
      ensure(at === plain.length || at === first, `${split} cannot be read on to the end`)
    }
    ensure(
      ownedBytes === plain.length,
      `splits of ${size} bytes own ${ownedBytes} of ${plain.length} plain bytes`,
    )
  }
}

async function checkBlocks(codec: Codec): Promise<void> {
  const blocks = await codec.blocks?.()
  if (!blocks) return
  const plains = plainSamples().filter((plain) => plain.length > 0)
  const stored = plains.map((plain) => Buffer.from(blocks.compress(plain)))
  for (const [index, plain] of plains.entries()) {
    const read = blocks.decompress(stored[index], plain.length)
    ensure(plain.equals(read), `a block of ${plain.length} bytes comes back changed`)
  }
}

/** Checks that `codec` loses nothing. Rejects with the first check that it fails. */
export async function checkCodec(codec: Codec, options: CheckCodecOptions = {}): Promise<void> {
  if (typeof codec?.decompress !== 'function')
    throw new Error('checkCodec() takes a codec: an object with a name, extensions and decompress.')
  if (!isCheckOptions(options))
    throw new Error(
      'checkCodec() takes { samples, concatenates }: an array of { plain, stored }, and true or false.',
    )

  async function check(name: string, run: () => Promise<void>): Promise<void> {
    try {
      await run()
    } catch (cause) {
      const fault = cause instanceof Error ? cause.message : String(cause)
      throw new Error(`codec ${codec.name} fails the check of ${name}: ${fault}`, { cause })
    }
  }

  const samples = [...(options.samples ?? [])]
  const compress = codec.compress?.bind(codec)
  if (compress) {
    for (const plain of plainSamples()) {
      await check(`writing ${plain.length} bytes`, async () => {
        samples.push({ plain, stored: await collect(compress(inChunks(plain, chunkSizes(plain.length)[0]))) })
        await checkSource(compress, plain)
      })
    }
  }
  if (samples.length === 0) throw new Error(`codec ${codec.name} only reads, so checkCodec needs samples`)

  for (const sample of samples) {
    const file = `a file of ${sample.plain.length} plain bytes`
    await check(`reading ${file}`, () => checkChunking(codec, sample))
    await check(`cutting ${file}`, () => checkCuts(codec, sample))
    await check(`leaving ${file}`, () => checkSource((stored) => codec.decompress(stored), sample.stored))
    await check(`splitting ${file}`, async () => codec.splitting && checkSplitting(codec.splitting, sample))
  }
  const short = samples.filter(({ stored }) => stored.length <= SHORT_BYTES)
  for (const parts of [short, [...samples, ...samples]].filter((parts) => parts.length > 0)) {
    await check('concatenation', () => checkConcatenation(codec, parts, options.concatenates ?? true))
  }
  await check('spill blocks', () => checkBlocks(codec))
}

function isCheckOptions(options: CheckCodecOptions): boolean {
  if (Object.prototype.toString.call(options) !== '[object Object]') return false
  const { samples = [], concatenates = true, ...others } = options
  const isSample = (one?: CodecSample) => ArrayBuffer.isView(one?.plain) && ArrayBuffer.isView(one.stored)
  const hasSamples = Array.isArray(samples) && samples.every(isSample)
  return hasSamples && typeof concatenates === 'boolean' && Object.keys(others).length === 0
}
