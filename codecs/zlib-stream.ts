// Drives node:zlib through exactly one deflate, zlib or Brotli stream, on the thread pool if a core is free.

import { pipeline, type Transform } from 'node:stream'
import type { Zlib } from 'node:zlib'
import { type ByteReader, decoding } from './byte-reader.js'
import type { ByteStream } from './codec.js'
import { cutShort, damaged } from './damage.js'
import { CHUNK_BYTES, Condition, inBackground, threadPool } from './flow.js'
import { canInflateInPlace, inflateInPlace } from './zlib-in-place.js'

type Engine = Transform & Zlib
type CreateEngine = (options: typeof ENGINE_OPTIONS) => Engine

// With so low a high-water mark, the engine never works while output waits inside it, where an error would drop it.
const ENGINE_OPTIONS = { chunkSize: CHUNK_BYTES, highWaterMark: 1 }

// node:zlib withholds the output of the call that meets damage. While a stream is short enough to keep,
// that output is recovered by decoding it again, approaching the damage in ever smaller steps.
const REPLAY_LIMIT_BYTES = 1 << 20
const REPLAY_STEPS = [512, 1]

/** The engine's own error, as distinct from one of its input. */
class EngineFailure extends Error {
  constructor(override readonly cause: NodeJS.ErrnoException) {
    super(cause.message)
  }
}

/** Yields the engine's output until its stream ends. It gets its next input only once it wants more. */
async function* run(engine: Engine, nextInput: () => Promise<Buffer>): AsyncGenerator<Buffer> {
  const output: Buffer[] = []
  const changed = new Condition()
  let state: 'needsInput' | 'working' | 'ended' | EngineFailure = 'needsInput'
  let fedBytes = 0
  const setState = (next: typeof state) => {
    state = next
    changed.notify()
  }
  engine.on('data', (chunk: Buffer) => {
    if (output.push(chunk) > 1) engine.pause()
    changed.notify()
  })
  engine.on('end', () => setState('ended'))
  engine.on('error', (error) => setState(new EngineFailure(error)))

  function feed(input: Buffer): void {
    state = 'working'
    fedBytes += input.length
    if (input.length === 0) return void engine.end()
    // Input left over means that the stream has ended, and the engine is about to say so.
    engine.write(
      input,
      () => state === 'working' && engine.bytesWritten === fedBytes && setState('needsInput'),
    )
  }

  function* feedInPlace(input: Buffer): Generator<Buffer> {
    fedBytes += input.length
    if (yield* inflateInPlace(engine, input)) state = 'ended'
    if (engine.errored) state = new EngineFailure(engine.errored)
  }

  try {
    for (;;) {
      const chunk = output.shift()
      if (chunk) yield chunk
      else if (typeof state === 'object') throw state
      else if (state === 'needsInput') {
        const input = await nextInput()
        const isDrained = output.length + engine.readableLength === 0
        if (!threadPool.hasIdleCore() && input.length > 0 && isDrained && canInflateInPlace())
          yield* feedInPlace(input)
        else feed(input)
      } else if (state === 'ended') return
      else {
        engine.resume()
        await changed.wait()
      }
    }
  } finally {
    engine.destroy()
  }
}

/** The plain bytes from `yieldedBytes` up to the damage, which lies beyond the first `validBytes` of `stored`. */
async function* replay(create: CreateEngine, stored: Buffer, validBytes: number, yieldedBytes: number) {
  for (const step of REPLAY_STEPS) {
    const engine = create(ENGINE_OPTIONS)
    const nextInput = async () =>
      stored.subarray(engine.bytesWritten, Math.max(validBytes, engine.bytesWritten + step))
    let plainBytes = 0
    try {
      for await (const chunk of run(engine, nextInput)) {
        plainBytes += chunk.length
        if (plainBytes > yieldedBytes)
          yield chunk.subarray(Math.max(0, chunk.length - (plainBytes - yieldedBytes)))
      }
    } catch (error) {
      if (!(error instanceof EngineFailure)) throw error
    }
    yieldedBytes = Math.max(yieldedBytes, plainBytes)
    validBytes = engine.bytesWritten
  }
}

/** Decodes the stream at the reader's position, and leaves the reader just past its end. */
export async function* decodeStream(reader: ByteReader, create: CreateEngine): AsyncGenerator<Buffer> {
  const engine = create(ENGINE_OPTIONS)
  const start = reader.position
  const catchUp = () => reader.advance(start + engine.bytesWritten - reader.position)
  let kept: Buffer[] | undefined = []
  let plainBytes = 0

  async function nextInput(): Promise<Buffer> {
    catchUp()
    const input = await reader.peek()
    if (engine.bytesWritten > REPLAY_LIMIT_BYTES) kept = undefined
    kept?.push(input)
    return input
  }

  try {
    for await (const chunk of run(engine, nextInput)) {
      plainBytes += chunk.length
      yield chunk
    }
    catchUp()
  } catch (error) {
    if (!(error instanceof EngineFailure)) throw error
    catchUp()
    if (error.cause.code === 'Z_BUF_ERROR') throw cutShort(reader.format, reader.position)
    if (kept) yield* replay(create, Buffer.concat(kept), engine.bytesWritten, plainBytes)
    const detail = error.message === 'incorrect data check' ? 'bad checksum' : error.message.toLowerCase()
    throw damaged(reader.format, reader.position, detail, error.cause)
  }
}

/** Decodes a file of streams laid end to end, of which node:zlib alone would read only the first. */
export function decodeStreams(
  format: string,
  stored: ByteStream,
  create: CreateEngine,
  checkStart?: (reader: ByteReader) => Promise<void>,
): ByteStream {
  async function* streams(reader: ByteReader) {
    while (!(await reader.atEnd())) {
      await checkStart?.(reader)
      yield* decodeStream(reader, create)
    }
  }
  return inBackground(decoding(format, stored, streams))
}

/** Compresses `plain` as one stream. */
export async function* encodeStream(plain: ByteStream, create: () => Engine): AsyncGenerator<Buffer> {
  // The callback has nothing to do: an error also destroys the engine, and so is thrown from here.
  yield* pipeline(plain, create(), () => {})
}
