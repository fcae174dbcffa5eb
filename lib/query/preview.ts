// Reads the start of a query's input before its job runs. Errors in a file are left for the job to report.

import type { ByteStream } from '../../codecs/codec.js'
import { detectCodec } from '../../codecs/registry.js'
import { InputError } from '../base/errors.js'
import type { Settings } from '../base/settings.js'
import type { Batch, InputFormat } from '../input/format.js'
import { rememberListings } from '../input/listing.js'
import { wasJustWritten } from '../input/live-end.js'
import type { Following } from '../input/pauses.js'
import { type InputFile, type Split, wholeFile } from '../input/split.js'
import { SplitReader, skipUpTo } from '../input/split-reader.js'
import { readAt, storedHead } from '../input/stored-bytes.js'
import { listJobInputs } from '../job/job-inputs.js'
import { Scratch } from '../scratch/scratch.js'
import { Spool } from '../scratch/spool.js'
import { ownerTag } from '../storage/owner.js'
import { openStream, putBackStream } from '../workers/stream-inputs.js'
import { type FolderNames, folderNamesOf } from './path-names.js'
import { ReplayablePipe } from './replayable-pipe.js'

const SAMPLED_FILES = 12
const REPLAY_MEMORY_BYTES = 4 << 20

const hasContent = (file: InputFile) => file.isStream || file.size > 0

/** The files that a job with these settings will read. */
export class Preview {
  /** Those that are not empty. */
  readonly files: readonly InputFile[]
  /** The first error that ended the reading of a file. */
  error?: InputError

  private constructor(
    readonly listed: readonly InputFile[],
    readonly folders: FolderNames,
    readonly settings: Settings,
    private readonly scratchKey?: Uint8Array,
    private readonly pipes = new Map<InputFile, ReplayablePipe>(),
  ) {
    this.files = listed.filter(hasContent)
  }

  static async of(settings: Settings, following?: Following): Promise<Preview> {
    rememberListings() // the job lists them too
    const files = Object.values(await listJobInputs(settings, undefined, following)).flat()
    const key = settings.encryptSpills ? crypto.getRandomValues(new Uint8Array(32)) : undefined
    return new Preview(files, folderNamesOf(files, Object.values(settings.input).flat()), settings, key)
  }

  /** Some of the same files, with no error so far. With `most`, the first that are not empty. */
  only(keeps: (file: InputFile) => boolean, most?: number): Preview {
    const kept = most === undefined ? this.listed.filter(keeps) : this.files.filter(keeps).slice(0, most)
    return new Preview(kept, this.folders, this.settings, this.scratchKey, this.pipes)
  }

  get sampledFiles(): InputFile[] {
    return this.spreadFiles(SAMPLED_FILES)
  }

  /** Some of the files, spread over the list from its first to its last. */
  spreadFiles(count: number): InputFile[] {
    const { files } = this
    if (files.length <= count) return [...files]
    const step = (files.length - 1) / (count - 1)
    return Array.from({ length: count }, (_, at) => files[Math.round(at * step)])
  }

  /** A file's good records, a batch at a time. */
  async *batches<R>(file: InputFile, format: InputFormat<R>): AsyncGenerator<readonly R[]> {
    for await (const { records } of this.wholeBatches(file, format)) yield records
  }

  /** As `batches`, with all that the format says of them. */
  async *wholeBatches<R>(file: InputFile, format: InputFormat<R>): AsyncGenerator<Batch<R>> {
    try {
      yield* this.reader(wholeFile(file), format).batches()
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      this.error ??= error
    }
  }

  reader<R>(split: Split, format: InputFormat<R>, badRecords = skipUpTo(Infinity)): SplitReader<R> {
    const { encoding, maxRecordBytes, salvage } = this.settings
    return new SplitReader(split, format, {
      encoding,
      maxRecordBytes,
      codecs: [],
      salvage,
      badRecords,
      audience: 'query',
      openStream: () => this.readPipe(split.file),
    })
  }

  /** A file's first records: `count` of them, or more to finish a batch. */
  async first<R>(file: InputFile, format: InputFormat<R>, count: number): Promise<R[]> {
    let records: R[] = []
    for await (const batch of this.batches(file, format)) {
      records = records.concat(batch)
      if (records.length >= count) break
    }
    return records
  }

  /** Whether a file has just been written, and its last line has no terminator. */
  async mayEndInHalfLine(file: InputFile): Promise<boolean> {
    if (!wasJustWritten(file) || detectCodec(file.name, await storedHead(file), [])) return false
    return !/[\r\n]/.test((await readAt(file, file.size - 1, 1)).toString('latin1'))
  }

  /** Whether a slow pipe has more to come than has been seen. */
  get isCutShort(): boolean {
    return [...this.pipes.values()].some((pipe) => pipe.isCutShort)
  }

  /** If a slow pipe has given only a few lines, waits for more of it, and returns true. */
  async waitForMore(): Promise<boolean> {
    const pipe = [...this.pipes.values()].find(({ mayMislead }) => mayMislead)
    this.error = undefined
    await pipe?.waitForMore()
    return pipe !== undefined
  }

  /** Lets the job read each pipe from its start. */
  handBackPipes(): void {
    for (const [file, pipe] of this.pipes) putBackStream(file, pipe.readAll())
  }

  close(): void {
    for (const { stream } of this.pipes.values()) stream.destroy()
  }

  private readPipe(file: InputFile): ByteStream {
    const pipe = this.pipes.get(file) ?? new ReplayablePipe(openStream(file), file)
    this.pipes.set(file, pipe)
    const scratch = new Scratch(() => this.settings.tmp, `riffle-preview-${ownerTag()}`)
    return pipe.read(new Spool({ scratch, key: this.scratchKey }, REPLAY_MEMORY_BYTES))
  }
}
