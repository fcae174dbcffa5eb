// Inflates on the calling thread. When every core is busy, the thread pool adds no speed, and handing each
// chunk to it and back costs as much again as inflating it.
//
// node:zlib has no public call that is both synchronous and streaming, so this drives an engine's handle as
// its own synchronous calls do. Between two inputs, an engine can change from either way to the other.

import type { Transform } from 'node:stream'
import type { Zlib } from 'node:zlib'
import { CHUNK_BYTES } from './flow.js'

const NO_FLUSH = 0

interface Internals {
  bytesWritten: number
  readonly _writeState: readonly [freeOutput: number, unreadInput: number]
  readonly _handle: {
    writeSync(
      flush: number,
      from: Buffer,
      at: number,
      length: number,
      to: Buffer,
      toAt: number,
      room: number,
    ): void
  }
}

/** Yields all that `input` gives, and returns whether the stream ended within it. On damage, `engine.errored` is set. */
export function* inflateInPlace(engine: Transform & Zlib, input: Buffer): Generator<Buffer, boolean> {
  const internals = engine as unknown as Internals
  for (let at = 0; ; ) {
    const output = Buffer.allocUnsafe(CHUNK_BYTES)
    internals._handle.writeSync(NO_FLUSH, input, at, input.length - at, output, 0, output.length)
    if (engine.errored) return false
    const [freeBytes, unreadBytes] = internals._writeState
    internals.bytesWritten += input.length - unreadBytes - at
    at = input.length - unreadBytes
    if (freeBytes < output.length) yield output.subarray(0, output.length - freeBytes)
    if (freeBytes > 0) return unreadBytes > 0
  }
}
