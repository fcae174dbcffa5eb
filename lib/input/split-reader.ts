// Reads one split with a format, and handles its faults: says where each was, and decides whether to carry on.

import type { ByteStream } from '../../codecs/codec.js'
import { InputError, partsOf } from '../base/errors.js'
import {
  type Audience,
  asSentence,
  type Message,
  mapText,
  message,
  option,
  spell,
  withLine,
} from '../base/message.js'
import { printable, sampleOf } from '../base/text.js'
import { countOf } from './bulk-batch.js'
import {
  type BadRecord,
  type Batch,
  DamageError,
  FormatError,
  type InputFormat,
  type Place,
  type SplitSource,
  UnfinishedError,
  withSalvageAdvice,
} from './format.js'
import { linesBefore } from './line-numbers.js'
import { LiveEnd } from './live-end.js'
import { type OpenedSplit, type OpenOptions, openSplit, plainBytes } from './open-split.js'
import { Opening } from './opening.js'
import { withPauses } from './pauses.js'
import {
  type FileAccount,
  type InputFile,
  newAccount,
  type Split,
  scratchSplit,
  writtenMsOf,
} from './split.js'
import { assertOnlyGrown, readAt } from './stored-bytes.js'

/** A record that was skipped, as `--rejects` lists it. */
export interface Rejection {
  readonly file: string
  readonly line?: number
  /** In a Parquet file, which has no lines. */
  readonly row?: number
  /** In decompressed bytes, where that is known. */
  readonly offset?: number
  readonly reason: string
  readonly text: string
}

/** Decides whether a bad record may be skipped, and is told of those that were. */
export interface BadRecordPolicy {
  /** Takes one from the allowance. Returns what to tell the user if none is left. */
  spend(): Message | undefined
  /**
   * For a caller that reads ahead of its own calls to `skip`. A record that the format refuses is then charged only
   * to this second allowance, and waits in `takeRefused` until the caller gives it to `skipRefused`.
   */
  spendAhead?(): Message | undefined
  /** Called between batches. */
  record(rejections: Rejection[]): void | Promise<void>
}

/** A policy that skips at most `limit` records. */
export function skipUpTo(limit: number, record: BadRecordPolicy['record'] = () => {}): BadRecordPolicy {
  let skipped = 0
  return { record, spend: () => (++skipped > limit ? skipAdvice(limit) : undefined) }
}

/** What to tell a user whose job has met one bad record more than it allows. */
export function skipAdvice(limit: number): Message {
  if (limit === 0) return ['To pass over such records, use ', { option: 'skipBad', placeholder: 'N' }, '.']
  return message`That is more bad records than the ${limit} that ${option('skipBad')} allows.`
}

/** A record that its format refused, and that the policy would not skip. */
export interface Failure {
  readonly file: InputFile
  readonly format: InputFormat
  readonly reason: Message
  /** What the policy says. */
  readonly offer: Message
  /** The first whole lines of the file. */
  opening(): Promise<Buffer>
}

class BadRecordError extends FormatError {
  constructor(
    readonly record: BadRecord,
    readonly offer: Message,
  ) {
    const reason = asSentence(mapText(reasonOf(record), printable))
    super(message`bad record: ${reason}\n  ${sampleOf(record.text)}`, record.place)
  }
}

/** How a split is read. */
export interface SplitReadOptions extends OpenOptions {
  readonly maxRecordBytes: number
  readonly salvage: boolean
  readonly badRecords: BadRecordPolicy
  /** Who reads the reasons of rejections and damage. By default, a program. */
  readonly audience?: Audience
  /** The last line of the error for a bad record. By default, it is what the policy says. */
  readonly advise?: (failure: Failure, audience?: Audience) => Promise<Message>
}

/** A reader of bytes that the engine wrote itself, to which no limit or option of the job applies. */
export function scratchReader<R>(name: string, bytes: ByteStream, format: InputFormat<R>): SplitReader<R> {
  return new SplitReader(scratchSplit(name), format, {
    encoding: 'utf-8',
    codecs: [],
    maxRecordBytes: Infinity,
    salvage: false,
    badRecords: skipUpTo(0),
    openStream: () => bytes,
  })
}

/** A format that wraps another may have reworded `reason`, and left `parts` as it was. */
function reasonOf({ reason, parts }: BadRecord): Message {
  return parts && spell(parts, 'api') === reason ? parts : reason
}

