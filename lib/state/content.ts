// A file's decompressed bytes, from any offset. A compressed file can only be read forwards, so its extents
// share one pass: what an extent reads past its end is buffered for the next, which starts there.

import type { ByteStream } from '../../codecs/codec.js'
import { decompressSplit } from '../input/open-split.js'
import { type FileAccount, newAccount, wholeFile } from '../input/split.js'
import type { TaskEnvironment } from '../task/environment.js'
import type { InputRef } from './entry.js'

/** If an extent reads further than this past its end, the file is decompressed again from its start. */
const MAX_BUFFERED_BYTES = 8 << 20

/** One pass over a file. Only its latest `read` may be used, and it must be closed. */
export class FileContent {
  /** The file's codec, and how many stored bytes have been read. */
  account: FileAccount
  private chunks?: AsyncIterator<Buffer>
  private buffered: Buffer[] = []
  private bufferStart = 0
  private bufferEnd = 0

  constructor(
    readonly environment: TaskEnvironment,
    readonly ref: InputRef,
  ) {
    this.account = newAccount(wholeFile(ref.file))
  }

  get format() {
    return this.environment.steps[0].inputs[this.ref.input].format
  }

  /** From `start` to the end of the file. `nextStart` is where the next read, if any, will begin. */
  async *read(start: number, nextStart = Infinity): ByteStream {
    const chunks = this.chunks && start >= this.bufferStart ? this.chunks : await this.open(start)
    const earlier = [...this.buffered]
    for (let at = this.bufferStart; ; ) {
      const chunk = earlier.shift() ?? this.buffer((await chunks.next()).value, nextStart)
      if (!chunk) return
      this.environment.workerState.markAlive()
      const wanted = chunk.subarray(Math.max(0, start - at))
      at += chunk.length
      if (wanted.length > 0) yield wanted
    }
  }

  /** The whole file, in a pass that ends when its reader stops. */
  async *readAndClose(): ByteStream {
    try {
      yield* this.read(0)
    } finally {
      await this.close()
    }
  }

  async close(): Promise<void> {
    await this.chunks?.return?.()
    this.chunks = undefined
  }

  private buffer(chunk: Buffer | undefined, from: number): Buffer | undefined {
    if (!chunk) return undefined
    const { buffered } = this
    buffered.push(chunk)
    this.bufferEnd += chunk.length
    const wantedFrom = Math.max(from, this.bufferEnd - MAX_BUFFERED_BYTES)
    while (buffered.length > 1 && this.bufferStart + buffered[0].length <= wantedFrom) {
      this.bufferStart += buffered[0].length
      buffered.shift()
    }
    return chunk
  }

  private async open(start: number): Promise<AsyncIterator<Buffer>> {
    await this.close()
    const { file } = this.ref
    const { settings, codecs } = this.environment
    const split = { ...wholeFile(file), start: file.isPlain ? start : 0 }
    this.account = newAccount(split)
    const options = { encoding: settings.encoding, codecs }
    const { bytes } = await decompressSplit(split, this.format, options, this.account)
    this.buffered = []
    this.bufferStart = this.bufferEnd = split.start
    this.chunks = bytes[Symbol.asyncIterator]()
    return this.chunks
  }
}
