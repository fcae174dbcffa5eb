// What a format learns about a file through its `SplitSource`, which is what its records depend on.
// Invariant: every member of `SplitSource` that tells anything about the file is recorded here.

import type { ByteStream } from '../../codecs/codec.js'
import type { SplitSource } from '../input/format.js'
import { type InputFile, writtenMsOf } from '../input/split.js'
import { Digest } from './digest.js'
import { DigestingStream } from './digesting-stream.js'
import { type Dependencies, type Extent, OPEN_END, type ReadRange } from './entry.js'

/** The dependencies of one reading of one extent. It must be closed. */
export class DependencyRecorder {
  private readonly streams: DigestingStream[] = []
  private readonly ranges: ReadRange[] = []
  private readonly used = new Set<'name' | 'time' | 'randomAccess'>()
  private sameWithin?: [fromMs: number, beforeMs: number]

  constructor(
    private readonly file: InputFile,
    private readonly secret: string,
  ) {}

  /** Records whatever is pulled from a stream of the file's content that begins at `extent.start`. */
  stream(bytes: ByteStream, extent: Extent, countsLines = false): DigestingStream {
    const stream = new DigestingStream(bytes, extent, this.secret, countsLines)
    this.streams.push(stream)
    return stream
  }

  /** Wraps a source. Its `bytes` and `head` must already go through `stream`. */
  source(source: SplitSource): SplitSource {
    const { used } = this
    return {
      ...source,
      // These two are getters because `SplitSource` promises that a format need not declare that it reads them.
      get file() {
        used.add('name')
        return source.file
      },
      get changedMs() {
        used.add('time')
        return source.changedMs
      },
      sameIfChangedWithin: (fromMs, beforeMs) => {
        const [from, before] = this.sameWithin ?? [-OPEN_END, OPEN_END]
        this.sameWithin = [Math.max(from, fromMs), Math.min(before, beforeMs)]
      },
      size: () => {
        used.add('randomAccess')
        const size = source.size()
        this.addRange(size, Buffer.alloc(0), true)
        return size
      },
      readAt: async (offset, length) => {
        used.add('randomAccess')
        const bytes = await source.readAt(offset, length)
        this.addRange(Math.min(offset, this.file.size), bytes, bytes.length < length)
        return bytes
      },
    }
  }

  async close(): Promise<Dependencies> {
    const { used, file } = this
    const streamed = await Promise.all(this.streams.map((stream) => stream.close()))
    const thisInstant = [writtenMsOf(file), writtenMsOf(file) + 1e-3] as const
    return {
      evidence: [...streamed, ...this.ranges],
      fileName: used.has('name') ? file.name : undefined,
      changedMs: used.has('time') ? (this.sameWithin ?? thisInstant) : undefined,
      isPlain: used.has('randomAccess') ? file.isPlain : undefined,
    }
  }

  private addRange(start: number, bytes: Buffer, sawEnd: boolean): void {
    const digest = new Digest(this.secret).add(bytes).finish()
    this.ranges.push({ start, end: start + bytes.length, digest, sawEnd })
  }
}
