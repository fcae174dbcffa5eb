// Folds the neighbouring records of each key into one, whose value is the combiner's state. The kernel folds
// numbers, and finds the blocks in which no key repeats. What is left is folded here, a record at a time.

import { readValue, writeValue } from '../bytes/values.js'
import type { Block, Blocks } from '../kernel/block.js'
import { foldBlock } from '../kernel/fold.js'
import { type Combiner, mergeStates } from './combiner.js'
import { keyLength, keyStart, RecordWriter, recordEnd, sharedLength } from './record.js'
import type { RunContext } from './run.js'

/** Sorted records, with one for each key. */
export class CombinedBlocks implements Blocks {
  private readonly out = new RecordWriter()
  private readonly folded = new RecordWriter()
  /** The first record of the current key, which the next record may also have. */
  private readonly open = new RecordWriter()
  /** How many records that key has had, and their state if they are more than one. */
  private openRecords = 0
  private state: unknown

  constructor(
    private readonly context: RunContext,
    private readonly input: Blocks,
    private readonly combiner: Combiner,
  ) {}

  next(): Block | undefined {
    const { out } = this
    out.clear()
    while (out.finishedAt === 0) {
      const block = this.input.next()
      if (!block) {
        this.closeKey()
        break
      }
      this.addBlock(block)
    }
    return out.asBlock()
  }

  private addBlock(given: Block): void {
    const result = foldBlock(given, this.combiner.fold)
    if (!result) {
      this.addEach(given, given.start, given.end)
      return
    }
    this.count(result.records, result.groups)
    // The job's combiner may use the kernel's shared instance too, so copy the result out of it.
    const { folded } = this
    folded.clear()
    folded.addRecords(result, result.start, result.end)
    const block = folded.asBlock() as Block
    const secondAt = recordEnd(block.view, 0)
    const lastAt = result.lastAt - result.start
    if (result.hasRepeats || lastAt <= secondAt) {
      this.addEach(block, 0, block.end)
      return
    }
    this.addEach(block, 0, secondAt)
    this.closeKey()
    this.out.addRecords(block, secondAt, lastAt)
    this.addEach(block, lastAt, block.end)
  }

  private addEach(block: Block, start: number, end: number): void {
    const { open } = this
    const { view } = block
    for (let at = start, next = 0; at < end; at = next) {
      next = recordEnd(view, at)
      const keyAt = keyStart(view, at)
      const keyBytes = keyLength(view, at)
      if (this.openRecords === 0 || !this.isOpenKey(view, keyAt, keyBytes)) {
        this.closeKey()
        open.addRecords(block, at, next)
      } else {
        if (this.openRecords === 1) this.state = readValue(open, keyStart(open.view, 0) + keyBytes, open.at)
        const combiner = this.combiner.ofKey?.(block.bytes[keyAt + keyBytes - 1]) ?? this.combiner
        this.state = mergeStates(combiner, this.state, readValue(block, keyAt + keyBytes, next))
      }
      this.openRecords++
    }
  }

  private isOpenKey(view: DataView, keyAt: number, keyBytes: number): boolean {
    const open = this.open.view
    return (
      keyBytes === keyLength(open, 0) &&
      sharedLength(view, keyAt, open, keyStart(open, 0), keyBytes) === keyBytes
    )
  }

  private closeKey(): void {
    const { open, out } = this
    if (this.openRecords === 1) out.addRecords(open, 0, open.at)
    if (this.openRecords > 1) {
      const keyAt = keyStart(open.view, 0)
      out.begin()
      out.copy(open, keyAt, keyAt + keyLength(open.view, 0))
      const valueAt = out.at
      writeValue(out, this.state)
      out.finish(valueAt)
      this.count(this.openRecords, 1)
    }
    open.clear()
    this.openRecords = 0
    this.state = undefined
  }

  private count(records: number, groups: number): void {
    this.context.metrics.count('COMBINE_INPUT_RECORDS', records)
    this.context.metrics.count('COMBINE_OUTPUT_RECORDS', groups)
  }
}
