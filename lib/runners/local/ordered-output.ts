// Tasks finish in any order, but a stream takes their output in one.
// The task at the front writes as it goes; the others' parts wait in scratch for their turn.

import { type BlockStore, readBlocks } from '../../scratch/blocks.js'
import type { HeldPart } from '../../task/spec.js'
import { JoinedParts } from '../joined-parts.js'
import type { OutputStream } from '../runner.js'

/** Puts the parts numbered from 0 into a stream. */
export class OrderedOutput {
  private readonly parts: JoinedParts
  private readonly waiting = new Map<number, HeldPart>()
  private front = 0
  private writing = Promise.resolve()

  constructor(
    stream: OutputStream,
    private readonly store: BlockStore,
    private readonly onError: (error: unknown) => void,
  ) {
    this.parts = new JoinedParts(stream)
  }

  /** Whether every part before this one has been written. */
  isFront(index: number): boolean {
    return index === this.front
  }

  /** Writes for the task at the front. */
  writeLive(chunk: Uint8Array, header?: Uint8Array): Promise<void> {
    if (header) this.parts.startPart(header)
    return this.parts.write(chunk)
  }

  /** Takes a finished task's part, which is absent if it was written live. */
  add(index: number, part: HeldPart | undefined): void {
    if (part) this.waiting.set(index, part)
    else this.front++
    this.writing = this.writing.then(() => this.writeWaiting())
    this.writing.catch(this.onError)
  }

  /** Resolves once every part that was added has been written. */
  async end(): Promise<void> {
    await this.writing
    await this.parts.end()
  }

  private async writeWaiting(): Promise<void> {
    for (let part = this.waiting.get(this.front); part; part = this.waiting.get(++this.front)) {
      this.waiting.delete(this.front)
      if (part.header) this.parts.startPart(part.header)
      for await (const chunk of readBlocks(this.store, part)) await this.parts.write(chunk)
      this.store.scratch.remove(part.path)
    }
  }
}
