// Reads at any offset of a stream that can only be made from its start. Each thread keeps its last few passes open,
// and a read goes on with the nearest one behind it. So members that are read in their order share one pass, even
// across tasks, and reading each of them twice takes two. A pass holds no open file, so nobody has to close it.

import type { ByteStream } from '../../../codecs/codec.js'
import { countGarbage } from '../../base/gc.js'
import { DamageError } from '../format.js'
import type { PackedStream } from './member.js'

/** How far back a pass can go: enough to read a member's head, and then the member. */
const WINDOW_BYTES = 1 << 20
const MAX_CURSORS = 4
const IDLE_MS = 60_000

/** One pass over a stream. It serves one read at a time. */
export class Cursor {
  /** The bytes `[start, end)` are in the window. */
  start = 0
  end = 0
  /** What ended the stream at `end`, if it was not whole. */
  damage?: DamageError
  private readonly window: Buffer[] = []
  private chunks?: AsyncIterator<Buffer>

  /** The decoder is freed once it has made `size` bytes. */
  constructor(
    bytes: ByteStream,
    private readonly size = Infinity,
  ) {
    this.chunks = bytes[Symbol.asyncIterator]()
  }

  /** Some bytes from `offset`, which is at least `start`. There are none only if the stream ends first. */
  async pieceAt(offset: number): Promise<Buffer> {
    while (this.end <= offset && this.chunks) await this.pull(this.chunks)
    if (this.end <= offset) return Buffer.alloc(0)
    let index = this.window.length
    let at = this.end
    while (at > offset) at -= this.window[--index].length
    return this.window[index].subarray(offset - at)
  }

  async close(): Promise<void> {
    const { chunks } = this
    this.chunks = undefined
    await chunks?.return?.()
  }

  private async pull(chunks: AsyncIterator<Buffer>): Promise<void> {
    try {
      const { done, value } = await chunks.next()
      if (!done) this.keep(value)
      if (done || this.end >= this.size) await this.close()
    } catch (error) {
      if (!(error instanceof DamageError)) throw error
      this.damage = error
      this.chunks = undefined
    }
  }

  private keep(chunk: Buffer): void {
    const { window } = this
    while (this.end - this.start > WINDOW_BYTES) {
      const { length } = window[0]
      window.shift()
      this.start += length
      countGarbage(length)
    }
    window.push(chunk)
    this.end += chunk.length
  }
}

interface Pass {
  readonly id: string
  readonly cursor: Cursor
  reading?: Promise<Buffer>
}

/** The one that was used last is last. */
const passes = new Set<Pass>()
let idleTimer: NodeJS.Timeout | undefined

/** At least one byte from `offset` of a stream. `open` makes the stream from its start. */
export async function pieceOf(stream: PackedStream, offset: number, open: () => ByteStream): Promise<Buffer> {
  let pass = nearest(stream.id, offset)
  while (pass?.reading) {
    await pass.reading.catch(() => {})
    pass = nearest(stream.id, offset)
  }
  pass ??= { id: stream.id, cursor: new Cursor(open(), stream.size) }
  passes.add(pass)
  pass.reading = pass.cursor.pieceAt(offset)
  const piece = await pass.reading.finally(() => {
    pass.reading = undefined
    passes.delete(pass)
  })
  // Not reached if the store has failed, so a retry gets a new pass.
  passes.add(pass)
  closeOldest(MAX_CURSORS)
  idleTimer ??= setTimeout(closeOldest, IDLE_MS, 0).unref()
  idleTimer.refresh()
  if (piece.length > 0) return piece
  throw pass.cursor.damage ?? new DamageError('it is shorter than its archive says')
}

function nearest(id: string, offset: number): Pass | undefined {
  const behind = [...passes].filter((pass) => pass.id === id && pass.cursor.start <= offset)
  return behind.sort((a, b) => a.cursor.end - b.cursor.end).at(-1)
}

function closeOldest(keep: number): void {
  for (const pass of passes) {
    if (passes.size <= keep) return
    if (pass.reading) continue
    passes.delete(pass)
    pass.cursor.close().catch(() => {})
  }
}
