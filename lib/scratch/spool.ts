// A queue of bytes between a writer that cannot wait and a reader that can be slow.
// What does not fit in memory goes to a scratch file, which is unlinked at once and so cannot be left behind.

import { countGarbage } from '../base/gc.js'
import { BlockReader, type BlockStore, BlockWriter } from './blocks.js'

/** Chunks come out whole and in order. It has one writer and one reader. */
export class Spool implements AsyncIterable<Buffer> {
  private readonly memory: Buffer[] = []
  private memoryBytes = 0
  private overflow?: { writer: BlockWriter; reader: BlockReader }
  private state: 'open' | 'ended' | 'destroyed' = 'open'
  private failure?: Error
  private readonly waiting: (() => void)[] = []

  constructor(
    private readonly store: BlockStore,
    private readonly memoryLimitBytes: number,
  ) {}

  /** Queues a copy of `bytes`. Does nothing once the spool is destroyed. */
  write(bytes: Buffer): void {
    if (this.state === 'destroyed') return
    if (!this.overflow && this.memoryBytes < this.memoryLimitBytes) {
      this.memory.push(Buffer.from(bytes))
      this.memoryBytes += bytes.length
    } else {
      this.overflow ??= this.openOverflow()
      this.overflow.writer.write(bytes)
    }
    this.notify()
  }

  /** Takes the oldest chunk, if there is one. */
  read(): Buffer | undefined {
    let chunk = this.memory.shift()
    if (chunk) {
      this.memoryBytes -= chunk.length
    } else if (this.overflow) {
      chunk = this.overflow.reader.nextToKeep()
      if (this.overflow.reader.position === this.overflow.writer.bytes) this.closeOverflow()
    }
    if (chunk) countGarbage(chunk.length)
    this.notify()
    return chunk
  }

  /** Whether the reader is so far behind that the writer should wait, if it can. */
  get isBehind(): boolean {
    return this.overflow !== undefined || 2 * this.memoryBytes > this.memoryLimitBytes
  }

  /** Resolves when the reader has caught up, or the spool is destroyed. */
  async caughtUp(): Promise<void> {
    while (this.isBehind) await this.changed()
  }

  end(): void {
    if (this.state === 'open') this.state = 'ended'
    this.notify()
  }

  /** Drops what is queued. A reader that has not finished gets `failure`. */
  destroy(failure: Error = new Error('the spool was destroyed')): void {
    this.state = 'destroyed'
    this.failure ??= failure
    this.memory.length = 0
    this.memoryBytes = 0
    this.closeOverflow()
    this.notify()
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    try {
      for (;;) {
        if (this.failure) throw this.failure
        const chunk = this.read()
        if (chunk) yield chunk
        else if (this.state === 'ended') return
        else await this.changed()
      }
    } finally {
      this.destroy()
    }
  }

  private openOverflow() {
    const writer = new BlockWriter(this.store)
    this.store.scratch.remove(writer.path)
    return { writer, reader: new BlockReader(this.store, writer) }
  }

  private closeOverflow(): void {
    const writer = this.overflow?.writer
    this.overflow = undefined
    writer?.close()
  }

  private changed(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve))
  }

  private notify(): void {
    while (this.waiting.length > 0) this.waiting.shift()?.()
  }
}
