// The one instance that a thread shares among stateless calls: bytes go in, and a result comes out.
// A result lasts only until the next such call, so its caller copies it at once.

import { BLOCK_BYTES, type Block } from './block.js'
import { Kernel, Layout } from './instance.js'

/** The most bytes that a call takes. */
export const INPUT_BYTES = 4 * BLOCK_BYTES

const layout = new Layout()
export const INPUT_AT = layout.region(INPUT_BYTES)
/** Scanning needs the most: two bounds and a line's number for each byte. */
export const OUTPUT_AT = layout.region(12 * INPUT_BYTES)

let kernel: Kernel | undefined
/** Weak, because a block keeps its whole arena alive. */
let loaded: WeakSet<Block> | undefined

/** The shared instance, for a caller that will fill its input. */
export function sharedKernel(): Kernel {
  loaded = undefined
  kernel ??= new Kernel(layout.end)
  return kernel
}

/** The shared instance with a block as its input, unless the block is too long. It is copied only once. */
export function sharedKernelWith(block: Block): Kernel | undefined {
  if (block.end - block.start > INPUT_BYTES) return undefined
  if (loaded?.has(block)) return kernel
  block.bytes.copy(sharedKernel().bytes, INPUT_AT, block.start, block.end)
  loaded = new WeakSet([block])
  return kernel
}
