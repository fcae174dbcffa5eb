// Inflates on the calling thread. When every core is busy, the thread pool adds no speed, and handing each
// chunk to it and back costs as much again as inflating it.
//
// This drives an engine's handle as node:zlib's own synchronous calls do: see private-apis.ts. Between two inputs,
// an engine can switch from either way to the other.

import type { Transform } from 'node:stream'
import { createInflateRaw, type Zlib } from 'node:zlib'
import { CHUNK_BYTES } from './flow.js'
import { ZLIB_HANDLE } from './private-apis.js'

const NO_FLUSH = 0

let isSupported: boolean | undefined

/** Whether this Node's handles work as `inflateInPlace` expects. */
export function canInflateInPlace(): boolean {
  isSupported ??= inflatesSample()
  return isSupported
}

/** A handle that had the right members, but counted differently, would corrupt data. */
function inflatesSample(): boolean {
  const engine = createInflateRaw()
  const input = Buffer.from('\x4b\x04\x00unread') // 'a', deflated, and more
  const output = Buffer.alloc(3)
  try {
    if (!ZLIB_HANDLE.isIn(engine)) return false
    engine._handle.writeSync(NO_FLUSH, input, 0, input.length, output, 0, output.length)
    const [freeBytes, unreadBytes] = engine._writeState
    return output.toString() === 'a\0\0' && freeBytes === 2 && unreadBytes === 'unread'.length
  } catch {
    return false
  } finally {
    engine.destroy()
  }
}

/** Yields all that `input` gives, and returns whether the stream ended within it. On damage, `engine.errored` is set. */
export function* inflateInPlace(engine: Transform & Zlib, input: Buffer): Generator<Buffer, boolean> {
  const internals = ZLIB_HANDLE.assertIn(engine)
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
