// Reads an extent as the split with the same bounds would be read if its file were not compressed,
// and records what its records depend on.

import type { ByteStream } from '../../codecs/codec.js'
import type { BadRecord, Place, SplitSource } from '../input/format.js'
import { LineCounter } from '../input/line-numbers.js'
import { furthestEndOf } from '../input/live-end.js'
import { decodeSplit, type OpenedSplit } from '../input/open-split.js'
import { SplitReader, type SplitReadOptions } from '../input/split-reader.js'
import { FileContent } from './content.js'
import { DependencyRecorder } from './dependencies.js'
import type { DigestingStream } from './digesting-stream.js'
import { type Extent, OPEN_END } from './entry.js'

function plainSplit(bytes: ByteStream, start: number, end: number): OpenedSplit {
  return { bytes, start, end: end === OPEN_END ? Infinity : end, isEndKnown: true, offsetsAreAbsolute: true }
}

/** One reading of one extent. Its `dependencies` must be closed. */
export class ExtentReader extends SplitReader<unknown> {
  readonly dependencies: DependencyRecorder
  readonly body: DigestingStream
  /** The furthest that a record which the format has rejected can reach. */
  private rejectedEnd = 0

  constructor(
    private readonly content: FileContent,
    { start, end }: Extent,
    options: SplitReadOptions,
    secret: string,
  ) {
    const { file } = content.ref
    super({ file, start, end }, content.format, options)
    const countsLines = content.environment.settings.skipBad > 0
    this.dependencies = new DependencyRecorder(file, secret)
    this.body = this.dependencies.stream(content.read(start, end), { start, end }, countsLines)
  }

  get hasRejectedHalfLine(): boolean {
    return this.body.endsInHalfLine && this.rejectedEnd >= this.body.at
  }

  override async describe(place?: Place): Promise<string> {
    if (place?.line === undefined) return super.describe(place)
    const before = await this.countLinesBefore().catch(() => undefined)
    return super.describe({ ...place, line: before === undefined ? undefined : before + place.line })
  }

  /** The lines before an extent can change while it stays the same, so its rejections do not count them. */
  protected override async lineOf({ line }: Place): Promise<number | undefined> {
    return line
  }

  protected override open(): Promise<OpenedSplit> {
    const { start, end } = this.split
    return decodeSplit(plainSplit(this.body.bytes, start, end), this.format, this.options, this.account)
  }

  protected override async *read(source: SplitSource) {
    const reject = (record: BadRecord) => {
      this.rejectedEnd = Math.max(this.rejectedEnd, furthestEndOf(record))
      source.reject(record)
    }
    yield* super.read(this.dependencies.source({ ...source, reject }))
    if (this.split.end !== OPEN_END) await this.body.readPastEnd()
  }

  protected override async *head(): ByteStream {
    const { bytes } = this.dependencies.stream(this.wholeContent(), { start: 0, end: 0 })
    yield* (await decodeSplit(plainSplit(bytes, 0, OPEN_END), this.format, this.options)).bytes
  }

  private wholeContent(): ByteStream {
    return new FileContent(this.content.environment, this.content.ref).readAndClose()
  }

  private async countLinesBefore(): Promise<number> {
    const counter = new LineCounter()
    for await (const chunk of this.wholeContent()) if (!counter.add(chunk, this.split.start)) break
    return counter.lines
  }
}
