// The Java classes that a job may name, and what Riffle does in place of each.

import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { parseSize } from '../../base/units.js'
import { commandWords } from './arguments.js'
import { type HadoopSettings, UnsupportedError } from './hadoop-settings.js'
import { parseKeyFields } from './key-fields.js'
import type { InputKind, InputSpec, KeyField, OutputSpec, PartitionerSpec, Processor } from './spec.js'

const HADOOP_CLASS = /^org\.apache\.hadoop\.(?:[a-z]+\.)+(\w+)$/
/** A program's name may have dots too, but not two packages and then a capital. */
const ANY_CLASS = /^(?:[a-z]\w*\.){2,}[A-Z][\w$]*[a-z][\w$]*$/

const ZLIB_CODECS = { DefaultCodec: 'deflate', GzipCodec: 'gzip' } as const
const TEXT_CODECS = {
  ...ZLIB_CODECS,
  DeflateCodec: 'deflate',
  BZip2Codec: 'bzip2',
  Lz4Codec: 'hadoop-lz4',
  SnappyCodec: 'snappy',
  ZStandardCodec: 'zstd',
}

/** Looks up a Hadoop class in `known`. It may be named with its package or without. */
function choose<T>(option: string, className: string, known: Record<string, T>): T {
  const name = className.trim().replace(HADOOP_CLASS, '$1')
  if (Object.hasOwn(known, name)) return known[name]
  throw new UnsupportedError(
    `${option}${className}`,
    `Riffle runs no Java, and stands in for ${Object.keys(known).join(', ')}. For other classes, add --runner yarn.`,
  )
}

function wordsOf(option: string, command: string): string[] {
  const words = commandWords(command)
  if (words.length === 0) throw new UsageError(`${option} is empty. Give it a command.`)
  return words
}

export function parseMapper(given: string | undefined): Exclude<Processor, 'aggregate'> {
  if (given === undefined) return 'identity'
  if (!ANY_CLASS.test(given)) return wordsOf('-mapper', given)
  return choose('-mapper ', given, { IdentityMapper: 'identity' } as const)
}

export function parseReducer(option: '-reducer' | '-combiner', given: string | undefined): Processor {
  if (given === undefined) return 'identity'
  if (option === '-reducer' && given.toLowerCase() === 'aggregate') return 'aggregate'
  if (!ANY_CLASS.test(given)) return wordsOf(option, given)
  const aggregator = option === '-reducer' ? 'ValueAggregatorReducer' : 'ValueAggregatorCombiner'
  return choose<Processor>(`${option} `, given, { IdentityReducer: 'identity', [aggregator]: 'aggregate' })
}

export function parseInputFormat(settings: HadoopSettings, className = 'TextInputFormat'): InputSpec {
  const format = choose<() => InputKind>('-inputformat ', className, {
    TextInputFormat: () => ({
      kind: 'text',
      delimiter: settings.text('textinputformat.record.delimiter') || undefined,
    }),
    KeyValueTextInputFormat: () => ({
      kind: 'keyValue',
      separator: settings.separator('mapreduce.input.keyvaluelinerecordreader.key.value.separator'),
    }),
    NLineInputFormat: () => ({
      kind: 'nLines',
      lines: settings.integer('mapreduce.input.lineinputformat.linespermap', 1) ?? 1,
    }),
    SequenceFileInputFormat: () => ({ kind: 'sequenceFile', asText: false }),
    SequenceFileAsTextInputFormat: () => ({ kind: 'sequenceFile', asText: true }),
  })()
  const hdfsBlock = settings.text('dfs.blocksize')
  return {
    ...format,
    maps: settings.integer('mapreduce.job.maps'),
    minBytes: settings.integer('mapreduce.input.fileinputformat.split.minsize') ?? 1,
    localBlockBytes: settings.integer('fs.local.block.size', 1),
    hdfsBlockBytes: hdfsBlock === undefined ? undefined : parseSize('dfs.blocksize', hdfsBlock),
  }
}

/** Also gives the codec that compresses whole part files, if there is one. */
export function parseOutputFormat(
  settings: HadoopSettings,
  lazy: boolean,
  className = 'TextOutputFormat',
): { output: OutputSpec; compress?: string } {
  const prefix = 'mapreduce.output.fileoutputformat.compress'
  function codecAmong<T>(known: Record<string, T>): T | undefined {
    const codec = settings.text(`${prefix}.codec`) ?? 'DefaultCodec'
    return settings.flag(prefix) ? choose(`-D ${prefix}.codec=`, codec, known) : undefined
  }
  function text() {
    const separator = settings.text('mapreduce.output.textoutputformat.separator') ?? '\t'
    return { output: { kind: 'text', lazy, separator } as const, compress: codecAmong(TEXT_CODECS) }
  }
  function sequenceFile(): OutputSpec {
    const codec = codecAmong(ZLIB_CODECS)
    const type = (codec && (settings.text(`${prefix}.type`) ?? 'RECORD').trim().toLowerCase()) ?? 'none'
    if (type !== 'none' && type !== 'record' && type !== 'block')
      throw new UsageError(`${prefix}.type is NONE, RECORD or BLOCK, not ${describe(type)}.`)
    return { kind: 'sequenceFile', lazy, compression: type, codec: type === 'none' ? undefined : codec }
  }

  return choose<() => ReturnType<typeof parseOutputFormat>>('-outputformat ', className, {
    TextOutputFormat: text,
    SequenceFileOutputFormat: () => ({ output: sequenceFile() }),
    NullOutputFormat: () => ({ output: { kind: 'null', lazy: true } }),
  })()
}

export function parsePartitioner(settings: HadoopSettings, given: string | undefined): PartitionerSpec {
  const configured = settings.text('mapred.partitioner.class')
  const offset = (side: string) =>
    settings.integer(`mapreduce.partition.binarypartitioner.${side}.offset`, -Infinity)
  return choose<() => PartitionerSpec>('-partitioner ', given ?? configured ?? 'HashPartitioner', {
    HashPartitioner: () => ({ kind: 'hash' }),
    KeyFieldBasedPartitioner() {
      const name = 'mapreduce.partition.keypartitioner.options'
      const leading = settings.integer('num.key.fields.for.partition')
      const options = leading === undefined ? settings.text(name) : leading > 0 ? `-k1,${leading}` : ''
      return { kind: 'fields', fields: parseKeyFields(name, options) }
    },
    BinaryPartitioner: () => ({ kind: 'binary', left: offset('left') ?? 0, right: offset('right') ?? -1 }),
  })()
}

/** The fields by which the job's comparator sorts. */
export function parseComparator(settings: HadoopSettings): KeyField[] {
  const setting = 'mapreduce.job.output.key.comparator.class'
  const className = settings.text(setting)
  if (className === undefined) return []
  const options = choose(`-D ${setting}=`, className, {
    KeyFieldBasedComparator: 'mapreduce.partition.keycomparator.options',
  })
  return parseKeyFields(options, settings.text(options))
}
