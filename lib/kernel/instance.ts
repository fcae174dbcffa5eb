// An instance of the kernel, with a memory of its own. WebAssembly memory never shrinks, so each piece of work has
// an instance, and gives the memory back by dropping it. We never grow one either, which would detach its views:
// work that needs more moves to a larger instance. Pages that are never touched are not resident.

import { readFileSync } from 'node:fs'
import { engineFile } from '../base/engine-files.js'
import { RiffleError } from '../base/errors.js'
import { formatBytes } from '../base/text.js'
import type { Block, Memory } from './block.js'
import { PADDING_BYTES, STATIC_BYTES } from './constants.js'
import type { KernelExports } from './exports.js'

/** Node has this global, but only the browser's typings describe it. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer }
  Instance: new (module: object, imports: object) => { exports: KernelExports }
}

const PAGE_BYTES = 64 << 10
/** Addresses reach JavaScript as signed numbers. */
const MAX_BYTES = 2 ** 31 - PAGE_BYTES
const ALIGNMENT_BYTES = 64

let compiled: object | undefined

/** Hands out regions of a memory, one after another, each aligned to a cache line and padded. */
export class Layout {
  end = STATIC_BYTES

  /** Returns where the region starts. */
  region(bytes: number): number {
    const start = this.end
    this.end += aligned(bytes) + PADDING_BYTES
    return start
  }
}

/** Rounds up to a whole cache line. */
export function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT_BYTES) * ALIGNMENT_BYTES
}

function memoryOf(bytes: number) {
  if (bytes > MAX_BYTES) {
    throw new RiffleError(
      `Sorting would need ${formatBytes(bytes)} in one piece. Emit smaller keys and values.`,
    )
  }
  const pages = Math.ceil(bytes / PAGE_BYTES)
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages })
  } catch (cause) {
    throw new RiffleError(
      `Cannot reserve ${formatBytes(bytes)} of WebAssembly memory. ` +
        'Under `ulimit -v`, raise the limit, or start Node with --disable-wasm-trap-handler.',
      { cause },
    )
  }
}

/** The kernel's functions, and the memory that they work in. The first one compiles the module. */
export class Kernel implements Memory {
  readonly bytes: Buffer
  readonly view: DataView
  readonly exports: KernelExports

  constructor(bytes: number) {
    compiled ??= new WebAssembly.Module(readFileSync(engineFile('lib/kernel/kernel.wasm')))
    const memory = memoryOf(bytes)
    this.exports = new WebAssembly.Instance(compiled, { env: { memory } }).exports
    this.bytes = Buffer.from(memory.buffer)
    this.view = new DataView(memory.buffer)
  }

  /** A larger instance, whose memory begins as this one's first `usedBytes` do. */
  enlarged(bytes: number, usedBytes: number): Kernel {
    const larger = new Kernel(bytes)
    this.bytes.copy(larger.bytes, 0, 0, usedBytes)
    return larger
  }

  block(start: number, end: number): Block {
    return { bytes: this.bytes, view: this.view, start, end }
  }
}
