// Tasks finish in any order, but a stream needs their output in input order.
// The task at the front writes as it goes; the others' parts wait in scratch for their turn.

import { type BlockStore, readBlocks } from '../scratch/blocks.js'
import type { StagedPart } from '../task/spec.js'
import { JoinedParts } from './joined-parts.js'
import type { OutputStream } from './submitted-job.js'

/** A task's place in the input's order. Only the tasks of a shared input have a segment other than 0. */
export interface Position {
  readonly task: number
  readonly segment: number
}

const keyOf = ({ task, segment }: Position) => `${task}.${segment}`

export class OrderedOutput {
  private readonly parts: JoinedParts
  private readonly waiting = new Map<string, StagedPart>()
  /** For each shared input, how many segments it has. Infinity until that is known. */
  private readonly segments = new Map<number, number>()
  private front: Position = { task: 0, segment: 0 }
  private writing = Promise.resolve()

  constructor(
    stream: OutputStream,
    private readonly store: BlockStore,
    private readonly onError: (error: unknown) => void,
  ) {
    this.parts = new JoinedParts(stream)
  }

  /** Whether every part before this one has been written. */
  isFront(position: Position): boolean {
    return keyOf(position) === keyOf(this.front)
  }

  setSegments(task: number, count: number): void {
    this.segments.set(task, count)
    if (this.front.task === task && this.front.segment === count) this.advanceFront()
    this.scheduleWrites()
  }

  /** Writes for the task at the front. */
  writeLive(chunk: Uint8Array, header?: Uint8Array): Promise<void> {
    if (header) this.parts.startPart(header)
    return this.parts.write(chunk)
  }

  /** Takes a finished task's part, which is absent if it was written live. */
  add(position: Position, part: StagedPart | undefined): void {
    if (part) this.waiting.set(keyOf(position), part)
    else this.advanceFront()
    this.scheduleWrites()
  }

  /** Resolves once every part whose turn has come has been written. */
  caughtUp(): Promise<void> {
    return this.writing
  }

  /** Resolves once every part that was added has been written. */
  end(): Promise<void> {
    return this.writing.then(() => this.parts.end())
  }

  private scheduleWrites(): void {
    this.writing = this.writing.then(() => this.writeWaiting())
    this.writing.catch(this.onError)
  }

  private advanceFront(): void {
    const { task, segment } = this.front
    const isLast = segment + 1 >= (this.segments.get(task) ?? 1)
    this.front = isLast ? { task: task + 1, segment: 0 } : { task, segment: segment + 1 }
  }

  private async writeWaiting(): Promise<void> {
    for (let part = this.waiting.get(keyOf(this.front)); part; part = this.waiting.get(keyOf(this.front))) {
      this.waiting.delete(keyOf(this.front))
      if (part.header) this.parts.startPart(part.header)
      for await (const chunk of readBlocks(this.store, part)) await this.parts.write(chunk)
      this.store.scratch.remove(part.path)
      this.advanceFront()
    }
  }
}
