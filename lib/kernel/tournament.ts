// The memory of one k-way merge.
//
//   | inputs, nodes | output block | room for a block of input 0 | … of input 1 | … |

import { BLOCK_BYTES, type Block } from './block.js'
import { MERGE_INPUT_BYTES, MERGE_IS_FULL } from './constants.js'
import { Kernel, Layout } from './instance.js'

const NODE_BYTES = 4

/** Merges the blocks that it is fed. Feed every input once, and then whichever one `advance` asks for. */
export class Tournament {
  private readonly layout = new Layout()
  private readonly outputAt: number
  private readonly inputsAt: number
  private readonly rooms: { readonly at: number; readonly bytes: number }[]
  private kernel: Kernel
  private outputEnd: number
  private hasStarted = false
  /** An input whose last record was returned in place, so that its next block could not be fed yet. */
  private emptied = MERGE_IS_FULL

  /** Each input gets room for blocks of the given size, and more if it turns out to need it. */
  constructor(blockBytes: readonly number[]) {
    this.inputsAt = this.layout.region(blockBytes.length * (MERGE_INPUT_BYTES + NODE_BYTES))
    this.outputAt = this.layout.region(BLOCK_BYTES)
    this.outputEnd = this.outputAt
    this.rooms = blockBytes.map((bytes) => ({ at: this.layout.region(bytes), bytes }))
    this.kernel = new Kernel(this.layout.end)
  }

  /** Copies in an input's next block. With none, the input has ended. */
  feed(input: number, block: Block | undefined): void {
    const length = block ? block.end - block.start : 0
    if (length > this.rooms[input].bytes) this.makeRoom(input, 2 * length)
    const { at } = this.rooms[input]
    block?.bytes.copy(this.kernel.bytes, at, block.start, block.end)
    this.kernel.exports.feedInput(this.inputsAt, input, at, at + length)
  }

  /** Adds records to the output. Returns the input that must be fed next, MERGE_IS_FULL or MERGE_HAS_ENDED. */
  advance(): number {
    const { emptied, inputsAt, rooms } = this
    const { exports } = this.kernel
    this.emptied = MERGE_IS_FULL
    if (emptied !== MERGE_IS_FULL) return emptied
    if (!this.hasStarted) exports.startMerge(inputsAt, rooms.length)
    this.hasStarted = true
    this.outputEnd = exports.merge(inputsAt, rooms.length, this.outputEnd, this.outputAt + BLOCK_BYTES)
    return exports.secondResult.value
  }

  /** Empties the output, which lasts until the next call. If a record was too long for it, that is the block. */
  takeOutput(isFull: boolean): Block | undefined {
    const { kernel, outputAt, outputEnd } = this
    this.outputEnd = outputAt
    if (outputEnd > outputAt) return kernel.block(outputAt, outputEnd)
    if (!isFull) return undefined
    const start = kernel.exports.takeWinner(this.inputsAt, this.rooms.length)
    this.emptied = kernel.exports.secondResult.value
    return kernel.block(start, kernel.exports.thirdResult.value)
  }

  private makeRoom(input: number, bytes: number): void {
    const at = this.layout.region(bytes)
    this.rooms[input] = { at, bytes }
    if (this.layout.end > this.kernel.bytes.length)
      this.kernel = this.kernel.enlarged(2 * this.layout.end, at)
  }
}
