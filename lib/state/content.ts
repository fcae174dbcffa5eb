// A file's decompressed bytes, from any offset. A compressed file can only be read forwards, so its segments
// share one pass: what a segment reads past its end is held for the next, which starts there.

import type { ByteStream } from '../../codecs/codec.js'
import { type OpenOptions, openSplit } from '../input/open-split.js'
import { type FileAccount, type InputFile, newAccount, wholeFile } from '../input/split.js'
import { storedBytes } from '../input/stored-bytes.js'

/** After a longer overrun than this, the file is decompressed again from its start. */
const MAX_HELD_BYTES = 8 << 20

/** A file, and how to read it. */
export interface ContentSource {
  readonly file: InputFile
  readonly codec: string | null
  /** What ends a record, so that one which was being written when the job began can be finished. */
  readonly delimiter?: Buffer
  readonly options: OpenOptions
  /** Called for every chunk: a sign that the work is alive. */
  beat(): void
}

/** One pass over a file. Only its latest `read` may be used, and it must be closed. */
export class Content {
  private account: FileAccount
  private chunks?: AsyncIterator<Buffer>
  private held: Buffer[] = []
  private heldAt = 0
  private heldEnd = 0

  constructor(readonly source: ContentSource) {
    this.account = newAccount(wholeFile(source.file))
  }

  /** How far into the stored file a compressed one has been read. */
  get storedAt(): number {
    return this.account.bytes
  }

  /** From `start` to the end of the file. `nextStart` is where the next read, if any, will begin. */
  async *read(start: number, nextStart = Infinity): ByteStream {
    const { file, codec, delimiter, beat } = this.source
    for await (const chunk of codec ? this.unpack(start, nextStart) : storedBytes(file, start, delimiter)) {
      beat()
      if (chunk.length > 0) yield chunk
    }
  }

  async close(): Promise<void> {
    await this.chunks?.return?.()
    this.chunks = undefined
  }

  private async *unpack(start: number, nextStart: number): ByteStream {
    if (!this.chunks || start < this.heldAt) await this.rewind()
    let at = this.heldAt
    for (const chunk of [...this.held]) {
      yield chunk.subarray(Math.max(0, start - at))
      at += chunk.length
    }
    for (let next = await this.chunks?.next(); next && !next.done; next = await this.chunks?.next()) {
      this.hold(next.value, nextStart)
      yield next.value.subarray(Math.max(0, start - at))
      at += next.value.length
    }
  }

  private hold(chunk: Buffer, from: number): void {
    const { held } = this
    held.push(chunk)
    this.heldEnd += chunk.length
    const wantedFrom = Math.max(from, this.heldEnd - MAX_HELD_BYTES)
    while (held.length > 1 && this.heldAt + held[0].length <= wantedFrom) {
      this.heldAt += held[0].length
      held.shift()
    }
  }

  private async rewind(): Promise<void> {
    await this.close()
    const split = wholeFile(this.source.file)
    this.account = newAccount(split)
    const { bytes } = await openSplit(split, { text: false }, this.source.options, this.account)
    this.chunks = bytes[Symbol.asyncIterator]()
    this.held = []
    this.heldAt = 0
    this.heldEnd = 0
  }
}

/** One reading of a file, from its start. */
export async function* contentOf(source: ContentSource): ByteStream {
  const content = new Content(source)
  try {
    yield* content.read(0)
  } finally {
    await content.close()
  }
}
