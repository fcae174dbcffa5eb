import { Writable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import type { Codec } from '../../codecs/codec.js'
import { CODECS, checkOptions, describeArgument, FLAG, hasMethods, TEXT } from '../base/arguments.js'
import { RiffleError, UsageError } from '../base/errors.js'
import { maybeYield } from '../base/pacing.js'
import { formatCount, printable } from '../base/text.js'
import { assertCopiesWhole } from '../bytes/lost-content.js'
import { type OutputFormat, readyFormat } from '../output/format.js'
import { type Compressor, compressorNamed } from '../output/part-files.js'
import { PartWriter, withHeader } from '../output/part-writer.js'
import { compressorFor, formatFor } from './file-formats.js'
import { blameRecord } from './operator.js'
import { SCRATCH_OPTIONS, ScratchFolder, type ScratchOptions } from './scratch-folder.js'
import { fileSink, type Sink, streamSink } from './sinks.js'
import { SurveyedFile } from './surveyed-file.js'

/** A path, `-` for stdout, or a stream of bytes. */
type WriteTarget = string | URL | Writable | WritableStream

/** Options of `write`. */
export interface WriteOptions extends ScratchOptions {
  /** Replaces a file that exists. */
  overwrite?: boolean | undefined
  /** A codec's name, in place of the one that the file's extension names. */
  compress?: string | undefined
  codecs?: readonly Codec[] | undefined
}

/**
 * Writes `[key, value]` pairs, objects whose fields become columns, or lone values. A file is compressed by
 * its extension, and appears only when it is complete. With no format, `.csv`, `.ndjson`, `.jsonl` and
 * `.parquet` name theirs, and objects in a `.tsv` get a header. Anything else is `toTsv()`, with a lone string as a line, unescaped.
 */
export function write(target: WriteTarget, format?: OutputFormat, options: WriteOptions = {}): Writable {
  checkOptions('write', options, { overwrite: FLAG, compress: TEXT, codecs: CODECS, ...SCRATCH_OPTIONS })
  const { overwrite = false, compress, codecs = [], tmp, signal } = options
  if (format !== undefined && format !== null && typeof format.open !== 'function')
    throw new UsageError('write() takes an OutputFormat after its target, such as toTsv() with its brackets.')
  const output = pathOrStreamOf(target)
  const path = typeof output === 'string' ? output : ''
  const chosen = format ?? formatFor(path, codecs)
  const named = compress === undefined ? undefined : compressorNamed(compress, codecs)
  const codec = (chosen.sealed ? undefined : named) ?? compressorFor(path, codecs)
  if (codec && chosen.sealed) {
    throw new UsageError(
      `${printable(path)}: a ${chosen.name} file cannot be read once it is compressed whole. Leave out that extension, and pass { compress: '${codec.name}' }.`,
    )
  }
  const open = async () => (typeof output === 'string' ? fileSink(output, overwrite) : streamSink(output))
  const writer = new Writer(open, chosen, { codec, compress }, new ScratchFolder(tmp), signal)
  if (typeof output !== 'string') output.on('error', (error) => writer.destroy(error))
  return writer
}

function pathOrStreamOf(target: WriteTarget): string | Writable {
  if (target === '-') return process.stdout
  if (target instanceof URL) return target.protocol === 'file:' ? fileURLToPath(target) : target.href
  if (target instanceof WritableStream) return Writable.fromWeb(target)
  if (typeof target === 'string' ? target !== '' : hasMethods(target, 'write', 'on')) return target
  throw new UsageError(`write() takes a path, "-" or a Writable, not ${describeArgument(target)}.`)
}

class Writer extends Writable {
  private sink?: Sink
  private part!: PartWriter
  private surveyed?: SurveyedFile
  private records = 0

  constructor(
    private readonly open: () => Promise<Sink>,
    private readonly format: OutputFormat,
    /** `codec` wraps the file, and a sealed format takes `compress` for itself. */
    private readonly compression: { codec?: Compressor; compress?: string },
    private readonly scratchFolder: ScratchFolder,
    signal?: AbortSignal,
  ) {
    super({ objectMode: true, signal })
  }

  override _construct(done: (error?: Error) => void): void {
    this.start().then(() => done(), done)
  }

  override _write(record: unknown, _encoding: string, done: (error?: Error) => void): void {
    let pause: Promise<void> | undefined
    try {
      this.put(record)
      pause = this.part.settle() ?? maybeYield()
    } catch (error) {
      pause = Promise.reject(this.part.failedWith(error) ? error : blameRecord(error, this.records, record))
    }
    if (pause) pause.then(() => done(), done)
    else done()
  }

  override _final(done: (error?: Error) => void): void {
    this.commit().then(() => done(), done)
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const { sink } = this
    const aborting = sink?.abort(error)
    this.surveyed?.destroy()
    this.scratchFolder.destroy()
    // Abort again once writing has stopped, since a write in flight may have made the file again.
    Promise.allSettled([aborting, this.part?.abort()])
      .then(() => sink?.abort(error))
      .finally(() => done(error))
      .catch(() => {})
  }

  private async start(): Promise<void> {
    const { format, scratchFolder } = this
    this.sink = await this.open()
    if (format.sealed?.needsEveryPair) {
      const where = () => `, which is record ${formatCount(this.records)}`
      this.surveyed = new SurveyedFile(format, await format.sealed.load(), await scratchFolder.store(), where)
    }
    this.part = this.surveyed?.staging ?? (await this.openPart())
  }

  private async openPart(layout?: unknown): Promise<PartWriter> {
    const { codec, compress } = this.compression
    const ready = await readyFormat(this.format, layout, compress)
    // Without the format's `lazy`, since the file must be made even if it is empty.
    const format = { name: ready.name, open: ready.open.bind(ready) }
    const sink = this.sink as Sink
    return new PartWriter(format, { scratch: this.scratchFolder.scratch }, (body, header) => {
      const plain = withHeader(body, header)
      return sink.receive(codec ? codec.compress(plain) : plain)
    })
  }

  private put(record: unknown): void {
    this.records++
    if (Array.isArray(record)) {
      if (record.length < 1 || record.length > 2)
        throw new RiffleError(
          'an array must be [key, value]. For more columns, make either of those an array.',
        )
      this.part.emit(record[0], record[1])
    } else if (Object.prototype.toString.call(record) === '[object Object]') {
      if (Object.getPrototypeOf(record) !== Object.prototype) assertCopiesWhole(record)
      this.part.emitRow({ ...(record as object) })
    } else {
      this.part.emitLone(record)
    }
  }

  private async commit(): Promise<void> {
    await this.part.close()
    if (this.surveyed) {
      this.part = await this.openPart(this.surveyed.layout())
      await this.surveyed.copyTo(this.part)
      await this.part.close()
    }
    this.scratchFolder.signal.throwIfAborted()
    await this.sink?.commit()
    this.sink = undefined
  }
}
