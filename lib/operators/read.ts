// Files and byte streams as records, through the same listing, codecs and formats as a job's input.

import { ReadStream } from 'node:fs'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import type { ByteStream, Codec } from '../../codecs/codec.js'
import {
  CODECS,
  checkOptions,
  describeArgument,
  FLAG,
  FUNCTION,
  type Kinds,
  SIGNAL,
  SIZE,
  SKIP_LIMIT,
  TEXT,
} from '../base/arguments.js'
import { InputError, RiffleError, UsageError } from '../base/errors.js'
import { describe, printable, sampleOf } from '../base/text.js'
import type { ReadableOf } from '../base/typed-streams.js'
import { parseEncoding, parseSize, parseSkipLimit, type Size, SKIP_ALL } from '../base/units.js'
import { asBuffer } from '../bytes/byte-writer.js'
import { lines } from '../formats/lines.js'
import { fetchingAhead } from '../input/fetched-objects.js'
import type { InputFormat } from '../input/format.js'
import { isHidden } from '../input/hidden-names.js'
import { type ArchiveOptions, listInputs } from '../input/listing.js'
import { isSplittable } from '../input/planner.js'
import { type FileAccount, type InputFile, type Split, wholeFile } from '../input/split.js'
import { type Rejection, SplitReader, type SplitReadOptions, skipUpTo } from '../input/split-reader.js'
import { storedHead } from '../input/stored-bytes.js'
import { adviceOnFormat, allWereBad } from '../task/advice.js'
import { StreamInputs } from '../workers/stream-inputs.js'
import { PulledStream } from './pulled-stream.js'

/** One split: the stored bytes `[start, end)`. Ranges that tile a file give each of its records once. */
export interface FileRange {
  readonly path: string
  readonly start: number
  readonly end: number
}

/** A path, folder, glob or `-`; a stream of bytes; or one split of a file. */
export type ReadInput = string | URL | AsyncIterable<Uint8Array | string> | FileRange

/** Options of `read`. Each means what the job's option of that name does. */
export interface ReadOptions {
  encoding?: string | undefined
  codecs?: readonly Codec[] | undefined
  /** 64m by default. */
  maxRecord?: Size | undefined
  skipBad?: number | 'all' | undefined
  /** Called for each record that `skipBad` skips. A promise that it returns is awaited. */
  onReject?: ((rejection: Rejection) => unknown) | undefined
  salvage?: boolean | undefined
  wholeArchives?: boolean | undefined
  signal?: AbortSignal | undefined
}

const OPTIONS: Kinds<ReadOptions> = {
  encoding: TEXT,
  codecs: CODECS,
  maxRecord: SIZE,
  skipBad: SKIP_LIMIT,
  onReject: FUNCTION,
  salvage: FLAG,
  wholeArchives: FLAG,
  signal: SIGNAL,
}

/** The records of some inputs. */
export interface RecordStream<R> extends ReadableOf<R> {
  /** Makes this a stream of arrays of records, which is faster. Call it before reading. */
  batches(): ReadableOf<R[]>
  /** What has been read, skipped and lost in each file so far. */
  readonly files: readonly FileAccount[]
}

/**
 * Reads records from files or streams, in order, decompressing them. The format is `lines()` by default, except
 * for Parquet, and for a file whose extension a format has registered.
 */
export function read<R = string>(
  inputs: ReadInput | readonly ReadInput[],
  format?: InputFormat<R>,
  options: ReadOptions = {},
): RecordStream<R> {
  checkOptions('read', options, OPTIONS)
  const { encoding, codecs = [], maxRecord = '64m', skipBad = 0, onReject, salvage = false, signal } = options
  if (format !== undefined && (typeof format?.read !== 'function' || format instanceof Readable))
    throw new UsageError('read() takes an InputFormat after its inputs, such as lines() with its brackets.')
  const skipLimit = parseSkipLimit('skipBad', skipBad)
  let firstBad: Rejection | undefined
  const sources = new Sources([inputs].flat(), format, {
    codecs,
    salvage,
    wholeArchives: options.wholeArchives,
    encoding: parseEncoding(encoding),
    maxRecordBytes: parseSize('maxRecord', maxRecord),
    advise: adviceOnFormat,
    badRecords: skipUpTo(skipLimit, async (rejections) => {
      firstBad ??= rejections[0]
      for (const rejection of rejections) await onReject?.(rejection)
    }),
    onNoRecords(skipped) {
      if (firstBad && skipLimit === SKIP_ALL)
        throw allWereBad(skipped, { ...firstBad, text: sampleOf(firstBad.text) })
    },
  })
  return new Records(sources, signal) as Readable as RecordStream<R>
}

interface SourceOptions extends SplitReadOptions, Pick<ArchiveOptions, 'wholeArchives'> {
  /** Called at the end if whole inputs, and not ranges of them, gave nothing. */
  onNoRecords(skipped: number): void
}

class Records<R> extends PulledStream<R> {
  readonly files: readonly FileAccount[]
  private isBatched = false

  constructor(sources: Sources<R>, signal?: AbortSignal) {
    super(sources.batches(), [...sources.streams.values()], signal)
    this.files = sources.accounts
    this.once('close', () => sources.pipes.close())
  }