/** One reading of one split. */
export class SplitReader<R> {
  readonly account: FileAccount
  /** The lines of its records, but for the first of each. */
  continuedLines = 0
  unmatched = 0
  readonly rowGroups = { all: 0, skipped: 0 }
  private opened?: OpenedSplit
  private readonly opening = new Opening()
  private liveEnd?: LiveEnd
  private readonly rejected: { place: Place; reason: string; text: string }[] = []
  private readonly refused: BadRecord[] = []

  constructor(
    readonly split: Split,
    protected readonly format: InputFormat<R>,
    protected readonly options: SplitReadOptions,
  ) {
    this.account = newAccount(split)
  }

  /** The split's records. A batch is empty only if there is something for `takeRefused`. */
  async *batches(): AsyncGenerator<Batch<R>> {
    const { file, start, end } = this.split
    const reports = !this.options.badRecords.spendAhead
    try {
      this.opened = await this.open()
      for await (const batch of this.read(this.sourceOf(this.opened))) {
        this.account.records += countOf(batch)
        if (countOf(batch) > 0 || this.refused.length > 0) yield batch
        if (reports && this.rejected.length > 0) await this.reportRejected()
      }
    } catch (error) {
      await this.salvageOrThrow(error)
    }
    if (reports) await this.reportRejected()
    if (file.isStream) return
    await assertOnlyGrown(file)
    this.account.bytes = end - start
  }

  /** Skips a bad record. If the policy allows no more, returns what to tell the user instead. */
  skip(record: BadRecord): Message | undefined {
    const advice = this.options.badRecords.spend()
    if (advice) return advice
    this.account.rejected++
    const { place, text } = record
    this.rejected.push({ place, reason: this.inWords(reasonOf(record)), text: text.toString() })
    return undefined
  }

  /** With `spendAhead`: the records that the format has refused since the last call. */
  takeRefused(): BadRecord[] {
    return this.refused.splice(0)
  }

  /** Skips those records, or throws as `batches` would for the first that the policy does not allow. */
  async skipRefused(records: readonly BadRecord[]): Promise<void> {
    for (const record of records) {
      const advice = this.skip(record)
      if (advice) await this.salvageOrThrow(new BadRecordError(record, advice))
    }
  }

  /** Tells the policy of the records skipped since the last call. */
  async reportRejected(): Promise<void> {
    if (this.rejected.length === 0) return
    const inOrder = this.rejected.splice(0).sort((a, b) => a.place.offset - b.place.offset)
    const rejections: Rejection[] = []
    const file = this.split.file.name
    for (const { place, reason, text } of inOrder) {
      const where = place.row ? { row: place.row } : { line: await this.lineOf(place) }
      rejections.push({ file, ...where, offset: this.offsetOf(place), reason, text })
    }
    await this.options.badRecords.record(rejections)
  }

  /** A place's offset in the decompressed file, where that is known. */
  offsetOf(place: Place): number | undefined {
    return this.opened?.offsetsAreAbsolute ? place.offset : undefined
  }

  /** A place as messages give it: `file:line`, or else the file and a row or a byte offset. */
  async describe(place?: Place): Promise<string> {
    const name = printable(this.split.file.name)
    if (!place) return name
    if (place.row) return `${name}, row ${place.row}`
    const line = await this.lineOf(place)
    if (line !== undefined) return `${name}:${line}`
    const origin =
      this.offsetOf(place) === undefined ? ` of the blocks from stored byte ${this.split.start}` : ''
    return `${name}, byte ${place.offset}${origin}`
  }

  /** Reads up to the record with this number, counted from 0, and describes its place. */
  async locate(ordinal: number): Promise<string> {
    let index = ordinal
    for await (const batch of this.batches()) {
      if (index < countOf(batch)) return this.describe(batch.place(index))
      index -= countOf(batch)
    }
    return this.describe()
  }

  protected open(): Promise<OpenedSplit> {
    return openSplit(this.split, this.format, this.options, this.account)
  }

  protected read(source: SplitSource): AsyncIterable<Batch<R>> {
    return this.format.read(source)
  }

  protected head(): ByteStream {
    return plainBytes(this.split.file, this.format, this.options)
  }

