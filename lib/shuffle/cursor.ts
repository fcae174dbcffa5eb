import { ByteWriter } from '../bytes/byte-writer.js'
import type { Block, Blocks, Memory } from '../kernel/block.js'
import { keyLength, keyStart, sharedLength, valueLength } from './record.js'

const { bytes, view } = new ByteWriter(0)
const NO_BLOCK: Block = { bytes, view, start: 0, end: 0 }

/** Walks blocks a record at a time. The fields describe the current record until the next `step`. */
export class Cursor implements Memory {
  block = NO_BLOCK
  bytes = NO_BLOCK.bytes
  view = NO_BLOCK.view
  start = 0
  keyAt = 0
  valueAt = 0
  end = 0

  constructor(private readonly blocks: Blocks) {}

  /** Moves to the next record. False when none is left. */
  step(): boolean {
    if (this.end === this.block.end && !this.nextBlock()) return false
    this.moveTo(this.end)
    return true
  }

  /** Makes the record at `start` of the current block the current one. */
  moveTo(start: number): void {
    const { view } = this
    this.start = start
    this.keyAt = keyStart(view, start)
    this.valueAt = this.keyAt + keyLength(view, start)
    this.end = this.valueAt + valueLength(view, start)
  }

  /** Whether the current sort key begins with the content of `prefix`. */
  startsWith(prefix: ByteWriter): boolean {
    const length = prefix.at
    return (
      length <= this.valueAt - this.keyAt &&
      sharedLength(this.view, this.keyAt, prefix.view, 0, length) === length
    )
  }

  private nextBlock(): boolean {
    const block = this.blocks.next()
    if (!block) return false
    this.block = block
    this.bytes = block.bytes
    this.view = block.view
    this.end = block.start
    return true
  }
}
