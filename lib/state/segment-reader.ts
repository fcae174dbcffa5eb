// Reads a segment as the split with the same span would be read if its file were not compressed,
// and notes all that the format learned about the file on the way.

import type { ByteStream } from '../../codecs/codec.js'
import { asUtf8 } from '../input/as-utf8.js'
import type { InputFormat, Place, SplitSource } from '../input/format.js'
import { LineCounter } from '../input/line-numbers.js'
import type { OpenedSplit } from '../input/open-split.js'
import { type ReadOptions, SplitReader } from '../input/split-reader.js'
import { type Content, contentOf } from './content.js'
import { type Circumstances, type Evidence, OPEN_END, type Span } from './entry.js'
import { Witness } from './witness.js'

/** One reading of one segment. It must be closed. */
export class SegmentReader<R> extends SplitReader<R> {
  readonly body: Witness
  private readonly heads: Witness[] = []
  private nameWasRead = false
  private timeWasRead = false
  private sameRecordsWithin?: [number, number]

  constructor(
    private readonly content: Content,
    { start, end }: Span,
    format: InputFormat<R>,
    options: ReadOptions,
    private readonly secret: string,
    countsLines = false,
  ) {
    super({ file: content.source.file, start, end }, format, options)
    this.body = new Witness(content.read(start, end), { start, end }, secret, countsLines)
  }

  /** Lets go of the file, and says what the records depend on. */
  async close(): Promise<Circumstances & { evidence: Evidence[] }> {
    const { name, changedMs } = this.split.file
    const thisMoment: [number, number] = [changedMs, changedMs + 1e-3]
    return {
      evidence: await Promise.all([this.body, ...this.heads].map((witness) => witness.close())),
      fileName: this.nameWasRead ? name : undefined,
      changedMs: this.timeWasRead ? (this.sameRecordsWithin ?? thisMoment) : undefined,
    }
  }

  override async describe(place?: Place): Promise<string> {
    if (place?.line === undefined) return super.describe(place)
    const before = await this.countLinesBefore().catch(() => undefined)
    return super.describe({ ...place, line: before === undefined ? undefined : before + place.line })
  }

  /** The lines before a segment can change while it stays the same, so its rejections do not count them. */
  protected override async lineOf({ line }: Place): Promise<number | undefined> {
    return line
  }

  protected override async open(): Promise<OpenedSplit> {
    const { start, end } = this.split
    const text = start === 0 ? await this.asText(this.body.bytes) : undefined
    this.account.holeBytes = text?.holeBytes ?? 0
    return {
      bytes: text?.bytes ?? this.body.bytes,
      start: text ? text.holeBytes + text.markBytes : start,
      end: end === OPEN_END ? Infinity : end,
      offsetsAreAbsolute: true,
      encoding: text?.encoding ?? this.options.encoding,
    }
  }

  protected override async *read(source: SplitSource) {
    const noting = (note: () => void, value: unknown) => ({
      get() {
        note()
        return value
      },
    })
    yield* super.read(
      Object.defineProperties(source, {
        file: noting(() => (this.nameWasRead = true), source.file),
        changedMs: noting(() => (this.timeWasRead = true), source.changedMs),
        sameIfChangedWithin: { value: (from: number, before: number) => this.narrowTimes(from, before) },
      }),
    )
    if (this.split.end !== OPEN_END) await this.body.passEnd()
  }

  private narrowTimes(from: number, before: number): void {
    this.sameRecordsWithin ??= [-OPEN_END, OPEN_END]
    const within = this.sameRecordsWithin
    within[0] = Math.max(within[0], from)
    within[1] = Math.min(within[1], before)
  }

  protected override async *head(): ByteStream {
    const witness = new Witness(contentOf(this.content.source), { start: 0, end: 0 }, this.secret)
    this.heads.push(witness)
    yield* (await this.asText(witness.bytes))?.bytes ?? witness.bytes
  }

  private asText(bytes: ByteStream) {
    return this.format.text ? asUtf8(bytes, this.options.encoding, this.format.delimiter) : undefined
  }

  private async countLinesBefore(): Promise<number> {
    const counter = new LineCounter()
    for await (const chunk of contentOf(this.content.source)) if (!counter.add(chunk, this.split.start)) break
    return counter.lines
  }
}
