// xz, by XZ Embedded as xz-decompress compiles it to WebAssembly.
// Each open file has an instance of its own, which is called directly: see private-apis.ts.

import { createRequire } from 'node:module'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { type ByteReader, decoding } from './byte-reader.js'
import type { ByteStream } from './codec.js'
import { cutShort, damaged, garbage, unsupported } from './damage.js'
import { XZ_EXPORTS, XZ_LOADER, type XzExports } from './private-apis.js'
import { MAGIC } from './signatures.js'

const STREAM_HEADER_BYTES = 12
const REMEDY = 'pipe it through xz -dc'

const STATUS = { ok: 0, ended: 1, dictionaryTooLarge: 4, notXz: 5, unknownOptions: 6, stalled: 8 }

// The context's 32-bit fields.
const FIELD = { bufferBytes: 0, input: 1, inputUsed: 2, inputBytes: 3, output: 4, outputBytes: 5 }

// An instance never gives memory back, so the last one used is kept only until the next full collection.
let idle: WeakRef<XzExports> | undefined
let lastLoad = Promise.resolve()

async function borrowInstance(): Promise<XzExports> {
  const reused = idle?.deref()
  idle = undefined
  if (reused) return reused
  const loader = XZ_LOADER.assertIn(createRequire(import.meta.url)('xz-decompress').XzReadableStream)
  // Each call leaves its instance in one shared field, so calls take turns.
  const loaded = lastLoad.then(async () => {
    await loader._getModuleInstance()
    const instance = loader._moduleInstance
    loader._moduleInstance = undefined
    return XZ_EXPORTS.assertIn(instance?.exports)
  })
  lastLoad = loaded.then(
    () => {},
    () => {},
  )
  return loaded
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

async function* decode(reader: ByteReader, library: XzExports, context: number): AsyncGenerator<Buffer> {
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
