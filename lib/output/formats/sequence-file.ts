import { createHash } from 'node:crypto'
import { deflateSync, gzipSync } from 'node:zlib'
import { CHOICE, checkOptions, TEXTS_BY_NAME } from '../../base/arguments.js'
import { RiffleError, UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { plainKey } from '../../bytes/keys.js'
import {
  SEQUENCE_MAGIC,
  type SequenceCompression,
  SYNC_ESCAPE,
  SYNC_MARKER_BYTES,
} from '../../bytes/sequence-file.js'
import {
  WRITABLE_PACKAGE,
  WRITABLES,
  type Writable,
  type WritableClass,
  writeInt,
  writeVint,
} from '../../bytes/writables.js'
import { cannotHold } from '../cells.js'
import type { OutputBuffer, OutputFormat, PairWriter } from '../format.js'

/** Options of `toSequenceFile()`. */
export interface ToSequenceFileOptions {
  /** By default, the class that suits the first key. */
  keyClass?: WritableClass
  /** By default, the class that suits the first value. */
  valueClass?: WritableClass
  /** `'none'` by default. */
  compression?: SequenceCompression
  /** `'deflate'`, Hadoop's DefaultCodec, by default. */
  codec?: 'deflate' | 'gzip'
  /** Text to keep in the header. */
  metadata?: Readonly<Record<string, string>>
}

// Hadoop's own intervals.
const SYNC_EVERY_BYTES = 102_400
const BLOCK_BYTES = 1_000_000

const CODECS = {
  deflate: { className: 'compress.DefaultCodec', compress: deflateSync },
  gzip: { className: 'compress.GzipCodec', compress: gzipSync },
}

/** Hadoop's SequenceFile. The parts of a job share a sync marker, so on stdout they form one file. */
export function toSequenceFile(options: ToSequenceFileOptions = {}): OutputFormat {
  checkOptions('toSequenceFile', options, {
    keyClass: CHOICE,
    valueClass: CHOICE,
    compression: CHOICE,
    codec: CHOICE,
    metadata: TEXTS_BY_NAME,
  })
  const allowed = {
    keyClass: [...WRITABLES.keys()],
    valueClass: [...WRITABLES.keys()],
    compression: ['none', 'record', 'block'],
    codec: Object.keys(CODECS),
  }
  for (const [option, choices] of Object.entries(allowed)) {
    const given = options[option as keyof typeof allowed]
    if (given !== undefined && !choices.includes(given))
      throw new UsageError(`The option ${option} is ${describe(given)}. Choose from ${choices.join(', ')}.`)
  }
  if (options.codec && (options.compression ?? 'none') === 'none')
    throw new UsageError("The option codec needs compression: 'record' or 'block'.")
  const [key, value] = [options.keyClass, options.valueClass].map((name) => name && builtInClass(name))
  return sequenceFileOf(key, value, options)
}

/** A class that a file can hold. */
interface StoredClass {
  /** With its package. */
  readonly className: string
  readonly writable: Omit<Writable, 'read'>
}

type WriterOptions = Pick<ToSequenceFileOptions, 'compression' | 'codec' | 'metadata'>

/** A SequenceFile of any two classes. One that is undefined is chosen to suit the first pair. */
export function sequenceFileOf(
  key: StoredClass | undefined,
  value: StoredClass | undefined,
  options: WriterOptions,
): OutputFormat {
  return {
    name: 'sequenceFile',
    extension: '.seq',
    open: (out) =>
      new SequenceWriter(out, new Column('keyClass', key), new Column('valueClass', value), options),
  }
}

/** The keys or the values of a file: their class, and those not yet written out. */
class Column {
  readonly data = new ByteWriter()
  readonly lengths = new ByteWriter()

  constructor(
    private readonly option: 'keyClass' | 'valueClass',
    public storedClass?: StoredClass,
  ) {}

  /** The class that `value` will be written as. Throws if it does not fit. */
  classFor(value: unknown): StoredClass {
    const chosen = this.storedClass ?? classSuiting(value)
    if (chosen.writable.holds(value)) return chosen
    const example = typeof value === 'number' ? `: 'DoubleWritable'` : ''
    const advice = `A file has one class for them all; choose it with toSequenceFile({ ${this.option}${example} }).`
    throw cannotHold(`Hadoop's ${chosen.className.replace(WRITABLE_PACKAGE, '')}`, value, advice)
  }

  add(storedClass: StoredClass, value: unknown): void {
    this.storedClass = storedClass
    const start = this.data.at
    storedClass.writable.write(this.data, value)
    writeVint(this.lengths, this.data.at - start)
  }

  /** Empties the column. Returns its data, which lasts until the next `add`. */
  take(): Buffer {
    const data = this.data.written()
    this.lengths.at = this.data.at = 0
    return data
  }
}

function builtInClass(name: string): StoredClass {
  return { className: WRITABLE_PACKAGE + name, writable: WRITABLES.get(name) as Writable }
}

function classSuiting(value: unknown): StoredClass {
  for (const [name, writable] of WRITABLES) if (writable.holds(value)) return builtInClass(name)
  throw cannotHold('A SequenceFile', value, 'Turn it into text or bytes, or use toRecords().')
}

class SequenceWriter implements PairWriter {
  private readonly compression: SequenceCompression
  private readonly codec: (typeof CODECS)[keyof typeof CODECS]
  /** Absent until the header is written. */
  private sync?: Buffer
  private bufferedRecords = 0
  private bytesSinceSync = 0

  constructor(
    private readonly out: OutputBuffer,
    private readonly keys: Column,
    private readonly values: Column,
    private readonly options: WriterOptions,
  ) {
    this.compression = options.compression ?? 'none'
    this.codec = CODECS[options.codec ?? 'deflate']
  }

  write(given: unknown, value: unknown): void {
    const { keys, values } = this
    const key = plainKey(given)
    const valueClass = values.classFor(value)
    keys.add(keys.classFor(key), key)
    values.add(valueClass, value)
    this.sync ??= this.writeHeader()
    if (this.compression !== 'block') {
      this.writeRecord(this.sync)
      return
    }
    this.bufferedRecords++
    if (keys.data.at + values.data.at + this.bufferedRecords >= BLOCK_BYTES) this.writeBlock(this.sync)
  }

  end(): void {
    this.sync ??= this.writeHeader()
    if (this.bufferedRecords > 0) this.writeBlock(this.sync)
  }

  /** Returns the sync. Its marker is a hash of the header, so that output is the same from run to run. */
  private writeHeader(): Buffer {
    const { out, compression } = this
    const writeText = (text: string) => builtInClass('Text').writable.write(out, text)
    const metadata = Object.entries(this.options.metadata ?? {})
    out.append(SEQUENCE_MAGIC)
    for (const { storedClass = builtInClass('NullWritable') } of [this.keys, this.values])
      writeText(storedClass.className)
    out.byte(Number(compression !== 'none'))
    out.byte(Number(compression === 'block'))
    if (compression !== 'none') writeText(WRITABLE_PACKAGE + this.codec.className)
    writeInt(out, metadata.length)
    for (const text of metadata.flat()) writeText(text)
    const marker = createHash('sha256').update(out.written()).digest().subarray(0, SYNC_MARKER_BYTES)
    out.append(marker)
    out.endHeader()
    return Buffer.concat([SYNC_ESCAPE, marker])
  }

  private writeRecord(sync: Buffer): void {
    const { out } = this
    const key = this.keys.take()
    const plain = this.values.take()
    const value = this.compression === 'record' ? this.codec.compress(plain) : plain
    refuseSyncIn([key, value], sync)
    if (this.bytesSinceSync >= SYNC_EVERY_BYTES) {
      out.append(sync)
      this.bytesSinceSync = 0
    }
    const start = out.at
    writeInt(out, key.length + value.length)
    writeInt(out, key.length)
    out.append(key)
    out.append(value)
    this.bytesSinceSync += out.at - start
  }

  private writeBlock(sync: Buffer): void {
    const { out } = this
    const parts = [this.keys, this.values].flatMap(({ lengths, data }) =>
      [lengths, data].map((part) => this.codec.compress(part.written())),
    )
    // Should this throw, the records stay buffered, so that `end` fails too and none is lost unnoticed.
    refuseSyncIn(parts, sync)
    out.append(sync)
    writeVint(out, this.bufferedRecords)
    for (const part of parts) {
      writeVint(out, part.length)
      out.append(part)
    }
    this.keys.take()
    this.values.take()
    this.bufferedRecords = 0
  }
}

/** The format has no way to escape a sync, and a split that began at a false one would read wrong records. */
function refuseSyncIn(parts: Buffer[], sync: Buffer): void {
  if (!parts.some((part) => part.length >= sync.length && part.includes(sync))) return
  throw new RiffleError(
    "A record holds a SequenceFile with this file's own sync marker. " +
      'Give this one other metadata, which changes the marker, or use toRecords().',
  )
}
