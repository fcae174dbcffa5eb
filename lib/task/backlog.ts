// Where concurrent calls keep the pairs and values that wait for their turn. All of them share one allowance of
// memory and one scratch file at a time, so a thousand calls that emit a great deal cost little more than one.

import { countGarbage } from '../base/gc.js'
import { BlockReader, type BlockStore, BlockWriter } from '../scratch/blocks.js'
import { type Chunks, PairQueue } from './pair-queue.js'

/** Small, because each call under way has one being filled. */
const CHUNK_BYTES = 4 << 10
/** A file's space is freed only when all of it has been read, so new ones are started. */
const FILE_BYTES = 64 << 20

interface SharedFile {
  readonly writer: BlockWriter
  readonly store: BlockStore
  unread: number
}

type Stored = Buffer | { readonly file: SharedFile; readonly position: number }

export class Backlog {
  private memoryBytes = 0
  private file?: SharedFile

  /** Without a store, everything stays in memory. */
  constructor(
    private readonly store: BlockStore | undefined,
    private readonly memoryLimitBytes: number,
  ) {}

  newQueue(): PairQueue {
    return new PairQueue(() => this.newChunks(), CHUNK_BYTES)
  }

  private newChunks(): Chunks {
    const stored: (Stored | undefined)[] = []
    let next = 0
    const take = <T>(use: (chunk: Stored) => T) => {
      const chunk = stored[next]
      if (!chunk) return undefined
      stored[next++] = undefined
      const result = use(chunk)
      this.free(chunk)
      return result
    }
    return {
      write: (bytes) => void stored.push(this.put(bytes)),
      read: () => take(bytesOf),
      destroy() {
        while (next < stored.length) take(() => {})
      },
    }
  }

  private put(bytes: Buffer): Stored {
    const { store } = this
    if (!store || this.memoryBytes + bytes.length <= this.memoryLimitBytes) {
      this.memoryBytes += bytes.length
      return Buffer.from(bytes)
    }
    if (!this.file || this.file.writer.bytes > FILE_BYTES) {
      this.file = { writer: new BlockWriter(store), store, unread: 0 }
      store.scratch.remove(this.file.writer.path)
    }
    const { file } = this
    const position = file.writer.bytes
    file.writer.write(bytes)
    file.unread++
    return { file, position }
  }

  private free(chunk: Stored): void {
    if (Buffer.isBuffer(chunk)) {
      this.memoryBytes -= chunk.length
    } else if (--chunk.file.unread === 0) {
      chunk.file.writer.close()
      if (this.file === chunk.file) this.file = undefined
    }
  }
}

function bytesOf(chunk: Stored): Buffer {
  const bytes = Buffer.isBuffer(chunk)
    ? chunk
    : new BlockReader(chunk.file.store, chunk.file.writer, chunk.position).next()
  countGarbage(bytes.length)
  return bytes
}
