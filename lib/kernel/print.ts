import type { Block } from './block.js'
import { INPUT_AT, OUTPUT_AT, sharedKernelWith } from './shared-instance.js'

/**
 * Prints a block's records from `start` on as lines, up to the first that the kernel cannot print in this style.
 * Returns where in the block that one starts.
 */
export function printRecords(
  out: { append(lines: Uint8Array): void },
  style: number,
  block: Block,
  start: number,
  prefixBytes: number,
): number {
  const kernel = sharedKernelWith(block)
  if (!kernel) return start
  const shift = INPUT_AT - block.start
  const end = kernel.exports.print(start + shift, block.end + shift, prefixBytes, style, OUTPUT_AT)
  if (end === OUTPUT_AT) return start
  out.append(kernel.bytes.subarray(OUTPUT_AT, end))
  return kernel.exports.secondResult.value - shift
}
