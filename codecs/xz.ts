// xz, by XZ Embedded as xz-decompress compiles it to WebAssembly.
//
// The package's own stream holds a lock for the whole thread, so that a second file would wait for the
// first, and it drops the output before an error. We give each open file an instance, and call it ourselves.

import { createRequire } from 'node:module'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { type ByteReader, decoding } from './byte-reader.js'
import type { ByteStream } from './codec.js'
import { cutShort, damaged, garbage, unsupported } from './damage.js'
import { MAGIC } from './signatures.js'

interface Library {
  readonly memory: { readonly buffer: ArrayBuffer }
  create_context(): number
  destroy_context(context: number): void
  /** No bytes at all means that the file has ended. */
  supply_input(context: number, bytes: number): void
  get_next_output(context: number): number
}

interface Loader {
  _getModuleInstance(): Promise<void>
  _moduleInstance?: { exports: Library }
}

const STREAM_HEADER_BYTES = 12
const REMEDY = 'pipe it through xz -dc'

const STATUS = { ok: 0, ended: 1, dictionaryTooLarge: 4, notXz: 5, unknownOptions: 6, stalled: 8 }

// The context's 32-bit fields.
const FIELD = { bufferBytes: 0, input: 1, inputUsed: 2, inputBytes: 3, output: 4, outputBytes: 5 }

// An instance never gives memory back, so the last one used is kept only until the next full collection.
let idle: WeakRef<Library> | undefined

async function borrowInstance(): Promise<Library> {
  const reused = idle?.deref()
  idle = undefined
  if (reused) return reused
  const loader: Loader = createRequire(import.meta.url)('xz-decompress').XzReadableStream
  // Each call leaves its instance in one shared field. Two that finish together must not take the same one.
  for (;;) {
    await loader._getModuleInstance()
    const instance = loader._moduleInstance
    loader._moduleInstance = undefined
    if (instance) return instance.exports
  }
}

function failure(status: number, at: number): Error {
  switch (status) {
    case STATUS.stalled:
      return cutShort('xz', at)
    case STATUS.notXz:
      return garbage('xz', at - STREAM_HEADER_BYTES)
    case STATUS.dictionaryTooLarge:
      return unsupported('xz', 'a dictionary over 64 MiB', REMEDY)
    case STATUS.unknownOptions:
      return unsupported('xz', 'a SHA-256 check or a filter other than LZMA2', REMEDY)
    default:
      return damaged('xz', at, 'bad data or checksum')
  }
}

async function* decode(reader: ByteReader, library: Library, context: number): AsyncGenerator<Buffer> {
  // The view is made afresh, because the memory moves when it grows.
  const fields = () => new Uint32Array(library.memory.buffer, context, 6)
  const bufferBytes = fields()[FIELD.bufferBytes]
  const unusedBytes = () => fields()[FIELD.inputBytes] - fields()[FIELD.inputUsed]
  let outputWasFull = false
  for (;;) {
    if (unusedBytes() === 0 && !outputWasFull) {
      const input = (await reader.peek()).subarray(0, bufferBytes)
      new Uint8Array(library.memory.buffer).set(input, fields()[FIELD.input])
      library.supply_input(context, input.length)
      reader.advance(input.length)
    }
    const status = library.get_next_output(context)
    const plain = Buffer.from(
      new Uint8Array(library.memory.buffer, fields()[FIELD.output], fields()[FIELD.outputBytes]),
    )
    fields()[FIELD.outputBytes] = 0
    outputWasFull = plain.length === bufferBytes
    if (plain.length > 0) {
      yield plain
      await nextTurn()
    }
    if (status === STATUS.ended) return
    if (status !== STATUS.ok) throw failure(status, reader.position - unusedBytes())
  }
}

async function* readStreams(reader: ByteReader): AsyncGenerator<Buffer> {
  if (await reader.atEnd()) return
  await reader.expect(MAGIC.xz)
  const library = await borrowInstance()
  const context = library.create_context()
  try {
    yield* decode(reader, library, context)
  } finally {
    library.destroy_context(context)
    idle = new WeakRef(library)
  }
}

/** Reads every stream. */
export function decompress(stored: ByteStream): ByteStream {
  return decoding('xz', stored, readStreams)
}