  batches(): this {
    if (this.readableDidRead || this.readableLength > 0)
      throw new UsageError('Call batches() before reading.')
    this.isBatched = true
    return this
  }

  protected override deliver(batch: readonly R[]): void {
    if (this.isBatched) this.push(batch)
    else if (batch.includes(null as R))
      throw new InputError('A record is null, which would end a stream. Read it through batches().')
    else super.deliver(batch)
  }
}

/** A failure of the caller's own stream, wrapped so that `salvage` does not take it for a damaged file. */
class SourceFailure extends RiffleError {}

class Sources<R> {
  readonly accounts: FileAccount[] = []
  readonly streams = new Map<InputFile, Readable>()
  readonly pipes = new StreamInputs()
  private readonly inputs: readonly (string | FileRange | InputFile)[]
  private readonly options: SourceOptions

  constructor(
    inputs: readonly ReadInput[],
    private readonly format: InputFormat<R> | undefined,
    options: SourceOptions,
  ) {
    this.options = options
    this.inputs = inputs.map((input) => {
      if (typeof input === 'string') return input
      if (input instanceof URL) return input.protocol === 'file:' ? fileURLToPath(input) : input.href
      if (Symbol.asyncIterator in Object(input)) return this.addStream(input as AsyncIterable<Uint8Array>)
      const { path, start, end } = Object(input)
      if (typeof path === 'string' && Number.isInteger(start) && start >= 0 && end >= start)
        return { path, start, end }
      throw new UsageError(
        `read() takes paths, streams of bytes and { path, start, end }, not ${describeArgument(input)}.`,
      )
    })
  }

  async *batches(): AsyncGenerator<readonly R[]> {
    try {
      for (const split of fetchingAhead(await this.splits(), ({ file }) => file)) {
        const file: InputFile = split.file.isStream ? { ...split.file, following: 'records' } : split.file
        const options = { ...this.options, openStream: () => this.bytesOf(split.file) }
        const reader = new SplitReader({ ...split, file }, await this.formatOf(split.file), options)
        this.accounts.push(reader.account)
        for await (const { records } of reader.batches()) yield records
      }
    } catch (error) {
      throw error instanceof SourceFailure ? error.cause : error
    }
    const hasRange = this.inputs.some((input) => typeof input !== 'string' && !('isStream' in input))
    if (!hasRange && this.accounts.every(({ records }) => records === 0))
      this.options.onNoRecords(this.accounts.reduce((sum, { rejected }) => sum + rejected, 0))
  }

  private async formatOf(file: InputFile): Promise<InputFormat<R>> {
    if (this.format) return this.format
    // An object that cannot be read has been tried often enough, and its reader would start all over.
    if (file.isImmutable) await storedHead(file)
    // Imported here so that a job which calls `read()` with a format does not load all the others.
    const { formatForExtension, formatsOfStored } = await import('../formats/registry.js')
    const [found = formatForExtension(file.name, this.options.codecs)] = await formatsOfStored(file)
    return (found?.open({ flags: {} }) ?? lines()) as InputFormat<R>
  }

  private addStream(bytes: AsyncIterable<Uint8Array>): InputFile {
    const name =
      bytes instanceof ReadStream && bytes.path ? String(bytes.path) : `stream ${this.streams.size + 1}`
    const file = { name, path: name, isStream: true, size: 0, identity: name, changedMs: 0 }
    this.streams.set(file, bytes instanceof Readable ? bytes : Readable.from(bytes, { highWaterMark: 1 }))
    return file
  }

  /** Lists every input before reading any, so that a missing input fails at once. */
  private async splits(): Promise<Split[]> {
    const splits: Split[] = []
    const listed = new Set<string>()
    for (const input of this.inputs) {
      if (typeof input !== 'string') {
        splits.push(...('isStream' in input ? [wholeFile(input)] : await this.splitsIn(input)))
        continue
      }
      for (const file of await this.list(input)) {
        if (!listed.has(file.identity)) splits.push(wholeFile(file))
        listed.add(file.identity)
      }
    }
    return splits
  }

  private async list(input: string): Promise<InputFile[]> {
    return (await listInputs([input], [], isHidden, this.options)).files
  }

  /** A file that cannot be split belongs, whole, to the range that holds its first byte. */
  private async splitsIn({ path, start, end }: FileRange): Promise<Split[]> {
    const [file, ...others] = await this.list(path)
    if (!file || file.isStream || others.length > 0 || (file.member && file.name !== path))
      throw new UsageError(`${printable(path)} is not one file, so it has no range of bytes.`)
    if (start >= Math.min(end, file.size)) return []
    if (await isSplittable(file, await this.formatOf(file), this.options))
      return [{ file, start, end: Math.min(end, file.size) }]
    return start === 0 ? [wholeFile(file)] : []
  }

  private async *bytesOf(file: InputFile): ByteStream {
    const stream = this.streams.get(file)
    if (!stream) return yield* this.pipes.bytes(file)
    try {
      for await (const chunk of stream) {
        if (chunk instanceof Uint8Array) yield asBuffer(chunk)
        else if (typeof chunk === 'string') yield Buffer.from(chunk)
        else throw new UsageError(`read() takes streams of bytes, but ${file.name} gave ${describe(chunk)}.`)
      }
    } catch (cause) {
      throw new SourceFailure('', { cause })
    }
  }
}