  private sourceOf(opened: OpenedSplit): SplitSource {
    const { split, options } = this
    const { file } = split
    if (this.format.text && !file.isStream && (file.isPlain ?? this.account.codec === null))
      this.liveEnd = new LiveEnd(file, this.account, options.maxRecordBytes, this.format.delimiter)
    const followed = (bytes: ByteStream) => (file.following ? withPauses(bytes, file.following) : bytes)
    const keepsOpening = options.advise && this.format.text && file.isStream && split.start === 0
    const bytes = keepsOpening ? this.opening.keepFrom(opened.bytes) : opened.bytes
    const source = {
      file: split.file.name,
      changedMs: split.file.isStream ? undefined : writtenMsOf(split.file),
      atStart: split.start === 0,
      start: opened.start,
      end: opened.end,
      bytes: this.liveEnd?.watch(bytes, opened.start) ?? followed(bytes),
      head: () => followed(this.head()),
      size: () => this.seekableFile().size,
      readAt: async (offset: number, length: number) => {
        const bytes = await readAt(this.seekableFile(), offset, length)
        this.account.bytes = Math.min(split.end - split.start, this.account.bytes + bytes.length)
        return bytes
      },
      maxRecordBytes: options.maxRecordBytes,
      codecs: options.codecs,
      reject: (record: BadRecord) => this.reject(record),
      skipsLastLine: this.liveEnd?.skipsLastLine,
      countContinuedLines: (count: number) => {
        this.continuedLines += count
      },
      countUnmatched: (count: number) => {
        this.unmatched += count
      },
      countRowGroups: (all: number, skipped: number) => {
        this.rowGroups.all += all
        this.rowGroups.skipped += skipped
      },
    }
    // A getter makes an object slow to create, which matters with many small files.
    return opened.isEndKnown ? source : Object.defineProperty(source, 'end', { get: () => opened.end })
  }

  /** Throws unless offsets in the file's content are offsets in the store. */
  private seekableFile(): InputFile {
    const { file } = this.split
    if (!file.isStream && (file.isPlain ?? this.account.codec === null)) return file
    const problem = file.isStream
      ? 'a pipe cannot give. Save it to a file first.'
      : 'a compressed file cannot give. Decompress it first.'
    throw new FormatError(`the ${this.format.name} format needs random access, which ${problem}`)
  }

  protected async lineOf({ line }: Place): Promise<number | undefined> {
    if (line === undefined) return undefined
    const isCompressed = this.account.codec !== null
    // A failure to count lines must not hide the fault being reported.
    const before = await linesBefore(this.split, isCompressed, this.options).catch(() => undefined)
    return before === undefined ? undefined : before + line
  }

  private reject(record: BadRecord): void {
    if (this.liveEnd?.skipsBad(record)) return
    const { badRecords } = this.options
    const advice = badRecords.spendAhead ? badRecords.spendAhead() : this.skip(record)
    if (advice) throw new BadRecordError(record, advice)
    // A format may use its buffer again.
    if (badRecords.spendAhead) this.refused.push({ ...record, text: record.text.toString() })
  }

  private async adviceOn({ record, offer }: BadRecordError): Promise<Message> {
    const { format, split, options } = this
    const failure = {
      file: split.file,
      format,
      reason: reasonOf(record),
      offer,
      opening: () => this.opening.bytes(() => this.head()),
    }
    // A failure to advise must not hide the fault being reported.
    return (await options.advise?.(failure, options.audience).catch(() => undefined)) ?? offer
  }

  private inWords(reason: Message): string {
    return spell(reason, this.options.audience ?? 'api')
  }

  private async salvageOrThrow(error: unknown): Promise<void> {
    if (!(error instanceof FormatError)) throw error
    if (error instanceof UnfinishedError && error.place && this.liveEnd?.skipsFrom(error.place)) return
    // If the file changed while it was read, that is the fault to report.
    if (!this.split.file.isStream) await assertOnlyGrown(this.split.file)
    const problem = message`${await this.describe(error.place)}: ${partsOf(error)}`
    if (error instanceof BadRecordError)
      throw new InputError(withLine(problem, await this.adviceOn(error)), { cause: error })
    if (!(error instanceof DamageError)) throw new InputError(problem, { cause: error })
    if (!this.options.salvage) throw new InputError(withSalvageAdvice(problem), { cause: error })
    this.account.damage = this.inWords(asSentence(problem))
  }
}
