import type { Block } from './block.js'
import { INPUT_AT, OUTPUT_AT, sharedKernelWith } from './shared-instance.js'

/** A block whose neighbouring numbers of one key have been folded. It lies in the shared instance. */
interface FoldedBlock extends Block {
  /** Where its last record starts. */
  readonly lastAt: number
  /** How many records were folded, and into how many. */
  readonly records: number
  readonly groups: number
  /** Whether some key still has several records. */
  readonly hasRepeats: boolean
}

/** Folds a sorted block, unless it is too long. With NO_FOLD, it only finds whether keys repeat. */
export function foldBlock(block: Block, fold: number): FoldedBlock | undefined {
  const kernel = sharedKernelWith(block)
  if (!kernel) return undefined
  const { exports } = kernel
  const end = exports.foldBlock(INPUT_AT, INPUT_AT + block.end - block.start, fold, OUTPUT_AT)
  return {
    ...kernel.block(OUTPUT_AT, end),
    lastAt: exports.lastFolded.value,
    records: exports.foldedRecords.value,
    groups: exports.foldedGroups.value,
    hasRepeats: exports.repeatsLeft.value > 0,
  }
}
