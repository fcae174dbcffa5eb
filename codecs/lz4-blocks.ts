// LZ4 blocks for spills, from lz4-napi: the plain size as u32le, then raw LZ4.
//
// lz4-napi frees no result until its thread's event loop turns, and one call to `reduce` can read
// gigabytes without a turn. So after a few megabytes without one, blocks go to a sidecar
// thread, whose loop turns after every one.

import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import { addOn } from './add-ons.js'
import type { BlockCodec } from './codec.js'

type Operation = 'compressSync' | 'uncompressSync'

const MAX_UNFREED_BYTES = 6 << 20
const SIDECAR_TIMEOUT_MS = 120_000
const WAITING = -1
const FAILED = -2

// Inline, so that it needs no file of its own when the engine is bundled.
const SIDECAR_SOURCE = `(async () => {
  const { parentPort, workerData: { library, reply } } = await import('node:worker_threads')
  const lz4 = (await import('node:module')).createRequire(library)(library)
  parentPort.on('message', ({ operation, shared, length }) => {
    try {
      const bytes = Buffer.from(shared)
      const result = lz4[operation](bytes.subarray(0, length))
      bytes.set(result)
      Atomics.store(reply, 0, result.length)
      // Results are freed by a collection, and nothing else here makes the garbage that starts one.
      globalThis.garbage = new Array(Math.min(result.length >> 3, 16000))
    } catch {
      Atomics.store(reply, 0, ${FAILED})
    }
    Atomics.notify(reply, 0)
  })
})()`

class Sidecar {
  private readonly reply = new Int32Array(new SharedArrayBuffer(4))
  private readonly thread: Worker
  private shared = Buffer.from(new SharedArrayBuffer(1 << 18))

  constructor(library: string) {
    this.thread = new Worker(SIDECAR_SOURCE, {
      eval: true,
      execArgv: [],
      workerData: { library, reply: this.reply },
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
    this.thread.unref()
  }

  call(operation: Operation, input: Buffer, resultBytes: number): Buffer {
    const needed = Math.max(input.length, resultBytes)
    if (needed > this.shared.length) this.shared = Buffer.from(new SharedArrayBuffer(2 * needed))
    this.shared.set(input)
    Atomics.store(this.reply, 0, WAITING)
    this.thread.postMessage({ operation, shared: this.shared.buffer, length: input.length })
    // The notice for the block before may arrive late, so a wake-up alone proves nothing.
    while (Atomics.wait(this.reply, 0, WAITING, SIDECAR_TIMEOUT_MS) === 'ok');
    const length = Atomics.load(this.reply, 0)
    if (length < 0) throw new Error('the LZ4 thread failed on a block')
    return this.shared.subarray(0, length)
  }
}

let sidecar: Sidecar | undefined
let unfreedBytes = 0

/** Loads lz4-napi and returns its block calls, which may be called any number of times without a turn of the event loop. */
export function lz4Blocks(): BlockCodec {
  const lz4 = addOn('lz4-napi')

  function call(operation: Operation, input: Buffer, resultBytes: number): Buffer {
    if (unfreedBytes > MAX_UNFREED_BYTES) {
      sidecar ??= new Sidecar(createRequire(import.meta.url).resolve('lz4-napi'))
      return sidecar.call(operation, input, resultBytes)
    }
    if (unfreedBytes === 0) {
      setImmediate(() => {
        unfreedBytes = 0
      })
    }
    unfreedBytes += resultBytes
    return lz4[operation](input)
  }

  return {
    compress: (plain) => call('compressSync', plain, Math.ceil(plain.length * 1.01) + 32),
    decompress: (stored, plainBytes) => call('uncompressSync', stored, plainBytes),
  }
}
